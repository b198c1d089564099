"""Joins what is measured of each chosen object with as much of its completion as the camera does not contradict."""

import math

import numpy as np

from ..compiled import int64, kernel
from ..geometry.boxes import CENTER, HALF, THINNEST_M, dot, reach, set_bounds
from ..geometry.overlap import shared_volume
from ..surfaces.free_space import EMPTY, survey
from ..surfaces.grid import FX, Grid
from ..surfaces.supports import OFFSET, support_of
from .faces import UPRIGHT_COSINE, fit_faces
from .points import cell_windows, gather_points

PLAIN, GRASPABLE, FURNITURE = range(3)
_EMPTY_SHARES = (0.05, 0.6, 0.95)  # of a section through each, that its shape explains being empty
_GRASPING_M, _GRASPABLE_HALF_M = 1.8, 0.3
_SMALL_HALF_M = 0.15  # no furniture is so small, at any range
_PLAIN_M, _PLAIN_ON_FACES = 4.5, 0.5  # a box is tried as a plain one within this depth, and with this share on faces
_LEAST_POINTS = 30
_NEGLIGIBLE_SHARE = 0.07  # of the diagonal: so small a completion is the regressor's noise
_SUPPORTING_SHARE = 0.08  # of an object's footprint over a lower box, for it to rest there
_SECTION_STEPS, _RETREATS = 8, 4
# An object stands on its support if the gap is close to its completion or small against half its height...
_CLOSE_GAP, _CLOSE_SHARE = 1.5, 0.3
# ...or if the gap is within a few completions, and hardly seen to be empty part of the way down.
_UNSEEN_GAP, _UNSEEN_EMPTY_SHARE, _GAP_PROBE = 3.0, 0.1, 0.6
_LID_SHARE = 0.4  # a flatter box may be just the top of something seen from above
_ABOVE_SHARE, _SUNK_M = 0.7, 0.005  # of an object's lower half, less this, must be above a box that supports it
_COLUMN_M = 2.0


def measure(boxes: np.ndarray, seen: np.ndarray, on_faces: np.ndarray, owner: np.ndarray, grid: Grid,
            metres: np.ndarray, rays: np.ndarray, levels: np.ndarray, axes: np.ndarray) -> np.ndarray:  # fmt: skip
    """`owner` holds each cell's index into `boxes`, and anything else where no object owns it."""
    boxes, bottom_up = boxes.copy(), np.argsort(seen[:, CENTER] @ axes[2] - seen[:, HALF, 2], kind="stable")
    _measure_in_turn(bottom_up, boxes, seen, on_faces > _PLAIN_ON_FACES, owner, grid, metres, rays, levels, axes)
    return boxes


@kernel
def _measure_in_turn(order: np.ndarray, boxes: np.ndarray, seen: np.ndarray, boxlike: np.ndarray, owner: np.ndarray,
                     grid: Grid, metres: np.ndarray, rays: np.ndarray, levels: np.ndarray,
                     axes: np.ndarray) -> None:  # fmt: skip
    windows, solid = cell_windows(owner, len(boxes)), np.zeros(len(boxes), np.bool_)
    for k in order:
        box, fitted, depth = boxes[k], seen[k], seen[k, CENTER, 2]
        plane = _support(seen[k], boxes, solid, levels, axes)
        largest = max(box[HALF, 0], box[HALF, 1], box[HALF, 2])
        kind = GRASPABLE if largest < (_GRASPABLE_HALF_M if depth < _GRASPING_M else _SMALL_HALF_M) else FURNITURE
        if kind == GRASPABLE or (boxlike[k] and depth < _PLAIN_M):
            points = gather_points(
                k, windows[k], owner, len(boxes), grid.columns, grid.rows, metres, rays, seen[k], box, plane
            )
            if points.shape[1] >= _LEAST_POINTS:
                tried = seen[k].copy()
                faces = fit_faces(tried, points, plane, dot(tried[2], axes[2]) > UPRIGHT_COSINE)
                # One flat face of furniture may be a table top or a backrest.
                kind = PLAIN if faces >= (1 if kind == GRASPABLE else 2) else kind
                fitted = fitted if kind == FURNITURE else tried
        _reconcile(box, fitted, plane, grid, kind)
        solid[k] = kind != FURNITURE


