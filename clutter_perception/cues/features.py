"""The network's cues as features of patches, borders and groups. The trees learn how far to trust them."""

import numpy as np
from scipy.sparse import csr_matrix

from ..compiled import kernel, uint64
from ..features import Table, named
from ..hypotheses.groups import Groups, members
from ..surfaces.borders import BOUNDARY, LENGTH
from ..surfaces.graph import members_of
from ..surfaces.regions import Regions
from ..surfaces.segmentation import Surfaces
from .pooling import Cues

_GROUP_NAMES = (
    "net_iou",  # with the segment that it shares most cells with
    "net_purity",
    "net_coverage",
    "net_confidence",
    "net_outline",  # the mean of the boundary map along the group's outline
    "net_inner",  # and along the borders within it
    "net_weak_outline",  # the share of its outline at which the network sees no boundary
    "net_cut",  # the length of boundary within it, against its size
)
_AVERAGED = ("object", "clutter", "transparent")
_EDGE = 0.3  # of the boundary map
_FEWEST_CELLS = 1e-6


def patch_cues(cues: Cues, surfaces: Surfaces) -> Table:
    cells = surfaces.patches.cells
    table = {f"net_{name}": column for name, column in cues.maps.items()}
    for part, labels in (("fragment", cues.fragment), ("face", surfaces.face)):
        size = np.bincount(labels, cells)[labels]
        for name in ("structure", "clutter"):
            table[f"net_{part}_{name}"] = np.bincount(labels, cells * cues.maps[name])[labels] / size
    return table | {
        "net_fragment_cells": np.bincount(cues.fragment, cells)[cues.fragment],
        "net_segment_cells": np.bincount(cues.segment, cells)[cues.segment] * (cues.segment > 0),
        "net_confidence": cues.confidence[cues.segment],
    }


def border_cues(cues: Cues, patches: Regions, edges: np.ndarray) -> Table:
    ends = patches.pairs.take(edges, axis=0).T.copy()
    center, identity = (values.T.take(ends, axis=1) for values in (cues.center, cues.identity))
    fragment, segment, radius = cues.fragment[ends], cues.segment[ends], cues.radius[ends]
    return {
        "net_boundary": patches.borders[:, BOUNDARY][edges] / patches.borders[:, LENGTH][edges],
        "net_same_fragment": fragment[0] == fragment[1],
        "net_same_segment": (segment[0] == segment[1]) & (segment[0] > 0),
        "net_apart": np.square(center[:, 0] - center[:, 1]).sum(axis=0) / (radius[0] * radius[1]),
        "net_unlike": np.square(identity[:, 0] - identity[:, 1]).sum(axis=0),
        "net_radius": radius.min(axis=0),
        "net_object": cues.maps["object"][ends].min(axis=0),
        "net_clutter": cues.maps["clutter"][ends].min(axis=0),
    }


def group_cues(cues: Cues, patches: Regions, groups: Groups) -> Table:
    segment_cells = np.bincount(cues.segment, patches.cells, len(cues.confidence))
    table = named(_GROUP_NAMES, _against_segments(groups, patches, cues.segment, segment_cells, cues.confidence))
    shape = (len(groups.source), len(patches.cells))
    weights = csr_matrix((patches.cells[groups.patches], groups.patches, groups.starts), shape)
    center, identity = cues.center.T.astype(np.float64), cues.identity.T.astype(np.float64)
    squares = [np.square(values).sum(axis=0) for values in (center, identity)]
    values = [np.ones(shape[1]), cues.radius, *squares, *(cues.maps[name] for name in _AVERAGED), *center, *identity]
    totals = (weights @ np.array(values).T).T
    size, (_, radius, center_square, identity_square), means = totals[0], totals[:4] / totals[0], totals[4:] / totals[0]
    averages, center, identity = np.split(means, (len(_AVERAGED), len(_AVERAGED) + len(center)))
    return table | {
        **named(_AVERAGED, averages, "net_"),
        "net_center_spread": (center_square - np.square(center).sum(axis=0)) / radius**2,
        "net_identity_spread": identity_square - np.square(identity).sum(axis=0),
        "net_share_of_expected": size / (np.pi * radius**2),
    }


@kernel
def _against_segments(
    groups: Groups, patches: Regions, segment: np.ndarray, segment_cells: np.ndarray, confidence: np.ndarray
) -> np.ndarray:
    out = np.zeros((len(_GROUP_NAMES), len(groups.source)))
    cells, count = patches.cells, len(patches.cells)
    # Each border is listed under its first patch. An outline is all the members' borders, less those between them.
    edges, starts = members_of(patches.pairs[:, 0].copy(), count)
    second, sums, around = np.empty(len(edges), np.uint32), np.empty((len(edges), 3)), np.zeros((count, 3))
    for at in range(len(edges)):
        pair, border = patches.pairs[edges[at]], patches.borders[edges[at]]
        length, boundary, second[at] = border[LENGTH], np.float32(border[BOUNDARY]), pair[1]
        sums[at, 0], sums[at, 1], sums[at, 2] = length, boundary, length * (boundary > _EDGE * length)
        for c in range(3):
            around[pair[0], c] += sums[at, c]
            around[pair[1], c] += sums[at, c]
    mark, shared = np.full(count, -1), np.empty(len(segment_cells))
    for group in range(len(groups.source)):
        size, outline, outline_boundary, outline_marked, inner, inner_boundary, cut = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for k in range(len(shared)):
            shared[k] = 0
        for p in members(groups, group):
            mark[p], size = group, size + cells[p]
            shared[segment[p]] += cells[p] * (segment[p] > 0)
            outline, outline_boundary = outline + around[p, 0], outline_boundary + around[p, 1]
            outline_marked += around[p, 2]
        for p in members(groups, group):
            for at in range(uint64(starts[p]), uint64(starts[p + 1])):
                within = np.float64(mark[second[at]] == group)
                inner, inner_boundary = inner + within * sums[at, 0], inner_boundary + within * sums[at, 1]
                cut += within * sums[at, 2]
        outline = outline - 2 * inner + _FEWEST_CELLS
        outline_boundary = outline_boundary - 2 * inner_boundary + _FEWEST_CELLS
        outline_marked = outline_marked - 2 * cut + _FEWEST_CELLS
        best = shared.argmax()
        values = (
            shared[best] / (size + segment_cells[best] - shared[best]),
            shared[best] / size,
            shared[best] / (segment_cells[best] + _FEWEST_CELLS),
            confidence[best],
            outline_boundary / outline,
            (inner_boundary + _FEWEST_CELLS) / (inner + 1.0),
            1.0 - outline_marked / outline,
            (cut + _FEWEST_CELLS) / np.sqrt(size),
        )
        for column in range(len(values)):
            out[column, group] = values[column]
    return out
