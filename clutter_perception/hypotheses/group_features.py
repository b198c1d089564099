"""What a group of patches looks like before it has a box: enough to tell which groups deserve one."""

import math

import numpy as np

from ..compiled import float32, kernel, uint32, uint64
from ..features import Table, named, stacked
from ..geometry.planes import MOMENTS, covariance_along
from ..surfaces.borders import BEHIND, CONTRAST, CREASE, IN_FRONT, LENGTH
from ..surfaces.descriptors import OPEN_BORDER
from ..surfaces.regions import Regions
from ..surfaces.room import LEVEL_COSINE, Room
from ..surfaces.segmentation import Surfaces
from .groups import Groups, members

_AVERAGED = (
    "structure",
    "clutter",
    "depth",
    "above_floor",
    "above_support",
    "wall_distance",
    "column_above",
    "column_below",
    "parallel_gap",
    "share_behind",
    "alignment",
    "normal_agreement",
    "face_normal_agreement",
    "log_face_area",
    "normal_0",
    "normal_3",
    "image_gradient_0",
    "image_gradient_3",
    "colour_0",
    "lightness",
    "colour_spread",
    "camera_pitch",
    "level",
    "upright",
    "slanted",
)
_SHAPE_NAMES = (
    "cells",
    "area",
    "patches",
    "lowest",
    "highest",
    "over_support",
    "rise",
    "length",
    "breadth",
    "whole_faces",
    "largest_face",
    "three_faces",
    "fourth_face",
)
_OUTLINE_NAMES = (
    "outline_same",
    "outline_in_front",
    "outline_behind",
    "outline_crease",
    "outline_contrast",
    "outline_structure",
    "outline_clutter",
    "outline_open",
    "outline_strongest",
    "compactness",
    "inner_same",
    "inner_weak",
    "inner_jumps",
    "inner_concave",
    "inner_convex",
)
_UPRIGHT_SINE = 0.25


def describe_groups(surfaces: Surfaces, room: Room, patches: Table, affinity: np.ndarray, groups: Groups) -> Table:
    """`affinity` is, for every border, the probability that it lies within one object."""
    regions, tilt = surfaces.patches, np.abs(patches["normal_up"])
    level, upright = tilt > LEVEL_COSINE, tilt < _UPRIGHT_SINE
    facing = {"level": level, "upright": upright, "slanted": ~(level | upright)}
    table = named(_AVERAGED, _average(groups, stacked(patches | facing, _AVERAGED).T.copy(), regions.cells), "mean_")
    placed = stacked(patches, ("area", "above_floor", "rise", "above_support"))
    table |= named(_SHAPE_NAMES, _shapes(groups, regions, placed, surfaces.face, surfaces.faces.cells, room.axes))
    table |= named(_OUTLINE_NAMES, _outlines(groups, regions, affinity, stacked(patches, ("structure", "clutter"))))
    return table | {"source": groups.source, "separation": table["inner_same"] - table["outline_same"]}


