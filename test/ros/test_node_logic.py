"""The parts of the node that are plain data and logic, and need no ROS."""

import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from clutter_perception import ClutterError, Scene
from clutter_perception.ros.captures import Assembler
from clutter_perception.ros.health import ERROR, WARN, Health, doubts
from clutter_perception.ros.presets import CameraChoice, load_presets
from clutter_perception.ros.settings import CameraSettings, NodeSettings
from clutter_perception.ros.transport import profile_environment
from clutter_perception.ros.worker import Worker

ROOT = Path(__file__).parents[2]
PRESETS = str(ROOT / "config" / "cameras.yaml")
# Each driver's image topics: colour, aligned depth, then others.
DRIVERS = {
    "kinect1": ["/kinect/image_raw", "/kinect/depth/image_raw"],
    "kinect2": [
        "/kinect2/qhd/image_color_rect",
        "/kinect2/qhd/image_depth_rect",
        "/kinect2/sd/image_color_rect",
        "/kinect2/sd/image_depth_rect",
    ],
    "azure_kinect": ["/rgb/image_raw", "/depth_to_rgb/image_raw", "/depth/image_raw", "/rgb_to_depth/image_raw"],
    "openni2": ["/camera/rgb/image_raw", "/camera/depth/image_raw", "/camera/depth/image", "/camera/ir/image_raw"],
    "realsense": [
        "/camera/camera/color/image_raw",
        "/camera/camera/aligned_depth_to_color/image_raw",
        "/camera/camera/depth/image_rect_raw",
        "/camera/camera/color/image_raw/compressed",
    ],
    "orbbec": ["/camera/color/image_raw", "/camera/depth/image_raw", "/camera/ir/image_raw"],
    "zed": ["/zed/zed_node/rgb/color/rect/image", "/zed/zed_node/depth/depth_registered"],
    "oak": ["/oak/rgb/image_raw", "/oak/stereo/image_raw"],
    "gazebo": ["/rgbd_camera/image", "/rgbd_camera/depth_image"],
}


def choice_after(*graphs, preset="auto", namespace=""):
    choice = CameraChoice(CameraSettings(preset, PRESETS, namespace))
    for graph in graphs:
        choice.update(graph)
        choice.update(graph)
    return choice


@pytest.mark.parametrize("name", DRIVERS)
def test_each_driver_is_told_by_its_topics_under_any_namespace(name):
    assert list(choice_after(preset=name).driver.topics[:2]) == DRIVERS[name][:2]
    for prefix in ("", "/robot/head"):
        topics = [prefix + topic for topic in DRIVERS[name]]
        driver = choice_after(topics).driver
        assert (driver.preset.name, list(driver.topics[:2])) == (name, topics[:2])


def test_one_look_at_a_half_discovered_graph_decides_nothing():
    choice = choice_after()
    choice.update(DRIVERS["kinect2"])
    choice.update(DRIVERS["kinect2"] + DRIVERS["gazebo"])
    assert choice.driver is None


@pytest.mark.parametrize(
    ("name", "namespace", "topics"),
    [
        ("realsense", "/camera/camera", ["color/image_raw", "depth/image_rect_raw", "color/camera_info"]),
        ("realsense", "/camera/camera", ["color/image_rect_raw", "depth/image_rect_raw", "color/camera_info"]),
        ("openni2", "/camera", ["rgb/image_raw", "depth_raw/image", "rgb/camera_info"]),
        ("zed", "/zed/zed_node", ["rgb/image_rect_color", "depth/depth_registered", "rgb/camera_info"]),
    ],
)
def test_other_releases_and_settings_of_a_driver(name, namespace, topics):
    topics = [f"{namespace}/{topic}" for topic in topics]
    for options in ({}, {"preset": name}, {"namespace": namespace.split("/")[1]}):
        driver = choice_after(topics[:2], **options).driver
        assert (driver.preset.name, list(driver.topics)) == (name, topics)


def test_a_driver_without_depth_gets_the_fix():
    choice = choice_after(DRIVERS["realsense"][:1])
    assert choice.driver is None and "enable_depth:=true" in choice.waiting


def test_the_second_camera_does_not_take_over_when_the_first_fails():
    first, second = DRIVERS["kinect2"], DRIVERS["gazebo"]
    assert choice_after(first, first + second, second).driver.preset.name == "kinect2"
    assert choice_after(first, [], second).driver.preset.name == "gazebo"


def test_bad_presets_are_refused(tmp_path):
    with pytest.raises(ClutterError, match="one of auto, kinect1"):
        choice_after(preset="kinect3")
    for text in ("[1, 2]", "mine: {color: a}", "{"):
        (tmp_path / "presets.yaml").write_text(text)
        with pytest.raises(ClutterError, match=r"presets\.yaml"):
            load_presets(tmp_path / "presets.yaml")


def test_the_node_page_lists_every_parameter():
    page = (ROOT / "docs" / "node.md").read_text()
    assert [name for name, _, _ in NodeSettings().leaves() if f"`{name}`" not in page] == []


