"""The node that keeps MoveIt's planning scene in step with the detected boxes."""

import time
from collections import deque
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene, PlanningSceneComponents
from moveit_msgs.srv import GetPlanningScene
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from shape_msgs.msg import SolidPrimitive
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection3DArray

from ..errors import ClutterError
from ..geometry.boxes import CENTER, HALF
from ..geometry.cuboid import Cuboid
from ..geometry.overlap import shared_volume
from .conversions import pose_message
from .planning_scene_held import HeldObjects, LookUp, box_at, pose_matrix
from .planning_scene_sync import Change, Placed, SceneSync
from .running import run_node
from .transforms import Transforms

_TICK_S = 0.05
_BURST = 8  # messages a tick: MoveIt's subscription keeps only ten
_QUEUE = 100
_RECHECK_S = 1.0  # how often MoveIt is asked for its scene while nothing changes
_ANSWER_S = 2.0
_DISCOVERY_S = 0.5  # a new listener's service may be discovered this much later than its subscription
_ATTACH_S = 0.3  # MoveIt may take this long to act on an attachment that this node has already heard of
_WARNING_PERIOD_S = 5.0
_TRAIL_S = 0.5  # detections may be this old, and show a held object where it then was
_OPERATIONS = {"add": CollisionObject.ADD, "move": CollisionObject.MOVE, "remove": CollisionObject.REMOVE}


class PlanningSceneBridge(Node):
    """Sends changes only just after MoveIt has said what the robot holds, where its service is there to ask."""

    def __init__(self, look_up: LookUp | None = None, **options: Any) -> None:
        super().__init__("planning_scene_bridge", **options)
        self._look_up = look_up or _tf_look_up(self)
        topics = ["clutter_perception/detections"]
        about = "Also send walls, floor and supports. One that the robot stands on puts it in collision"
        if self.declare_parameter("structures", False, ParameterDescriptor(description=about, read_only=True)).value:
            topics.append("clutter_perception/structures")
        # Named after its detector, so that the bridges of two cameras leave each other's boxes alone.
        detector = self.resolve_topic_name(topics[0]).removesuffix("/detections")
        self._sync, self._held = SceneSync(detector.strip("/").replace("/", ".")), HeldObjects()
        self._paused = self._has_service = False
        self._listeners = 0
        self._trail: deque[tuple[float, str, list[np.ndarray]]] = deque()
        self._question: Any = None
        self._asked_at = self._quiet_until = -np.inf
        shared_volume(np.eye(5, 3), np.eye(5, 3))  # compiles now, and not in the middle of a grasp

        self._publisher = self.create_publisher(CollisionObject, "collision_object", _QUEUE)
        self._moveit = self.create_client(GetPlanningScene, "get_planning_scene")
        for topic in topics:
            self.create_subscription(Detection3DArray, topic, partial(self._on_detections, topic), 1)
        self.create_subscription(AttachedCollisionObject, "attached_collision_object", self._on_attachment, _QUEUE)
        self.create_subscription(PlanningScene, "monitored_planning_scene", self._on_scene, _QUEUE)
        self.create_service(SetBool, "~/pause", self._on_pause)
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        """Take this node's boxes out of the scene, but for those that the robot holds."""
        self._sync.want_nothing()
        while self._send():
            self._publisher.wait_for_all_acked(Duration(seconds=_TICK_S))
            time.sleep(_TICK_S)
        super().destroy_node()

    def _on_detections(self, topic: str, message: Detection3DArray) -> None:
        try:
            boxes = {each.id: _placed(each, message.header.frame_id) for each in message.detections}
        except ClutterError as error:
            self.get_logger().warning(f"Ignoring {topic}: {error}", throttle_duration_sec=_WARNING_PERIOD_S)
        else:
            self._sync.want(topic, boxes)

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._paused = request.data
        response.success, response.message = True, "paused" if request.data else "running"
        return response

    def _on_attachment(self, message: AttachedCollisionObject) -> None:
        self._apply(message)
        self._quiet_until = time.monotonic() + _ATTACH_S
        self._drop_question()

    def _on_scene(self, scene: PlanningScene) -> None:
        if not scene.is_diff and time.monotonic() >= self._quiet_until:
            self._held.release()
            self._sync.found_only({item.id for item in scene.world.collision_objects})
        for message in scene.robot_state.attached_collision_objects:
            self._apply(message)

    def _apply(self, message: AttachedCollisionObject) -> None:
        operation = message.object.operation
        if operation == CollisionObject.REMOVE:
            for id in self._held.release(message.object.id, message.link_name):
                self._sync.found_elsewhere(id)
        elif operation != CollisionObject.MOVE:
            self._held.attach(message, self._sync.sent, self._look_up, operation == CollisionObject.APPEND)

    def _tick(self) -> None:
        now, listeners = time.monotonic(), self._publisher.get_subscription_count()
        if listeners > self._listeners:
            self._sync.doubt_all()
            self._quiet_until = now + _DISCOVERY_S
            self._drop_question()
        self._listeners = listeners
        self._has_service |= self._moveit.service_is_ready()
        if self._paused or not listeners or now < self._quiet_until:
            return
        if not self._has_service:
            self._send()
        elif self._question is None:
            if now - self._asked_at > _RECHECK_S or self._changes():
                self._ask(now)
        elif now - self._asked_at > _ANSWER_S:
            warning = f"Sending nothing: {self._moveit.srv_name} has not answered in {_ANSWER_S} s"
            self.get_logger().warning(warning, throttle_duration_sec=_WARNING_PERIOD_S)
            self._drop_question()

    def _ask(self, now: float) -> None:
        request = GetPlanningScene.Request()
        request.components.components = (
            PlanningSceneComponents.ROBOT_STATE_ATTACHED_OBJECTS | PlanningSceneComponents.WORLD_OBJECT_NAMES
        )
        self._question, self._asked_at = self._moveit.call_async(request), now
        self._question.add_done_callback(self._on_answer)

    def _on_answer(self, question: Any) -> None:
        if question is self._question:
            self._question = None
            self._on_scene(question.result().scene)
            if not self._paused:
                self._send()

    def _drop_question(self) -> None:
        if self._question is not None:
            self._moveit.remove_pending_request(self._question)
            self._question = None

    def _send(self) -> bool:
        changes = self._changes()[:_BURST]
        for change in changes:
            self._publisher.publish(_collision_object(change))
            self._sync.record(change)
        return bool(changes)

    def _changes(self) -> list[Change]:
        return self._sync.changes(self._held.ids, {frame: self._held_boxes(frame) for frame in self._sync.frames})

    def _held_boxes(self, frame: str) -> list[np.ndarray] | None:
        """Where held objects are now, and where they lately were."""
        try:
            boxes = self._held.boxes_in(frame, self._look_up)
        except ClutterError as error:
            warning = f"Adding and moving no boxes while a held object cannot be placed: {error}"
            self.get_logger().warning(warning, throttle_duration_sec=_WARNING_PERIOD_S)
            return None
        now = time.monotonic()
        self._trail.append((now, frame, boxes))
        while now - self._trail[0][0] > _TRAIL_S:
            self._trail.popleft()
        return [box for _, seen_in, earlier in self._trail if seen_in == frame for box in earlier]


