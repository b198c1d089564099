"""What the node publishes."""

import time
from dataclasses import replace

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from rig import OPTICAL, centers, pixels, points, stamp_of, values_of, xyz
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker

from clutter_perception import Detector
from clutter_perception.frame import to_metres
from clutter_perception.ros.outputs import TOPICS


def axes_of(detection):
    return Rotation.from_quat([getattr(detection.bbox.center.orientation, name) for name in "xyzw"]).as_matrix()


def test_untracked_results_are_those_of_the_python_api(node, camera):
    node.set(tracking=False)
    got, frame = node.answer(camera, "structures", "clutter_mask", "instances"), camera.frame
    scene = Detector().detect(frame.rgb, frame.depth, frame.camera)
    for topic, kind in (("detections", "object"), ("structures", "structure")):
        cuboids = [cuboid for cuboid in scene.cuboids if cuboid.kind == kind]
        assert cuboids
        for detection, cuboid in zip(got[topic].detections, cuboids, strict=True):
            (guess,) = detection.results
            assert (detection.id, guess.hypothesis.class_id) == (str(cuboid.id), kind)
            assert guess.hypothesis.score == pytest.approx(cuboid.score)
            assert xyz(detection.bbox.center.position) == pytest.approx(cuboid.center)
            assert xyz(detection.bbox.size) == pytest.approx(cuboid.size)
            assert np.allclose(axes_of(detection), cuboid.axes)
    assert (got["clutter_mask"].encoding, got["instances"].encoding) == ("mono8", "16UC1")
    assert np.array_equal(pixels(got["clutter_mask"]), scene.clutter * 255)
    assert np.array_equal(pixels(got["instances"]), scene.instances)


def test_all_topics_tell_of_one_frame_with_the_same_ids(node, camera):
    got, frame = node.answer(camera, *TOPICS), camera.frame
    assert {message.header.frame_id for topic, message in got.items() if "markers" not in topic} == {OPTICAL}
    ids = [int(detection.id) for detection in got["detections"].detections]
    structure_ids = [int(detection.id) for detection in got["structures"].detections]
    instances, clutter = pixels(got["instances"]), pixels(got["clutter_mask"]) > 0
    assert ids and [marker.id for marker in got["markers"].markers if marker.ns == "objects"] == ids
    assert set(np.unique(instances)) <= {0, *ids, *structure_ids}
    assert got["overlay"].encoding == "rgb8" and pixels(got["overlay"]).shape == frame.rgb.shape

    everything, of_objects = frame.camera.back_project(to_metres(frame.depth)), np.isin(instances, ids)
    chosen = {"object_points": of_objects, "clutter_points": clutter}
    for topic, mask in chosen.items():
        positions, records = points(got[topic])
        assert np.allclose(positions, everything[mask], atol=1e-5)
        assert np.array_equal(records["rgb"], frame.rgb[mask] @ np.array([1 << 16, 1 << 8, 1]))
    assert np.array_equal(points(got["object_points"])[1]["id"], instances[of_objects])
    assert cKDTree(points(got["octomap_points"])[0]).query(everything[of_objects | clutter])[0].max() < 0.07


def test_results_are_reliable_and_reach_best_effort_subscribers_too(ros, node, camera):
    for topic in TOPICS:
        (publisher,) = ros.node.get_publishers_info_by_topic(f"{node.name}/{topic}")
        assert publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
    node.listen("markers", qos=qos_profile_sensor_data)
    assert node.answer(camera, "markers")["markers"].markers


def test_markers_replace_the_old_ones_and_expire(node, camera):
    node.set(marker_lifetime=0.25)
    clear, *markers = node.answer(camera, "markers")["markers"].markers
    assert clear.action == Marker.DELETEALL
    assert markers and len({(marker.ns, marker.id) for marker in [clear, *markers]}) == len(markers) + 1
    assert {(marker.lifetime.sec, marker.lifetime.nanosec) for marker in markers} == {(0, 250_000_000)}


