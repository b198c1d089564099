"""The cuboid that users get."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from .boxes import Boxes

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
Kind = Literal["object", "structure"]


@dataclass(frozen=True)
class Cuboid:
    """In metres. `size` is full side lengths, and `orientation` a quaternion x, y, z, w."""

    id: int
    kind: Kind
    score: float
    center: Vector
    size: Vector
    orientation: Quaternion

    @classmethod
    def from_axes(
        cls, id: int, kind: Kind, score: float, center: np.ndarray, size: np.ndarray, axes: np.ndarray
    ) -> "Cuboid":
        """`axes` is a rotation matrix whose columns are the cuboid's x, y and z."""
        orientation = Rotation.from_matrix(axes).as_quat()
        return cls(id, kind, float(score), tuple(center.tolist()), tuple(size.tolist()), tuple(orientation.tolist()))

    @property
    def axes(self) -> np.ndarray:
        """(3, 3): the columns are the cuboid's x, y and z."""
        return np.asarray(Rotation.from_quat(self.orientation).as_matrix())

    @property
    def corners(self) -> np.ndarray:
        """(8, 3), joined by `boxes.EDGES`."""
        return to_boxes([self])[0].corners

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which of (..., 3) points in the optical frame lie inside, allowing for sensor noise."""
        return to_boxes([self])[0].holds(points)


def to_boxes(cuboids: Sequence[Cuboid]) -> Boxes:
    if not cuboids:
        return Boxes.zeros(0)
    axes = Rotation.from_quat([cuboid.orientation for cuboid in cuboids]).as_matrix().transpose(0, 2, 1)
    return Boxes.of(axes, [cuboid.center for cuboid in cuboids], np.divide([cuboid.size for cuboid in cuboids], 2))


def to_cuboids(labels: Iterable[tuple[int, Kind, float]], boxes: Boxes) -> list[Cuboid]:
    """From each one's id, kind and score, and boxes with right-handed axes."""
    if not len(boxes):
        return []
    orientations = Rotation.from_matrix(boxes.axes.transpose(0, 2, 1)).as_quat()
    rows = zip(labels, boxes.center.tolist(), boxes.size.tolist(), orientations.tolist(), strict=True)
    return [Cuboid(*label, tuple(center), tuple(size), tuple(turn)) for label, center, size, turn in rows]
