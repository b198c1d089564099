"""One input topic, subscribed with the QoS that its publishers offer."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_full_topic_name import validate_full_topic_name
from sensor_msgs.msg import CameraInfo

from ..errors import ClutterError
from .settings import AUTO, InputSettings

_QUEUE_DEPTH = 5  # rides out a busy moment; it is drained at once, and only the newest pair is kept


def type_name(message_type: type) -> str:
    return f"sensor_msgs/msg/{message_type.__name__}"


def check_topic(topic: str, origin: str) -> None:
    try:
        validate_full_topic_name(topic)
    except InvalidTopicNameException as error:
        raise ClutterError(f"{topic!r} is not a valid topic name; check {origin}") from error


class Channel:
    def __init__(self, node: Node, label: str, deliver: Callable[[Any], None]) -> None:
        self.label = label
        self.topic = ""
        self.received = 0
        self._node, self._deliver = node, deliver
        self._subscription: Any = None
        self._type: type = CameraInfo
        self._reliable, self._latched = True, False
        self._publishers: list[Any] = []
        self._heard_at = time.monotonic()

    def follow(self, topic: str, message_type: type, reliability: str) -> None:
        """Subscribe, or subscribe anew if the topic or its publishers' offer has changed."""
        self._publishers = self._node.get_publishers_info_by_topic(topic)
        offers = [publisher.qos_profile for publisher in self._publishers]
        reliable, latched = self._reliable, self._latched
        if offers:
            # Best effort loses most large images, so it is only for cameras that offer nothing else.
            reliable = all(offer.reliability != ReliabilityPolicy.BEST_EFFORT for offer in offers)
            # A calibration may be sent just once. An old image is of no use.
            kept = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
            latched = kept and message_type is CameraInfo
        if reliability != AUTO:
            reliable = reliability == "reliable"
        if (topic, message_type, reliable, latched) == (self.topic, self._type, self._reliable, self._latched):
            return
        if topic != self.topic:
            self._heard_at = time.monotonic()
        self.close()
        self.topic, self._type, self._reliable, self._latched = topic, message_type, reliable, latched
        qos = QoSProfile(
            depth=_QUEUE_DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_subscription(message_type, topic, self._receive, qos)
        self._node.get_logger().info(f"listening for {self.label} on {self}")

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self.topic = None, ""

    def __str__(self) -> str:
        return f"{self.topic} ({'reliable' if self._reliable else 'best effort'})" if self.topic else "none"

    def _receive(self, message: Any) -> None:
        self.received += 1
        self._heard_at = time.monotonic()
        self._deliver(message)

    def silence(self, settings: InputSettings) -> str:
        """Why nothing arrives, or nothing if messages do."""
        seconds = time.monotonic() - self._heard_at
        if seconds < settings.timeout:
            return ""
        types = {publisher.topic_type for publisher in self._publishers}
        offers = {publisher.qos_profile.reliability for publisher in self._publishers}
        if not self._publishers:
            cause = "it has no publisher"
        elif type_name(self._type) not in types:
            cause = f"it carries {', '.join(sorted(types))}, not {type_name(self._type)}"
        elif self._reliable and ReliabilityPolicy.BEST_EFFORT in offers:
            cause = f"QoS mismatch: its publisher is best effort, and input.reliability is {settings.reliability}"
        else:
            cause = "it has a publisher, but nothing arrives"
        return f"the {self.label} topic {self.topic} has been silent for {seconds:.0f} s: {cause}"
