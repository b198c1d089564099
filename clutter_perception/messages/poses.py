"""Poses from geometry_msgs."""

from typing import Any

import numpy as np

from ..errors import ClutterError
from ..geometry.pose import Pose


def pose_from(position: Any, orientation: Any) -> Pose:
    """MoveIt takes a zero quaternion for no rotation."""
    values = np.array([position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w])
    if not np.isfinite(values).all():
        raise ClutterError(f"a pose is not finite: {values.tolist()}")
    return Pose.from_quaternion(values[3:], values[:3]) if values[3:].any() else Pose(translation=values[:3])


def pose_from_transform(transform: Any) -> Pose:
    return pose_from(transform.translation, transform.rotation)
