"""The node's result topics. A message is made only while its topic has a subscriber."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray, ObjectHypothesis, ObjectHypothesisWithPose
from visualization_msgs.msg import MarkerArray

from ..geometry.cuboid import Kind
from ..io.overlay import draw_overlay
from .clouds import cloud_message
from .conversions import image_message, pose_message, size_message
from .markers import marker_array
from .pipeline import Result
from .workspace import owned_by

# Outputs are reliable, which serves best-effort subscribers too. Clouds are megabytes each, so few are kept.
_QUEUE_DEPTH, _CLOUD_QUEUE_DEPTH = 5, 2


class Messages:
    """One result, as each topic's message."""

    def __init__(self, result: Result, marker_lifetime: float) -> None:
        self._result, self._frame, self._scene = result, result.frame, result.scene
        self._marker_lifetime = marker_lifetime
        stamp = result.capture.depth.header.stamp
        self._optical = Header(stamp=stamp, frame_id=result.capture.frame_id)
        self._target = Header(stamp=stamp, frame_id=result.frame_id)

    def detections(self, kind: Kind = "object") -> Detection3DArray:
        detections = []
        for cuboid in self._result.cuboids:
            if cuboid.kind == kind:
                # RViz's plugin reads the first hypothesis without looking whether there is one.
                guess = ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id=kind, score=float(cuboid.score)))
                guess.pose.pose = pose_message(cuboid)
                box = BoundingBox3D(center=guess.pose.pose, size=size_message(cuboid))
                detections.append(Detection3D(header=self._target, results=[guess], bbox=box, id=str(cuboid.id)))
        return Detection3DArray(header=self._target, detections=detections)

    def structures(self) -> Detection3DArray:
        return self.detections("structure")

    def markers(self) -> MarkerArray:
        return marker_array(self._result.cuboids, self._target, self._marker_lifetime)

    def clutter_mask(self) -> Image:
        return image_message(self._scene.clutter * np.uint8(255), "mono8", self._optical)

    def instances(self) -> Image:
        return image_message(self._scene.instances, "16UC1", self._optical)

    def overlay(self) -> Image:
        return image_message(draw_overlay(self._frame.rgb, self._scene, self._frame.camera), "rgb8", self._optical)

    def object_points(self) -> PointCloud2:
        return cloud_message(self._frame, self._objects, self._result.pose, self._target, self._scene.instances)

    def clutter_points(self) -> PointCloud2:
        return cloud_message(self._frame, self._scene.clutter, self._result.pose, self._target)

    def octomap_points(self) -> PointCloud2:
        """An octomap clears the space along each ray from the cloud's origin, so this keeps the optical frame."""
        return cloud_message(self._frame, ~self._objects, np.eye(4), self._optical)

    @cached_property
    def _objects(self) -> np.ndarray:
        return owned_by([cuboid.id for cuboid in self._scene.cuboids if cuboid.kind == "object"], self._scene.instances)


# In order of publication: what an arm waits for comes first.
TOPICS: dict[str, tuple[type, Callable[[Messages], Any]]] = {
    "detections": (Detection3DArray, Messages.detections),
    "structures": (Detection3DArray, Messages.structures),
    "markers": (MarkerArray, Messages.markers),
    "clutter_mask": (Image, Messages.clutter_mask),
    "instances": (Image, Messages.instances),
    "object_points": (PointCloud2, Messages.object_points),
    "clutter_points": (PointCloud2, Messages.clutter_points),
    "octomap_points": (PointCloud2, Messages.octomap_points),
    "overlay": (Image, Messages.overlay),
}


class Outputs:
    def __init__(self, node: Node) -> None:
        self._publishers: list[tuple[Any, Callable[[Messages], Any]]] = []
        for name, (message_type, make) in TOPICS.items():
            depth = _CLOUD_QUEUE_DEPTH if message_type is PointCloud2 else _QUEUE_DEPTH
            self._publishers.append((node.create_publisher(message_type, f"~/{name}", depth), make))

    def publish(self, messages: Messages) -> None:
        for publisher, make in self._publishers:
            if publisher.get_subscription_count():
                publisher.publish(make(messages))
