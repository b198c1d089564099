"""What a bag records about its depth camera: where it is, and its unit."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import ClutterError
from ..geometry.pose import Pose
from ..messages.poses import pose_from_transform
from .bag_storage import Bag
from .bag_topics import CameraTopics, shared_names

_TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_EXTRINSICS_TYPES = ("realsense2_camera_msgs/msg/Extrinsics", "realsense2_camera/msg/Extrinsics")
_VIEWER_IMAGE = re.compile(r"(?P<stream>(?P<sensor>/device_\d+/sensor_\d+)/\w+)/image/data")
_STILL = 1e-4  # a link whose matrix changes by more has moved

Links = dict[str, tuple[str, Pose]]  # each frame's parent, and the transform to it


def recorded_scale(bag: Bag, depth_topic: str) -> float | None:
    """Units a metre, as RealSense Viewer records them."""
    if viewer := _VIEWER_IMAGE.fullmatch(depth_topic):
        for name in ("Depth Units", "Depth_Units"):
            unit = bag.first(f"{viewer['sensor']}/option/{name}/value")
            if unit is not None and 0 < unit.data < np.inf:
                return float(f"{1 / unit.data:.6g}")
    return None


def recorded_transform(bag: Bag, topics: CameraTopics, color_frame: str, depth_frame: str) -> Pose | None:
    """From the depth camera's optical frame to the colour camera's."""
    return _from_viewer(bag, topics) or _from_tf(bag, color_frame, depth_frame) or _from_extrinsics(bag, topics)


def _from_viewer(bag: Bag, topics: CameraTopics) -> Pose | None:
    """Each stream has a topic tf/N, with the transform to it from the reference stream N."""
    color, depth = (_VIEWER_IMAGE.fullmatch(topic) for topic in (topics.color, topics.depth))
    if not (color and depth):
        return None
    for topic in bag.types:
        if topic.startswith(f"{depth['stream']}/tf/"):
            to_color, to_depth = bag.first(topic.replace(depth["stream"], color["stream"])), bag.first(topic)
            if to_color is not None and to_depth is not None:
                return pose_from_transform(to_color) @ pose_from_transform(to_depth).inverse()
    return None


def _from_extrinsics(bag: Bag, topics: CameraTopics) -> Pose | None:
    """The RealSense driver's own message, whose rotation goes column by column."""
    for topic, kind in bag.types.items():
        own = shared_names(topic, topics.depth) >= shared_names(topics.color, topics.depth)
        if own and kind in _EXTRINSICS_TYPES and topic.endswith("/depth_to_color") and (message := bag.first(topic)):
            return Pose(np.reshape(message.rotation, (3, 3)).T, np.array(message.translation))
    return None


def _from_tf(bag: Bag, color_frame: str, depth_frame: str) -> Pose | None:
    """/tf_static first, as it is short. Older drivers repeat their fixed links on /tf."""
    if color_frame == depth_frame:
        return None
    links: Links = {}
    for name in ("tf_static", "tf"):
        topics = [topic for topic, kind in bag.types.items() if kind in _TF_TYPES and topic.split("/")[-1] == name]
        links = _fixed_links(message for _, message in bag.messages(topics)) | links
        from_color, from_depth = _to_ancestors(links, color_frame), _to_ancestors(links, depth_frame)
        if common := next((frame for frame in from_depth if frame in from_color), None):
            return from_color[common].inverse() @ from_depth[common]
    return None


def _fixed_links(messages: Iterable[Any]) -> Links:
    links: Links = {}
    moving = set()
    for message in messages:
        for link in () if isinstance(message, ClutterError) else message.transforms:
            if (child := link.child_frame_id.lstrip("/")) in moving:
                continue
            try:
                pose = pose_from_transform(link.transform)
            except ClutterError:  # TF itself ignores such a link
                continue
            _, first = links.setdefault(child, (link.header.frame_id.lstrip("/"), pose))
            if np.abs(first.matrix - pose.matrix).max() > _STILL:
                moving.add(child)
    return {child: link for child, link in links.items() if child not in moving}


def _to_ancestors(links: Links, frame: str) -> dict[str, Pose]:
    """The transforms from a frame to itself and to each frame above it, nearest first."""
    poses = {frame: Pose()}
    while frame in links and links[frame][0] not in poses:
        parent, pose = links[frame]
        poses[parent], frame = pose @ poses[frame], parent
    return poses
