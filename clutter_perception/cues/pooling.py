"""The network's maps and segments, pooled over the patches."""

from dataclasses import dataclass

import numpy as np

from ..compiled import kernel, uint32, uint64
from ..features import Table, named
from ..model.network import MAP_NAMES
from ..surfaces.segmentation import Surfaces
from ..threads import beside
from .maps import Maps
from .segments import Segments


@dataclass(frozen=True, eq=False)
class Cues:
    """What the network says of each of P patches."""

    maps: Table  # the mean of each probability map
    center: np.ndarray  # (P, 2) the cell that it votes for as the middle of its object
    radius: np.ndarray  # (P,) of that object, in cells
    identity: np.ndarray  # (P, 5)
    fragment: np.ndarray  # (P,)
    segment: np.ndarray  # (P,) the network's own object, numbered from 1; 0 for none
    confidence: np.ndarray  # (segments + 1,)
    transparent: np.ndarray  # (h, w) float16, the map itself: it matters where there is no patch


def pool_cues(maps: Maps, segments: Segments, surfaces: Surfaces) -> Cues:
    transparent = beside(maps.transparent.astype, np.float16)
    images = (*(getattr(maps, name) for name in MAP_NAMES), *maps.centre, maps.radius, *maps.identity)
    means = _sum_by_label(images, surfaces.labels, len(surfaces.face))
    means /= surfaces.patches.cells
    probabilities, center, radius, identity = np.split(means, np.cumsum([len(MAP_NAMES), 2, 1]))
    return Cues(
        named(MAP_NAMES, probabilities),
        center.T,
        radius[0],
        identity.T,
        surfaces.fragment,
        segments.instance_of[surfaces.fragment],
        segments.confidence,
        transparent(),
    )


@kernel
def _sum_by_label(images: tuple[np.ndarray, ...], labels: np.ndarray, count: int) -> np.ndarray:
    """(images, count). Whole rows are added up, which vectorises. A column's total is handed in where its run ends."""
    h, w = labels.shape
    columns, owners, starts = np.empty(h * w + 1, np.uint32), np.empty(h * w + 1, np.uint32), np.zeros(h + 1, np.int64)
    for v in range(h):
        row, below, runs = labels[v], labels[min(v + 1, h - 1)], starts[v]
        for u in range(w):
            columns[uint32(runs)], owners[uint32(runs)] = u, row[u] + 1
            runs += (row[u] != below[u]) | (v == h - 1)
        starts[v + 1] = runs
    sums, running = np.zeros((len(images), count + 1), np.float32), np.zeros(w)
    for index in range(len(images)):
        image, total = images[index], sums[index]
        for v in range(h):
            for u in range(w):
                running[u] += image[v, u]
            for run in range(uint64(starts[v]), uint64(starts[v + 1])):
                total[owners[run]] += running[columns[run]]
                running[columns[run]] = 0
    return sums[:, 1:]
