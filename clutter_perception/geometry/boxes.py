"""Cuboids as compiled code takes them.

A box is a (5, 3) float64 array. Rows 0 to 2 are its axes, then come its centre and its half sizes.
"""

import numpy as np

from ..compiled import float32, kernel

CENTER, HALF = 3, 4
THINNEST_M = 0.001


@kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def volume(box: np.ndarray) -> float:
    return 8.0 * box[HALF, 0] * box[HALF, 1] * box[HALF, 2]


@kernel
def local(box: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    """A point in the box's own frame."""
    x, y, z = x - box[CENTER, 0], y - box[CENTER, 1], z - box[CENTER, 2]
    return (
        x * box[0, 0] + y * box[0, 1] + z * box[0, 2],
        x * box[1, 0] + y * box[1, 1] + z * box[1, 2],
        x * box[2, 0] + y * box[2, 1] + z * box[2, 2],
    )


@kernel
def outside(box: np.ndarray, x: float, y: float, z: float) -> float:
    """How far a point lies beyond the face that it is farthest beyond; negative inside."""
    a, b, c = local(box, x, y, z)
    return max(abs(a) - box[HALF, 0], abs(b) - box[HALF, 1], abs(c) - box[HALF, 2])


@kernel
def beyond_sides(box: np.ndarray, points: np.ndarray, out: np.ndarray) -> None:
    """Set (3, N) `out` to how far (3, N) float32 points lie beyond the box along each axis; negative within."""
    for axis in range(3):
        a, b, c = float32(box[axis, 0]), float32(box[axis, 1]), float32(box[axis, 2])
        middle, half = float32(dot(box[axis], box[CENTER])), float32(box[HALF, axis])
        for i in range(points.shape[1]):
            out[axis, i] = abs(a * points[0, i] + b * points[1, i] + c * points[2, i] - middle) - half


@kernel
def point_at(box: np.ndarray, a: float, b: float, c: float) -> tuple[float, float, float]:
    """The point at fractions of the half sizes from the centre: 1 or -1 is on a face."""
    a, b, c = a * box[HALF, 0], b * box[HALF, 1], c * box[HALF, 2]
    return (
        box[CENTER, 0] + a * box[0, 0] + b * box[1, 0] + c * box[2, 0],
        box[CENTER, 1] + a * box[0, 1] + b * box[1, 1] + c * box[2, 1],
        box[CENTER, 2] + a * box[0, 2] + b * box[1, 2] + c * box[2, 2],
    )


@kernel
def reach(box: np.ndarray, direction: np.ndarray) -> float:
    """Half the box's extent along a unit direction."""
    total = 0.0
    for axis in range(3):
        total += box[HALF, axis] * abs(dot(box[axis], direction))
    return total


@kernel
def set_bounds(box: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Place a box by its bounds along its own axes, measured from the camera."""
    for i in range(3):
        box[HALF, i] = (high[i] - low[i]) / 2
        box[CENTER, i] = 0.0
        for axis in range(3):
            box[CENTER, i] += box[axis, i] * (low[axis] + high[axis]) / 2
