"""Nodes in the test's own process, over real DDS. MoveIt has no wheel, so a small node keeps a scene by its rules."""

import itertools
import time
from functools import cached_property

import numpy as np
import rclpy
from moveit_msgs.msg import CollisionObject
from moveit_msgs.srv import GetPlanningScene
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import SetBool, Trigger
from vision_msgs.msg import Detection3D, Detection3DArray

from clutter_perception.errors import ClutterError
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.pose import Pose
from clutter_perception.ros.box_messages import box_at
from clutter_perception.ros.moveit.bridge import PlanningSceneBridge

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

    @property
    def solids(self):
        items = [item for id, item in self.world.items() if id != "wall"]
        return Boxes.concatenate(box_at(item.pose, item.primitives[0].dimensions) for item in items)


class Cell:
    def __init__(self):
        self.namespace, self.executor, self.nodes, self.hand_x = next(NAMESPACES), SingleThreadedExecutor(), [], 0.0
        self.user = self.node("user")

    @cached_property
    def detections(self):
        return self.user.create_publisher(Detection3DArray, "clutter_perception/detections", 1)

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

    def start_bridge(self, look_up=None):
        return self.add(PlanningSceneBridge(look_up or self.look_up, namespace=self.namespace))

    def look_up(self, target, _):
        if self.hand_x is None:
            raise ClutterError("no transform")
        return Pose(translation=np.array([self.hand_x if target == "base" else -self.hand_x, 0, 0]))

    def until(self, condition, patience=PATIENCE_S):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline
            self.executor.spin_once(timeout_sec=0.02)

    def idle(self, seconds=QUIET_S):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def send(self, publisher, message):
        self.until(publisher.get_subscription_count)
        publisher.publish(message)

    def detect(self, places, frame="base"):
        message = Detection3DArray(detections=[Detection3D(id=id) for id in places])
        message.header.frame_id = frame
        for detection in message.detections:
            detection.bbox.center.position.x = float(places[detection.id])
            detection.bbox.size.x, detection.bbox.size.y, detection.bbox.size.z = 0.1, 0.2, 0.3
        self.send(self.detections, message)

    @cached_property
    def _detect(self):
        return self.user.create_client(Trigger, "clutter_perception/detect")

    def detect_call(self):
        self.until(self._detect.service_is_ready)
        return self._detect.call_async(Trigger.Request())

    def pause(self, paused):
        client = self.user.create_client(SetBool, "planning_scene_bridge/pause")
        self.until(client.service_is_ready)
        answer = client.call_async(SetBool.Request(data=paused))
        self.until(answer.done)
        self.user.destroy_client(client)
        return answer.result()
