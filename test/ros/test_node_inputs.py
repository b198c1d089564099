"""What drivers really send: their QoS, encodings, stamps and calibrations."""

import itertools
import struct
import time
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rig import OPTICAL, PRESETS, centers, pixels, points, stamp_of
from sensor_msgs.msg import CameraInfo, CompressedImage, PointCloud2, PointField

from clutter_perception.frame import to_metres
from clutter_perception.geometry.pose import Pose
from clutter_perception.geometry.registration import register_depth
from clutter_perception.messages.pairing import NANOSECONDS, stamp_ns
from clutter_perception.ros.conversions import depth_message, header_at, image_message, info_message
from clutter_perception.ros.presets import load_presets


def restamp(message, stamp):
    message.header = header_at(stamp, message.header.frame_id)


def subscribed_as(ros, publisher):
    return [each.qos_profile.reliability for each in ros.node.get_subscriptions_info_by_topic(publisher.topic_name)]


@pytest.mark.parametrize(
    "qos, expected", [(qos_profile_sensor_data, ReliabilityPolicy.BEST_EFFORT), (10, ReliabilityPolicy.RELIABLE)]
)
def test_it_subscribes_reliably_just_where_the_camera_offers_that(ros, node, cameras, frames, qos, expected):
    camera = cameras(frame=frames(size=(160, 120), focal=131.0), qos=qos)
    node.answer(camera)
    node.until(lambda: subscribed_as(ros, camera.color) == subscribed_as(ros, camera.depth) == [expected])


def test_units_and_channel_order_come_from_the_encoding(node, camera):
    def bgra_and_metres(messages):
        frame, header = camera.frame, messages["depth"].header
        messages["color"] = image_message(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGRA), "bgra8", header)
        messages["depth"] = image_message(np.where(frame.depth, to_metres(frame.depth), np.nan), "32FC1", header)

    node.set(tracking=False)
    expected = centers(node.answer(camera)["detections"])
    got = centers(node.answer(camera, change=bgra_and_metres)["detections"])
    assert len(expected) and np.allclose(got, expected, atol=1e-4)


def test_compressed_topics_are_found_and_give_the_same_boxes(node, camera, cameras):
    def compress(messages):
        color = cv2.imencode(".png", camera.frame.rgb[..., ::-1])[1].tobytes()
        depth = struct.pack("<iff", 0, 0, 0) + cv2.imencode(".png", camera.frame.depth)[1].tobytes()
        header = messages["depth"].header
        messages["color"] = CompressedImage(header=header, format="rgb8; png compressed bgr8", data=color)
        messages["depth"] = CompressedImage(header=header, format="16UC1; compressedDepth png", data=depth)

    node.set(tracking=False)
    expected = centers(node.answer(camera)["detections"])
    node.set(camera__preset="orbbec", camera__namespace="/far", camera__presets_file=PRESETS)
    far = cameras("/far/color/image_raw/compressed", "/far/depth/image_raw/compressedDepth", "/far/color/camera_info")
    assert np.array_equal(centers(node.answer(far, change=compress)["detections"]), expected)


def test_results_carry_the_depth_stamp_when_stamps_differ_a_little(node, camera):
    got = node.answer(camera, change=lambda sent: restamp(sent["color"], stamp_ns(sent["depth"]) - 8_000_000))
    assert got["detections"].detections


def test_zero_stamps_pair_by_arrival_with_a_warning(node, camera):
    def unstamp(messages):
        restamp(messages["color"], 0)
        restamp(messages["info"], 0)

    assert node.answer(camera, change=unstamp)["detections"].detections
    assert node.answer(camera, stamp=0)["detections"].detections
    node.complaint("stamps are zero", poke=lambda: camera.send(unstamp))


