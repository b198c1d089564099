"""Joins what is measured of each chosen object with as much of its completion as the camera does not contradict."""

import math

import numpy as np

from ..compiled import kernel
from ..geometry.boxes import CENTER, HALF, dot, reach, set_bounds
from ..geometry.overlap import shared_volume
from ..surfaces.free_space import EMPTY, survey
from ..surfaces.grid import FX, Grid
from ..surfaces.supports import support_below
from .faces import UPRIGHT_COSINE, fit_faces
from .points import cell_windows, gather_points

PLAIN, GRASPABLE, FURNITURE = range(3)
_EMPTY_SHARES = (0.05, 0.6, 0.95)  # of a section through each, that its shape explains being empty
_GRASPING_M, _GRASPABLE_HALF_M = 1.8, 0.3
_PLAIN_M, _PLAIN_ON_FACES = 4.5, 0.5  # a box is tried as a plain one within this depth, and with this share on faces
_LEAST_POINTS = 30
_NEGLIGIBLE_SHARE = 0.07  # of the diagonal: so small a completion is the regressor's noise
_SUPPORTING_SHARE = 0.08  # of an object's footprint over a lower box, for it to rest there
_SECTION_STEPS = 8


def measure(boxes: np.ndarray, seen: np.ndarray, on_faces: np.ndarray, owner: np.ndarray, grid: Grid,
            metres: np.ndarray, rays: np.ndarray, levels: np.ndarray, axes: np.ndarray) -> np.ndarray:  # fmt: skip
    """`owner` holds each cell's index into `boxes`, and anything else where no object owns it."""
    boxes, windows, solid = boxes.copy(), cell_windows(owner, len(boxes)), np.zeros(len(boxes), bool)
    for k in np.argsort(seen[:, CENTER] @ axes[2] - seen[:, HALF, 2]).tolist():  # a stack from the bottom up
        box, fitted, depth = boxes[k], seen[k], seen[k, CENTER, 2]
        plane = _support(seen[k], boxes[solid], levels, axes)
        kind = GRASPABLE if depth < _GRASPING_M and box[HALF].max() < _GRASPABLE_HALF_M else FURNITURE
        if kind == GRASPABLE or (depth < _PLAIN_M and on_faces[k] > _PLAIN_ON_FACES):
            points = gather_points(k, windows[k], owner, len(boxes), grid.columns, grid.rows, metres, rays, seen[k], box, plane)
            if points.shape[1] >= _LEAST_POINTS:
                tried = seen[k].copy()
                kind = PLAIN if fit_faces(tried, points, plane, bool(tried[2] @ axes[2] > UPRIGHT_COSINE)) else kind
                fitted = fitted if kind == FURNITURE else tried
        _reconcile(box, seen[k], fitted, plane, grid.nearness, grid.lens, kind)
        solid[k] = kind != FURNITURE
    return boxes


@kernel
def _support(seen: np.ndarray, lower: np.ndarray, levels: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The normal and offset of the highest level face or measured box under an object. Zero normal for none."""
    plane = np.array([0.0, 0.0, 0.0, -1.0])
    level, least = support_below(levels, axes, seen[CENTER], 0.3 * seen[HALF, 2])
    for c in range(4 if level >= 0 else 0):
        plane[c] = levels[level, c]
    column = seen.copy()
    column[HALF, 2] += 2.0
    for other in lower:
        top = dot(other[CENTER], other[2]) + other[HALF, 2]
        height = dot(seen[CENTER], other[2]) - top
        under = dot(other[2], axes[2]) > UPRIGHT_COSINE and max(0.7 * reach(seen, other[2]) - 0.005, 0.0) < height < least
        shaded = 8 * seen[HALF, 0] * seen[HALF, 1] * other[HALF, 2]
        if under and shared_volume(column, other) > _SUPPORTING_SHARE * shaded:
            plane[0], plane[1], plane[2], plane[3], least = other[2, 0], other[2, 1], other[2, 2], top, height
    return plane


@kernel
def _is_clear(fitted: np.ndarray, axis: int, sign: float, beyond: float, nearness: np.ndarray, lens: np.ndarray,
              empty_share: float) -> bool:  # fmt: skip
    """Whether the box may reach that far past a side."""
    shares = np.empty(4)
    survey(nearness, lens, fitted, axis, sign * (1 + beyond / fitted[HALF, axis]), np.int64(_SECTION_STEPS), shares)
    return shares[EMPTY] <= empty_share


@kernel
def _reconcile(box: np.ndarray, seen: np.ndarray, fitted: np.ndarray, plane: np.ndarray, nearness: np.ndarray,
               lens: np.ndarray, kind: int) -> None:  # fmt: skip
    """Rewrite `box`, which is `seen` completed, around `fitted`."""
    low, high = np.empty(3), np.empty(3)
    negligible = 2 * _NEGLIGIBLE_SHARE * math.sqrt(dot(fitted[HALF], fitted[HALF])) + fitted[CENTER, 2] / lens[FX]
    for axis in range(3):
        half, middle = fitted[HALF, axis], dot(fitted[CENTER], fitted[axis])
        shift = dot(box[CENTER], seen[axis]) - dot(seen[CENTER], seen[axis])
        for sign in (-1.0, 1.0):
            beyond = guessed = box[HALF, axis] - seen[HALF, axis] + sign * shift
            while beyond > 1e-6 and not _is_clear(fitted, axis, sign, beyond, nearness, lens, _EMPTY_SHARES[kind]):
                beyond -= guessed if kind == PLAIN else guessed / 4  # a plain box's edge is seen or it is not
            if kind != FURNITURE and beyond < min(negligible, half):
                beyond = 0.0
            if kind != FURNITURE and axis == 2 and sign < 0 and dot(plane, fitted[2]) > UPRIGHT_COSINE:
                gap = dot(plane, fitted[CENTER]) - plane[3] - half
                if gap < 1.5 * beyond + max(negligible, 0.3 * half):
                    beyond = gap
                elif _is_clear(fitted, axis, sign, 0.6 * gap, nearness, lens, _EMPTY_SHARES[PLAIN] + 0.05):
                    beyond = gap if gap < max(4 * guessed, 4 * max(fitted[HALF, 0], fitted[HALF, 1])) else beyond
            (low if sign < 0 else high)[axis] = middle + sign * (half + beyond)
        high[axis] = max(high[axis], low[axis] + 1e-3)
    for i in range(9):
        box.flat[i] = fitted.flat[i]
    set_bounds(box, low, high)
