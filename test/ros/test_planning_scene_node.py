"""The bridge over real DDS. MoveIt has no wheel, so a small node here keeps a scene by MoveIt's rules."""

import itertools
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("moveit_msgs.srv", reason="moveit_msgs and its services are not installed")

from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene  # noqa: E402
from moveit_msgs.srv import GetPlanningScene  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from shape_msgs.msg import SolidPrimitive  # noqa: E402
from std_srvs.srv import SetBool  # noqa: E402
from vision_msgs.msg import Detection3D, Detection3DArray  # noqa: E402

from clutter_perception.errors import ClutterError  # noqa: E402
from clutter_perception.ros.planning_scene_node import PlanningSceneBridge  # noqa: E402

PATIENCE_S, QUIET_S = 30, 0.5
NAMESPACES = (f"/cell{number}" for number in itertools.count())


class MoveIt:
    def __init__(self, node, service=True):
        self.world, self.held, self.heard = {"wall": CollisionObject(id="wall")}, [], []
        node.create_subscription(CollisionObject, "collision_object", self.on_object, 10)
        if service:
            node.create_service(GetPlanningScene, "get_planning_scene", self.on_question)

    def on_object(self, message):
        self.heard.append(message)
        assert message.id
        if message.operation == CollisionObject.ADD:
            self.world[message.id] = message
        elif message.operation == CollisionObject.MOVE:
            assert not message.primitives
            self.world[message.id].pose = message.pose
        else:
            self.world.pop(message.id, None)

    def on_question(self, _, response):
        response.scene.world.collision_objects = [CollisionObject(id=id) for id in self.world]
        response.scene.robot_state.attached_collision_objects = self.held
        return response

    @property
    def boxes(self):
        return {id.partition(":")[2]: item.pose.position.x for id, item in self.world.items() if id != "wall"}


class Cell:
    def __init__(self):
        self.namespace, self.executor, self.nodes, self.hand_x = next(NAMESPACES), SingleThreadedExecutor(), [], 0.0
        self.user = self.node("user")
        self.detections = self.user.create_publisher(Detection3DArray, "clutter_perception/detections", 1)

    def node(self, name):
        return self.add(rclpy.create_node(name, namespace=self.namespace))

    def add(self, node):
        self.nodes.append(node)
        self.executor.add_node(node)
        return node

    def stop(self, node):
        self.nodes.remove(node)
        self.executor.remove_node(node)
        node.destroy_node()

    def start_bridge(self):
        return self.add(PlanningSceneBridge(self.look_up, namespace=self.namespace))

    def look_up(self, target, _):
        if self.hand_x is None:
            raise ClutterError("no transform")
        pose = np.eye(4)
        pose[0, 3] = self.hand_x if target == "base" else -self.hand_x
        return pose

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline
            self.executor.spin_once(timeout_sec=0.02)

    def idle(self, seconds=QUIET_S):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def send(self, publisher, message):
        self.until(publisher.get_subscription_count)
        publisher.publish(message)

    def detect(self, places):
        message = Detection3DArray(detections=[Detection3D(id=id) for id in places])
        message.header.frame_id = "base"
        for detection in message.detections:
            detection.bbox.center.position.x = float(places[detection.id])
            detection.bbox.size.x, detection.bbox.size.y, detection.bbox.size.z = 0.1, 0.2, 0.3
        self.send(self.detections, message)

    def pause(self, paused):
        client = self.user.create_client(SetBool, "planning_scene_bridge/pause")
        self.until(client.service_is_ready)
        answer = client.call_async(SetBool.Request(data=paused))
        self.until(answer.done)
        assert answer.result().success


@pytest.fixture
def cell():
    started = not rclpy.ok()
    if started:
        rclpy.init()
    cell = Cell()
    yield cell
    for node in list(cell.nodes):
        cell.stop(node)
    cell.executor.shutdown()
    if started:
        rclpy.shutdown()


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


def test_a_picked_box_is_left_alone_until_it_is_released(cell):
    moveit = MoveIt(cell.node("moveit"))
    cell.start_bridge()
    cell.detect({"1": 1})
    cell.until(lambda: moveit.boxes)
    item = moveit.world.pop(moveit.heard[0].id)
    moveit.held = [held_ball(item.id)]
    cell.detect({"1": 2, "2": 4})
    cell.until(lambda: moveit.boxes == {"2": 4})
    cell.detect({"3": 3})
    cell.until(lambda: moveit.boxes == {"3": 3})
    assert [message.id for message in moveit.heard].count(item.id) == 1
    moveit.held, moveit.world[item.id] = [], item
    cell.until(lambda: moveit.boxes == {"3": 3})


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
