"""The network's maps and segments, pooled over the patches."""

from dataclasses import dataclass

import numpy as np

from ..compiled import kernel, uint32
from ..features import Table, named
from ..model.network import MAP_NAMES
from ..surfaces.segmentation import Surfaces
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
    images = (*(getattr(maps, name) for name in MAP_NAMES), *maps.centre, maps.radius, *maps.identity)
    means = _sum_by_label(tuple(map(np.ascontiguousarray, images)), surfaces.labels, len(surfaces.face))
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
        maps.transparent.astype(np.float16),
    )


@kernel
def _sum_by_label(images: tuple[np.ndarray, ...], labels: np.ndarray, count: int) -> np.ndarray:
    """(images, count). Runs of one label are found once, and summed in every image."""
    flat, starts, runs = labels.ravel(), np.empty(labels.size + 1, np.uint32), 1
    starts[0] = 0
    for cell in range(1, len(flat)):
        starts[runs] = cell
        runs += flat[cell] != flat[cell - 1]
    starts[runs] = len(flat)
    sums = np.zeros((len(images), count + 1), np.float32)
    running = np.zeros(len(flat) + 1)
    for index in range(len(images)):
        values, total = images[index].ravel(), 0.0
        for cell in range(len(flat)):
            total += values[cell]
            running[cell + 1] = total
        for run in range(runs):
            sums[index, uint32(flat[starts[run]] + 1)] += running[starts[run + 1]] - running[starts[run]]
    return sums[:, 1:]
