"""Whatever is wrong, the node names it with the values seen, publishes no box, and answers the next good frame."""

import itertools
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from rig import PRESETS, pixels, stamp_of
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import Trigger

from clutter_perception.frame import MAX_PIXELS
from clutter_perception.messages.pairing import NANOSECONDS, stamp_ns
from clutter_perception.ros.conversions import header_at, image_message


def edited(name, **fields):
    return lambda messages: [setattr(messages[name], field, value) for field, value in fields.items()]


def depth_as(convert, encoding):
    def change(messages):
        messages["depth"] = image_message(convert(pixels(messages["depth"])), encoding, messages["depth"].header)

    return change


def in_frame(name, frame_id):
    return lambda messages: setattr(messages[name].header, "frame_id", frame_id)


def stock_kinect_v1(messages):
    messages["color"].header = header_at(0, "")
    messages["depth"].header.frame_id = "kinect_depth"


BAD_FRAMES = [
    (edited("depth", data=bytes(100)), ("depth image is truncated", "100 bytes")),
    (edited("color", encoding="nv99"), ("unknown colour encoding", "nv99")),
    (edited("depth", encoding="8UC1"), ("unknown depth encoding", "8UC1")),
    (edited("color", width=0, height=0, data=b""), ("colour image is empty",)),
    (edited("depth", width=50_000, height=50_000), ("too large", str(MAX_PIXELS))),
    (edited("info", k=[0.0] * 9), ("not calibrated",)),
    (edited("info", width=1920, height=1080), ("1920x1080", "320x240")),
    (depth_as(lambda depth: depth[:, ::2], "16UC1"), ("not aligned", "160x240", "320x240")),
    (depth_as(lambda depth: depth.astype(np.float32), "32FC1"), ("wrong unit", "32FC1")),
    (depth_as(lambda depth: depth // 1000 + 1, "16UC1"), ("wrong unit", "16UC1")),
    (in_frame("depth", "ir_frame"), ("not aligned", "ir_frame", "test_optical_frame")),
    (stock_kinect_v1, ("Kinect v1", "own CameraInfo")),
    (
        edited("info", k=np.array([131, 0, 79.5, 0, 131, 59.5, 0, 0, 1]), p=[0.0] * 12),
        ("another resolution", "160x120"),
    ),
    (depth_as(lambda depth: depth * 10, "16UC1"), ("wrong unit", "steps of 10")),
]
BAD_INFOS = ("not calibrated", "1920x1080", "another resolution")


def test_bad_frames_are_named_and_give_no_result(node, camera):
    node.statuses.clear()
    bad = set()
    for change, words in BAD_FRAMES:
        early = set()
        node.until(
            lambda words=words: any(all(word in line for word in words) for line in node.log.splitlines()),
            lambda change=change, early=early: early.add(camera.send(change)),
        )
        # Until a bad CameraInfo has arrived, sound images are rightly answered with the last good one.
        bad |= {camera.send(change)} if words[0] in BAD_INFOS else early
    assert node.answer(camera)["detections"].detections
    assert not bad.intersection(map(stamp_of, node.received["detections"]))

    def errors():
        return [status.message for status in node.statuses if status.level == DiagnosticStatus.ERROR]

    for _, words in BAD_FRAMES:
        node.until(lambda words=words: any(all(word in message for word in words) for message in errors()))
    assert node.log.count("nv99") == 1


@pytest.mark.parametrize("nothing", [np.float32(np.nan), np.uint16(65535)])
def test_a_blind_camera_gives_no_result_and_a_cause(ros, node, camera, nothing):
    camera.frame, sent = replace(camera.frame, depth=np.full(camera.frame.depth.shape, nothing)), set()
    node.complaint("no reading", "depth.max (12 m)", poke=lambda: sent.add(camera.send()))
    node.set(detect_timeout=0.5)
    call = ros.start_call(Trigger, f"{node.name}/detect")
    node.until(call.done, lambda: sent.add(camera.send()))
    assert not call.result().success and "no reading" in call.result().message
    assert not sent.intersection(map(stamp_of, node.received["detections"]))


def test_jpeg_depth_is_refused_in_favour_of_compressed_depth(node, cameras):
    def as_jpeg(messages):
        data = cv2.imencode(".jpg", (camera.frame.depth // 16).astype(np.uint8))[1].tobytes()
        messages["depth"] = CompressedImage(header=messages["depth"].header, format="16UC1; jpeg compressed", data=data)

    camera = cameras("/lossy/image", "/lossy/depth_image/compressed", "/lossy/camera_info")
    node.set(camera__preset="gazebo", camera__namespace="/lossy", camera__presets_file=PRESETS)
    node.complaint("JPEG", "compressedDepth", poke=lambda: camera.send(as_jpeg))


def test_a_silent_topic_is_named_and_a_returning_camera_is_picked_up(node, camera, cameras):
    node.set(input__timeout=0.5)
    depth_topic = "/shared/depth_registered/image_rect"
    node.complaint(depth_topic, "nothing arrives", poke=lambda: camera.send(without=("depth",)))
    camera.close()
    node.status("/shared/rgb/image_rect_color", "no publisher")
    assert node.answer(cameras())["detections"].detections


def test_a_missing_calibration_is_named(node, cameras):
    camera = cameras("/bare/image", "/bare/depth_image", "/bare/misnamed_info")
    node.set(camera__preset="gazebo", camera__namespace="/bare", camera__presets_file=PRESETS, input__timeout=0.5)
    node.complaint("/bare/camera_info", "no publisher", poke=camera.send)


def test_a_qos_mismatch_is_named(node, cameras):
    node.set(input__reliability="reliable", input__timeout=0.5)
    node.complaint("QoS mismatch", "best effort", poke=cameras(qos=qos_profile_sensor_data).send)


def test_distant_stamps_are_reported_beside_the_tolerance(node, camera):
    def lagging(messages):
        messages["color"].header = header_at(stamp_ns(messages["depth"]) - 5 * NANOSECONDS, camera.frame_id)

    stamps = itertools.count(time.time_ns() + 10 * NANOSECONDS, 60 * NANOSECONDS)
    node.complaint("5.000 s apart", "0.040 s", poke=lambda: camera.send(lagging, stamps.__next__))
    node.set(input__sync_tolerance=6.0)
    assert node.answer(camera, change=lagging, stamp=stamps.__next__)["detections"].detections


def test_lost_frames_are_counted(node, camera):
    losses = itertools.cycle([(), ("depth",), ("depth",), ("depth",)])
    words = ("frames are being lost", "/shared/depth_registered/image_rect")
    node.complaint(*words, poke=lambda: camera.send(without=next(losses)), period=0.05)


def test_a_solver_time_out_is_named_and_the_node_recovers(node, camera, frames):
    # The MILP is reduced to almost nothing before SCIP sees it. The LP of a crowded scene is not.
    node.set(crf__inference="lp", crf__time_limit=0.001, hypotheses__count=300)
    node.complaint("solver timed out", "0.001 s", poke=lambda: camera.send(frame=frames(3, layout="household")))
    node.restore()
    assert node.answer(camera)["detections"].detections
