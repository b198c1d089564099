"""The bridge's input: the detector's latest boxes, as MoveIt should have them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ament_index_python import get_package_share_directory
from rclpy.node import Node
from std_msgs.msg import String
from vision_msgs.msg import Detection3DArray

from ...cell import RobotBody
from ...errors import ClutterError
from ...geometry.boxes import Boxes
from ...messages.pairing import stamp_ns
from ..box_messages import detected_box, detected_cylinder
from ..latched import latched
from .clearance import FURNITURE_M, USUAL_BASE, clear_of, sunk
from .held import LookUp, moved
from .sync import Placed

DETECTOR = "clutter_perception"


class Detections:
    def __init__(self, node: Node, structures: bool, look_up: LookUp, warn: Callable[[str], None]) -> None:
        self._node, self._look_up, self._warn = node, look_up, warn
        self._topics = [f"{DETECTOR}/detections", f"{DETECTOR}/structures"][: 1 + structures]
        self._latest: dict[str, Detection3DArray] = {}
        self._unread: set[str] = set()
        self._live: set[str] = set()
        self._fixed_frame: str | None = None
        self._robot: RobotBody | None = None
        # The latched message brings a restarted bridge up to date. The plain subscription serves any other publisher.
        for topic in self._topics:
            node.create_subscription(Detection3DArray, topic, partial(self._on_boxes, topic, True), 1)
            node.create_subscription(Detection3DArray, topic, partial(self._on_boxes, topic, False), latched())
        node.create_subscription(String, f"{DETECTOR}/fixed_frame", self._on_fixed_frame, latched())
        node.create_subscription(String, "robot_description", self._on_description, latched())

    @property
    def published(self) -> set[str]:
        """The topics that have a publisher."""
        return {topic for topic in self._topics if self._has_publisher(topic)}

    def take(self) -> dict[str, dict[str, Placed]]:
        """By topic, the boxes of each message that has come since the last call."""
        taken = {}
        for topic in sorted(self._unread):
            try:
                self._check_frame(self._latest[topic].header.frame_id)
                taken[topic] = self._boxes(self._latest[topic], topic.endswith("structures"))
                self._unread.remove(topic)
            except ClutterError as error:
                self._warn(f"Ignoring {topic}: {error}")
        return taken

    def _on_boxes(self, topic: str, live: bool, message: Detection3DArray) -> None:
        if live:
            self._live.add(topic)
        if live or topic not in self._live:
            self._latest[topic] = message
            self._unread.add(topic)

    def _on_fixed_frame(self, message: String) -> None:
        self._fixed_frame = message.data

    def _on_description(self, message: String) -> None:
        try:
            self._robot = RobotBody(message.data, get_package_share_directory)
        except ClutterError as error:
            self._warn(f"Guessing the size of the robot's base: {error}")
        self._unread = set(self._latest)

    def _has_publisher(self, topic: str) -> bool:
        return bool(self._node.count_publishers(self._node.resolve_topic_name(topic)))

    def _check_frame(self, frame: str) -> None:
        """MoveIt ignores stamps, so it would place a box in a camera's frame by where the camera is now."""
        told = self._has_publisher(f"{DETECTOR}/fixed_frame")
        fixed = frame == self._fixed_frame if told else "optical" not in frame
        if not (frame and fixed):
            raise ClutterError(f"its frame, {frame!r}, is not known to be fixed; set the detector's target_frame")

    def _boxes(self, message: Detection3DArray, structures: bool) -> dict[str, Placed]:
        frame, boxes, base = message.header.frame_id, {}, None
        for detection in message.detections:
            box = detected_box(detection)
            if not (detection.id and box.half.min() > 0):
                raise ClutterError(f"a box needs an id and a size, but has {detection.id!r} and {box.size.tolist()}")
            pieces = [box]
            if structures or box.size.max() > FURNITURE_M:
                base = self._base(frame) if base is None else base
                pieces = clear_of(sunk(box) if structures else box, base)
            cylinder = detected_cylinder(detection, box) if len(pieces) == 1 and pieces[0] is box else None
            for number, piece in enumerate(pieces):
                id = f"{detection.id}/{number}" if number else detection.id
                boxes[id] = Placed(frame, piece, _is_seen(detection, message), cylinder)
        return boxes

    def _base(self, frame: str) -> Boxes:
        robot = self._robot
        if robot is None or not robot.base:
            return USUAL_BASE
        parts = [USUAL_BASE] if robot.unread else []
        for link in robot.base:
            try:
                parts.append(moved(robot.links[link].boxes, frame, link, self._look_up))
            except ClutterError as error:
                self._warn(f"Guessing the size of the robot's base: {error}")
                parts.append(USUAL_BASE)
        return Boxes.concatenate(parts)


def _is_seen(detection: Any, message: Detection3DArray) -> bool:
    return stamp_ns(detection) in (0, stamp_ns(message))
