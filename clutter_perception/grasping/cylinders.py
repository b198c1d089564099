"""Which objects are round, like a can or a bottle."""

from dataclasses import dataclass

import numpy as np

from ..geometry.boxes import Boxes
from ..geometry.noise import depth_noise
from ..geometry.pose import Pose

_MOST_OVAL = 1.4  # the ratio of the cuboid's two sides across the axis
_OUTLIER_RADII = 0.15  # a neck, a lid or a hollow counts as this far off, and no more
_MOST_MISFIT_RADII = 0.11
_MOST_OUTSIDE = 0.06  # of the readings


@dataclass(frozen=True)
class Cylinder:
    """In metres, about its cuboid's centre."""

    axis: int  # the cuboid's side that it lies along: 0, 1 or 2 for x, y or z
    radius: float
    height: float

    @classmethod
    def along(cls, box: Boxes, axis: int) -> "Cylinder":
        """The one that fills a single box."""
        return cls(axis, float(np.delete(box.half, axis).max()), float(box.size[axis]))

    def pose_in(self, box: Boxes) -> Pose:
        """The pose whose z axis is the cylinder's, given its box."""
        return Pose(np.roll(box.axes, 2 - self.axis, axis=0).T, box.center)


def find_cylinders(boxes: Boxes, readings: np.ndarray) -> list[Cylinder | None]:
    """For each of K boxes, the cylinder in it that holds its (K, N, 3) readings and fits them best, if any.

    It must fit better than the box and than the ellipsoid in the box.
    """
    local = np.abs(boxes.axes @ (readings - boxes.center[:, None]).transpose(0, 2, 1))  # (K, 3, N)
    half = np.maximum(boxes.half, 1e-4)[..., None]
    first, second = np.roll(half, -1, axis=1), np.roll(half, -2, axis=1)
    radius = np.maximum(first, second)
    # From here on the second index is the side that is tried as the axis.
    radial = (np.hypot(np.roll(local / half, -1, axis=1), np.roll(local / half, -2, axis=1)) - 1) * (first + second) / 2
    cylinder = _misfit(np.maximum(radial, local - half), radius)
    box = _misfit((local - half).max(axis=1, keepdims=True), radius)
    ellipsoid = _misfit(
        (np.linalg.norm(local / half, axis=1, keepdims=True) - 1) * half.mean(axis=1, keepdims=True), radius
    )
    noise = depth_noise(boxes.center[:, 2])[:, None, None]
    holds = (radial > 0.1 * radius + noise).mean(axis=2) <= _MOST_OUTSIDE
    fits = holds & (radius < _MOST_OVAL * np.minimum(first, second))[..., 0] & (cylinder < _MOST_MISFIT_RADII)
    fits &= (cylinder < box) & (cylinder < ellipsoid)
    found: list[Cylinder | None] = [None] * len(boxes)
    for index in np.flatnonzero(fits.any(axis=1)):
        found[index] = Cylinder.along(boxes[index], int(np.where(fits[index], cylinder[index], np.inf).argmin()))
    return found


def _misfit(distances: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """How far readings scatter about a surface, in radii. A box that is a little too large or small costs nothing."""
    scatter = np.abs(distances - np.median(distances, axis=2, keepdims=True)) / radius
    return np.asarray(np.minimum(scatter, _OUTLIER_RADII).mean(axis=2))
