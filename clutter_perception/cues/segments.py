"""From the network's maps to fragments that stay within one thing, and to their grouping into objects."""

from dataclasses import dataclass

import numpy as np

from ..compiled import int64, kernel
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
_LOW_BITS = 0xFFFFFFFF


@dataclass(frozen=True, eq=False)
class Segments:
    fragments: np.ndarray  # (h, w) int32, numbered from 0; each is connected, and every cell is in one
    instance_of: np.ndarray  # (fragments,) int32, numbered from 1; 0 for structure and specks
    confidence: np.ndarray  # (instances + 1,) the mean probability of `object` inside each instance; the first is 0

    @property
    def instances(self) -> np.ndarray:
        """(h, w) int32."""
        return self.instance_of[self.fragments]


def find_fragments(maps: Maps) -> tuple[np.ndarray, int]:
    """(h, w) int32 fragments, and their count."""
    is_thing = maps.structure < 0.5
    basins, count = find_basins(maps.boundary, is_thing, _SEA_LEVELS)
    return _absorb_specks(basins, count, maps.boundary, is_thing)


def find_segments(maps: Maps, fragments: np.ndarray, count: int) -> Segments:
    """Clutter is grouped like objects are, and has a low confidence."""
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
    """(2, count, count): the length of the border between two indexed fragments, and the boundary summed along it."""
    h, w = fragments.shape
    borders = np.zeros((2, count, count), np.float32)
    for v in range(h):
        for u in range(w):
            a = index[fragments[v, u]]
            if a >= 0:
                for y, x in ((v, min(u + 1, w - 1)), (min(v + 1, h - 1), u)):
                    b = index[fragments[y, x]]
                    if b >= 0 and b != a:
                        for first, second in ((a, b), (b, a)):
                            borders[0, first, second] += 1
                            borders[1, first, second] += max(boundary[v, u], boundary[y, x])
    return borders


@kernel
def _link(means: np.ndarray, borders: np.ndarray, a: int, links: np.ndarray) -> None:
    """How much likelier group `a` is to be one object with each of the first `len(links)` groups than not."""
    column, row, radius = means[_COLUMN], means[_ROW], means[_RADIUS]
    x, y, r, length, strength = column[a], row[a], radius[a], borders[0, a], borders[1, a]
    for b in range(len(links)):
        apart = ((x - column[b]) ** 2 + (y - row[b]) ** 2) / (r * radius[b])
        # A long border speaks for or against by its boundary. With a short one or none, the groups start out apart.
        border = _BORDER_LOGIT * (_EVEN_BOUNDARY * length[b] - strength[b]) + _APART_LOGIT * _SHORT_BORDER_CELLS
        links[b] = SAME_OBJECT_LOGIT - apart + border / (length[b] + _SHORT_BORDER_CELLS)
    for c in range(_IDENTITY, len(means)):
        identity, own = means[c], means[c, a]
        for b in range(len(links)):
            links[b] -= (own - identity[b]) ** 2


@kernel
def _largest(values: np.ndarray) -> int:
    """The index of the first largest of some int32 values, or 0 if none is positive."""
    key = 0
    for i in range(len(values)):  # an integer maximum vectorises
        key = max(key, int64(values[i]) << 32 | (_LOW_BITS - i))
    return _LOW_BITS - (key & _LOW_BITS) if key >> 32 else 0


@kernel
def _agglomerate(sums: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """Merge the likeliest pair until none is likely. Returns each fragment's group, whose row then has the sums."""
    count, columns = sums.shape
    group, means, fresh = np.arange(count), np.empty((columns, count)), np.empty(count)
    # Each group's links to earlier groups, and the best of them. The bits of a positive float sort as it does.
    links, partner, best = np.zeros((count, count), np.float32), np.zeros(count, np.int64), np.zeros(count, np.int32)
    bits = links.view(np.int32)
    for a in range(count):
        for c in range(columns):
            means[c, a] = sums[a, c] / sums[a, _WEIGHT]
        _link(means, borders, a, fresh[:a])
        for b in range(a):
            links[a, b] = fresh[b]
        partner[a] = _largest(bits[a, :a])
        best[a] = bits[a, partner[a]]
    for _ in range(count - 1):
        gone = _largest(best)
        if best[gone] <= 0:
            break
        kept, best[gone] = partner[gone], 0
        for c in range(columns):
            sums[kept, c] += sums[gone, c]
        for c in range(columns):
            means[c, kept] = sums[kept, c] / sums[kept, _WEIGHT]
        for other in range(count):
            group[other] = kept if group[other] == gone else group[other]
            for c in range(2 if borders[0, gone, other] > 0 else 0):
                borders[c, kept, other] += borders[c, gone, other]
                borders[c, other, kept] = borders[c, kept, other]
        _link(means, borders, kept, fresh)
        for b in range(kept):
            links[kept, b] = fresh[b] if group[b] == b else 0.0
        for a in range(kept, count):
            if group[a] == a:
                links[a, gone], links[a, kept] = 0.0, fresh[a] if a > kept else 0.0
                was_theirs = best[a] > 0 and (partner[a] == gone or partner[a] == kept)
                if a == kept or was_theirs or bits[a, kept] >= max(best[a], 1):
                    partner[a] = _largest(bits[a, :a])
                    best[a] = bits[a, partner[a]]
    return group
