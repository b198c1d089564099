"""Results in a fixed frame: with given poses, and with the real tf2_ros where that is installed."""

import time
from importlib.util import find_spec

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rig import OPTICAL, NodeProcess, centers, points, stamp_of
from scipy.spatial.transform import Rotation

from clutter_perception import ClutterError, Detector
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.pose import Pose
from clutter_perception.messages.pairing import NANOSECONDS
from clutter_perception.ros.captures import Capture
from clutter_perception.ros.conversions import depth_message, header_at, image_message, info_message
from clutter_perception.ros.outputs import Messages
from clutter_perception.ros.pipeline import Pipeline
from clutter_perception.ros.settings import NodeSettings
from clutter_perception.ros.warm_up import ready_detector
from clutter_perception.training.rendering import compose, render

SETTINGS = NodeSettings(target_frame="world")
PERIOD_NS = NANOSECONDS // 30


@pytest.fixture(scope="module")
def world():
    return compose(0, layout="boxes", size=(320, 240), focal=262.5, pitch=42.0, roll=25.0, sensor="clean")


def capture_of(frame, stamp):
    header = header_at(stamp, OPTICAL)
    images = image_message(frame.rgb, "rgb8", header), depth_message(frame.depth, header)
    return Capture(*images, info_message(frame.camera, frame.depth.shape, header), True, 0.0, stamp)


def found_in(world, positions):
    """How many true objects have a box within 3 cm."""
    return sum(np.linalg.norm(positions - center, axis=1).min() < 0.03 for center, _ in world.objects.values())


def test_boxes_stay_put_in_the_target_frame_while_the_camera_moves(world):
    poses = {PERIOD_NS * (1 + step): world.pose + np.outer([0.01 * step, 0, 0, 0], [0, 0, 0, 1]) for step in range(6)}

    def look_up(target, source, stamp, timeout):
        assert (target, source, timeout) == ("world", OPTICAL, SETTINGS.tf.timeout)
        return Pose.from_matrix(poses[stamp])

    pipeline, detector = Pipeline(look_up), Detector()
    first, *_, last = (
        pipeline.process(capture_of(render(world, pose), stamp), detector, SETTINGS) for stamp, pose in poses.items()
    )
    assert last.scene.up == pytest.approx(world.pose[2, :3], abs=1e-3)
    before, after = ({box.id: box for box in each.cuboids if box.kind == "object"} for each in (first, last))
    assert len(lasting := before.keys() & after.keys()) >= 2
    assert np.median([np.linalg.norm(np.subtract(before[id].center, after[id].center)) for id in lasting]) < 0.01
    assert np.median([box.axes[2, 2] for box in after.values()]) > 0.99

    messages = Messages(last, 1.0)
    assert found_in(world, centers(messages.detections())) >= 2
    in_target = messages.detections(), messages.markers().markers[-1], messages.object_points()
    assert {message.header.frame_id for message in in_target} == {"world"}
    true_boxes = Boxes.concatenate(body.box for body in world.bodies)
    assert true_boxes.outside(points(messages.object_points())[0]).min(axis=0).max() < 0.01
    assert {messages.instances().header.frame_id, messages.octomap_points().header.frame_id} == {OPTICAL}


def test_tf_is_not_asked_by_default_and_a_missing_transform_drops_the_frame(world):
    def look_up(*_):
        raise ClutterError("no transform")

    pipeline, capture = Pipeline(look_up), capture_of(render(world), PERIOD_NS)
    assert pipeline.process(capture, Detector(), NodeSettings()).frame_id == OPTICAL
    with pytest.raises(ClutterError, match="no transform"):
        pipeline.process(capture, Detector(), SETTINGS)


def test_no_setting_of_the_cell_stops_the_warm_up():
    settings = NodeSettings().updated({"tf.robot_root": True, "depth.max": 0.8})
    assert ready_detector(None, settings).config == settings.config


@pytest.mark.skipif(not find_spec("tf2_ros"), reason="tf2_ros is not installed")
def test_with_real_tf_a_frame_waits_for_its_transform_or_is_dropped(ros, world, cameras, closing):
    import tf2_ros

    node = closing(NodeProcess(ros, "/fixed", target_frame="world"))
    topics = ("rgb/image_rect_color", "depth_registered/image_rect", "rgb/camera_info")
    camera = cameras(*(f"/fixed/{topic}" for topic in topics), frame=render(world))
    broadcaster = tf2_ros.TransformBroadcaster(ros.node)

    def send_pose(stamp, shift=0.0):
        message = TransformStamped(header=header_at(stamp, "world"), child_frame_id=OPTICAL)
        message.transform.translation = Vector3(**dict(zip("xyz", world.pose[:3, 3] + shift, strict=True)))
        turn = Rotation.from_matrix(world.pose[:3, :3]).as_quat()
        message.transform.rotation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
        broadcaster.sendTransform(message)

    node.wait_until_ready()
    node.complaint("no transform", OPTICAL, "'world'", "dropped", poke=camera.send)
    assert not node.received["detections"]

    node.set(tf__timeout=2.0)
    for start in (time.time_ns(), 100 * NANOSECONDS):  # the second is a bag that has looped
        stamps = iter(range(start, start + 1000 * NANOSECONDS, NANOSECONDS))

        def send_frame_then_poses(stamps=stamps):
            stamp = camera.send(stamp=next(stamps))
            time.sleep(0.1)
            send_pose(stamp)
            send_pose(stamp + PERIOD_NS, shift=5.0)  # the latest pose is not the image's

        def answers(start=start):
            return [each for each in node.received["detections"] if 0 <= stamp_of(each) - start < 1000 * NANOSECONDS]

        detections = node.until(answers, send_frame_then_poses, period=0.5)[0]
        assert detections.header.frame_id == "world" and found_in(world, centers(detections)) >= 2
