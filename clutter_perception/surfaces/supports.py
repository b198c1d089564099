"""The level faces on which things may stand."""

import math

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import Box, dot
from ..geometry.noise import depth_noise
from ..geometry.planes import covariance_along
from .regions import Regions

# A support is a row: its normal, these columns, and then its outline's bounds along four directions.
OFFSET, CELLS, FACE, _BOUNDS = 3, 4, 5, 6
_DIRECTIONS = 4
_SUPPORT_COSINE = 0.94  # of the most that a face may slope and still bear things
_SMALLEST_CELLS = 40
_REACH_SIGMAS = 2.0  # a uniform patch ends 1.73 standard deviations from its centre
_CLEAR_SHARE = 0.5  # of half a box's height
_OVERHANG_PER_DEPTH = 0.03
_SAME_LEVEL_M = 0.005  # of two pieces of one plane, the larger is more exact


@kernel
def find_supports(
    patches: Regions, face: np.ndarray, faces: Regions, large: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """The level ones of the `large` faces, in that order."""
    found, row_of, count = np.full((len(large), _BOUNDS + 2 * _DIRECTIONS), -np.inf), np.full(len(faces.cells), -1), 0
    for index in large:
        normal, row = faces.normal[index], found[count]
        if dot(normal, axes[2]) > _SUPPORT_COSINE and faces.cells[index] >= _SMALLEST_CELLS:
            row[0], row[1], row[2] = normal[0], normal[1], normal[2]
            row[OFFSET], row[CELLS], row[FACE] = dot(normal, faces.centre[index]), faces.cells[index], index
            row_of[index], count = count, count + 1
    direction = np.empty(3)
    for d in range(_DIRECTIONS):
        for c in range(3):
            direction[c] = (
                math.cos(d * math.pi / _DIRECTIONS) * axes[0, c] + math.sin(d * math.pi / _DIRECTIONS) * axes[1, c]
            )
        for p in range(len(face)):
            if row_of[face[p]] >= 0:
                row, along = found[row_of[face[p]], _BOUNDS + 2 * d :], dot(patches.centre[p], direction)
                spread = math.sqrt(abs(covariance_along(patches.sums[p], direction, direction)))
                reach = _REACH_SIGMAS * spread + _OVERHANG_PER_DEPTH * patches.centre[p, 2]
                row[0], row[1] = max(row[0], reach - along), max(row[1], reach + along)
    return found[:count].copy()


@kernel
def support_below(supports: np.ndarray, axes: np.ndarray, point: np.ndarray, clearance: float) -> tuple[int, float]:
    """The highest support at least `clearance` under a point, or -1, and the point's height over it."""
    x, y = dot(point, axes[0]), dot(point, axes[1])
    along = (x, (x + y) * math.sqrt(0.5), y, (y - x) * math.sqrt(0.5))
    best, least = -1, np.inf
    for i in range(len(supports)):
        height, within = dot(point, supports[i]) - supports[i, OFFSET], True
        for d in range(_DIRECTIONS):
            within &= -supports[i, _BOUNDS + 2 * d] < along[d] < supports[i, _BOUNDS + 2 * d + 1]
        if within and clearance < height < least - _SAME_LEVEL_M:
            best, least = i, height
    return best, least


@kernel
def support_of(supports: np.ndarray, axes: np.ndarray, box: Box) -> tuple[int, float]:
    """`support_below` a box's centre, and clear of the box's own top."""
    return support_below(supports, axes, box.center, max(_CLEAR_SHARE * box.half[2], 2 * depth_noise(box.center[2])))