def test_a_looping_bag_is_followed(node, camera):
    for _ in range(2):
        stamps = itertools.count(1000 * NANOSECONDS, NANOSECONDS // 10)
        for _ in range(3):
            assert node.answer(camera, stamp=stamps.__next__)["detections"].detections


def test_only_the_newest_pair_is_processed(node, cameras, frames):
    camera = cameras(frame=frames(size=(160, 120), focal=131.0), qos=100)
    node.answer(camera)
    burst = [camera.messages(time.time_ns() + index * NANOSECONDS // 10) for index in range(60)]
    node.received["detections"].clear()
    for messages in burst:
        for name, message in messages.items():
            getattr(camera, name).publish(message)
    last = stamp_ns(burst[-1]["depth"])
    node.until(lambda: last in map(stamp_of, node.received["detections"]))
    assert len(node.received["detections"]) < len(burst) / 2


def test_a_calibration_that_was_sent_once_before_the_node_listened_is_enough(node, cameras):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    camera = cameras("/once/image", "/once/depth_image", "/once/camera_info", info_qos=latched)
    camera.send(without=("color", "depth"))
    node.set(camera__preset="gazebo", camera__namespace="once", camera__presets_file=PRESETS)
    assert node.answer(camera, without=("info",))["detections"].detections


def test_a_changed_calibration_is_used_and_distortion_is_applied_only_to_raw_images(node, camera):
    def follows(sent, lens):
        """Whether the objects' points lie where this lens puts their pixels."""
        got = node.answer(camera, "instances", "object_points", frame=replace(camera.frame, camera=sent))
        owned = np.isin(pixels(got["instances"]), [int(each.id) for each in got["detections"].detections])
        expected = lens.back_project(to_metres(camera.frame.depth))[owned]
        return owned.any() and np.allclose(points(got["object_points"])[0], expected, atol=1e-5)

    zoomed = replace(camera.frame.camera, fx=300, fy=300)
    distorted = replace(zoomed, distortion=(0.15, -0.05, 0, 0, 0))
    assert follows(distorted, zoomed)
    node.set(input__lens="distorted")
    assert follows(distorted, distorted)


@pytest.fixture
def unaligned(ros, node, cameras):
    """Makes a camera whose depth is measured 25 mm to the left, through another lens; and what sends that depth."""
    publishers = []

    def make(color_frame, depth_frame):
        camera = cameras("/two/image_raw", "/two/depth/image_raw", "/two/camera_info")
        publishers.append(ros.node.create_publisher(CameraInfo, "/two/depth/camera_info", 10))
        node.set(camera__preset="kinect1", camera__namespace="/two", camera__presets_file=PRESETS)
        frame, lens = camera.frame, replace(camera.frame.camera, fx=240, fy=240)
        to_depth = Pose(translation=np.array([0.025, 0, 0]))
        depth = register_depth(to_metres(frame.depth), frame.camera, to_depth, lens, frame.depth.shape)

        def change(messages):
            header = header_at(stamp_ns(messages["depth"]), depth_frame)
            messages["color"].header.frame_id, messages["depth"] = color_frame, depth_message(depth, header)
            publishers[-1].publish(info_message(lens, depth.shape, header))

        return camera, change

    yield make
    for publisher in publishers:
        ros.node.destroy_publisher(publisher)


@pytest.fixture
def aligned_centers(node, camera):
    node.set(tracking=False)
    return centers(node.answer(camera)["detections"])


def assert_the_same_objects(detections, expected):
    distances = np.linalg.norm(centers(detections)[:, None] - expected, axis=2).min(axis=0)
    assert detections.header.frame_id == OPTICAL and np.median(distances) < 0.008


def test_a_stock_kinect_v1_needs_no_patch(node, aligned_centers, unaligned):
    camera, change = unaligned("", "kinect_depth")
    assert_the_same_objects(node.answer(camera, change=change)["detections"], aligned_centers)
    assert "nominal offset" in node.log


def test_another_lens_in_the_same_frame_is_refused_until_the_transform_is_given(node, aligned_centers, unaligned):
    camera, change = unaligned(OPTICAL, OPTICAL)
    node.complaint("another lens", "input.depth_to_color", poke=lambda: camera.send(change))
    assert "in metres" in node.try_set(input__depth_to_color=[-25.0, 0.0, 0.0]).reason
    node.set(input__depth_to_color=[-0.025, 0.0, 0.0])
    assert_the_same_objects(node.answer(camera, change=change)["detections"], aligned_centers)


def test_unaligned_depth_is_registered_by_tf(ros, node, aligned_centers, unaligned):
    tf2_ros = pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")
    link = TransformStamped(header=header_at(1, OPTICAL), child_frame_id="infrared_optical_frame")
    link.transform.translation.x, link.transform.rotation.w = -0.025, 1.0
    tf2_ros.StaticTransformBroadcaster(ros.node).sendTransform(link)
    camera, change = unaligned(OPTICAL, link.child_frame_id)
    assert_the_same_objects(node.answer(camera, change=change)["detections"], aligned_centers)


def test_depth_in_a_stated_unit_and_an_organised_cloud_give_the_same_boxes(ros, node, camera, aligned_centers):
    frame = camera.frame
    node.set(input__depth_scale=5000.0)
    got = node.answer(camera, frame=replace(frame, depth=frame.depth * 5))
    assert np.allclose(centers(got["detections"]), aligned_centers)

    packed = (frame.rgb @ [65536, 256, 1]).astype("<u4").view("<f4")
    data = np.dstack([frame.camera.back_project(to_metres(frame.depth)), packed])
    fields = [PointField(name=name, offset=4 * i, datatype=7, count=1) for i, name in enumerate([*"xyz", "rgb"])]
    cloud = PointCloud2(height=len(data), width=data.shape[1], fields=fields, point_step=16, row_step=data[0].nbytes)
    cloud.data.frombytes(data.tobytes())
    publisher = ros.node.create_publisher(PointCloud2, "/shared/points", 10)

    def send():
        cloud.header = header_at(time.time_ns(), OPTICAL)
        publisher.publish(cloud)
        return stamp_ns(cloud)

    assert "not a valid topic" in node.try_set(input__cloud_topic="no topic").reason
    node.set(input__depth_scale=0.0, input__cloud_topic="points")
    assert_the_same_objects(node.answer(SimpleNamespace(send=send))["detections"], aligned_centers)
    ros.node.destroy_publisher(publisher)


def test_auto_takes_each_driver_in_turn(node, cameras):
    node.set(camera__preset="auto", camera__presets_file=PRESETS)
    node.complaint("no known camera driver is running")
    for name, preset in load_presets(PRESETS).items():
        camera = cameras(*preset.under(preset.namespace).topics, frame_id=f"{name}_frame")
        got = node.answer(camera)["detections"]
        assert got.detections and got.header.frame_id == f"{name}_frame"
        camera.close()


def test_auto_waits_while_several_drivers_run(node, cameras):
    presets = load_presets(PRESETS)
    left, _ = (cameras(*presets["realsense"].under(side).topics) for side in ("/left", "/right"))
    node.set(camera__preset="auto", camera__presets_file=PRESETS)
    node.complaint("several cameras", "realsense on /left/color/image_raw", "realsense on /right/color/image_raw")
    assert not left.color.get_subscription_count()
    node.set(camera__namespace="/left")
    assert node.answer(left)["detections"].detections
