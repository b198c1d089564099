"""The node that keeps MoveIt's planning scene in step with the detected boxes."""

import time
from collections import deque
from typing import Any

import numpy as np
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene, PlanningSceneComponents
from moveit_msgs.srv import GetPlanningScene
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Header
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray

from ...errors import ClutterError
from ...geometry.boxes import Boxes
from ...geometry.cuboid import Cuboid, to_cuboids
from ...geometry.pose import Pose
from ..conversions import placement_message, pose_message, size_message
from ..latched import latched
from ..object_names import detector_name
from ..primitives import primitive_message
from ..transforms import Transforms
from .clearance import USUAL_BASE
from .detections import DETECTOR, Detections
from .held import HeldObjects, LookUp
from .pause import Pause, Phase
from .sync import Change, SceneSync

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
        about = ParameterDescriptor(description="Also send the table, walls and floor", read_only=True)
        structures = self.declare_parameter("structures", True, about).value
        # Named after its detector, so that the bridges of two cameras leave each other's boxes alone.
        detector = self.resolve_topic_name(f"{DETECTOR}/detections").removesuffix("/detections")
        self._sync, self._held = SceneSync(detector_name(f"{detector}/detections")), HeldObjects()
        self._has_service, self._listeners = False, 0
        self._trail: deque[tuple[float, str, Boxes]] = deque()
        self._question: Any = None
        self._announced: Detection3DArray | None = None
        self._warned: dict[str, float] = {}
        self._asked_at = self._quiet_until = -np.inf
        USUAL_BASE.shared_volume(USUAL_BASE)  # compiles now, and not in the middle of a grasp

        self._publisher = self.create_publisher(CollisionObject, "collision_object", _QUEUE)
        self._announcer = self.create_publisher(Detection3DArray, f"{detector}/held_objects", latched())
        self._moveit = self.create_client(GetPlanningScene, "get_planning_scene")
        self._detections = Detections(self, structures, self._look_up, self._warn)
        self._pause = Pause(self)
        self.create_subscription(AttachedCollisionObject, "attached_collision_object", self._on_attachment, _QUEUE)
        self.create_subscription(PlanningScene, "monitored_planning_scene", self._on_scene, _QUEUE)
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        """Take this node's boxes out of the scene, unless it is paused: the arm is then moving among them."""
        self._sync.want_nothing()
        while self._pause.phase is Phase.RUNNING and self._send():
            self._publisher.wait_for_all_acked(Duration(seconds=_TICK_S))
            time.sleep(_TICK_S)
        super().destroy_node()

    def _on_attachment(self, message: AttachedCollisionObject) -> None:
        self._apply(message)
        self._note_held()
        self._quiet_until = time.monotonic() + _ATTACH_S
        self._drop_question()

    def _on_scene(self, scene: PlanningScene) -> None:
        whole = not scene.is_diff and time.monotonic() >= self._quiet_until
        if whole:
            self._held.release()
        for message in scene.robot_state.attached_collision_objects:
            self._apply(message)
        if whole or scene.robot_state.attached_collision_objects:
            self._note_held()
        if whole:
            self._sync.found_only({item.id for item in scene.world.collision_objects})

    def _apply(self, message: AttachedCollisionObject) -> None:
        operation = message.object.operation
        if operation == CollisionObject.REMOVE:
            self._held.release(message.object.id, message.link_name)
        elif operation != CollisionObject.MOVE:
            self._held.attach(message, self._sync.sent, self._look_up, operation == CollisionObject.APPEND)

    def _note_held(self) -> None:
        """The detector is told too, so that it ignores the held objects' readings and passes their ids to no other."""
        self._sync.hold(set(self._held.by_id), time.monotonic())
        message = Detection3DArray()
        for id, held in self._held.by_id.items():
            shared = {"header": Header(frame_id=held.link), "id": self._sync.detection_id(id)}
            cuboids = [] if held.boxes is None else map(_cuboid, held.boxes)
            boxes = [BoundingBox3D(center=pose_message(cuboid), size=size_message(cuboid)) for cuboid in cuboids]
            message.detections.extend(Detection3D(bbox=box, **shared) for box in boxes or [BoundingBox3D()])
        if message != self._announced:
            self._announcer.publish(message)
            self._announced = message

    def _tick(self) -> None:
        now, listeners = time.monotonic(), self._publisher.get_subscription_count()
        if self._pause.phase in (Phase.RUNNING, Phase.SETTLING):
            self._sync.sources = self._detections.published
            for topic, boxes in self._detections.take().items():
                self._sync.want(topic, boxes, now)
        self._pause.advance(now)
        if listeners > self._listeners:
            self._sync.doubt_all()
            self._quiet_until = now + _DISCOVERY_S
            self._drop_question()
        self._listeners = listeners
        self._has_service |= self._moveit.service_is_ready()
        if not listeners or now < self._quiet_until:
            return
        if not self._has_service:
            self._catch_up()
        elif self._question is None:
            phase = self._pause.phase
            due = now - self._asked_at > _RECHECK_S or phase is Phase.FLUSHING
            if due or (phase is not Phase.PAUSED and self._changes()):
                self._ask(now)
        elif now - self._asked_at > _ANSWER_S:
            self._warn(f"Sending nothing: {self._moveit.srv_name} has not answered in {_ANSWER_S} s")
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
            self._catch_up()

    def _drop_question(self) -> None:
        if self._question is not None:
            self._moveit.remove_pending_request(self._question)
            self._question = None

    def _catch_up(self) -> None:
        if self._pause.phase is not Phase.PAUSED and not self._send():
            self._pause.in_step()

    def _send(self) -> bool:
        changes = self._changes()[:_BURST]
        for change in changes:
            self._publisher.publish(_collision_object(change))
            self._sync.record(change)
        return bool(changes)

    def _changes(self) -> list[Change]:
        return self._sync.changes({frame: self._held_boxes(frame) for frame in self._sync.frames})

    def _held_boxes(self, frame: str) -> Boxes | None:
        """Where held objects are now, and where they lately were."""
        try:
            boxes = self._held.boxes_in(frame, self._look_up)
        except ClutterError as error:
            self._warn(f"Adding and moving no boxes while a held object cannot be placed: {error}")
            return None
        if not len(boxes):
            self._trail.clear()
        now = time.monotonic()
        self._trail.append((now, frame, boxes))
        while now - self._trail[0][0] > _TRAIL_S:
            self._trail.popleft()
        return Boxes.concatenate(earlier for _, seen_in, earlier in self._trail if seen_in == frame)

    def _warn(self, text: str) -> None:
        cause, now = text.partition(":")[0], time.monotonic()
        if now - self._warned.get(cause, -np.inf) > _WARNING_PERIOD_S:
            self._warned[cause] = now
            self.get_logger().warning(text)


def _tf_look_up(node: Node) -> LookUp:
    """The latest transforms. Without tf2_ros the node runs, but can place no held object."""
    try:
        transforms = Transforms(node)
    except ClutterError:
        transforms = None

    def look_up(target: str, source: str) -> Pose:
        if transforms is None:
            raise ClutterError("tf2_ros cannot be imported")
        try:
            return transforms.look_up(target, source, stamp_ns=0, timeout=0.0)
        except ClutterError as error:
            raise ClutterError(f"TF has no transform from {source!r} to {target!r}") from error

    return look_up


def _cuboid(box: Boxes) -> Cuboid:
    return to_cuboids([(0, "object", 0.0)], box[None])[0]


def _collision_object(change: Change) -> CollisionObject:
    message, box = CollisionObject(id=change.id, operation=_OPERATIONS[change.operation]), change.placed.box
    message.header.frame_id = change.placed.frame
    if change.operation != "remove":
        message.pose = pose_message(_cuboid(box))
    if change.operation == "add":
        primitive, pose = primitive_message(Boxes.of(np.eye(3), np.zeros(3), box.half), change.placed.cylinder)
        message.primitives, message.primitive_poses = [primitive], [placement_message(pose)]
    return message
