"""Which regions touch, and what their common border looks like."""

import numpy as np

from ..compiled import float32, int64, kernel, uint32
from .slic import is_jump

# Sums along a border. IN_FRONT and BEHIND count the jumps at which the pair's first region is so.
# GAP is the length of a bridge: see `bridges`. BOUNDARY is of the network's map.
LENGTH, IN_FRONT, BEHIND, STEP, CREASE, CONTRAST, GAP, BOUNDARY = range(8)
BORDER_SUMS = 8

TOUCHING_JUMP_SHARE = 0.7  # regions with fewer jumps along their border touch in space
_WIDEST_GAP_CELLS = 8  # regions touch across a narrower hole, such as a projector's shadow
_LARGEST_STEP_SHARE, _SHARPEST_CREASE_SHARE = float32(0.1), float32(0.03)
_MOST_NEIGHBOURS = 8  # on average: a planar graph has under 3, and bridged holes add a few


def jump_share(borders: np.ndarray) -> np.ndarray:
    """The share of each border at which the depth jumps."""
    return np.asarray((borders[:, IN_FRONT] + borders[:, BEHIND]) / borders[:, LENGTH])


@kernel
def _edge(a: int, b: int, latest: np.ndarray, earlier: np.ndarray, pairs: np.ndarray, count: int) -> int:
    """The index of pair a < b in a's linked list. A new pair takes `count`."""
    edge = latest[a]
    while edge >= 0 and pairs[edge, 1] != b:
        edge = earlier[edge]
    if edge < 0:
        edge = count
        pairs[edge, 0], pairs[edge, 1], earlier[edge], latest[a] = a, b, latest[a], edge
    return edge


@kernel
def _crossings(labels: np.ndarray, unbounded: np.ndarray) -> np.ndarray:
    """(N, 3): two facing cells of different regions, and their direction. Counts the borders that face nothing."""
    h, w = labels.shape
    flat, found, n = labels.ravel(), np.empty((2 * h * w + 1, 3), np.int32), 0
    for step, lines, stride, length in ((1, h, w, w), (w, w, 1, h)):
        for line in range(lines):
            last, held = -_WIDEST_GAP_CELLS - 2, -1
            for i in range(length):
                cell = line * stride + i * step
                label = flat[uint32(cell)]
                if label < 0:
                    continue
                if i - last > _WIDEST_GAP_CELLS + 1:
                    unbounded[label] += 1
                    if held >= 0:
                        unbounded[held] += 1
                else:
                    found[n, 0], found[n, 1], found[n, 2] = cell - (i - last) * step, cell, step
                    n += label != held
                last, held = i, label
            if held >= 0:
                unbounded[held] += 1
    return found[:n]


@kernel
def trace_borders(
    labels: np.ndarray, inverse_depth: np.ndarray, lab: np.ndarray, boundary: np.ndarray, regions: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(E, 2) touching regions, their (E, BORDER_SUMS) sums, and the length at which each region touches none."""
    flat, near, colour = labels.ravel(), inverse_depth.ravel(), lab.reshape(3, -1)
    outline = boundary.ravel()
    room, unbounded = _MOST_NEIGHBOURS * regions + 1, np.zeros(regions)
    pairs, borders = np.empty((room, 2), np.int64), np.zeros((room, BORDER_SUMS))
    latest, earlier, count = np.full(regions, -1), np.empty(room, np.int64), 0
    crossings = _crossings(labels, unbounded)
    for i in range(len(crossings)):
        p, q, step = uint32(crossings[i, 0]), uint32(crossings[i, 1]), crossings[i, 2]
        a, b = int64(flat[p]), int64(flat[q])
        edge = _edge(min(a, b), max(a, b), latest, earlier, pairs, count)
        count += edge == count
        before, after = near[uint32(max(p - 2 * step, 0))], near[uint32(min(q + 2 * step, len(near) - 1))]
        arriving = near[p] - before if before > 0 else float32(0)
        leaving = after - near[q] if after > 0 else float32(0)
        scale, jump = float32(1) / max(near[p], near[q]), is_jump(near[p], near[q])
        unexplained = abs(near[q] - near[p] - (arriving + leaving) / float32(4)) * scale
        crease = min(max((leaving - arriving) * scale, -_SHARPEST_CREASE_SHARE), _SHARPEST_CREASE_SHARE)
        first_is_nearer = (near[p] > near[q]) == (a < b)
        at = uint32(edge)
        borders[at, LENGTH] += 1
        borders[at, IN_FRONT] += jump & first_is_nearer
        borders[at, BEHIND] += jump & (not first_is_nearer)
        borders[at, STEP] += min(unexplained, _LARGEST_STEP_SHARE)
        borders[at, CREASE] += float32(0) if jump else crease  # positive is concave
        borders[at, BOUNDARY] += max(outline[p], outline[q])
        borders[at, CONTRAST] += (
            abs(colour[0, p] - colour[0, q]) + abs(colour[1, p] - colour[1, q]) + abs(colour[2, p] - colour[2, q])
        )
        if count == room:
            break
    return pairs[:count], borders[:count], unbounded


@kernel
def merge_borders(
    pairs: np.ndarray, borders: np.ndarray, labels: np.ndarray, regions: int
) -> tuple[np.ndarray, np.ndarray]:
    """The borders that remain once each region has joined the one that `labels` names."""
    merged, sums = np.empty_like(pairs), np.zeros_like(borders)
    latest, earlier, count = np.full(regions, -1), np.empty(len(pairs), np.int64), 0
    for old in range(len(pairs)):
        a, b = labels[pairs[old, 0]], labels[pairs[old, 1]]
        if a != b:
            edge = _edge(min(a, b), max(a, b), latest, earlier, merged, count)
            count += edge == count
            for column in range(BORDER_SUMS):
                swapped = a > b and column in (IN_FRONT, BEHIND)
                sums[edge, IN_FRONT + BEHIND - column if swapped else column] += borders[old, column]
    return merged[:count].copy(), sums[:count].copy()
