"""What it costs for two cuboids to be active together, and when they cannot be."""

from typing import NamedTuple

import numpy as np

from ..geometry.boxes import Boxes
from .relations import cells_in_common
from .terms import SLAB_RELAXATION, intersection, view_obstruction

# The paper's alphas. A chair is often wholly behind a table's cuboid, so between objects obstruction is only a cost.
_MOST_OBSTRUCTED_BY_SLAB = 0.8
_MOST_CELL_IOU, _MOST_CELLS_OF_SLAB = 0.5, 0.6  # of the cells that two cuboids are built from
_MOST_IOU = 0.22
# A chair may stand under a table. A cuboid is a part of another only if it also shares cells with it.
_PART_INTERSECTION, _PART_SHARED = 0.7, 0.3
_PART_VOLUME = 0.015  # a smaller cuboid is a thing of its own: a cup on a table
_NEGLIGIBLE = 0.05  # smaller costs are dropped, which keeps the MILP sparse


class Pairs(NamedTuple):
    """(K, K), symmetric, with a zero diagonal. Slabs meet at corners and share no patches, so two never compete."""

    obstruction: np.ndarray
    intersection: np.ndarray
    conflict: np.ndarray  # bool: the paper's infinite costs


def pair_terms(boxes: Boxes, objects: int, relation: np.ndarray, cells: np.ndarray) -> Pairs:
    """Of the K `boxes`, the first `objects` are objects, and the rest slabs."""
    shared_cells, hidden_cells = cells_in_common(relation, cells)
    own, volumes, is_slab = shared_cells.diagonal(), boxes.volume, np.arange(len(boxes)) >= objects
    # From here on, each object has a row, and counts against the cuboids that come after it.
    shared_cells, later = shared_cells[:objects], np.arange(objects)[:, None] < np.arange(len(boxes))
    obstructed = view_obstruction(own, hidden_cells, objects)
    conflict = np.where(
        is_slab,
        (shared_cells > _MOST_CELLS_OF_SLAB * own[:objects, None]) | (obstructed > _MOST_OBSTRUCTED_BY_SLAB),
        _iou_exceeds(shared_cells, own, _MOST_CELL_IOU),
    )
    shared_volumes = boxes[:objects].shared_volume(boxes, where=later & ~conflict)
    intersected = intersection(volumes, shared_volumes)
    is_part = (
        (intersected > _PART_INTERSECTION)
        & (shared_cells > _PART_SHARED * np.minimum(own[:objects, None], own))
        & (np.minimum(volumes[:objects, None], volumes) > _PART_VOLUME * np.maximum(volumes[:objects, None], volumes))
    )
    conflict |= ~is_slab & (is_part | _iou_exceeds(shared_volumes, volumes, _MOST_IOU))
    costs = np.array([obstructed, intersected]) * (later & ~conflict) * np.where(is_slab, SLAB_RELAXATION, 1.0)
    costs *= costs > _NEGLIGIBLE
    return Pairs(_symmetric(costs[0]), _symmetric(costs[1]), _symmetric(conflict & later))


def _iou_exceeds(shared: np.ndarray, sizes: np.ndarray, limit: float) -> np.ndarray:
    return np.asarray(shared > limit * (sizes[: len(shared), None] + sizes - shared))


def _symmetric(upper_rows: np.ndarray) -> np.ndarray:
    full = np.zeros((upper_rows.shape[1],) * 2, upper_rows.dtype)
    full[: len(upper_rows)] = upper_rows
    return np.asarray(full + full.T)