def test_rviz_shows_only_topics_that_the_node_page_lists():
    displays = yaml.safe_load((ROOT / "config" / "clutter_perception.rviz").read_text())["Visualization Manager"]
    topics = [display["Topic"]["Value"].replace("clutter_perception", "~") for display in displays["Displays"]]
    assert "~/markers" in topics and all(f"`{topic}`" in (ROOT / "docs" / "node.md").read_text() for topic in topics)


def test_a_problem_is_logged_once_in_a_while_and_fades():
    logged, clock = [], SimpleNamespace(now=0.0)
    health = Health(logged.append, lambda: clock.now)
    for clock.now in range(15):
        health.report(WARN, f"silent for {clock.now} s")
    health.report(ERROR, "broken")
    assert [problem.text for problem in logged] == ["silent for 0 s", "silent for 10 s", "broken"]
    assert [problem.text for problem in health.problems()] == ["broken", "silent for 14 s"]
    clock.now += 5
    assert health.problems() == []


def test_a_solver_that_stopped_at_a_limit_is_named_with_that_limit():
    def doubts_about(status):
        scene = Scene([], np.ones((1, 1), bool), np.zeros((1, 1), np.uint16), solver=status)
        return " ".join(doubts(scene, "optical", NodeSettings().updated({"crf.time_limit": 0.25, "crf.node_limit": 7})))

    assert "timed out at crf.time_limit, 0.25 s" in doubts_about("time_limit")
    assert "crf.node_limit, 7" in doubts_about("work_limit")
    assert not doubts_about("optimal")


def test_a_busy_worker_keeps_only_the_newest_job():
    busy, finished, done = threading.Event(), threading.Event(), []
    worker = Worker(busy.wait)
    for number in range(5):
        worker.offer(lambda number=number: (done.append(number), finished.set()))
    busy.set()
    assert finished.wait(30) and worker.stop(30) and done == [4]


def test_an_idle_worker_takes_the_first_of_a_burst_and_then_the_newest():
    busy, finished, done = threading.Event(), threading.Event(), []
    worker = Worker(lambda: None)
    while worker._in_hand:
        finished.wait(0.001)
    worker.offer(lambda: (busy.wait(), done.append("first")))
    worker.offer(lambda: done.append("stale"))
    worker.offer(lambda: (done.append("newest"), finished.set()))
    busy.set()
    assert finished.wait(30) and worker.stop(30) and done == ["first", "newest"]


def test_no_job_that_is_handed_over_is_lost():
    finished, done, worker = threading.Event(), [], Worker()
    for number in range(50):
        worker.hand_over(lambda number=number: (finished.wait(0.001), done.append(number)))
    worker.hand_over(finished.set)
    assert finished.wait(30) and worker.stop(30) and done == list(range(50))


def test_the_transport_profile_yields_to_the_users_own_and_to_scarce_memory(tmp_path, monkeypatch):
    config, free = Path(__file__).parents[2] / "config", SimpleNamespace(free=1 << 30)
    monkeypatch.setattr("shutil.disk_usage", lambda _: free)
    monkeypatch.chdir(tmp_path)
    added = profile_environment(config, {"ROS_DISTRO": "jazzy"}) | profile_environment(config, {"ROS_DISTRO": "kilted"})
    assert list(added) == ["FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"]
    assert all(Path(file).is_file() for file in added.values())
    assert not any(profile_environment(config, {name: ""}) for name in (*added, "FASTDDS_BUILTIN_TRANSPORTS"))
    free.free = 64 << 20
    assert not profile_environment(config, {})
    free.free = 1 << 30
    (tmp_path / "DEFAULT_FASTDDS_PROFILES.xml").touch()
    assert not profile_environment(config, {})


def stamped(seconds):
    return SimpleNamespace(header=SimpleNamespace(stamp=SimpleNamespace(sec=seconds, nanosec=0)))


def test_a_pair_waits_for_the_depths_calibration_while_that_is_due():
    captures = []
    assembler = Assembler(captures.append, lambda: 0, lambda: True)
    for add in (assembler.add_info, assembler.add_color, assembler.add_depth):
        add(stamped(1))
    assert not captures
    assembler.add_depth_info(info := stamped(0))
    assert [capture.depth_info for capture in captures] == [info]


def test_a_pair_waits_for_its_own_calibration_only_while_those_keep_coming():
    captures = []
    assembler = Assembler(captures.append, lambda: 0)

    def add_pair(seconds):
        assembler.add_color(stamped(seconds))
        assembler.add_depth(stamped(seconds))

    for seconds in (1, 2):
        add_pair(seconds)
        assembler.add_info(stamped(seconds))
    for seconds in (3, 4, 5):
        add_pair(seconds)
    used = [(capture.depth.header.stamp.sec, capture.info.header.stamp.sec) for capture in captures]
    assert used == [(1, 1), (2, 2), (4, 2), (5, 2)]
