"""Poses and boxes out of ROS messages. No ROS imports."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ClutterError
from ..geometry.boxes import Boxes
from ..geometry.pose import Pose


def pose_from(position: Any, orientation: Any) -> Pose:
    """MoveIt takes a zero quaternion for no rotation."""
    values = np.array([position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w])
    if not np.isfinite(values).all():
        raise ClutterError(f"a pose is not finite: {values.tolist()}")
    return Pose.from_quaternion(values[3:], values[:3]) if values[3:].any() else Pose(translation=values[:3])


def box_at(pose: Any, size: ArrayLike, center: ArrayLike = (0.0, 0.0, 0.0)) -> Boxes:
    """One box with these full side lengths, and this centre in the frame of a geometry_msgs/Pose, or of None."""
    box = Boxes.of(np.eye(3), center, np.divide(size, 2))
    if not (np.isfinite(box.corners).all() and (box.half >= 0).all()):
        raise ClutterError(f"a box has the size {box.size.tolist()}")
    return box if pose is None else box.transformed(pose_from(pose.position, pose.orientation))


def detected_box(detection: Any) -> Boxes:
    """That of a vision_msgs/Detection3D."""
    size = detection.bbox.size
    return box_at(detection.bbox.center, (size.x, size.y, size.z))
