"""Joins what is measured of each chosen object with as much of its completion as the camera does not contradict."""

import math

import numpy as np

from ..compiled import int64, kernel
from ..geometry.box_kernels import THINNEST_M, Box, along, dot, set_bounds
from ..geometry.boxes import Boxes
from ..geometry.intersection import shared_volume
from ..hypotheses.completion import is_graspable
from ..hypotheses.objects import Hypotheses
from ..surfaces.free_space import EMPTY, UNSEEN, section_visibility
from ..surfaces.grid import FX, Grid
from ..surfaces.room import Room
from ..surfaces.supports import OFFSET, support_of
from .faces import UPRIGHT_COSINE, fit_faces
from .points import Pixels, cell_windows, gather_points

PLAIN, GRASPABLE, FURNITURE = range(3)  # an object's shape: a plain box, another small thing, or a large one
_EMPTY_SHARES = (0.05, 0.6, 0.95)  # of a section through each, that its shape explains being empty
_PLAIN_M, _PLAIN_ON_FACES = 4.5, 0.5  # a box is tried as a plain one within this depth, and with this share on faces
_LEAST_POINTS = 30
_NEGLIGIBLE_SHARE = 0.15  # of the diagonal: so small a completion is the regressor's noise
_SUPPORTING_SHARE = 0.08  # of an object's footprint over a lower box, for it to rest there
_BEHIND_COSINE = 0.8  # of a side's direction to the line of sight
_UNREAD_SHARE = 0.7
_SECTION_STEPS, _RETREATS = 8, 4
# An object stands on its support if the gap is close to its completion or small against half its height...
_CLOSE_GAP, _CLOSE_SHARE = 1.5, 0.3
# ...or if the gap is within a few completions, and hardly seen to be empty part of the way down.
_UNSEEN_GAP, _UNSEEN_EMPTY_SHARE, _GAP_PROBE = 3.0, 0.1, 0.6
_LID_SHARE = 0.4  # a flatter box may be just the top of something seen from above
_BARE_SHARE = 0.15  # and one this flat is no more than a face
_ABOVE_SHARE, _SUNK_M = 0.7, 0.005  # of an object's lower half, less this, must be above a box that supports it
_MOST_SUNK_M = 0.012  # a corner of a tilted box around a round thing is always a little below its support
_COLUMN_M = 2.0


def measure(objects: Hypotheses, slabs: Boxes, owner: np.ndarray, grid: Grid, pixels: Pixels, room: Room) -> Boxes:
    """The objects' final boxes, and then the slabs. `owner` holds each cell's index into them, or a negative number.

    Objects are measured from the bottom up, so that each can rest on a level face, a slab or an earlier box.
    """
    boxes, seen, up = Boxes.concatenate([objects.boxes, slabs]), objects.seen, room.axes[2]
    windows, solid = cell_windows(owner, len(objects)), np.arange(len(boxes)) >= len(objects)
    columns, tried, scratch = seen.padded((0, 0, _COLUMN_M)).records, seen.copy().records, Boxes.zeros(1).records[0]
    depth = seen.center[:, 2]
    graspable = is_graspable(boxes)
    boxlike = (objects.table["on_faces"] > _PLAIN_ON_FACES) & (depth < _PLAIN_M)
    upright = seen.axes[:, 2] @ up > UPRIGHT_COSINE
    for k in np.argsort(seen.center @ up - seen.half[:, 2], kind="stable").tolist():
        box, fitted, shape = boxes.records[k], seen.records[k], GRASPABLE if graspable[k] else FURNITURE
        plane = _support(fitted, columns[k], boxes.records, solid, room.supports, room.axes)
        if graspable[k] or boxlike[k]:
            points = gather_points(k, windows[k], owner, len(objects), pixels, fitted, box, plane)
            if enough := points.shape[1] >= _LEAST_POINTS:
                faces = fit_faces(tried[k], scratch, points, plane, upright[k])
                # One flat face of furniture may be a table top or a backrest.
                shape = PLAIN if faces >= (1 if graspable[k] else 2) else shape
                fitted = fitted if shape == FURNITURE else tried[k]
        _reconcile(box, fitted, plane, grid, shape)
        if shape == GRASPABLE and enough and _depth_below(boxes[k], plane) > _MOST_SUNK_M:
            _stand_up(boxes[k : k + 1], scratch, points, plane)
        solid[k] = shape != FURNITURE
    return boxes


def _depth_below(box: Boxes, plane: np.ndarray) -> float:
    """Of the box's lowest corner. Negative if there is no plane."""
    return float(plane[OFFSET] - box.center @ plane[:3] + box.reach(plane[:3]))


def _stand_up(one: Boxes, scratch: Box, points: np.ndarray, plane: np.ndarray) -> None:
    """Refit a box to its points, upright and down to its support."""
    box = one.records[0]
    box["axes"][2] = plane[:3]
    fit_faces(box, scratch, points, plane, True)
    gap = -_depth_below(one[0], plane)
    box["half"][2] += gap / 2
    box["center"] -= gap / 2 * plane[:3]


