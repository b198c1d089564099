"""The network's cues as features of patches, borders and groups. The trees learn how far to trust them."""

import numpy as np

from ..compiled import kernel
from ..features import Table, named
from ..hypotheses.groups import Groups, members
from ..surfaces.borders import BOUNDARY, LENGTH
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
    first, second = patches.pairs[edges].T
    apart = np.square(cues.center[first] - cues.center[second]).sum(axis=1)
    return {
        "net_boundary": patches.borders[edges, BOUNDARY] / patches.borders[edges, LENGTH],
        "net_same_fragment": cues.fragment[first] == cues.fragment[second],
        "net_same_segment": (cues.segment[first] == cues.segment[second]) * np.sign(cues.segment[first]),
        "net_apart": apart / (cues.radius[first] * cues.radius[second]),
        "net_unlike": np.square(cues.identity[first] - cues.identity[second]).sum(axis=1),
        "net_radius": np.minimum(cues.radius[first], cues.radius[second]),
        "net_object": np.minimum(cues.maps["object"][first], cues.maps["object"][second]),
        "net_clutter": np.minimum(cues.maps["clutter"][first], cues.maps["clutter"][second]),
    }


def group_cues(cues: Cues, patches: Regions, groups: Groups) -> Table:
    segment_cells = np.bincount(cues.segment, patches.cells, len(cues.confidence))
    table = named(_GROUP_NAMES, _against_segments(groups, patches, cues.segment, segment_cells, cues.confidence))
    weights = np.zeros((len(groups.source), len(patches.cells)))
    weights[np.repeat(np.arange(len(weights)), np.diff(groups.starts)), groups.patches] = patches.cells[groups.patches]
    size = weights.sum(axis=1)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.asarray((weights @ values).T / size)

    def variance(values: np.ndarray) -> np.ndarray:
        return np.asarray(mean(np.square(values).sum(axis=1)) - np.square(mean(values)).sum(axis=0))

    radius = mean(cues.radius)
    return table | {
        **named(
            ("net_object", "net_clutter", "net_transparent"),
            mean(np.column_stack([cues.maps[name] for name in ("object", "clutter", "transparent")])),
        ),
        "net_center_spread": variance(cues.center.astype(np.float64)) / radius**2,
        "net_identity_spread": variance(cues.identity.astype(np.float64)),
        "net_share_of_expected": size / (np.pi * radius**2),
    }


@kernel
def _against_segments(
    groups: Groups, patches: Regions, segment: np.ndarray, segment_cells: np.ndarray, confidence: np.ndarray
) -> np.ndarray:
    out = np.zeros((len(_GROUP_NAMES), len(groups.source)))
    cells, first, second = patches.cells, patches.pairs[:, 0].astype(np.uint32), patches.pairs[:, 1].astype(np.uint32)
    length, boundary = patches.borders[:, LENGTH].astype(np.float32), patches.borders[:, BOUNDARY].astype(np.float32)
    marked = length * (boundary > np.float32(_EDGE) * length)
    for group in range(len(groups.source)):
        inside, shared, size = np.zeros(len(cells), np.int32), np.zeros(len(segment_cells)), 0.0
        for p in members(groups, group):
            inside[p], size = 1, size + cells[p]
            shared[segment[p]] += cells[p] * (segment[p] > 0)
        outline = outline_boundary = outline_marked = inner = inner_boundary = cut = np.float32(_FEWEST_CELLS)
        for edge in range(len(length)):
            ends = inside[first[edge]] + inside[second[edge]]
            outer, within = np.float32(ends == 1), np.float32(ends == 2)
            outline, inner = outline + outer * length[edge], inner + within * length[edge]
            outline_boundary, inner_boundary = (
                outline_boundary + outer * boundary[edge],
                inner_boundary + within * boundary[edge],
            )
            outline_marked, cut = outline_marked + outer * marked[edge], cut + within * marked[edge]
        best = shared.argmax()
        values = (
            shared[best] / (size + segment_cells[best] - shared[best]),
            shared[best] / size,
            shared[best] / (segment_cells[best] + _FEWEST_CELLS),
            confidence[best],
            np.float64(outline_boundary / outline),
            inner_boundary / (inner + 1.0),
            1.0 - outline_marked / outline,
            cut / np.sqrt(size),
        )
        for column in range(len(values)):
            out[column, group] = values[column]
    return out