def _tf_look_up(node: Node) -> LookUp:
    """The latest transforms. Without tf2_ros the node runs, but can place no held object."""
    try:
        transforms = Transforms(node)
    except ClutterError:
        transforms = None

    def look_up(target: str, source: str) -> np.ndarray:
        if transforms is None:
            raise ClutterError("tf2_ros cannot be imported")
        try:
            return transforms.look_up(target, source, stamp_ns=0, timeout=0.0)
        except ClutterError as error:
            raise ClutterError(f"TF has no transform from {source!r} to {target!r}") from error

    return look_up


def _placed(detection: Any, frame: str) -> Placed:
    size = (detection.bbox.size.x, detection.bbox.size.y, detection.bbox.size.z)
    if not (detection.id and frame and min(size) > 0):
        raise ClutterError(f"a box needs an id, a frame and a size, but has {detection.id!r}, {frame!r} and {size}")
    return Placed(frame, box_at(pose_matrix(detection.bbox.center), size))


def _collision_object(change: Change) -> CollisionObject:
    message, box = CollisionObject(id=change.id, operation=_OPERATIONS[change.operation]), change.placed.box
    message.header.frame_id = change.placed.frame
    if change.operation != "remove":
        message.pose = pose_message(Cuboid.from_axes(0, "object", 0.0, box[CENTER], 2 * box[HALF], box[:3].T))
    if change.operation == "add":
        message.primitives = [SolidPrimitive(type=SolidPrimitive.BOX, dimensions=(2 * box[HALF]).tolist())]
        message.primitive_poses = [Pose()]
    return message


def main() -> None:
    run_node(PlanningSceneBridge)
