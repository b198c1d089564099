"""Learned completion: trees say how far each of a box's six sides lies beyond what is seen."""

import math

import numpy as np

from ..compiled import float32, int64, kernel, uint32
from ..features import Table, named
from ..geometry.boxes import CENTER, HALF, beyond_sides, dot, local, set_bounds
from ..geometry.cuboid import MARGIN_M
from ..surfaces.free_space import EMPTY, UNSEEN, survey
from ..surfaces.room import Room
from ..surfaces.segmentation import Surfaces
from ..surfaces.supports import support_of
from .fitting import SAMPLES, extent

SIDES = ("front", "back", "inner", "outer", "bottom", "top")  # the low and high end of each axis
_PROBE_SCALES = (0.06, 0.25, 0.6)  # how far beyond a side the camera's sight is probed
_SIDE_NAMES = tuple(
    f"{side}_{name}"
    for side in SIDES
    for name in ("empty_near", "unseen_near", "empty_middle", "unseen_middle", "empty_far", "unseen_far", "room")
)
_POSE_NAMES = ("depth_size", "width", "tallness", "scale", "depth_share", "width_share", "tall_share", "tilt", "yaw",
               "view_front", "view_side", "view_down", "range", "floor_gap", "floor_gap_share", "support_gap",
               "support_gap_share", "top_over_floor", "top_over_support", "top_over_camera")  # fmt: skip
_SPREAD_NAMES = (
    *(f"{side}_{name}" for name in ("points", "normals") for side in SIDES),
    *(f"layer_{axis}_{layer}" for axis in range(3) for layer in range(4)),
    "top_depth", "top_side", "top_depth_spread", "top_side_spread", "level_height", "level_depth", "level_side",
)  # fmt: skip
BOTTOM = SIDES.index("bottom")
_ADJOINING_MARGIN, _ADJOINING_REACH = 0.08, 0.6  # of the diagonal: aside, and beyond
_UPRIGHT_TILT = 1e-3
_THINNEST_M = 0.005
_SIDE_SHARE = 0.08  # of the longest half size: a point so near a side is on it
_FACING_COSINE, _LEVEL_COSINE = 0.9, 0.85
_OUTLINE_CELLS = 20  # smaller patches do not bound the scene
_POINTS, _NORMALS, _LAYERS, _TOP, _LEVEL = 0, 6, 12, 24, 28  # where each kind of column starts in _SPREAD_NAMES


def scales(boxes: np.ndarray) -> np.ndarray:
    """The length in which a box's offsets are measured: its diagonal."""
    return np.asarray(2 * np.sqrt((boxes[:, HALF] ** 2).sum(axis=1)))


def describe_boxes(surfaces: Surfaces, room: Room, patches: Table, boxes: np.ndarray, samples: np.ndarray) -> Table:
    """Each box's pose, what lies beyond its sides, and how its group's points spread within it."""
    cells, scale = surfaces.patches.cells, scales(boxes)
    centre = np.ascontiguousarray(surfaces.patches.centre.T, np.float32)
    outline = centre.compress(cells >= min(_OUTLINE_CELLS, cells.max()), axis=1)
    matter = (patches["area"] * (1 - patches["structure"])).astype(np.float32)
    return (
        named(_POSE_NAMES, _poses(boxes, scale, room.axes, room.floor, room.supports))
        | named(_SIDE_NAMES, _beyond(boxes, scale, surfaces.grid.nearness, surfaces.grid.lens, outline))
        | named(SIDES, _adjoining(boxes, scale, centre, matter), "adjoining_")
        | named(_SPREAD_NAMES, _spreads(boxes, samples))
    )


