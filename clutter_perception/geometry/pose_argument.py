"""A pose as users give it."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ClutterError
from .pose import Pose

PoseLike = Pose | ArrayLike | None
_RIGID = 0.01  # leaves room for a matrix that was written with few digits


def to_pose(pose: PoseLike) -> Pose:
    """From a `Pose` or a 4x4 matrix. None changes nothing."""
    if pose is None or isinstance(pose, Pose):
        return pose or Pose()
    matrix = np.array(pose, np.float64)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        raise ClutterError(f"a pose must be a finite 4x4 matrix, not {matrix.tolist()}")
    given = Pose.from_matrix(matrix)
    if np.abs((given @ given.inverse()).matrix - np.eye(4)).max() > _RIGID or np.linalg.det(given.rotation) < 0:
        raise ClutterError(f"a pose must only turn and shift, but this one scales or mirrors: {matrix.tolist()}")
    return given
