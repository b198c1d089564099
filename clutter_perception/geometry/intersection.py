"""The exact shared volume of boxes in any orientation."""

import numpy as np

from ..compiled import formula, kernel, uint32
from .box_kernels import Box, along, middle, volume

_MOST_VERTICES = 24  # a quadrilateral clipped by six planes has at most ten, and no clip can more than double them
_TIE_M = 1e-8  # gives a face that both boxes share to just one of them


@formula
def _cosine(a: Box, i: int, b: Box, j: int) -> float:
    """Between an axis of each box."""
    return along(b, j, a.axes[i, 0], a.axes[i, 1], a.axes[i, 2])


@formula
def _offset(a: Box, b: Box, axis: int) -> float:
    """From b's centre to a's, along one of b's axes."""
    return along(b, axis, a.center[0], a.center[1], a.center[2]) - middle(b, axis)


@kernel
def _apart(a: Box, b: Box) -> bool:
    """Whether a face of `a` separates the two."""
    apart = False
    for axis in range(3):
        gap = abs(_offset(b, a, axis)) - a.half[axis]
        for k in range(3):
            gap -= b.half[k] * abs(_cosine(a, axis, b, k))
        apart |= gap >= -2 * _TIE_M
    return apart


@kernel
def _area_within(a: Box, axis: int, sign: float, b: Box, slack: float, polygon: np.ndarray) -> float:
    """The area of one of a's faces that lies within b. It is clipped from one half of `polygon` into the other."""
    u, v, count, now = (axis + 1) % 3, (axis + 2) % 3, uint32(4), uint32(0)
    for i in range(4):
        polygon[0, i, 0] = a.half[u] if i == 1 or i == 2 else -a.half[u]
        polygon[0, i, 1] = a.half[v] if i >= 2 else -a.half[v]
    for k in range(3):
        centre = _offset(a, b, k) + sign * a.half[axis] * _cosine(a, axis, b, k)
        along_u, along_v = _cosine(a, u, b, k), _cosine(a, v, b, k)
        sway, limit = abs(along_u) * a.half[u] + abs(along_v) * a.half[v], b.half[k] + slack
        count = count if abs(centre) - sway <= limit else uint32(0)
        for side in (-1.0, 1.0):
            if count == 0 or side * centre + sway <= limit:
                continue
            kept, then = uint32(0), uint32(1 - now)
            x, y = polygon[now, count - 1, 0], polygon[now, count - 1, 1]
            height = side * (centre + x * along_u + y * along_v) - limit
            for i in range(min(count, _MOST_VERTICES // 2)):
                last_x, last_y, last_height, x, y = x, y, height, polygon[now, uint32(i), 0], polygon[now, uint32(i), 1]
                height = side * (centre + x * along_u + y * along_v) - limit
                if (height <= 0) != (last_height <= 0):
                    share = height / (height - last_height)
                    polygon[then, kept, 0], polygon[then, kept, 1] = x + share * (last_x - x), y + share * (last_y - y)
                    kept = uint32(kept + 1)
                polygon[then, kept, 0], polygon[then, kept, 1] = x, y
                kept = uint32(kept + (height <= 0))
            count, now = kept, then
    area = 0.0
    for i in range(count):
        j = i + 1 if i + 1 < count else 0
        area += polygon[now, i, 0] * polygon[now, j, 1] - polygon[now, j, 0] * polygon[now, i, 1]
    return area / 2


@kernel
def shared_volume(a: Box, b: Box) -> float:
    """The intersection is cones from a's lowest corner to each box's faces, clipped by the other box."""
    if _apart(a, b) or _apart(b, a):
        return 0.0
    polygon, shared = np.empty((2, _MOST_VERTICES, 2)), 0.0
    for axis in range(3):
        shared += _area_within(a, axis, 1.0, b, _TIE_M, polygon) * 2 * a.half[axis]  # its other faces hold the apex
        apex = _offset(a, b, axis)
        for k in range(3):
            apex -= a.half[k] * _cosine(a, k, b, axis)
        for sign in (-1.0, 1.0):
            shared += _area_within(b, axis, sign, a, -_TIE_M, polygon) * (b.half[axis] - sign * apex)
    return min(max(shared / 3, 0.0), volume(a), volume(b))


@kernel
def shared_volumes(first: np.ndarray, second: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(N, M), for two arrays of boxes; zero for the pairs that are not `wanted`."""
    shared = np.empty((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            shared[i, j] = shared_volume(first[i], second[j]) if wanted[i, j] else 0.0
    return shared