@kernel
def _poses(boxes: np.ndarray, scale: np.ndarray, axes: np.ndarray, floor: float, levels: np.ndarray) -> np.ndarray:
    out = np.empty((len(_POSE_NAMES), len(boxes)))
    for k in range(len(boxes)):
        box, centre, s = boxes[k], boxes[k, CENTER], scale[k]
        a, b, c = 2 * box[HALF, 0], 2 * box[HALF, 1], 2 * box[HALF, 2]
        distance, height = math.sqrt(dot(centre, centre)), dot(centre, axes[2])
        support, over = support_of(levels, axes, box)
        floor_gap = height - c / 2 - floor
        support_gap = over - c / 2 if support >= 0 else floor_gap
        values = (a, b, c, s, a / s, b / s, c / s, 1 - dot(box[2], axes[2]),
                  min(abs(dot(box[0], axes[0])), abs(dot(box[0], axes[1]))), dot(box[0], centre) / distance,
                  dot(box[1], centre) / distance, dot(box[2], centre) / distance, distance, floor_gap, floor_gap / s,
                  support_gap, support_gap / s, floor_gap + c, support_gap + c, height + c / 2)  # fmt: skip
        for column in range(len(values)):
            out[column, k] = values[column]
    return out


@kernel
def _beyond(boxes: np.ndarray, scale: np.ndarray, nearness: np.ndarray, lens: np.ndarray,
            outline: np.ndarray) -> np.ndarray:  # fmt: skip
    out, shares = np.empty((len(_SIDE_NAMES), len(boxes))), np.empty(4)
    for k in range(len(boxes)):
        box, column = boxes[k], 0
        for axis in range(3):
            low, high = extent(outline, box[axis, 0], box[axis, 1], box[axis, 2])
            middle, half = dot(box[CENTER], box[axis]), box[HALF, axis]
            for sign in (-1.0, 1.0):
                for probe in _PROBE_SCALES:
                    survey(nearness, lens, box, axis, sign * (1 + probe * scale[k] / half), int64(3), shares)
                    out[column, k], out[column + 1, k] = shares[EMPTY], shares[UNSEEN]
                    column += 2
                out[column, k] = ((high - middle if sign > 0 else middle - low) - half) / scale[k]
                column += 1
    return out


@kernel
def _adjoining(boxes: np.ndarray, scale: np.ndarray, centre: np.ndarray, matter: np.ndarray) -> np.ndarray:
    """How much surface of other things lies just beyond each side, as a lower box does under a stacked one."""
    out, beyond = np.empty((len(SIDES), len(boxes))), np.empty_like(centre)
    for k in range(len(boxes)):
        box = boxes[k]
        margin, far = float32(_ADJOINING_MARGIN * scale[k] + MARGIN_M), float32(_ADJOINING_REACH * scale[k])
        beyond_sides(box, centre, beyond)
        for axis in range(3):
            along, first, second = beyond[axis], beyond[(axis + 1) % 3], beyond[(axis + 2) % 3]
            x, y, z = float32(box[axis, 0]), float32(box[axis, 1]), float32(box[axis, 2])
            middle, both, high = float32(dot(box[axis], box[CENTER])), float32(0), float32(0)
            for p in range(len(matter)):
                there = matter[p] * float32(
                    (along[p] > 0) & (along[p] < far) & (first[p] < margin) & (second[p] < margin)
                )
                both += there
                high += there * float32(x * centre[0, p] + y * centre[1, p] + z * centre[2, p] > middle)
            out[2 * axis, k], out[2 * axis + 1, k] = (both - high) / scale[k] ** 2, high / scale[k] ** 2
    return out


