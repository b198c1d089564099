"""The find_objects action, called by a real action client."""

import contextlib
import json
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from action_msgs.msg import GoalStatus
from grasping_msgs.action import FindGraspableObjects
from rclpy.action import ActionClient
from rig import OPTICAL, ROOT, NodeProcess, Process, points, xyz
from shape_msgs.msg import SolidPrimitive

from clutter_perception import Cuboid
from clutter_perception.grasping import Grasp, Gripper
from clutter_perception.messages.poses import pose_from
from clutter_perception.ros.box_messages import box_at
from clutter_perception.ros.grasp_messages import entered_objects
from clutter_perception.ros.inputs import OWN_TOPICS
from clutter_perception.ros.settings import NodeSettings
from clutter_perception.training.rendering import compose, render
from clutter_perception.training.rendering.view import look_at


@pytest.fixture(scope="module")
def table():
    """Two boxes that the gripper can span."""
    empty = compose(0, layout="table", count=0, size=(320, 240), focal=300.0, sensor="clean")
    world = empty.with_box((-0.07, 0, 0.03), (0.1, 0.05, 0.06), 0.4).with_box((0.09, 0, 0.04), (0.05, 0.09, 0.08))
    return render(replace(world, view=replace(world.view, pose=look_at(np.zeros(3), 0.55, 1.0))))


@pytest.fixture
def find(ros, node):
    with contextlib.ExitStack() as stack:
        client = ActionClient(ros.node, FindGraspableObjects, "/shared/find_objects")
        stack.callback(client.destroy)
        node.until(client.server_is_ready)

        def call(poke=None, plan=True, cancel=False):
            accepted = client.send_goal_async(FindGraspableObjects.Goal(plan_grasps=plan))
            node.until(accepted.done)
            if cancel:
                node.until(accepted.result().cancel_goal_async().done)
            answer = accepted.result().get_result_async()
            node.until(answer.done, poke)
            return answer.result()

        yield call


def link_pose(grasp):
    return pose_from(grasp.grasp_pose.pose.position, grasp.grasp_pose.pose.orientation)


def test_objects_come_with_their_shape_points_support_and_grasps(node, cameras, table, find):
    node.set(continuous=False)
    answer = find(cameras(frame=table).send)
    assert answer.status == GoalStatus.STATUS_SUCCEEDED
    node.until(lambda: node.received["detections"])
    found, surfaces = answer.result.objects, {each.name: each for each in answer.result.support_surfaces}
    names = {f"shared.clutter_perception:{each.id}" for each in node.received["detections"][-1].detections}
    assert {each.object.name for each in found} <= names and all(each.grasps for each in found[:2])
    assert found[0].grasps[0].grasp_quality >= found[1].grasps[0].grasp_quality > 0.2
    for item, grasp in ((each.object, each.grasps[0]) for each in found[:2]):
        assert item.header.frame_id == grasp.grasp_pose.header.frame_id == OPTICAL
        assert item.primitives[0].type == SolidPrimitive.BOX
        box = box_at(item.primitive_poses[0], item.primitives[0].dimensions)
        cloud, hand = points(item.point_cluster)[0], link_pose(grasp)
        assert len(cloud) > 300 and box.holds(cloud).all()
        assert box.outside(hand.transform((0.185, 0, 0))) < 0  # simple_grasping's wrist approaches along x
        plane = surfaces[item.support_surface].surface.coef
        assert plane[:3] @ table.up > 0.99 and 0.02 < plane[:3] @ box.center + plane[3] < 0.05
        assert {each.name: each.value for each in item.properties}["rests_on"] == item.support_surface
        approach, retreat = grasp.pre_grasp_approach, grasp.post_grasp_retreat
        assert xyz(approach.direction.vector) == pytest.approx(hand.rotation[:, 0], abs=1e-4)
        assert xyz(retreat.direction.vector) @ table.up > 0.99 and 0 < retreat.min_distance < retreat.desired_distance
        assert 0.055 < sum(grasp.pre_grasp_posture.points[0].positions) <= 0.085
        assert list(grasp.grasp_posture.points[0].positions) == [0, 0]
        assert list(grasp.allowed_touch_objects) == [item.name]


