"""The bridge, on hand-made detections."""

import signal
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("moveit_msgs.srv", reason="moveit_msgs and its services are not installed")

from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene
from moveit_rig import MoveIt
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection3D, Detection3DArray

from clutter_perception.ros.latched import latched


def held_ball(id="ball"):
    ball = SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[0.05])
    return AttachedCollisionObject(link_name="hand", object=CollisionObject(id=id, primitives=[ball]))


def test_boxes_are_added_moved_and_removed_with_no_other_traffic(cell):
    moveit = MoveIt(cell.node("moveit"))
    cell.start_bridge()
    for places in {"1": 1, "2": 2}, {"1": 1.5, "2": 2}, {"2": 2}:
        cell.detect(places)
        cell.until(lambda places=places: moveit.boxes == places)
    for places in {"2": 2}, {"": 3}, {"4": np.nan}:
        cell.detect(places)
        cell.idle(0.2)
    add, move, remove = CollisionObject.ADD, CollisionObject.MOVE, CollisionObject.REMOVE
    assert [message.operation for message in moveit.heard] == [add, add, move, remove]
    first = moveit.heard[0]
    assert (first.id, first.header.frame_id) == (f"{cell.namespace[1:]}.clutter_perception:1", "base")
    assert (first.primitives[0].type, list(first.primitives[0].dimensions)) == (SolidPrimitive.BOX, [0.1, 0.2, 0.3])


@pytest.mark.parametrize("service", [True, False])
def test_a_late_or_restarted_moveit_catches_up(cell, service):
    places = {str(number): number for number in range(30)}  # more than its queue holds
    cell.start_bridge()
    cell.detect(places)
    for _ in range(2):
        cell.idle(0.3)
        moveit = MoveIt(node := cell.node("moveit"), service)
        cell.until(lambda moveit=moveit: moveit.boxes == places)
        cell.stop(node)


def test_nothing_is_sent_during_a_pause(cell):
    moveit = MoveIt(cell.node("moveit"))
    cell.start_bridge()
    cell.detect({"1": 1})
    cell.until(lambda: moveit.boxes)
    cell.pause(True)
    cell.detect({"2": 2})
    cell.idle()
    assert len(moveit.heard) == 1
    cell.pause(False)
    cell.until(lambda: moveit.boxes == {"2": 2})


@pytest.mark.parametrize("route", ["service", "attached_collision_object", "monitored_planning_scene"])
def test_no_box_is_added_over_a_held_object(cell, route):
    moveit = MoveIt(cell.node("moveit"), service=route == "service")
    cell.start_bridge()
    cell.detect({"far": 5})
    cell.until(lambda: moveit.boxes)
    message = held_ball()
    moveit.held = [message]
    if route == "monitored_planning_scene":
        message = PlanningScene(is_diff=True)
        message.robot_state.attached_collision_objects = moveit.held
    if route != "service":
        cell.send(cell.user.create_publisher(type(message), route, 1), message)
        cell.idle(0.2)
    cell.hand_x = 1.0
    cell.detect({"far": 5, "in_hand": 1.02, "free": 2})
    cell.until(lambda: "free" in moveit.boxes)
    assert "in_hand" not in moveit.boxes
    cell.hand_x = None
    cell.detect({"unchecked": 3})
    cell.until(lambda: not moveit.boxes)
    assert not any(message.id.endswith(("in_hand", "unchecked")) for message in moveit.heard)


