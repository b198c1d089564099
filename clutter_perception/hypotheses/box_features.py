"""The features from which a box is completed: its pose, what lies beyond its sides, and where its points are."""

import math

import numpy as np

from ..compiled import float32, int64, kernel, uint32
from ..features import Table, named
from ..geometry.box_kernels import along, beyond_sides, dot, local, middle
from ..geometry.boxes import Boxes
from ..geometry.noise import MARGIN_M
from ..surfaces.free_space import EMPTY, UNSEEN, section_visibility
from ..surfaces.room import Room
from ..surfaces.segmentation import Surfaces
from ..surfaces.supports import support_of
from ..threads import beside
from .completion import SIDES, is_graspable
from .enclosing import SAMPLES, extent

_PROBE_SCALES = (0.06, 0.25, 0.6)  # how far beyond a side the camera's sight is probed
_SIDE_NAMES = tuple(
    f"{side}_{name}"
    for side in SIDES
    for name in ("empty_near", "unseen_near", "empty_middle", "unseen_middle", "empty_far", "unseen_far", "room")
)
_POSE_NAMES = (
    "depth_size",
    "width",
    "tallness",
    "scale",
    "depth_share",
    "width_share",
    "tall_share",
    "tilt",
    "yaw",
    "view_front",
    "view_side",
    "view_down",
    "range",
    "floor_gap",
    "floor_gap_share",
    "support_gap",
    "support_gap_share",
    "top_over_floor",
    "top_over_support",
    "top_over_camera",
)
_SPREAD_NAMES = (
    *(f"{side}_{name}" for name in ("points", "normals") for side in SIDES),
    *(f"layer_{axis}_{layer}" for axis in range(3) for layer in range(4)),
    "top_depth",
    "top_side",
    "top_depth_spread",
    "top_side_spread",
    "level_height",
    "level_depth",
    "level_side",
)
_ADJOINING_MARGIN, _ADJOINING_REACH = 0.08, 0.6  # of the diagonal: aside, and beyond
_SIDE_SHARE = 0.08  # of the longest half size: a point so near a side is on it
_FACING_COSINE, _UPWARD_COSINE = 0.9, 0.85
_OUTLINE_CELLS = 20  # smaller patches do not bound the scene
_POINTS, _NORMALS, _LAYERS, _TOP, _LEVEL = 0, 6, 12, 24, 28  # where each kind of column starts in _SPREAD_NAMES


def describe_boxes(surfaces: Surfaces, room: Room, patches: Table, boxes: Boxes, samples: np.ndarray) -> Table:
    """Each box's pose, what lies beyond its sides, and how its group's points spread within it."""
    cells, scale = surfaces.patches.cells, boxes.diagonal
    centre = np.ascontiguousarray(surfaces.patches.centre.T, np.float32)
    outline = centre.compress(cells >= min(_OUTLINE_CELLS, cells.max()), axis=1)
    matter = (patches["area"] * (1 - patches["structure"])).astype(np.float32)
    sides = beside(_beyond, boxes.records, scale, surfaces.grid.inverse_depth, surfaces.grid.lens, outline)
    poses = named(_POSE_NAMES, _poses(boxes.records, scale, room.axes, room.floor, room.supports))
    adjoining = named(SIDES, _adjoining(boxes.single_precision, scale, centre, matter), "adjoining_")
    rest = adjoining | {"graspable": is_graspable(boxes)} | named(_SPREAD_NAMES, _spreads(boxes.records, samples))
    return poses | named(_SIDE_NAMES, sides()) | rest


@kernel
def _poses(boxes: np.ndarray, scale: np.ndarray, axes: np.ndarray, floor: float, levels: np.ndarray) -> np.ndarray:
    out = np.empty((len(_POSE_NAMES), len(boxes)))
    for k in range(len(boxes)):
        box, centre, s = boxes[k], boxes[k].center, scale[k]
        a, b, c = 2 * box.half[0], 2 * box.half[1], 2 * box.half[2]
        distance, height = math.sqrt(dot(centre, centre)), dot(centre, axes[2])
        support, over = support_of(levels, axes, box)
        floor_gap = height - c / 2 - floor
        support_gap = over - c / 2 if support >= 0 else floor_gap
        values = (
            a,
            b,
            c,
            s,
            a / s,
            b / s,
            c / s,
            1 - dot(box.axes[2], axes[2]),
            min(abs(dot(box.axes[0], axes[0])), abs(dot(box.axes[0], axes[1]))),
            dot(box.axes[0], centre) / distance,
            dot(box.axes[1], centre) / distance,
            dot(box.axes[2], centre) / distance,
            distance,
            floor_gap,
            floor_gap / s,
            support_gap,
            support_gap / s,
            floor_gap + c,
            support_gap + c,
            height + c / 2,
        )
        for column in range(len(values)):
            out[column, k] = values[column]
    return out


