"""Boxes out of ROS messages. No ROS imports."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ClutterError
from ..geometry.boxes import Boxes
from ..messages.poses import pose_from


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
