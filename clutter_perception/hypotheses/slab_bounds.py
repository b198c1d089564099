"""The box of a slab, from its plane and its patches."""

import math

import numpy as np

from ..compiled import formula, int64, kernel
from ..geometry.box_kernels import Box, along, dot, set_bounds
from ..geometry.noise import margin
from ..geometry.planes import cross, normalise, turn
from ..surfaces.segmentation import Points
from ..surfaces.supports import OFFSET
from .enclosing import footprint

LYING_COSINE = 0.8  # a plane whose normal is nearer to the vertical is a floor, a table or a ceiling
_THINNEST_M, _THICKEST_M = 0.01, 0.48
# How far a curtain or a door frame may stand off its wall. Near the camera, hardly at all: a gripper could hit it.
_SMOOTHEST_M, _ROUGHNESS_PER_M, _ROUGHEST_M = 0.008, 0.025, 0.2
_SUPPORT_ROUGHNESS = 0.3  # a floor's or a table's, against a wall's
_STRAY_ROUGHNESSES = 2.0  # a point farther from the plane does not stretch the slab
_GIVE = 0.6  # of the noise margin is left to hold points, so that a wall's face stays where the wall is
_YAW_STEPS, _SMALLER_OUTLINE = 18, 0.95


@formula
def is_support(plane: np.ndarray, up: np.ndarray) -> bool:
    """Whether a plane is level and below the camera, so that things may stand on it."""
    return dot(plane, up) > LYING_COSINE and plane[OFFSET] < 0


@formula
def roughness(support: bool, z: float) -> float:
    """How far from its plane a slab's patches may lie, at a depth."""
    return min(_SMOOTHEST_M + (_SUPPORT_ROUGHNESS if support else 1.0) * _ROUGHNESS_PER_M * z * z, _ROUGHEST_M)


@kernel
def _orient(box: Box, plane: np.ndarray, own: np.ndarray, centre: np.ndarray, axes: np.ndarray) -> None:
    """A wall stands upright. A level slab turns from the room's axes to its smallest outline."""
    level = abs(dot(plane, axes[2])) > LYING_COSINE
    for c in range(3):
        box.axes[2, c] = plane[c]
    cross(axes[0 if level else 2], plane, box.axes[1])
    normalise(box.axes[1])
    cross(box.axes[1], plane, box.axes[0])
    centres, best, least = np.empty((3, len(own)), np.float32), 0.0, np.inf
    for i in range(len(own)):
        for c in range(3):
            centres[c, i] = centre[own[i], c]
    for step in range(_YAW_STEPS if level else 0):
        yaw = step * math.pi / 2 / _YAW_STEPS
        area = footprint(box, centres, yaw, 0.0)
        best, least = (yaw, area) if area < _SMALLER_OUTLINE * least else (best, least)
    turn(box.axes, int64(2), best)


@kernel
def bound_slab(
    box: Box, plane: np.ndarray, own: np.ndarray, centre: np.ndarray, points: Points, axes: np.ndarray
) -> None:
    """Set `box` around the patches `own`. Its axis 2 is the plane's normal, and a support's top is the plane itself."""
    _orient(box, plane, own, centre, axes)
    values, starts, support = points.values, points.starts, is_support(plane, axes[2])
    offset, low, high = plane[OFFSET], np.full(3, np.inf), np.full(3, -np.inf)
    low[2], high[2] = offset - _THINNEST_M, offset
    for p in own:
        give = _GIVE * margin(centre[p, 2])
        stray = _STRAY_ROUGHNESSES * roughness(support, centre[p, 2]) + give
        for axis in range(2):
            position = along(box, axis, centre[p, 0], centre[p, 1], centre[p, 2])
            low[axis], high[axis] = min(low[axis], position), max(high[axis], position + _THINNEST_M)
        for i in range(starts[p], starts[p + 1]):
            x, y, z = values[i, 0], values[i, 1], values[i, 2]
            height = along(box, 2, x, y, z)
            if abs(height - offset) < stray:
                low[2], high[2] = min(low[2], height + give), max(high[2], height - give)
                for axis in range(2):
                    position = along(box, axis, x, y, z)
                    low[axis], high[axis] = min(low[axis], position), max(high[axis], position)
    low[2], high[2] = (
        max(low[2], offset - _THICKEST_M / 2),
        offset if support else min(high[2], offset + _THICKEST_M / 2),
    )
    set_bounds(box, low, high)