def test_the_manual_s_client_prints_the_steps_of_a_pick(node, cameras, table, closing):
    page = (ROOT / "docs" / "grasping.md").read_text()
    code = re.search(r"## As an action client.*?```python\n(.*?)```", page, re.DOTALL)[1]
    client = closing(Process(sys.executable, "-c", code, "--ros-args", "-r", "__ns:=/shared"))
    node.until(lambda: client.process.poll() is not None, cameras(frame=table).send)
    assert client.wait() == 0 and "attach shared.clutter_perception:" in client.log, client.log
    above, at, lifted = (np.array(json.loads(place)) for place in re.findall(r"to (\[.*?\])", client.log))
    assert [(above - at) @ table.up, (lifted - at) @ table.up] == pytest.approx([0.1, 0.1], abs=0.005)


def test_a_neighbour_may_be_touched_only_if_the_gripper_enters_its_cuboid():
    def cube(id, y, kind="object"):
        return Cuboid(id, kind, 1.0, (0.0, y, 0.5), (0.04, 0.04, 0.04), (0.0, 0.0, 0.0, 1.0))

    cuboids = [cube(1, 0), cube(2, 0.05), cube(3, -0.07), cube(4, -0.05, "structure")]
    grasp = Grasp(1, 1.0, (0.0, 0.0, 0.5), (0.0, 0.0, 0.0, 1.0), 0.06)
    assert entered_objects(grasp, Gripper(), cuboids) == [1, 2] and entered_objects(grasp, Gripper(), cuboids[:1]) == [
        1
    ]


def test_grasps_are_planned_only_if_asked_for(cameras, table, find):
    found = find(cameras(frame=table).send, plan=False).result.objects
    assert len(found) >= 2 and not any(each.grasps for each in found)


@pytest.mark.parametrize(
    ("name", "reach", "open_at"), [("panda", 0.112, (0.027, 0.04)), ("robotiq_2f_85", 0.163, (0, 0.28))]
)
def test_the_example_grippers_place_their_own_link_and_joints(node, cameras, table, find, name, reach, open_at):
    groups = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())["/**/clutter_perception"]["ros__parameters"]
    node.set(**{f"{group}.{key}": value for group, values in groups.items() for key, value in values.items()})
    best = find(cameras(frame=table).send).result.objects[0]
    box, link = box_at(best.object.primitive_poses[0], best.object.primitives[0].dimensions), link_pose(best.grasps[0])
    assert box.outside(link.transform((0, 0, reach))) < 0 < box.outside(link.translation)
    closing = link.rotate((1, 1, 0) / np.sqrt(2) if name == "panda" else (1, 0, 0))
    assert abs(closing @ box.axes[1]) > 0.95
    posture = best.grasps[0].pre_grasp_posture
    assert list(posture.joint_names) == groups["hand"]["joints"]
    assert open_at[0] <= posture.points[0].positions[0] <= open_at[1]


def test_a_goal_is_aborted_without_a_camera_and_can_be_cancelled(node, cameras, table, find):
    assert find(cameras(frame=table).send, cancel=True).status == GoalStatus.STATUS_CANCELED
    node.set(detect_timeout=0.3)
    assert find().status == GoalStatus.STATUS_ABORTED
    node.until(lambda: "find_objects: no usable frame" in node.log)


def test_a_senseless_gripper_is_refused(node):
    for change in ({"gripper.max_opening": 85.0}, {"hand.fingertips": [0.0, 0.1]}, {"hand.joints": [""]}):
        assert not node.try_set(**change).successful
    assert node.get("gripper.max_opening").double_value == NodeSettings().gripper.max_opening


def test_markers_show_the_best_grasp_on_each_object(node, cameras, table):
    seen = node.answer(cameras(frame=table), "grasp_markers")
    clear, *markers = seen["grasp_markers"].markers
    boxes = {int(each.id): each.bbox for each in seen["detections"].detections}
    assert clear.action == clear.DELETEALL and len(markers) == 2
    for marker in markers:
        assert np.linalg.norm(xyz(marker.pose.position) - xyz(boxes[marker.id].center.position)) < 0.04
        assert marker.type == marker.LINE_LIST and len(marker.points) == 12


def test_the_node_runs_without_grasping_msgs(ros, closing, cameras):
    module = "clutter_perception.ros.detector_node"
    code = f"import sys; sys.modules['grasping_msgs'] = None; from {module} import main; main()"
    bare = closing(NodeProcess(ros, "/bare", command=(sys.executable, "-c", code, "--ros-args", "-r", "__ns:=/bare")))
    assert bare.answer(cameras(*(f"/bare/{topic}" for topic in OWN_TOPICS)))["detections"].detections
    assert "no find_objects action" in bare.log
