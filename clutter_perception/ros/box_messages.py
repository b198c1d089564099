"""Boxes out of ROS messages. No ROS imports."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ClutterError
from ..geometry.boxes import Boxes
from ..grasping import Cylinder
from ..messages.poses import pose_from

CYLINDER = "cylinder"  # the class of a detection's second hypothesis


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


def detected_cylinder(detection: Any, box: Boxes) -> Cylinder | None:
    """The cylinder in a vision_msgs/Detection3D's box, if the detection says that it is one."""
    for guess in detection.results:
        if guess.hypothesis.class_id == CYLINDER:
            axis = pose_from(guess.pose.pose.position, guess.pose.pose.orientation).rotation[:, 2]
            return Cylinder.along(box, int(np.abs(box.axes @ axis).argmax()))
    return None