@kernel
def _support(
    seen: np.ndarray, boxes: np.ndarray, solid: np.ndarray, levels: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """The normal and offset of the highest level face or measured box under an object. Zero normal for none."""
    plane = np.array([0.0, 0.0, 0.0, -1.0])
    level, least = support_of(levels, axes, seen)
    for c in range(4 if level >= 0 else 0):
        plane[c] = levels[level, c]
    column = seen.copy()
    column[HALF, 2] += _COLUMN_M
    for k in range(len(boxes)):
        other = boxes[k]
        top = dot(other[CENTER], other[2]) + other[HALF, 2]
        height = dot(seen[CENTER], other[2]) - top
        under = (
            dot(other[2], axes[2]) > UPRIGHT_COSINE
            and max(_ABOVE_SHARE * reach(seen, other[2]) - _SUNK_M, 0.0) < height < least
        )
        shaded = 8 * seen[HALF, 0] * seen[HALF, 1] * other[HALF, 2]
        if solid[k] and under and shared_volume(column, other) > _SUPPORTING_SHARE * shaded:
            plane[0], plane[1], plane[2], plane[3], least = other[2, 0], other[2, 1], other[2, 2], top, height
    return plane


@kernel
def _empty_share(section: np.ndarray, axis: int, position: float, grid: Grid) -> float:
    """How much of a box's cross-section the camera saw to be empty, at a position along one of its axes."""
    shares, level = np.empty(4), (position - dot(section[CENTER], section[axis])) / section[HALF, axis]
    survey(grid.nearness, grid.lens, section, axis, level, int64(_SECTION_STEPS), shares)
    return shares[EMPTY]


@kernel
def _reconcile(box: np.ndarray, fitted: np.ndarray, plane: np.ndarray, grid: Grid, kind: int) -> None:
    """Rewrite the completed `box` around `fitted`."""
    low, high = np.empty(3), np.empty(3)
    negligible = 2 * _NEGLIGIBLE_SHARE * math.sqrt(dot(fitted[HALF], fitted[HALF])) + fitted[CENTER, 2] / grid.lens[FX]
    section = box if kind == FURNITURE else fitted  # the air before a backrest says nothing of the hidden seat
    for axis in range(3):
        half, middle = fitted[HALF, axis], dot(fitted[CENTER], fitted[axis])
        shift = dot(box[CENTER], fitted[axis]) - middle
        for sign in (-1.0, 1.0):
            side = middle + sign * half
            beyond = guessed = box[HALF, axis] - half + sign * shift
            while beyond > 1e-6 and _empty_share(section, axis, side + sign * beyond, grid) > _EMPTY_SHARES[kind]:
                beyond -= guessed if kind == PLAIN else guessed / _RETREATS  # a plain box's edge is seen or it is not
            if kind != FURNITURE and beyond < min(negligible, half):
                beyond = 0.0
            if kind != FURNITURE and axis == 2 and sign < 0 and dot(plane, fitted[2]) > UPRIGHT_COSINE:
                gap = dot(plane, fitted[CENTER]) - plane[OFFSET] - half
                close = gap < _CLOSE_GAP * beyond + max(negligible, _CLOSE_SHARE * half)
                unseen = _empty_share(fitted, axis, side - _GAP_PROBE * gap, grid) <= _UNSEEN_EMPTY_SHARE
                narrow = min(fitted[HALF, 0], fitted[HALF, 1])
                expected = max(guessed, narrow if half < _LID_SHARE * narrow else 0.0)
                beyond = gap if close or (unseen and gap < _UNSEEN_GAP * expected) else beyond
            (low if sign < 0 else high)[axis] = side + sign * beyond
        high[axis] = max(high[axis], low[axis] + THINNEST_M)
    for i in range(9):
        box.flat[i] = fitted.flat[i]
    set_bounds(box, low, high)
