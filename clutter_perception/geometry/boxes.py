"""Oriented boxes, and their geometry."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .box_kernels import distances_outside
from .intersection import shared_volumes
from .noise import margin
from .pose import Pose

MATCH_IOU = 0.4  # two boxes that overlap this much are the same one
CORNER_SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
EDGES = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit])

_RECORD, _SINGLE_PRECISION = (
    np.dtype([("axes", number, (3, 3)), ("center", number, 3), ("half", number, 3)], align=True)
    for number in (np.float64, np.float32)
)


@dataclass(frozen=True, eq=False)
class Boxes:
    """K oriented boxes, in metres. `boxes[k]` is a single box, whose arrays lack the K. Kernels take `records`."""

    records: np.ndarray  # (K,) or (), see `box_kernels`

    @classmethod
    def of(cls, axes: ArrayLike, center: ArrayLike, half: ArrayLike) -> "Boxes":
        """As many as there are centres. They may share one set of axes or sizes."""
        records = np.empty(np.shape(center)[:-1], _RECORD)
        records["axes"], records["center"], records["half"] = axes, center, half
        return cls(records)

    @classmethod
    def from_bounds(cls, axes: ArrayLike, low: ArrayLike, high: ArrayLike) -> "Boxes":
        """From (K, 3) least and greatest coordinates along each box's own axes."""
        low, high = np.asarray(low, np.float64), np.asarray(high, np.float64)
        return cls.of(axes, np.einsum("...i,...ij->...j", (low + high) / 2, np.asarray(axes)), (high - low) / 2)

    @classmethod
    def zeros(cls, count: int) -> "Boxes":
        return cls(np.zeros(count, _RECORD))

    @classmethod
    def concatenate(cls, parts: Iterable["Boxes"]) -> "Boxes":
        """Of single boxes or many, or of none."""
        data = bytearray().join(part.records.tobytes() for part in parts)  # NumPy joins records far more slowly
        return cls(np.frombuffer(data, _RECORD))

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: Any) -> "Boxes":
        return Boxes(self.records[index, ...])

    def __iter__(self) -> Iterator["Boxes"]:
        return (self[index] for index in range(len(self)))

    def copy(self) -> "Boxes":
        return Boxes(self.records.copy())

    @property
    def axes(self) -> np.ndarray:
        """(K, 3, 3): each row is the direction of one side."""
        return self.records["axes"]

    @property
    def center(self) -> np.ndarray:
        """(K, 3)."""
        return self.records["center"]

    @property
    def half(self) -> np.ndarray:
        """(K, 3) half the length of each side."""
        return self.records["half"]

    @property
    def size(self) -> np.ndarray:
        return 2 * self.half

    @property
    def volume(self) -> np.ndarray:
        return np.asarray(self.size.prod(axis=-1))

    @property
    def diagonal(self) -> np.ndarray:
        return np.asarray(np.sqrt(np.square(self.size).sum(axis=-1)))

    @property
    def corners(self) -> np.ndarray:
        """(K, 8, 3), joined by `EDGES`."""
        return np.asarray(self.center[..., None, :] + (CORNER_SIGNS * self.half[..., None, :]) @ self.axes)

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """What `from_bounds` takes."""
        middle = np.einsum("...ij,...j->...i", self.axes, self.center)
        return middle - self.half, middle + self.half

    @property
    def single_precision(self) -> np.ndarray:
        """`records` in float32, for kernels whose loops over float32 points should stay twice as wide."""
        return self._flat.view(np.float64).astype(np.float32).view(_SINGLE_PRECISION)

    @property
    def _flat(self) -> np.ndarray:
        return np.ascontiguousarray(self.records).reshape(-1)

    def transformed(self, pose: Pose) -> "Boxes":
        return Boxes.of(pose.rotate(self.axes), pose.transform(self.center), self.half)

    def padded(self, distance: ArrayLike) -> "Boxes":
        """With every face moved outward."""
        return Boxes.of(self.axes, self.center, self.half + distance)

    def upright(self, up: ArrayLike) -> "Boxes":
        """The same boxes, named as users expect.

        z is the side nearest to `up` and points up, x is the longer of the other two, and the axes are right-handed.
        """
        upward = np.abs(self.axes @ up)
        is_z = np.arange(3) == upward.argmax(axis=-1)[..., None]
        order = np.argsort(np.where(is_z, 1, -self.half), axis=-1, kind="stable")
        x, _, z = np.moveaxis(np.take_along_axis(self.axes, order[..., None], axis=-2), -2, 0)
        x, z = np.where(x[..., :1] < 0, -x, x), np.where((z @ up)[..., None] < 0, -z, z)
        axes = np.stack([x, np.cross(z, x), z], axis=-2)
        return Boxes.of(axes, self.center, np.take_along_axis(self.half, order, axis=-1))

    def reach(self, directions: ArrayLike) -> np.ndarray:
        """(K,) half of each box's extent along a unit direction, or (K, D) along (D, 3) of them."""
        extents = np.abs(np.atleast_2d(directions) @ np.swapaxes(self.axes, -1, -2)) * self.half[..., None, :]
        return np.asarray(extents.sum(axis=-1).reshape(self.records.shape + np.shape(directions)[:-1]))

    def outside(self, points: ArrayLike) -> np.ndarray:
        """(K, ...) how far (..., 3) points lie beyond the face that they are farthest beyond; negative inside."""
        distances = distances_outside(self._flat, np.array(points, np.float64, order="C").reshape(-1, 3))
        return distances.reshape(self.records.shape + np.shape(points)[:-1])

    def holds(self, points: np.ndarray) -> np.ndarray:
        """(K, ...) which of (..., 3) points in the optical frame lie inside, allowing for the sensor's noise."""
        return np.asarray((self.outside(points) <= margin(points[..., 2])) & (points[..., 2] > 0))

    def shared_volume(self, others: "Boxes", where: ArrayLike = True) -> np.ndarray:
        """(K, M), exactly. Pairs that a (K, M) `where` leaves out cost no time, and get zero."""
        wanted = np.full((self.records.size, others.records.size), where, bool)
        return shared_volumes(self._flat, others._flat, wanted).reshape(self.records.shape + others.records.shape)

    def iou(self, others: "Boxes") -> np.ndarray:
        """(K, M) volume of the intersection over that of the union."""
        shared = self.shared_volume(others)
        return np.asarray(shared / np.maximum(np.add.outer(self.volume, others.volume) - shared, 1e-30))
