"""The exact shared volume of boxes in any orientation."""

import numpy as np

from ..compiled import kernel
from .boxes import CENTER, HALF, dot, local, reach, volume

MATCH_IOU = 0.4  # two cuboids that overlap this much are the same one
_MOST_VERTICES = 12  # a quadrilateral clipped by six planes has at most ten
_TIE_M = 1e-8  # gives a face that both boxes share to just one of them


@kernel
def _apart(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether a face of `a` separates the two."""
    offset = local(a, b[CENTER, 0], b[CENTER, 1], b[CENTER, 2])
    for axis in range(3):  # noqa: SIM110 (numba has no generator expressions)
        if abs(offset[axis]) >= a[HALF, axis] + reach(b, a[axis]) - 2 * _TIE_M:
            return True
    return False


@kernel
def _clip(polygon: np.ndarray, count: int, heights: np.ndarray, clipped: np.ndarray) -> int:
    """Keep the part of a polygon whose vertices' heights are not positive."""
    kept = 0
    for i in range(count):
        j = i + 1 if i + 1 < count else 0
        if heights[i] <= 0 and kept < _MOST_VERTICES:
            clipped[kept, 0], clipped[kept, 1] = polygon[i, 0], polygon[i, 1]
            kept += 1
        if (heights[i] <= 0) != (heights[j] <= 0) and kept < _MOST_VERTICES:
            share = heights[i] / (heights[i] - heights[j])
            for k in range(2):
                clipped[kept, k] = polygon[i, k] + share * (polygon[j, k] - polygon[i, k])
            kept += 1
    return kept


@kernel
def _cones(a: np.ndarray, b: np.ndarray, apex: np.ndarray, slack: float) -> float:
    """The signed volume of the cones from `apex` to the parts of a's faces that lie within b."""
    polygon, spare, heights = np.empty((_MOST_VERTICES, 2)), np.empty((_MOST_VERTICES, 2)), np.empty(_MOST_VERTICES)
    offset = local(b, a[CENTER, 0], a[CENTER, 1], a[CENTER, 2])
    total = 0.0
    for face in range(6):
        axis, sign = face // 2, 2.0 * (face % 2) - 1
        u, v = (axis + 1) % 3, (axis + 2) % 3
        for i in range(4):
            polygon[i, 0] = a[HALF, u] if i == 1 or i == 2 else -a[HALF, u]
            polygon[i, 1] = a[HALF, v] if i >= 2 else -a[HALF, v]
        count = 4
        for plane in range(6):
            k, side = plane // 2, 2.0 * (plane % 2) - 1
            middle = offset[k] + sign * a[HALF, axis] * dot(a[axis], b[k])
            along_u, along_v = dot(a[u], b[k]), dot(a[v], b[k])
            sway = abs(along_u) * a[HALF, u] + abs(along_v) * a[HALF, v]
            if side * middle + sway <= b[HALF, k] + slack:  # the whole face is within this plane
                continue
            if side * middle - sway > b[HALF, k] + slack:
                count = 0
                break
            for i in range(count):
                heights[i] = side * (middle + polygon[i, 0] * along_u + polygon[i, 1] * along_v) - b[HALF, k] - slack
            count = _clip(polygon, count, heights, spare)
            for i in range(count):
                polygon[i, 0], polygon[i, 1] = spare[i, 0], spare[i, 1]
        area = 0.0
        for i in range(count):
            j = i + 1 if i + 1 < count else 0
            area += (polygon[i, 0] * polygon[j, 1] - polygon[j, 0] * polygon[i, 1]) / 2
        total += area * (a[HALF, axis] + sign * (dot(a[CENTER], a[axis]) - dot(apex, a[axis]))) / 3
    return total


@kernel
def shared_volume(a: np.ndarray, b: np.ndarray) -> float:
    """By the divergence theorem: the intersection's surface is each box's faces clipped by the other."""
    if _apart(a, b) or _apart(b, a):
        return 0.0
    shared = _cones(a, b, a[CENTER], _TIE_M) + _cones(b, a, a[CENTER], -_TIE_M)
    return min(max(shared, 0.0), volume(a), volume(b))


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
