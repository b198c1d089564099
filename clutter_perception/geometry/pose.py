"""Rigid transforms."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation


@dataclass(frozen=True, eq=False)
class Pose:
    """Takes coordinates in one frame to another: `rotation @ point + translation`. `Pose()` changes nothing."""

    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))  # (3, 3)
    translation: np.ndarray = field(default_factory=lambda: np.zeros(3))  # (3,)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> "Pose":
        """From a homogeneous (4, 4) matrix."""
        values = np.asarray(matrix, np.float64)
        return cls(values[:3, :3], values[:3, 3])

    @classmethod
    def from_quaternion(cls, quaternion: ArrayLike, translation: ArrayLike = (0.0, 0.0, 0.0)) -> "Pose":
        """`quaternion` is x, y, z, w."""
        return cls(Rotation.from_quat(quaternion).as_matrix(), np.asarray(translation, np.float64))

    @property
    def matrix(self) -> np.ndarray:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.translation
        return matrix

    @property
    def quaternion(self) -> np.ndarray:
        """x, y, z, w."""
        return np.asarray(Rotation.from_matrix(self.rotation).as_quat())

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.translation @ self.rotation)

    def __matmul__(self, first: "Pose") -> "Pose":
        """`first`, and then this one."""
        return Pose(self.rotation @ first.rotation, self.transform(first.translation))

    def rotate(self, directions: ArrayLike) -> np.ndarray:
        """(..., 3) directions."""
        return np.asarray(np.asarray(directions) @ self.rotation.T)

    def transform(self, points: ArrayLike) -> np.ndarray:
        """(..., 3) points."""
        return np.asarray(self.rotate(points) + self.translation)