def test_a_picked_box_is_left_alone_and_hides_no_other_of_its_id(cell):
    moveit = MoveIt(cell.node("moveit"))
    cell.start_bridge()
    cell.detect({"1": 1})
    cell.until(lambda: moveit.boxes)
    item = moveit.world.pop(moveit.heard[0].id)
    moveit.held = [held_ball(item.id)]
    cell.detect({"1": 2, "2": 4})
    cell.until(lambda: moveit.boxes.get("2") == 4)
    cell.detect({"1": 2, "2": 4})
    cell.until(lambda: moveit.boxes == {"1+": 2, "2": 4})
    cell.detect({"3": 3})
    cell.until(lambda: moveit.boxes == {"3": 3})
    assert [message.id for message in moveit.heard].count(item.id) == 1
    moveit.held, moveit.world[item.id] = [], item
    cell.idle(1.2)
    assert moveit.boxes == {"1": 1, "3": 3}
    cell.until(lambda: cell.detect({"3": 3}) or moveit.boxes == {"3": 3})


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_process_removes_its_boxes_and_exits_cleanly(cell, stop):
    moveit = MoveIt(cell.node("moveit"))
    code = "from clutter_perception.ros.planning_scene_node import main; main()"
    command = [sys.executable, "-c", code, "--ros-args", "-r", f"__ns:={cell.namespace}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            cell.until(cell.detections.get_subscription_count)
            cell.idle()
            cell.detect({str(number): number for number in range(20)})
            cell.until(lambda: len(moveit.boxes) == 20)
            process.send_signal(stop)
            cell.until(lambda: process.poll() is not None and not moveit.boxes)
        finally:
            process.kill()
        assert (process.returncode, list(moveit.world)) == (0, ["wall"])
        assert "Traceback" not in process.stderr.read()


def test_a_pause_straight_after_detections_freezes_those(cell):
    moveit = MoveIt(cell.node("moveit"))
    cell.start_bridge()
    for step in range(4):
        places = {str(number): number + step / 4 for number in range(step, 12 + step)}
        cell.detect(places)
        assert cell.pause(True).success
        assert moveit.boxes == places
        cell.pause(False)


def test_a_restart_in_a_pause_leaves_the_scene_alone(cell):
    moveit, bridge = MoveIt(cell.node("moveit")), cell.start_bridge()
    cell.detect({"1": 1, "2": 2})
    cell.pause(True)
    cell.stop(bridge)
    cell.start_bridge()
    cell.idle(1.5)
    assert moveit.boxes == {"1": 1, "2": 2}
    cell.detect({"2": 2})
    cell.until(lambda: moveit.boxes == {"2": 2})


@pytest.mark.parametrize(("frame", "told"), [("camera_optical_frame", False), ("kinect_depth", True)])
def test_no_box_is_sent_in_a_cameras_frame(cell, frame, told):
    moveit = MoveIt(cell.node("moveit"))
    if told:
        fixed_frame = cell.user.create_publisher(String, "clutter_perception/fixed_frame", latched())
        fixed_frame.publish(String(data=""))
    cell.start_bridge()
    cell.detect({"1": 1}, frame)
    assert cell.pause(True).success and not moveit.heard
    cell.pause(False)
    if told:
        fixed_frame.publish(String(data="base"))
    cell.detect({"1": 1})
    cell.until(lambda: moveit.boxes)


@pytest.mark.parametrize("base_x", [None, 0.5])
def test_the_table_is_sent_short_of_the_robots_base(cell, base_x):
    moveit, cell.hand_x = MoveIt(cell.node("moveit")), base_x
    if base_x:
        shape = '<collision><geometry><cylinder radius="0.1" length="0.2"/></geometry></collision>'
        urdf = f'<robot name="arm"><link name="foot">{shape}</link></robot>'
        cell.user.create_publisher(String, "robot_description", latched()).publish(String(data=urdf))
    cell.start_bridge()
    table = Detection3D(id="1")
    table.bbox.center.position.z, table.bbox.size.x, table.bbox.size.y, table.bbox.size.z = -0.01, 2.0, 2.0, 0.02
    structures = cell.user.create_publisher(Detection3DArray, "clutter_perception/structures", 1)
    cell.send(structures, Detection3DArray(header=Header(frame_id="base"), detections=[table]))
    probes = np.array([(0.0, 0, -0.005), (0.5, 0, -0.005), (0.7, 0, -0.005), (0, 0.9, -0.005)])
    expected = [bool(base_x), not base_x, True, True]
    cell.until(lambda: (moveit.solids.outside(probes) < 0).any(axis=0).tolist() == expected)
