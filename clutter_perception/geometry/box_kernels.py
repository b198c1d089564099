"""One box, as kernels see it: a record with the fields `axes`, `center` and `half` of `Boxes`.

A record points into its array and does not keep that alive. So a kernel takes its boxes as arguments, scratch ones too.
"""

from typing import Any

import numpy as np

from ..compiled import float32, formula, kernel
from .noise import margin

Box = Any  # one record of `Boxes.records`, or of `Boxes.single_precision`

THINNEST_M = 0.001


@formula
def dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@formula
def volume(box: Box) -> float:
    return 8.0 * box.half[0] * box.half[1] * box.half[2]


@formula
def along(box: Box, axis: int, x: float, y: float, z: float) -> float:
    """A vector's component along one of the box's axes."""
    return x * box.axes[axis, 0] + y * box.axes[axis, 1] + z * box.axes[axis, 2]


@formula
def middle(box: Box, axis: int) -> float:
    """Where the box's centre lies along one of its axes, measured from the origin."""
    return along(box, axis, box.center[0], box.center[1], box.center[2])


@formula
def local(box: Box, x: float, y: float, z: float) -> tuple[float, float, float]:
    """A point in the box's own frame."""
    x, y, z = x - box.center[0], y - box.center[1], z - box.center[2]
    return along(box, 0, x, y, z), along(box, 1, x, y, z), along(box, 2, x, y, z)


@formula
def beyond_sides(box: Box, x: float, y: float, z: float) -> tuple[float, float, float]:
    """How far a point lies beyond the box along each axis; negative within."""
    a, b, c = local(box, x, y, z)
    return abs(a) - box.half[0], abs(b) - box.half[1], abs(c) - box.half[2]


@formula
def outside(box: Box, x: float, y: float, z: float) -> float:
    """How far a point lies beyond the face that it is farthest beyond; negative inside."""
    a, b, c = beyond_sides(box, x, y, z)
    return max(a, b, c)


@formula
def slack(box: Box, x: float, y: float, z: float) -> float:
    """How far a point in the optical frame is within the box and its margin. Unless negative, the box holds it."""
    return margin(z) - outside(box, x, y, z)


@formula
def ray_span(box: Box, x: float, y: float, z: float) -> tuple[float, float]:
    """Where the ray from the origin enters and leaves the box, in multiples of (x, y, z). It misses unless in order."""
    enter, leave = float32(-1e30), float32(1e30)
    for axis in range(3):
        pace = float32(1) / (along(box, axis, x, y, z) + float32(1e-12))
        centre, spread = middle(box, axis) * pace, box.half[axis] * abs(pace)
        enter, leave = max(enter, centre - spread), min(leave, centre + spread)
    return enter, leave


@formula
def point_at(box: Box, a: float, b: float, c: float) -> tuple[float, float, float]:
    """The point at fractions of the half sizes from the centre: 1 or -1 is on a face."""
    a, b, c = a * box.half[0], b * box.half[1], c * box.half[2]
    return (
        box.center[0] + a * box.axes[0, 0] + b * box.axes[1, 0] + c * box.axes[2, 0],
        box.center[1] + a * box.axes[0, 1] + b * box.axes[1, 1] + c * box.axes[2, 1],
        box.center[2] + a * box.axes[0, 2] + b * box.axes[1, 2] + c * box.axes[2, 2],
    )


@formula
def set_bounds(box: Box, low: np.ndarray, high: np.ndarray) -> None:
    """Place a box by its bounds along its own axes, measured from the origin."""
    for i in range(3):
        box.half[i] = (high[i] - low[i]) / 2
        box.center[i] = 0.0
        for axis in range(3):
            box.center[i] += box.axes[axis, i] * (low[axis] + high[axis]) / 2


@kernel
def distances_outside(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(K, N) `outside`, for (N, 3) points."""
    distances = np.empty((len(boxes), len(points)))
    for k in range(len(boxes)):
        box = boxes[k]
        for i in range(len(points)):
            distances[k, i] = outside(box, points[i, 0], points[i, 1], points[i, 2])
    return distances