@kernel
def _spreads(boxes: np.ndarray, samples: np.ndarray) -> np.ndarray:
    out, share = np.zeros((len(boxes), len(_SPREAD_NAMES))), 1 / SAMPLES
    for k in range(len(boxes)):
        box, points, row = boxes[k], samples[k], out[k]
        per_half = (1 / box[HALF, 0], 1 / box[HALF, 1], 1 / box[HALF, 2])
        near_side = _SIDE_SHARE * max(box[HALF, 0], box[HALF, 1], box[HALF, 2])
        tops, levels = 1e-6, 1e-6
        for i in range(SAMPLES):
            offset, upward = local(box, points[0, i], points[1, i], points[2, i]), 0.0
            for axis in range(3):
                facing = box[axis, 0] * points[3, i] + box[axis, 1] * points[4, i] + box[axis, 2] * points[5, i]
                row[_POINTS + 2 * axis] += share * (offset[axis] + box[HALF, axis] < near_side)
                row[_POINTS + 2 * axis + 1] += share * (box[HALF, axis] - offset[axis] < near_side)
                row[_NORMALS + 2 * axis] += share * (facing < -_FACING_COSINE)
                row[_NORMALS + 2 * axis + 1] += share * (facing > _FACING_COSINE)
                row[uint32(_LAYERS + 4 * axis + min(max(2 * offset[axis] * per_half[axis] + 2, 0.0), 3.5))] += share
                upward = facing
            a, b, c = offset[0] * per_half[0], offset[1] * per_half[1], offset[2] * per_half[2]
            top, level = (
                1.0 * (c > 0.5),
                1.0 * (upward > _LEVEL_COSINE),
            )  # a backrest is high; a seat or a table top is level
            tops, levels = tops + top, levels + level
            values = (top * a, top * b, top * a * a, top * b * b, level * c, level * a, level * b)
            for column in range(len(values)):
                row[_TOP + column] += values[column]
        for column in range(_TOP, len(row)):
            row[column] /= tops if column < _LEVEL else levels
        for axis in range(2):
            row[_TOP + 2 + axis] -= row[_TOP + axis] ** 2
    return out.T


def _units(described: Table) -> tuple[np.ndarray, np.ndarray]:
    """(6, K) the move that an offset of 0 stands for, and the length of an offset of 1.

    The bottom counts from the support, so that the usual answer is 0 for every side.
    """
    origin, unit = np.zeros((len(SIDES), len(described["scale"]))), np.tile(described["scale"], (len(SIDES), 1))
    origin[BOTTOM] = described["support_gap"] * (described["tilt"] < _UPRIGHT_TILT)
    unit[BOTTOM] = (unit[BOTTOM] + np.abs(origin[BOTTOM])) / 2
    return origin, unit


def complete(boxes: np.ndarray, offsets: np.ndarray, described: Table) -> np.ndarray:
    """Move each side outward by the trees' (6, K) offsets."""
    origin, unit = _units(described)
    return move_sides(boxes, origin + unit * offsets)


@kernel
def move_sides(boxes: np.ndarray, moves: np.ndarray) -> np.ndarray:
    moved, low, high = boxes.copy(), np.empty(3), np.empty(3)
    for k in range(len(boxes)):
        for axis in range(3):
            middle = dot(boxes[k, CENTER], boxes[k, axis])
            low[axis] = middle - boxes[k, HALF, axis] - moves[2 * axis, k]
            high[axis] = max(middle + boxes[k, HALF, axis] + moves[2 * axis + 1, k], low[axis] + _THINNEST_M)
        set_bounds(moved[k], low, high)
    return moved


def moves_to(boxes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(6, K) outward moves that bring each box nearest to its target without turning it."""
    axes = boxes[:, :3]
    shift = np.einsum("kij,kj->ki", axes, targets[:, CENTER] - boxes[:, CENTER])
    half = np.einsum("kij,kj->ki", np.einsum("kic,kjc->kij", axes, targets[:, :3]) ** 2, targets[:, HALF])
    moves = np.stack([half - shift, half + shift], axis=2) - boxes[:, HALF, :, None]
    return np.asarray(moves.reshape(-1, len(SIDES)).T)


def offsets_to(boxes: np.ndarray, targets: np.ndarray, described: Table) -> np.ndarray:
    """The same, as `complete` takes them."""
    origin, unit = _units(described)
    return np.asarray((moves_to(boxes, targets) - origin) / unit)
