"""A second look at each patch, now that its neighbours and the objects around it have been guessed."""

import numpy as np

from ..compiled import kernel
from ..features import Table, named
from ..geometry.boxes import HALF, local
from ..geometry.cuboid import MARGIN_M, MARGIN_PER_DEPTH
from ..model.trees import Ensemble
from ..surfaces.borders import LENGTH
from ..surfaces.graph import components
from ..surfaces.patch_features import continuity, smooth
from ..surfaces.segmentation import Surfaces
from .groups import Groups, members
from .objects import Hypotheses

_KINDS = ("structure", "clutter")
_COVER_NAMES = ("own_merit", "own_wholeness", "own_size", "own_share", "held_merit", "held_depth", "held_below_top",
                "under_merit")  # fmt: skip
_BLOB_LINKS = {"tight": 0.75, "loose": 0.5}


def kinds_of(patches: Table, kinds: Ensemble) -> Table:
    """Each patch's probability of being structure, and of being clutter."""
    return named(_KINDS, kinds(patches))


def classify(patches: Table, kinds: Ensemble) -> Table:
    return patches | kinds_of(patches, kinds)


def describe_context(surfaces: Surfaces, patches: Table, same: np.ndarray, hypotheses: Hypotheses) -> Table:
    regions, cells = surfaces.patches, surfaces.patches.cells
    guess = np.array([patches[kind] for kind in _KINDS])
    near = smooth(regions, guess, continuity(regions), 2)
    table = (
        patches | named(_KINDS, near, "near_") | named(_KINDS, smooth(regions, near, continuity(regions), 8), "wide_")
    )
    table |= named(_KINDS, smooth(regions, guess, regions.borders[:, LENGTH] * same**2, 6), "kindred_")
    partitions = {name: components(len(cells), regions.pairs, same > link)[0] for name, link in _BLOB_LINKS.items()}
    for name, labels in (partitions | {"face": surfaces.face}).items():
        size = np.bincount(labels, cells)
        for feature in (*_KINDS, "above_support"):
            table[f"{name}_mean_{feature}"] = (np.bincount(labels, cells * patches[feature]) / size)[labels]
        table[f"{name}_total_area"] = np.bincount(labels, patches["area"])[labels]
    scores = np.array([hypotheses.table[name] for name in ("merit", "wholeness", "size", "cells")], np.float64)
    return table | named(_COVER_NAMES, _cover(hypotheses.groups, hypotheses.boxes, scores, regions.centre, cells))


@kernel
def _cover(groups: Groups, boxes: np.ndarray, scores: np.ndarray, centre: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The best hypothesis that each patch belongs to, lies in, and lies on top of."""
    out = np.zeros((len(_COVER_NAMES), len(centre)))
    for k in range(len(boxes)):
        box, merit = boxes[k], scores[0, k]
        for p in members(groups, k):
            out[1, p] = max(out[1, p], scores[1, k])
            if merit > out[0, p]:
                out[0, p], out[2, p], out[3, p] = merit, scores[2, k], cells[p] / scores[3, k]
        for p in range(len(centre)):
            a, b, c = local(box, centre[p, 0], centre[p, 1], centre[p, 2])
            aside, above = max(abs(a) - box[HALF, 0], abs(b) - box[HALF, 1]), c - box[HALF, 2]
            margin = MARGIN_M + MARGIN_PER_DEPTH * centre[p, 2]
            if aside < margin:
                beyond = max(aside, abs(c) - box[HALF, 2])
                if beyond < margin and merit > out[4, p]:
                    out[4, p], out[5, p], out[6, p] = merit, -beyond, -above
                if 0 < above < box[HALF, 2]:
                    out[7, p] = max(out[7, p], merit)
    return out
