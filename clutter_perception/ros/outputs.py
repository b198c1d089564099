"""The node's result topics. Images, clouds and markers are made only while their topic has a subscriber."""

from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header, String
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray, ObjectHypothesis, ObjectHypothesisWithPose
from visualization_msgs.msg import MarkerArray

from ..geometry.cuboid import Cuboid, Kind, to_boxes
from ..io.overlay import draw_overlay
from ..messages.pairing import stamp_ns
from .box_messages import CYLINDER
from .cloud_repeater import CloudRepeater
from .clouds import cloud_message, coloured_points
from .conversions import header_at, image_message, placement_message, pose_message, size_message
from .grasp_markers import grasp_markers
from .latched import latched
from .markers import marker_array
from .pipeline import Result

# Outputs are reliable, which serves best-effort subscribers too. Clouds are megabytes each, so few are kept.
_QUEUE_DEPTH, _CLOUD_QUEUE_DEPTH = 5, 2
# These are made for every frame and kept, so that a bridge that restarts gets the last result.
_LATCHED = ("detections", "structures")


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
                guesses = [guess, *self._as_cylinder(cuboid)]
                detections.append(Detection3D(header=self._seen(cuboid), results=guesses, bbox=box, id=str(cuboid.id)))
        return Detection3DArray(header=self._target, detections=detections)

    def structures(self) -> Detection3DArray:
        return self.detections("structure")

    def markers(self) -> MarkerArray:
        remembered = {cuboid.id for cuboid in self._scene.cuboids if self._result.age_ns(cuboid)}
        return marker_array(self._result.cuboids, self._target, self._marker_lifetime, remembered)

    def grasp_markers(self) -> MarkerArray:
        result = self._result
        return grasp_markers(result.grasps, result.settings.gripper, result.pose, self._target, self._marker_lifetime)

    def clutter_mask(self) -> Image:
        return image_message(self._scene.clutter * np.uint8(255), "mono8", self._optical)

    def unknown_mask(self) -> Image:
        return image_message(self._scene.unknown * np.uint8(255), "mono8", self._optical)

    def instances(self) -> Image:
        return image_message(self._scene.instances, "16UC1", self._optical)

    def overlay(self) -> Image:
        return image_message(draw_overlay(self._frame.rgb, self._scene, self._frame.camera), "rgb8", self._optical)

    def object_points(self) -> PointCloud2:
        objects = self._scene.pixels_of([cuboid.id for cuboid in self._scene.cuboids if cuboid.kind == "object"])
        return cloud_message(
            coloured_points(self._frame, objects, self._result.pose, self._scene.instances), self._target
        )

    def clutter_points(self) -> PointCloud2:
        return cloud_message(coloured_points(self._frame, self._scene.clutter, self._result.pose), self._target)

    def octomap_points(self) -> PointCloud2:
        """An octomap clears the space along each ray from the cloud's origin, so this keeps the optical frame."""
        return cloud_message(self._result.obstacles(), self._optical)

    def _as_cylinder(self, cuboid: Cuboid) -> list[ObjectHypothesisWithPose]:
        """A second hypothesis for a round object, whose pose has the cylinder's axis as z."""
        if (cylinder := self._result.cylinders.get(cuboid.id)) is None:
            return []
        guess = ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id=CYLINDER, score=float(cuboid.score)))
        guess.pose.pose = placement_message(cylinder.pose_in(to_boxes([cuboid])[0]))
        return [guess]

    def _seen(self, cuboid: Cuboid) -> Header:
        """With the stamp of the frame in which the cuboid was last seen."""
        age = self._result.age_ns(cuboid)
        if not age:
            return self._target
        # A zero stamp would read as "now".
        return header_at(
            max((stamp_ns(self._result.capture.depth) or self._result.capture.taken_ns) - age, 1), self._target.frame_id
        )


# In order of publication: what an arm waits for comes first.
TOPICS: dict[str, tuple[type, Callable[[Messages], Any]]] = {
    "detections": (Detection3DArray, Messages.detections),
    "structures": (Detection3DArray, Messages.structures),
    "markers": (MarkerArray, Messages.markers),
    "clutter_mask": (Image, Messages.clutter_mask),
    "unknown_mask": (Image, Messages.unknown_mask),
    "instances": (Image, Messages.instances),
    "object_points": (PointCloud2, Messages.object_points),
    "clutter_points": (PointCloud2, Messages.clutter_points),
    "octomap_points": (PointCloud2, Messages.octomap_points),
    "overlay": (Image, Messages.overlay),
    "grasp_markers": (MarkerArray, Messages.grasp_markers),
}


class Outputs:
    def __init__(self, node: Node) -> None:
        # First, so that whoever has discovered the results has discovered this too.
        self._frame_publisher = node.create_publisher(String, "~/fixed_frame", latched())
        self._fixed_frame: str | None = None
        self._publishers: dict[str, Any] = {}
        for name, (message_type, _) in TOPICS.items():
            depth = _CLOUD_QUEUE_DEPTH if message_type is PointCloud2 else _QUEUE_DEPTH
            qos = latched(depth) if name in _LATCHED else depth
            self._publishers[name] = node.create_publisher(message_type, f"~/{name}", qos)
        self._repeater = CloudRepeater(node, self._publishers["octomap_points"])

    def publish(self, result: Result, marker_lifetime: float) -> None:
        if result.fixed_frame != self._fixed_frame:
            self._fixed_frame = result.fixed_frame
            self._frame_publisher.publish(String(data=result.fixed_frame))
        messages = Messages(result, marker_lifetime)
        self._repeater.follow(None)
        for name, publisher in self._publishers.items():
            if name in _LATCHED or publisher.get_subscription_count():
                publisher.publish(message := TOPICS[name][1](messages))
                if name == "octomap_points" and not result.settings.continuous:
                    self._repeater.follow(message)