@kernel
def _beyond(
    boxes: np.ndarray, scale: np.ndarray, inverse_depth: np.ndarray, lens: np.ndarray, outline: np.ndarray
) -> np.ndarray:
    out, shares = np.empty((len(_SIDE_NAMES), len(boxes))), np.empty(4)
    for k in range(len(boxes)):
        box, column = boxes[k], 0
        for axis in range(3):
            low, high = extent(outline, box.axes[axis, 0], box.axes[axis, 1], box.axes[axis, 2])
            centre, half = middle(box, axis), box.half[axis]
            for sign in (-1.0, 1.0):
                for probe in _PROBE_SCALES:
                    section_visibility(
                        inverse_depth, lens, box, axis, sign * (1 + probe * scale[k] / half), int64(3), shares
                    )
                    out[column, k], out[column + 1, k] = shares[EMPTY], shares[UNSEEN]
                    column += 2
                out[column, k] = ((high - centre if sign > 0 else centre - low) - half) / scale[k]
                column += 1
    return out


@kernel
def _adjoining(boxes: np.ndarray, scale: np.ndarray, centre: np.ndarray, matter: np.ndarray) -> np.ndarray:
    """How much surface of other things lies just beyond each side, as a lower box does under a stacked one."""
    out = np.empty((len(SIDES), len(boxes)))
    for k in range(len(boxes)):
        box = boxes[k]
        aside, far = float32(_ADJOINING_MARGIN * scale[k] + MARGIN_M), float32(_ADJOINING_REACH * scale[k])
        for axis in range(3):
            both, high, halfway = float32(0), float32(0), middle(box, axis)
            for p in range(len(matter)):
                x, y, z = centre[0, p], centre[1, p], centre[2, p]
                a, b, c = beyond_sides(box, x, y, z)
                ahead, across = (a, max(b, c)) if axis == 0 else (b, max(a, c)) if axis == 1 else (c, max(a, b))
                there = matter[p] * float32((ahead > 0) & (ahead < far) & (across < aside))
                both += there
                high += there * float32(along(box, axis, x, y, z) > halfway)
            out[2 * axis, k], out[2 * axis + 1, k] = (both - high) / scale[k] ** 2, high / scale[k] ** 2
    return out


@kernel
def _spreads(boxes: np.ndarray, samples: np.ndarray) -> np.ndarray:
    out, share = np.zeros((len(boxes), len(_SPREAD_NAMES))), 1 / SAMPLES
    for k in range(len(boxes)):
        box, points, row = boxes[k], samples[k], out[k]
        per_half = (1 / box.half[0], 1 / box.half[1], 1 / box.half[2])
        near_side = _SIDE_SHARE * max(box.half[0], box.half[1], box.half[2])
        tops, levels = 1e-6, 1e-6
        for i in range(SAMPLES):
            offset, upward = local(box, points[0, i], points[1, i], points[2, i]), 0.0
            for axis in range(3):
                facing = along(box, axis, points[3, i], points[4, i], points[5, i])
                row[_POINTS + 2 * axis] += share * (offset[axis] + box.half[axis] < near_side)
                row[_POINTS + 2 * axis + 1] += share * (box.half[axis] - offset[axis] < near_side)
                row[_NORMALS + 2 * axis] += share * (facing < -_FACING_COSINE)
                row[_NORMALS + 2 * axis + 1] += share * (facing > _FACING_COSINE)
                row[uint32(_LAYERS + 4 * axis + min(max(2 * offset[axis] * per_half[axis] + 2, 0.0), 3.5))] += share
                upward = facing
            a, b, c = offset[0] * per_half[0], offset[1] * per_half[1], offset[2] * per_half[2]
            # A backrest is high; a seat or a table top is level.
            top, level = 1.0 * (c > 0.5), 1.0 * (upward > _UPWARD_COSINE)
            tops, levels = tops + top, levels + level
            values = (top * a, top * b, top * a * a, top * b * b, level * c, level * a, level * b)
            for column in range(len(values)):
                row[_TOP + column] += values[column]
        for column in range(_TOP, len(row)):
            row[column] /= tops if column < _LEVEL else levels
        for axis in range(2):
            row[_TOP + 2 + axis] -= row[_TOP + axis] ** 2
    return out.T
