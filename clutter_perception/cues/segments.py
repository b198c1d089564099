"""From the network's maps to fragments that stay within one thing, and to their grouping into objects."""

from dataclasses import dataclass

import numpy as np

from ..compiled import kernel
from ..model.network import SAME_OBJECT_LOGIT
from .maps import Maps
from .watershed import find_basins

_SEA_LEVELS = (0.15, 0.015)  # a fainter boundary cuts nothing: in structure, and in things
_LEAST_FRAGMENT_CELLS, _LEAST_INSTANCE_CELLS = 8, 16
_MOST_GROUPED = 400  # fragments; bounds the time that a noisy frame takes
# The columns of a fragment's sums. All but the first two are weighted by how far inside the fragment a cell is.
_CELLS, _STRUCTURE, _WEIGHT, _OBJECT, _COLUMN, _ROW, _RADIUS, _IDENTITY = range(8)
_EVEN_BOUNDARY = 0.4  # a border with this mean boundary says nothing
_BORDER_LOGIT, _APART_LOGIT, _SHORT_BORDER_CELLS = 10.0, -2.0, 2.0


@dataclass(frozen=True, eq=False)
class Segments:
    fragments: np.ndarray  # (h, w) int32, numbered from 0; each is connected, and every cell is in one
    instance_of: np.ndarray  # (fragments,) int32, numbered from 1; 0 for structure and specks
    confidence: np.ndarray  # (instances + 1,) the mean probability of `object` inside each instance; the first is 0

    @property
    def instances(self) -> np.ndarray:
        """(h, w) int32."""
        return self.instance_of[self.fragments]


def find_segments(maps: Maps) -> Segments:
    """Clutter is grouped like objects are, and has a low confidence."""
    is_thing = maps.structure < 0.5
    basins, count = find_basins(maps.boundary, is_thing, _SEA_LEVELS)
    fragments, count = _absorb_specks(basins, count, maps.boundary, is_thing)
    kinds = (maps.structure, maps.object, maps.boundary)
    sums = _sum_fragments(fragments, count, kinds, maps.centre, maps.radius, maps.identity)

    things = np.flatnonzero(sums[:, _STRUCTURE] < 0.5 * sums[:, _CELLS])
    things = things[np.argsort(-sums[things, _CELLS], kind="stable")[:_MOST_GROUPED]]
    index = np.full(count, -1, np.int32)
    index[things] = np.arange(len(things))
    merged = sums[things]
    group = _agglomerate(merged, _sum_borders(fragments, index, len(things), maps.boundary))

    kept = (group == np.arange(len(things))) & (merged[:, _CELLS] >= _LEAST_INSTANCE_CELLS)
    instance_of = np.zeros(count, np.int32)
    instance_of[things] = (np.cumsum(kept) * kept)[group]
    return Segments(fragments, instance_of, np.r_[0, merged[kept, _OBJECT] / merged[kept, _WEIGHT]])


@kernel
def _absorb_specks(basins: np.ndarray, count: int, boundary: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, int]:
    """Give each tiny basin to the larger one across its lowest pass, on its own side if there is one."""
    h, w = basins.shape
    cells = np.zeros(count, np.int32)
    for basin in basins.ravel():
        cells[basin] += 1
    into, lowest = np.arange(count), np.full(count, np.inf)
    for v in range(h):
        for u in range(w):
            a = basins[v, u]
            if cells[a] < _LEAST_FRAGMENT_CELLS:
                for y, x in ((v, max(u - 1, 0)), (v, min(u + 1, w - 1)), (max(v - 1, 0), u), (min(v + 1, h - 1), u)):
                    b, level = basins[y, x], max(boundary[v, u], boundary[y, x]) + (side[y, x] != side[v, u])
                    if (cells[b], b) > (cells[a], a) and level < lowest[a]:
                        into[a], lowest[a] = b, level
    number, kept = np.empty(count, np.int32), 0
    for basin in range(count):
        number[basin] = kept
        kept += into[basin] == basin
    for basin in range(count):
        root = basin
        while into[root] != root:
            root = into[root]
        number[basin] = number[root]
    for v in range(h):
        for u in range(w):
            basins[v, u] = number[basins[v, u]]
    return basins, kept


