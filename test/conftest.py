"""Keep ROS traffic on this machine, and let no test that should run in CI skip there."""

import os

import pytest

# Linux gives out the ports of domains above 101 to other programs.
os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1", ROS_DOMAIN_ID=str(1 + os.getpid() % 100)
)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
if os.environ.get("ROS_DISTRO") != "humble":  # later distributions warn about Humble's variable
    del os.environ["ROS_LOCALHOST_ONLY"]

# ROS packages that have no wheel, recorded data, Open3D and PyTorch. A skip's reason must name one.
MAY_BE_MISSING = ("launch", "tf2_ros", "cv_bridge", "CLUTTER_PERCEPTION_DATA", "benchmark extra", "network extra")


def fail_unless_allowed(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not any(name in reason for name in MAY_BE_MISSING):
            report.outcome, report.longrepr = "failed", f"This test may not skip in CI. {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_unless_allowed((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unless_allowed((yield).get_result())