@kernel
def _support(
    seen: Box, column: Box, boxes: np.ndarray, solid: np.ndarray, levels: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """The normal and offset of the highest level face or measured box under an object. Zero normal for none.

    `column` is the object's box, stretched up and down.
    """
    plane = np.array([0.0, 0.0, 0.0, -1.0])
    level, least = support_of(levels, axes, seen)
    for c in range(4 if level >= 0 else 0):
        plane[c] = levels[level, c]
    for k in range(len(boxes)):
        other = boxes[k]
        top = dot(other.center, other.axes[2]) + other.half[2]
        height = dot(seen.center, other.axes[2]) - top
        reach = 0.0
        for axis in range(3):
            reach += seen.half[axis] * abs(along(seen, axis, other.axes[2, 0], other.axes[2, 1], other.axes[2, 2]))
        under = (
            dot(other.axes[2], axes[2]) > UPRIGHT_COSINE and max(_ABOVE_SHARE * reach - _SUNK_M, 0.0) < height < least
        )
        shaded = 8 * seen.half[0] * seen.half[1] * other.half[2]
        if solid[k] and under and shared_volume(column, other) > _SUPPORTING_SHARE * shaded:
            plane[0], plane[1], plane[2], plane[3], least = (
                other.axes[2, 0],
                other.axes[2, 1],
                other.axes[2, 2],
                top,
                height,
            )
    return plane


@kernel
def _empty_share(section: Box, axis: int, position: float, grid: Grid, unread: float) -> float:
    """How much of a box's cross-section the camera saw to be empty, at a position along one of its axes.

    The share is of the part that has readings. If hardly any has, it is `unread`.
    """
    shares, level = np.empty(4), (position - dot(section.center, section.axes[axis])) / section.half[axis]
    section_visibility(grid.inverse_depth, grid.lens, section, axis, level, int64(_SECTION_STEPS), shares)
    return unread if shares[UNSEEN] > _UNREAD_SHARE else shares[EMPTY] / (1 - shares[UNSEEN])


@kernel
def _reconcile(box: Box, fitted: Box, plane: np.ndarray, grid: Grid, shape: int) -> None:
    """Rewrite the completed `box` around `fitted`."""
    low, high, distance = np.empty(3), np.empty(3), math.sqrt(dot(fitted.center, fitted.center))
    negligible = 2 * _NEGLIGIBLE_SHARE * math.sqrt(dot(fitted.half, fitted.half)) + fitted.center[2] / grid.lens[FX]
    section = box if shape == FURNITURE else fitted  # the air before a backrest says nothing of the hidden seat
    unread = 0.0 if shape == FURNITURE else 1.0  # a thing to pick must not swell into the holes around it
    for axis in range(3):
        half, middle = fitted.half[axis], dot(fitted.center, fitted.axes[axis])
        shift = dot(box.center, fitted.axes[axis]) - middle
        # A lone face says nothing of the shape behind it.
        lone_face = half < _BARE_SHARE * min(fitted.half[(axis + 1) % 3], fitted.half[(axis + 2) % 3])
        form = GRASPABLE if shape == PLAIN and lone_face else shape
        for sign in (-1.0, 1.0):
            side = middle + sign * half
            beyond = guessed = box.half[axis] - half + sign * shift
            while (
                beyond > 1e-6 and _empty_share(section, axis, side + sign * beyond, grid, unread) > _EMPTY_SHARES[form]
            ):
                beyond -= guessed if form == PLAIN else guessed / _RETREATS  # a plain box's edge is seen or it is not
            # No view shows the back of a round thing, so even a small completion counts there.
            behind = form == GRASPABLE and sign * middle > _BEHIND_COSINE * distance
            if form != FURNITURE and not behind and beyond < min(negligible, half):
                beyond = 0.0
            if shape != FURNITURE and axis == 2 and sign < 0 and dot(plane, fitted.axes[2]) > UPRIGHT_COSINE:
                gap = dot(plane, fitted.center) - plane[OFFSET] - half
                close = gap < _CLOSE_GAP * beyond + max(negligible, _CLOSE_SHARE * half)
                unseen = _empty_share(fitted, axis, side - _GAP_PROBE * gap, grid, 0.0) <= _UNSEEN_EMPTY_SHARE
                narrow = min(fitted.half[0], fitted.half[1])
                expected = max(guessed, narrow if half < _LID_SHARE * narrow else 0.0)
                bare = lone_face and beyond < half
                beyond = gap if close or (unseen and (bare or gap < _UNSEEN_GAP * expected)) else beyond
            (low if sign < 0 else high)[axis] = side + sign * beyond
        high[axis] = max(high[axis], low[axis] + THINNEST_M)
    for axis in range(3):
        for c in range(3):
            box.axes[axis, c] = fitted.axes[axis, c]
    set_bounds(box, low, high)