@kernel
def _average(groups: Groups, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    means = np.zeros((len(groups.source), values.shape[1]), np.float32)
    for group in range(len(means)):
        size = 0.0
        for patch in members(groups, group):
            size += cells[patch]
        for patch in members(groups, group):
            share = float32(cells[patch] / size)
            for column in range(values.shape[1]):
                means[group, column] += share * values[uint32(patch), column]
    return means.T


@kernel
def _shapes(
    groups: Groups, patches: Regions, placed: np.ndarray, face: np.ndarray, face_cells: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    out, taken = np.empty((len(_SHAPE_NAMES), len(groups.source))), np.zeros(len(face_cells))
    cells, sums = patches.cells, patches.sums
    for group in range(len(groups.source)):
        inside, moments = members(groups, group), np.zeros(MOMENTS)
        area, lowest, highest, over_support, whole = 0.0, np.inf, -np.inf, np.inf, 0.0
        for p in inside:
            for column in range(MOMENTS):
                moments[column] += sums[p, column]
            area += placed[0, p]
            lowest, highest = min(lowest, placed[1, p] - placed[2, p]), max(highest, placed[1, p] + placed[2, p])
            over_support = min(over_support, placed[3, p] - placed[2, p])
            taken[face[p]] += cells[p]
        top = np.zeros(4)  # the largest faces: a plain box shows three at most
        for p in inside:
            whole += taken[face[p]] ** 2 / face_cells[face[p]]
            size, taken[face[p]] = taken[face[p]], 0
            for rank in range(4):
                top[rank], size = max(top[rank], size), min(top[rank], size)
        xx, yy = covariance_along(moments, axes[0], axes[0]), covariance_along(moments, axes[1], axes[1])
        skew = math.hypot((xx - yy) / 2, covariance_along(moments, axes[0], axes[1]))
        values = (
            moments[0],
            area,
            float(len(inside)),
            lowest,
            highest,
            over_support,
            math.sqrt(abs(covariance_along(moments, axes[2], axes[2]))),
            math.sqrt(abs((xx + yy) / 2 + skew)),
            math.sqrt(abs((xx + yy) / 2 - skew)),
            whole / moments[0],
            top[0] / moments[0],
            (top[0] + top[1] + top[2]) / moments[0],
            top[3] / moments[0],
        )
        for column in range(len(values)):
            out[column, group] = values[column]
    return out


@kernel
def _half_edges(
    pairs: np.ndarray, borders: np.ndarray, affinity: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each patch's borders in a row: where they start, the other patch, and sums for outlines and for insides."""
    starts = np.zeros(kinds.shape[1] + 1, np.int64)
    for patch in pairs.ravel():
        starts[patch + 1] += 1
    for patch in range(kinds.shape[1]):
        starts[patch + 1] += starts[patch]
    filled, others, sums = starts.copy(), np.empty(pairs.size, np.uint32), np.zeros((pairs.size, 2, 8), np.float32)
    for edge in range(len(pairs)):
        border, length = borders[edge], borders[edge, LENGTH]
        for side in range(2):
            at, other = filled[pairs[edge, side]], pairs[edge, 1 - side]
            filled[pairs[edge, side]] += 1
            others[at] = other
            outer = (
                length * affinity[edge],
                border[BEHIND if side else IN_FRONT],
                border[IN_FRONT if side else BEHIND],
                border[CREASE],
                border[CONTRAST],
                length * kinds[0, other],
                length * kinds[1, other],
                length,
            )
            inner = (
                length * affinity[edge],
                length * (affinity[edge] < 0.5),
                border[IN_FRONT] + border[BEHIND],
                max(border[CREASE], 0.0),
                max(-border[CREASE], 0.0),
                0.0,
                0.0,
                length,
            )
            for column in range(8):
                sums[at, 0, column], sums[at, 1, column] = outer[column], inner[column]
    return starts, others, sums


@kernel
def _outlines(groups: Groups, patches: Regions, affinity: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    starts, others, sums = _half_edges(patches.pairs, patches.borders, affinity, kinds)
    out, mark = np.empty((len(_OUTLINE_NAMES), len(groups.source))), np.full(len(patches.cells), -1)
    for group in range(len(groups.source)):
        total = np.zeros((2, 8), np.float32)
        cells, unbounded, strongest = 0.0, 0.0, float32(0)
        for p in members(groups, group):
            mark[p] = group
            cells, unbounded = cells + patches.cells[p], unbounded + patches.sums[p, OPEN_BORDER]
        for p in members(groups, group):
            for at in range(uint64(starts[p]), uint64(starts[p + 1])):
                inner = uint32(mark[others[at]] == group)
                for column in range(8):
                    total[inner, column] += sums[at, inner, column]
                strongest = max(strongest, float32(0) if inner else sums[at, 0, 0] / (sums[at, 0, 7] + float32(2)))
        outline = total[0, 7] + unbounded + 1e-6
        for column in range(7):
            out[column, group] = total[0, column] / outline
        out[7, group], out[8, group], out[9, group] = unbounded / outline, strongest, outline / math.sqrt(cells)
        for column in range(5):
            out[10 + column, group] = (total[1, column] + (column == 0)) / (total[1, 7] + 1)
    return out