@kernel
def _sum_fragments(
    fragments: np.ndarray,
    count: int,
    kinds: tuple[np.ndarray, np.ndarray, np.ndarray],
    centre: np.ndarray,
    radius: np.ndarray,
    identity: np.ndarray,
) -> np.ndarray:
    structure, object, boundary = kinds
    sums = np.zeros((count, _IDENTITY + len(identity)))
    for v in range(fragments.shape[0]):
        for u in range(fragments.shape[1]):
            k = fragments[v, u]
            sums[k, _CELLS] += 1
            sums[k, _STRUCTURE] += structure[v, u]
            if structure[v, u] < 0.5:
                weight = (1.05 - boundary[v, u]) ** 2
                sums[k, _WEIGHT] += weight
                sums[k, _OBJECT] += weight * object[v, u]
                sums[k, _COLUMN] += weight * centre[0, v, u]
                sums[k, _ROW] += weight * centre[1, v, u]
                sums[k, _RADIUS] += weight * radius[v, u]
                for c in range(len(identity)):
                    sums[k, _IDENTITY + c] += weight * identity[c, v, u]
    return sums


@kernel
def _sum_borders(fragments: np.ndarray, index: np.ndarray, count: int, boundary: np.ndarray) -> np.ndarray:
    """(count, count, 2): the length of the border between two indexed fragments, and the boundary summed along it."""
    h, w = fragments.shape
    borders = np.zeros((count, count, 2), np.float32)
    for v in range(h):
        for u in range(w):
            a = index[fragments[v, u]]
            if a >= 0:
                for y, x in ((v, min(u + 1, w - 1)), (min(v + 1, h - 1), u)):
                    b = index[fragments[y, x]]
                    if b >= 0 and b != a:
                        for first, second in ((a, b), (b, a)):
                            borders[first, second, 0] += 1
                            borders[first, second, 1] += max(boundary[v, u], boundary[y, x])
    return borders


@kernel
def _link(sums: np.ndarray, borders: np.ndarray, a: int, b: int) -> float:
    """Positive where two groups are more likely one object than two."""
    per_a, per_b = 1 / sums[a, _WEIGHT], 1 / sums[b, _WEIGHT]
    apart, unlike = 0.0, 0.0
    for c in (_COLUMN, _ROW):
        apart += (sums[a, c] * per_a - sums[b, c] * per_b) ** 2
    apart /= sums[a, _RADIUS] * per_a * sums[b, _RADIUS] * per_b
    for c in range(_IDENTITY, sums.shape[1]):
        unlike += (sums[a, c] * per_a - sums[b, c] * per_b) ** 2
    # A long border speaks for or against by its boundary. With a short one or none, the groups start out apart.
    length, strength = borders[a, b, 0], borders[a, b, 1]
    border = _BORDER_LOGIT * (_EVEN_BOUNDARY * length - strength) + _APART_LOGIT * _SHORT_BORDER_CELLS
    return SAME_OBJECT_LOGIT - apart - unlike + border / (length + _SHORT_BORDER_CELLS)


@kernel
def _agglomerate(sums: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """Merge the likeliest pair until none is likely. Returns each fragment's group, whose row then has the sums."""
    count = len(sums)
    group, links = np.arange(count), np.zeros((count, count), np.float32)
    for a in range(count):
        for b in range(a):
            links[a, b] = _link(sums, borders, a, b)
    while True:
        best, gone, kept = 0.0, 0, 0
        for a in range(count):
            if group[a] == a:
                for b in range(a):
                    if links[a, b] > best:
                        best, gone, kept = links[a, b], a, b
        if best <= 0:
            return group
        for c in range(sums.shape[1]):
            sums[kept, c] += sums[gone, c]
        for other in range(count):
            if group[other] == gone:
                group[other] = kept
            links[other, gone] = 0
            if group[other] == other and other != kept:
                for c in range(2):
                    borders[kept, other, c] += borders[gone, other, c]
                    borders[other, kept, c] = borders[kept, other, c]
                links[max(kept, other), min(kept, other)] = _link(sums, borders, kept, other)
