"""Find the camera's three topics and stay subscribed to them."""

from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ..messages.calibration import is_rectified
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
        check_topic(topic)
    return choice


class Inputs:
    def __init__(self, node: Node, deliver: Callable[[Capture], None]) -> None:
        self._node = node
        self.settings = InputSettings()
        self.choice = CameraChoice(CameraSettings())
        self.assembler = Assembler(deliver, lambda: node.get_clock().now().nanoseconds)
        self.color = Channel(node, "colour", self.assembler.add_color)
        self.depth = Channel(node, "depth", self.assembler.add_depth)
        self.info = Channel(node, "camera_info", self.assembler.add_info)
        self.channels = (self.color, self.depth, self.info)
        self._own = Topics(*map(node.resolve_topic_name, OWN_TOPICS))
        self._remapped = {self._own[index] for index, name in enumerate(OWN_TOPICS)
                          if self._own[index] != node.resolve_topic_name(name, only_expand=True)}  # fmt: skip

    def refresh(self) -> None:
        """Follow the ROS graph and the settings. Call it regularly."""
        self.assembler.release(_INFO_PATIENCE_S)
        topics = self._topics()
        if topics != tuple(channel.topic for channel in self.channels):
            self.assembler.clear()
        if topics is None or topics.info != self.info.topic:
            self.assembler.infos.clear()
        if topics is None:
            for channel in self.channels:
                channel.close()
            return
        lens, reliability = self.settings.lens, self.settings.reliability
        self.assembler.rectified = is_rectified(topics.color) if lens == AUTO else lens == "rectified"
        self.assembler.pairer.tolerance = self.settings.sync_tolerance
        self.info.follow(topics.info, CameraInfo, reliability)
        for channel, topic in ((self.color, topics.color), (self.depth, topics.depth)):
            channel.follow(topic, CompressedImage if topic.endswith(DEPTH_SUFFIXES[1:]) else Image, reliability)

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
