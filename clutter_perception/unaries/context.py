"""A second look at each patch, now that its neighbours and the objects around it have been guessed."""

import numpy as np

from ..compiled import kernel
from ..features import Table, named
from ..geometry.box_kernels import local
from ..geometry.noise import margin
from ..hypotheses.groups import Groups, members
from ..hypotheses.objects import Hypotheses
from ..surfaces.borders import LENGTH
from ..surfaces.graph import components
from ..surfaces.segmentation import Surfaces
from ..threads import beside
from .patch_features import continuity, smooth

KINDS = ("structure", "clutter")  # the probabilities of a patch; what is left is that of an object
_COVER_NAMES = (
    "own_merit",
    "own_wholeness",
    "own_size",
    "own_share",
    "held_merit",
    "held_depth",
    "held_below_top",
    "under_merit",
)
_BLOB_LINKS = {"tight": 0.75, "loose": 0.5}


def describe_context(surfaces: Surfaces, patches: Table, affinity: np.ndarray, hypotheses: Hypotheses) -> Table:
    regions, cells = surfaces.patches, surfaces.patches.cells
    scores = np.array([hypotheses.table[name] for name in ("merit", "wholeness", "size", "cells")], np.float64)
    cover = beside(_cover, hypotheses.groups, hypotheses.boxes.records, scores, regions.centre, cells)
    guess = np.array([patches[kind] for kind in KINDS])
    near = smooth(regions, guess, continuity(regions), 2)
    table = patches | named(KINDS, near, "near_") | named(KINDS, smooth(regions, near, continuity(regions), 8), "wide_")
    table |= named(KINDS, smooth(regions, guess, regions.borders[:, LENGTH] * affinity**2, 6), "kindred_")
    partitions = {name: components(len(cells), regions.pairs, affinity > link)[0] for name, link in _BLOB_LINKS.items()}
    for name, labels in (partitions | {"face": surfaces.face}).items():
        size = np.bincount(labels, cells)
        for feature in (*KINDS, "above_support"):
            table[f"{name}_mean_{feature}"] = (np.bincount(labels, cells * patches[feature]) / size)[labels]
        table[f"{name}_total_area"] = np.bincount(labels, patches["area"])[labels]
    return table | named(_COVER_NAMES, cover())


@kernel
def _cover(groups: Groups, boxes: np.ndarray, scores: np.ndarray, centre: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The best hypothesis that each patch belongs to, lies in, and lies on top of."""
    out = np.zeros((len(_COVER_NAMES), len(centre)))
    own_merit, own_wholeness, own_size, own_share = out[0], out[1], out[2], out[3]
    held_merit, held_depth, held_below_top, under_merit = out[4], out[5], out[6], out[7]
    for k in range(len(boxes)):
        box, merit, wholeness, size, own_cells = boxes[k], scores[0, k], scores[1, k], scores[2, k], scores[3, k]
        for p in members(groups, k):
            own_wholeness[p] = max(own_wholeness[p], wholeness)
            if merit > own_merit[p]:
                own_merit[p], own_size[p], own_share[p] = merit, size, cells[p] / own_cells
        for p in range(len(centre)):
            a, b, c = local(box, centre[p, 0], centre[p, 1], centre[p, 2])
            aside, above = max(abs(a) - box.half[0], abs(b) - box.half[1]), c - box.half[2]
            if aside < margin(centre[p, 2]):
                beyond = max(aside, abs(c) - box.half[2])
                if beyond < margin(centre[p, 2]) and merit > held_merit[p]:
                    held_merit[p], held_depth[p], held_below_top[p] = merit, -beyond, -above
                if 0 < above < box.half[2]:
                    under_merit[p] = max(under_merit[p], merit)
    return out
