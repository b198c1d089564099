"""The exact shared volume of boxes in any orientation."""

import numpy as np

from ..compiled import kernel, uint32
from .boxes import CENTER, HALF, volume

MATCH_IOU = 0.4  # two cuboids that overlap this much are the same one
_MOST_VERTICES = 24  # a quadrilateral clipped by six planes has at most ten, and no clip can more than double them
_TIE_M = 1e-8  # gives a face that both boxes share to just one of them


@kernel
def _row_dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    """`dot(a[i], b[j])`, spelled out, since numba counts references for every row that is taken."""
    return a[i, 0] * b[j, 0] + a[i, 1] * b[j, 1] + a[i, 2] * b[j, 2]


@kernel
def _apart(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether a face of `a` separates the two."""
    apart = False
    for axis in range(3):
        gap = abs(_row_dot(a, axis, b, CENTER) - _row_dot(a, axis, a, CENTER)) - a[HALF, axis]
        for k in range(3):
            gap -= b[HALF, k] * abs(_row_dot(a, axis, b, k))
        apart |= gap >= -2 * _TIE_M
    return apart


@kernel
def _area_within(a: np.ndarray, axis: int, sign: float, b: np.ndarray, slack: float, polygon: np.ndarray) -> float:
    """The area of one of a's faces that lies within b. It is clipped from one half of `polygon` into the other."""
    u, v, count, now = (axis + 1) % 3, (axis + 2) % 3, uint32(4), uint32(0)
    for i in range(4):
        polygon[0, i, 0] = a[HALF, u] if i == 1 or i == 2 else -a[HALF, u]
        polygon[0, i, 1] = a[HALF, v] if i >= 2 else -a[HALF, v]
    for k in range(3):
        middle = _row_dot(a, CENTER, b, k) - _row_dot(b, CENTER, b, k) + sign * a[HALF, axis] * _row_dot(a, axis, b, k)
        along_u, along_v = _row_dot(a, u, b, k), _row_dot(a, v, b, k)
        sway, limit = abs(along_u) * a[HALF, u] + abs(along_v) * a[HALF, v], b[HALF, k] + slack
        count = count if abs(middle) - sway <= limit else uint32(0)
        for side in (-1.0, 1.0):
            if count == 0 or side * middle + sway <= limit:
                continue
            kept, then = uint32(0), uint32(1 - now)
            x, y = polygon[now, count - 1, 0], polygon[now, count - 1, 1]
            height = side * (middle + x * along_u + y * along_v) - limit
            for i in range(min(count, _MOST_VERTICES // 2)):
                last_x, last_y, last_height, x, y = x, y, height, polygon[now, uint32(i), 0], polygon[now, uint32(i), 1]
                height = side * (middle + x * along_u + y * along_v) - limit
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
def shared_volume(a: np.ndarray, b: np.ndarray) -> float:
    """The intersection is cones from a's lowest corner to each box's faces, clipped by the other box."""
    if _apart(a, b) or _apart(b, a):
        return 0.0
    polygon, shared = np.empty((2, _MOST_VERTICES, 2)), 0.0
    for axis in range(3):
        shared += _area_within(a, axis, 1.0, b, _TIE_M, polygon) * 2 * a[HALF, axis]  # its other faces hold the apex
        apex = _row_dot(a, CENTER, b, axis) - _row_dot(b, CENTER, b, axis)
        for k in range(3):
            apex -= a[HALF, k] * _row_dot(a, k, b, axis)
        for sign in (-1.0, 1.0):
            shared += _area_within(b, axis, sign, a, -_TIE_M, polygon) * (b[HALF, axis] - sign * apex)
    return min(max(shared / 3, 0.0), volume(a), volume(b))


@kernel
def iou_matrix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, 5, 3) and (M, 5, 3) boxes to (N, M) volume intersection over union."""
    result = np.zeros((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            shared = shared_volume(first[i], second[j])
            if shared > 0:
                result[i, j] = shared / (volume(first[i]) + volume(second[j]) - shared)
    return result
