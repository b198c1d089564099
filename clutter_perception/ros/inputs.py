"""Find the camera's topics and stay subscribed to them."""

import time
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from ..messages.calibration import info_beside, is_rectified
from .captures import Assembler, Capture
from .channel import Channel, check_topic, type_name
from .presets import COLOR_SUFFIXES, DEPTH_SUFFIXES, CameraChoice, Topics, published_form
from .settings import AUTO, CameraSettings, InputSettings

OWN_TOPICS = Topics("rgb/image_rect_color", "depth_registered/image_rect", "rgb/camera_info")
_IMAGE_TYPES = {type_name(Image), type_name(CompressedImage)}
_INFO_PATIENCE_S = 0.1


def choose_camera(settings: CameraSettings) -> CameraChoice:
    choice = CameraChoice(settings)
    for topic in choice.driver.topics if choice.driver else ():
        check_topic(topic, "camera.namespace and the preset")
    return choice


class Inputs:
    def __init__(self, node: Node, deliver: Callable[[Capture], None]) -> None:
        self._node = node
        self.settings = InputSettings()
        self.choice = CameraChoice(CameraSettings())
        self.assembler = Assembler(deliver, lambda: node.get_clock().now().nanoseconds, self._depth_info_due)
        self.color = Channel(node, "colour", self.assembler.add_color)
        self.depth = Channel(node, "depth", self.assembler.add_depth)
        self.info = Channel(node, "camera_info", self.assembler.add_info)
        self.depth_info = Channel(node, "depth camera_info", self.assembler.add_depth_info)
        self.cloud = Channel(node, "cloud", self.assembler.add_cloud)
        self.channels = (self.color, self.depth, self.info, self.depth_info, self.cloud)
        self._own = Topics(*map(node.resolve_topic_name, OWN_TOPICS))
        self._remapped = set(self._own) - {node.resolve_topic_name(name, only_expand=True) for name in OWN_TOPICS}
        self._waiting_since: float | None = None  # for the depth's CameraInfo

    @property
    def in_use(self) -> list[Channel]:
        if self.settings.cloud_topic:
            return [self.cloud]
        return [self.color, self.depth, self.info] + [self.depth_info] * (self.assembler.depth_info is not None)

    @property
    def needed(self) -> list[Channel]:
        """The channels whose silence is a fault. One CameraInfo is enough."""
        if self.settings.cloud_topic:
            return [self.cloud]
        lacking = self.settings.depth_info_topic and self.depth_info.topic and self.assembler.depth_info is None
        return [self.color, self.depth] + [self.info] * (not self.assembler.infos) + [self.depth_info] * bool(lacking)

    def check(self, settings: InputSettings) -> None:
        """Refuse settings that could not be followed."""
        for name in ("cloud_topic", "depth_info_topic"):
            if topic := getattr(settings, name):
                check_topic(self._expanded(topic), f"input.{name}")

    def refresh(self) -> None:
        """Follow the ROS graph and the settings. Call it regularly."""
        self.assembler.release(_INFO_PATIENCE_S)
        wanted = self._wanted()
        changed = {channel for channel in self.channels if channel.topic != wanted.get(channel, "")}
        if changed:
            self.assembler.clear()
        if self.info in changed:
            self.assembler.infos.clear()
        if self.depth_info in changed:
            self.assembler.depth_info = self._waiting_since = None
        self.assembler.rectified = self._is_rectified(wanted.get(self.color, ""))
        self.assembler.depth_rectified = self._is_rectified(wanted.get(self.depth, ""))
        self.assembler.pairer.tolerance = self.settings.sync_tolerance
        for channel in self.channels:
            if topic := wanted.get(channel):
                channel.follow(topic, self._type(channel, topic), self.settings.reliability)
            else:
                channel.close()

    def _wanted(self) -> dict[Channel, str]:
        if self.settings.cloud_topic:
            return {self.cloud: self._expanded(self.settings.cloud_topic)}
        if (topics := self._topics()) is None:
            return {}
        wanted = {self.color: topics.color, self.depth: topics.depth, self.info: topics.info}
        depth_info = self._expanded(self.settings.depth_info_topic or info_beside(topics.depth))
        if self.settings.check_frame_ids and depth_info != topics.info:
            wanted[self.depth_info] = depth_info
        return wanted

    def _expanded(self, topic: str) -> str:
        return topic if topic.startswith("/") else f"{self._node.get_namespace().rstrip('/')}/{topic}"

    def _type(self, channel: Channel, topic: str) -> type:
        if channel in (self.color, self.depth):
            return CompressedImage if topic.endswith(DEPTH_SUFFIXES[1:]) else Image
        return PointCloud2 if channel is self.cloud else CameraInfo

    def _is_rectified(self, topic: str) -> bool:
        return is_rectified(topic) if self.settings.lens == AUTO else self.settings.lens == "rectified"

    def _depth_info_due(self) -> bool:
        """One that a user has named is waited for. Otherwise it may have been sent once, and never come again."""
        if not self.depth_info.topic:
            return False
        if self.settings.depth_info_topic:
            return True
        if not self._node.count_publishers(self.depth_info.topic):
            return False
        self._waiting_since = self._waiting_since or time.monotonic()
        return time.monotonic() - self._waiting_since < self.settings.timeout

    def _topics(self) -> Topics | None:
        """A remapped topic wins over a preset's."""
        if not self.choice.settings.preset:
            return self._own
        outputs = f"{self._node.get_fully_qualified_name()}/"
        published = {
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if _IMAGE_TYPES.intersection(types) and not topic.startswith(outputs) and self._node.count_publishers(topic)
        }
        self.choice.update(published)
        if self.choice.driver is None:
            return None
        color, depth, info = self.choice.driver.topics
        found = self._form(color, COLOR_SUFFIXES, published), self._form(depth, DEPTH_SUFFIXES, published), info
        return Topics(*(own if own in self._remapped else topic for own, topic in zip(self._own, found, strict=True)))

    def _form(self, topic: str, suffixes: tuple[str, ...], published: set[str]) -> str:
        allowed = {AUTO: suffixes, "raw": suffixes[:1], "compressed": suffixes[1:]}[self.settings.transport]
        return published_form(topic, allowed, published) or topic + allowed[0]
