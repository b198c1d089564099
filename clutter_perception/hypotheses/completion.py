"""Learned completion: trees say how far each of a box's six sides lies beyond what is seen."""

import numpy as np

from ..features import Table
from ..geometry.boxes import Boxes

SIDES = ("front", "back", "inner", "outer", "bottom", "top")  # the low and high end of each axis
BOTTOM = SIDES.index("bottom")
_UPRIGHT_TILT = 1e-3
_THINNEST_M = 0.005
GRASPING_M, _GRASPABLE_M = 1.8, 0.6  # within this depth, a thing shorter than this is one to pick
_SMALL_M = 0.3  # no furniture is so small, at any range


def is_graspable(boxes: Boxes) -> np.ndarray:
    """Which boxes are of things to pick, and not of furniture."""
    return np.asarray(boxes.size.max(axis=1) < np.where(boxes.center[:, 2] < GRASPING_M, _GRASPABLE_M, _SMALL_M))


def _units(described: Table) -> tuple[np.ndarray, np.ndarray]:
    """(6, K) the move that an offset of 0 stands for, and the length of an offset of 1.

    The bottom counts from the support, so that the usual answer is 0 for every side.
    """
    origin, unit = np.zeros((len(SIDES), len(described["scale"]))), np.tile(described["scale"], (len(SIDES), 1))
    origin[BOTTOM] = described["support_gap"] * (described["tilt"] < _UPRIGHT_TILT)
    unit[BOTTOM] = (unit[BOTTOM] + np.abs(origin[BOTTOM])) / 2
    return origin, unit


def complete(boxes: Boxes, offsets: np.ndarray, described: Table) -> Boxes:
    """Move each side outward by the trees' (6, K) offsets."""
    origin, unit = _units(described)
    return move_sides(boxes, origin + unit * offsets)


def move_sides(boxes: Boxes, moves: np.ndarray) -> Boxes:
    """(6, K) `moves` are outward, in metres."""
    low, high = boxes.bounds
    low = low - moves[0::2].T
    return Boxes.from_bounds(boxes.axes, low, np.maximum(high + moves[1::2].T, low + _THINNEST_M))


def moves_to(boxes: Boxes, targets: Boxes) -> np.ndarray:
    """(6, K) outward moves that bring each box nearest to its target without turning it."""
    shift = np.einsum("kij,kj->ki", boxes.axes, targets.center - boxes.center)
    half = np.einsum("kij,kj->ki", (boxes.axes @ targets.axes.transpose(0, 2, 1)) ** 2, targets.half)
    moves = np.stack([half - shift, half + shift], axis=2) - boxes.half[:, :, None]
    return np.asarray(moves.reshape(-1, len(SIDES)).T)


def offsets_to(boxes: Boxes, targets: Boxes, described: Table) -> np.ndarray:
    """The same, as `complete` takes them."""
    origin, unit = _units(described)
    return np.asarray((moves_to(boxes, targets) - origin) / unit)