def test_an_emptied_view_is_published_as_empty(node, camera):
    camera.frame = replace(camera.frame, depth=np.full_like(camera.frame.depth, 6000))
    node.listen("markers")
    node.received["detections"].clear()
    node.until(lambda: any(not message.detections for message in node.received["detections"]), camera.send)
    assert not [marker for marker in node.answer(camera, "markers")["markers"].markers if marker.ns == "objects"]


def test_ids_and_axes_hold_still_under_fresh_noise(node, cameras, frames):
    camera = cameras(frame_id="still_optical_frame")
    results = [
        node.answer(camera, frame=frames(sensor="kinect", noise_seed=seed))["detections"].detections
        for seed in range(6)
    ]
    first, last = ({detection.id: detection for detection in result} for result in (results[0], results[-1]))
    lasting = first.keys() & last.keys()
    assert len(lasting) >= max(1, len(first) - 1)
    for id in lasting:
        assert (np.diag(axes_of(first[id]).T @ axes_of(last[id])) > 0.9).all()
        assert axes_of(last[id])[:, 2] @ camera.frame.up > 0.5


def test_the_workspace_keeps_whole_boxes_and_the_detector_its_context(node, camera):
    node.set(tracking=False)
    before, whole = node.answer(camera, "octomap_points").values()
    low, high = centers(before)[0] - 0.002, centers(before)[0] + 0.002
    node.set(workspace=[*low.tolist(), *high.tolist()])
    got = node.answer(camera, "clutter_mask", "instances", "octomap_points")
    assert [each.bbox for each in got["detections"].detections] == [before.detections[0].bbox]
    assert not pixels(got["clutter_mask"]).any()
    assert got["octomap_points"].width == whole.width


def test_nothing_inside_an_exclusion_box_becomes_an_obstacle(node, camera):
    robot = max(camera.frame.cuboids, key=lambda cuboid: np.prod(cuboid.size))
    low, high = robot.corners.min(0) - 0.02, robot.corners.max(0) + 0.02
    node.set(exclusions=[*low.tolist(), *high.tolist()])
    clouds = ("object_points", "clutter_points", "octomap_points")
    got = node.answer(camera, *clouds)
    for positions in (centers(got["detections"]), *(points(got[topic])[0] for topic in clouds)):
        assert not ((positions > low + 1e-4) & (positions < high - 1e-4)).all(1).any()
    assert got["octomap_points"].width


def test_a_healthy_node_reports_rates_and_age(node, camera):
    def healthy():
        fine = (values_of(status) for status in node.statuses if status.level == DiagnosticStatus.OK)
        return next((values for values in fine if "result age (s)" in values), None)

    node.statuses.clear()
    values = node.until(healthy, camera.send, period=0.4)
    assert float(values["input rate (Hz)"]) > 0 and float(values["output rate (Hz)"]) > 0
    assert float(values["result age (s)"]) >= float(values["time in node (s)"]) > 0
    assert values["depth topic"] == "/shared/depth_registered/image_rect (reliable)"


def test_a_hidden_box_has_the_stamp_of_its_last_sighting_and_outlasts_settings_until_it_is_cleared(node, camera):
    target = node.answer(camera, "instances")
    id = target["detections"].detections[0].id
    covered = cv2.dilate(np.uint8(pixels(target["instances"]) == int(id)), np.ones((15, 15), np.uint8)) > 0
    camera.frame = replace(camera.frame, depth=np.where(covered, np.uint16(50), camera.frame.depth))
    hidden_since = time.time_ns()
    node.answer(camera)
    node.set(threads=1, hypotheses__count=50)
    got = node.answer(camera, "unknown_mask")
    stamps = {each.id: stamp_of(each) for each in got["detections"].detections}
    assert stamp_of(target["detections"]) - 1000 < stamps.pop(id) < hidden_since
    assert stamp_of(got["detections"]) in stamps.values()
    assert pixels(got["unknown_mask"])[covered].mean() > 0.9 * 255
    node.clear()
    after = node.answer(camera)["detections"]
    assert {stamp_of(each) for each in after.detections} == {stamp_of(after)}
