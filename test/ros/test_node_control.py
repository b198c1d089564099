"""Parameters, detection on demand, and the start and end of the process."""

import contextlib
import json
import os
import signal
import time

import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rcl_interfaces.srv import DescribeParameters
from rig import OPTICAL, PRESETS, ROOT, NodeProcess, Process, centers, node_command, pixels, stamp_of
from std_srvs.srv import Trigger

from clutter_perception import Config
from clutter_perception.messages.pairing import NANOSECONDS
from clutter_perception.ros.settings import NodeSettings


def test_every_setting_is_a_described_parameter(ros, node):
    names = [name for name, _, _ in NodeSettings().leaves()]
    assert {name for name, _, _ in Config().leaves()} < set(names)
    descriptors = ros.call(DescribeParameters, f"{node.name}/describe_parameters", names=names).descriptors
    described = dict(zip(names, descriptors, strict=True))
    assert all(descriptor.description for descriptor in descriptors)
    assert described["crf.gap"].floating_point_range[0].to_value == 1.0
    assert described["threads"].integer_range[0].from_value == 1


@pytest.mark.parametrize(
    "name, value, reason",
    [
        ("depth.max", -1.0, "out of range"),
        ("depth.max", 1000, "between 0.0 and 100.0"),
        ("depth.min", 50.0, "must be below depth.max"),
        ("depth.max", float("nan"), "nan"),
        ("depth.max", None, "must be of type float"),
        ("continuous", "yes", "must be of type bool"),
        ("crf.inference", "guess", "one of milp"),
        ("workspace", [0.0, 1.0], "six numbers"),
        ("exclusions", [1.0, 0.0, 0.0, 0.0, 1.0, 1.0], "minimum above its maximum"),
        ("model", "/no/such/model.npz", "/no/such/model.npz"),
        ("camera.preset", "kinect2", "presets_file"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(node, name, value, reason):
    before = node.get(name)
    result = node.try_set(**{name: value})
    assert not result.successful and reason in result.reason
    assert node.get(name) == before


def test_frames_that_are_detected_at_once_are_published_in_order(node, camera):
    node.set(threads=4)
    node.until(lambda: len(node.received["detections"]) > 12, camera.send, period=0.02)
    stamps = [stamp_of(message) for message in node.received["detections"]]
    assert stamps == sorted(set(stamps))


def test_limits_and_the_model_change_while_running(node, camera):
    node.set(objects__min_size=5, model=str(ROOT / "clutter_perception" / "model" / "bundled.npz"))
    got = node.answer(camera, "clutter_mask")
    assert not got["detections"].detections and pixels(got["clutter_mask"]).any()
    node.set(depth__max=1)
    got = node.answer(camera, "clutter_mask", "instances")
    explained = (pixels(got["clutter_mask"]) > 0) | (pixels(got["instances"]) > 0)
    assert (camera.frame.depth > 1000).any() and not explained[camera.frame.depth > 1000].any()


def test_on_demand_it_idles_and_answers_from_a_frame_taken_after_the_call(ros, node, camera):
    node.set(continuous=False, detect_timeout=60.0)
    node.listen("markers")
    ignored = set()
    for _ in range(2):
        node.statuses.clear()
        node.until(lambda: node.statuses, lambda: ignored.add(camera.send()))
    called_ns = time.time_ns()
    call = ros.start_call(Trigger, f"{node.name}/detect")
    node.statuses.clear()
    node.until(lambda: node.statuses, lambda: ignored.add(camera.send(stamp=called_ns - 1)))  # still in flight
    assert not call.done()
    node.until(call.done, camera.send)

    answer = json.loads(call.result().message)
    stamp = answer["stamp"]["sec"] * NANOSECONDS + answer["stamp"]["nanosec"]
    assert call.result().success and stamp > called_ns and answer["frame_id"] == OPTICAL
    (published,) = node.until(lambda: [each for each in node.received["detections"] if stamp_of(each) == stamp])
    objects = [cuboid["center"] for cuboid in answer["cuboids"] if cuboid["kind"] == "object"]
    assert objects and np.allclose(objects, centers(published))
    assert not ignored.intersection(map(stamp_of, node.received["detections"]))
    marker = node.until(lambda: node.received["markers"])[-1].markers[-1]
    assert (marker.lifetime.sec, marker.lifetime.nanosec) == (0, 0)


def test_a_call_without_frames_fails_with_the_cause(ros, node):
    node.set(continuous=False, detect_timeout=0.3, input__timeout=0.1)
    node.status("silent", "no publisher")
    response = ros.call(Trigger, f"{node.name}/detect")
    assert not response.success and "within 0.3 s" in response.message and "no publisher" in response.message


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_second_node_on_simulated_time_works_beside_the_first_and_ends_quietly(
    ros, node, camera, cameras, closing, number
):
    remaps = ("rgb/image_rect_color:=/b/rgb", "depth_registered/image_rect:=/b/depth", "rgb/camera_info:=/b/info")
    arguments = [part for remap in remaps for part in ("-r", remap)]
    second = closing(NodeProcess(ros, "/second", *arguments, use_sim_time=True, depth__max=5))
    other = cameras("/b/rgb", "/b/depth", "/b/info", frame_id="b")
    assert second.answer(other)["detections"].header.frame_id == "b"
    assert node.answer(camera)["detections"].header.frame_id == OPTICAL
    second.status()  # although no /clock is published
    other.send()
    second.process.send_signal(number)
    second.process.send_signal(number)
    assert second.wait() == 0 and "Traceback" not in second.log


def test_the_first_start_says_that_it_compiles_and_can_be_interrupted(ros, closing, tmp_path):
    first = closing(NodeProcess(ros, "/first", env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}))
    first.until(lambda: "Compiling" in first.log)
    first.status("compiling")
    first.until(psutil.Process(first.process.pid).children)
    compilers = psutil.Process(first.process.pid).children()
    first.process.send_signal(signal.SIGINT)
    assert first.wait() == 0 and "Traceback" not in first.log

    def ended(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    ros.until(lambda: all(map(ended, compilers)))


def test_a_bad_parameter_at_start_is_one_line(closing):
    process = closing(Process(*node_command("detector_node", "-r", "__ns:=/bad", depth__max=-1.0)))
    assert process.wait() == 1
    assert process.log.splitlines()[-1].endswith("max must be between 0.0 and 100.0, not -1.0")
    assert "Traceback" not in process.log


def test_the_replay_node_stands_in_for_a_camera(node, closing):
    closing(Process(*node_command("replay_node", rate=5)))
    node.set(camera__preset="auto", camera__presets_file=PRESETS)
    seen = node.received["detections"]
    node.until(lambda: any(each.detections and each.header.frame_id == "replay_optical_frame" for each in seen))
