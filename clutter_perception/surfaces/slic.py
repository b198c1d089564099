"""SLIC superpixels on normal, colour and depth, split where they are not connected in 3D."""

import numpy as np

from ..compiled import float32, int64, kernel, uint32, uint64
from .graph import root

STEP_CELLS = 6
_ROUNDS = 3
# The differences that each count as one unit of distance.
_LIGHTNESS, _CHROMA, _NORMAL, _DEPTH_SHARE, _POSITION_CELLS = 28.0, 10.0, 0.3, 0.025, 5.0
_CHANNELS = 9  # L, a, b, the normal's three, depth, column, row
_SMALLEST_CELLS = 6
_MOST_SUPERPIXELS = 2400  # bounds all later work on frames of noise
_JUMP_PER_M, _JUMP_SHARE = float32(0.004), float32(0.03)
_DEPTH_OFFSET_PER_M = 0.1  # makes far steps count for less, as they are noisier


@kernel
def is_jump(a: float, b: float) -> bool:
    """Whether the inverse depths of neighbouring cells belong to different surfaces."""
    return abs(a - b) > _JUMP_PER_M + _JUMP_SHARE * max(a, b)


def cluster_cells(inverse_depth: np.ndarray, lab: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(h, w) int32 SLIC cluster of each cell. `connect` makes superpixels of them."""
    channels = np.empty((_CHANNELS - 2, *inverse_depth.shape), np.float32)
    np.multiply(lab, np.array([1 / _LIGHTNESS, 1 / _CHROMA, 1 / _CHROMA], np.float32)[:, None, None], out=channels[:3])
    np.multiply(normals, float32(1 / _NORMAL), out=channels[3:6])
    np.multiply(np.log(inverse_depth + float32(_DEPTH_OFFSET_PER_M)), float32(1 / _DEPTH_SHARE), out=channels[6])
    return _cluster(channels, inverse_depth)


@kernel
def _cluster(channels: np.ndarray, inverse_depth: np.ndarray) -> np.ndarray:
    h, w = inverse_depth.shape
    down, across = (h + STEP_CELLS - 1) // STEP_CELLS, (w + STEP_CELLS - 1) // STEP_CELLS
    labels = np.empty((h, w), np.int32)
    for v in range(h):
        for u in range(w):
            labels[v, u] = v // STEP_CELLS * across + u // STEP_CELLS
    for _ in range(_ROUNDS):
        _assign(channels, _centres(channels, inverse_depth, labels, down * across), across, labels)
    return labels


@kernel
def _centres(channels: np.ndarray, inverse_depth: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The mean of every fourth cell: enough to place a centre."""
    sums = np.zeros((count, _CHANNELS + 1), np.float32)
    for v in range(0, labels.shape[0], 2):
        for u in range(v // 2 % 2, labels.shape[1], 2):
            if inverse_depth[v, u] > 0:
                label, row, column = uint32(labels[v, u]), uint32(v), uint32(u)
                for c in range(_CHANNELS - 2):
                    sums[label, c] += channels[c, row, column]
                sums[label, 7] += float32(u / _POSITION_CELLS)
                sums[label, 8] += float32(v / _POSITION_CELLS)
                sums[label, 9] += float32(1)
    for label in range(count):
        for c in range(_CHANNELS):
            sums[label, c] = sums[label, c] / sums[label, 9] if sums[label, 9] > 0 else 1e4
    return sums


@kernel
def _assign(channels: np.ndarray, centres: np.ndarray, across: int, labels: np.ndarray) -> None:
    """Each cell takes the best of the four centres around it. Spread over whole rows, these vectorise."""
    h, w = labels.shape
    down, half = len(centres) // across, STEP_CELLS // 2
    spread = np.empty((_CHANNELS, w + 3 * STEP_CELLS), np.float32)
    ids = np.empty(w + 3 * STEP_CELLS, np.int32)
    least = np.full((h, w), float32(1e30), np.float32)
    unit = float32(1 / _POSITION_CELLS)
    for band in range(down):
        for slot in range(across + 2):
            label = band * across + min(max(slot - 1, 0), across - 1)
            for i in range(STEP_CELLS):
                at = uint32(slot * STEP_CELLS + i)
                ids[at] = label
                for c in range(_CHANNELS):
                    spread[c, at] = centres[uint32(label), c]
        for v in range(max(band * STEP_CELLS - half, 0), min((band + 1) * STEP_CELLS + half, h)):
            for shift in (uint64(half), uint64(half + STEP_CELLS)):
                row = uint64(v)
                for u in range(uint64(w)):
                    at = uint64(u) + shift
                    distance = (float32(u) * unit - spread[7, at]) ** 2 + (float32(v) * unit - spread[8, at]) ** 2
                    for c in range(_CHANNELS - 2):
                        distance += (channels[c, row, u] - spread[c, at]) ** 2
                    old, held, offered = least[row, u], labels[row, u], ids[at]
                    labels[row, u] = offered if distance < old else held
                    least[row, u] = min(distance, old)


@kernel
def _pieces(
    clusters: np.ndarray, fragments: np.ndarray, inverse_depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Connected components by runs: each cell's run, each run's piece, and each piece's size."""
    h, w = clusters.shape
    runs, parent, size = np.empty((h, w), np.int32), np.empty(h * w + 1, np.int64), np.zeros(h * w + 1, np.int32)
    parent[0], count = 0, 1  # run 0 is every cell without a reading
    for v in range(h):
        run, linked = 0, 0
        for u in range(w):
            near, cluster, fragment = inverse_depth[v, u], clusters[v, u], fragments[v, u]
            if near == 0:
                runs[v, u] = run = 0
                continue
            if (
                run == 0
                or (clusters[v, u - 1] != cluster) | (fragments[v, u - 1] != fragment)
                or is_jump(near, inverse_depth[v, u - 1])
            ):
                run, linked = count, 0
                parent[run] = run
                count += 1
            runs[v, u] = run
            size[run] += 1
            if v > 0:
                above = runs[v - 1, u]
                if (above != linked) & (clusters[v - 1, u] == cluster) & (
                    fragments[v - 1, u] == fragment
                ) and not is_jump(near, inverse_depth[v - 1, u]):
                    a, b = root(parent, int64(above)), root(parent, run)
                    parent[max(a, b)], linked = min(a, b), above
    for run in range(1, count):
        if parent[run] != run:
            parent[run] = parent[parent[run]]
            size[parent[run]] += size[run]
            size[run] = 0
    return runs, parent[:count], size[:count]


@kernel
def connect(clusters: np.ndarray, fragments: np.ndarray, inverse_depth: np.ndarray) -> tuple[np.ndarray, int]:
    """(h, w) int32 superpixel of each cell, -1 without a reading, and how many there are.

    Clusters are cut at jumps in depth, and between `fragments`. Large pieces become superpixels. Cells of small ones
    join a neighbour on their surface and in their fragment, or else any neighbour, or else each other.
    """
    h, w = clusters.shape
    runs, piece, size = _pieces(clusters, fragments, inverse_depth)
    number, smallest, count = np.empty(len(piece), np.int32), _SMALLEST_CELLS // 2, _MOST_SUPERPIXELS + 1
    while count > _MOST_SUPERPIXELS:
        smallest, count = 2 * smallest, 0
        for run in range(len(piece)):
            number[run] = count if size[run] >= smallest else -1
            count += size[run] >= smallest
    for run in range(len(piece)):
        number[run] = number[piece[run]]
    labels, loose, waiting = np.empty((h, w), np.int32), np.empty(h * w, np.int32), 0
    for v in range(h):
        for u in range(w):
            labels[v, u] = number[uint32(runs[v, u])]
            loose[waiting] = v * w + u
            waiting += (labels[v, u] < 0) & (runs[v, u] > 0)
    flat, near, fragment = labels.ravel(), inverse_depth.ravel(), fragments.ravel()
    for sweep in range(3):
        for i in range(waiting):
            cell = loose[waiting - 1 - i if sweep == 1 else i]
            if flat[cell] >= 0:
                continue
            closest = float32(1e30)
            for other in (cell - 1, cell + 1, cell - w, cell + w):
                if 0 <= other < h * w and flat[other] >= 0:
                    step = abs(near[other] - near[cell])
                    fitting = fragment[other] == fragment[cell] and not is_jump(near[other], near[cell])
                    if step < closest and (sweep == 2 or fitting):
                        closest, flat[cell] = step, flat[other]
    stray = np.full(h * w // STEP_CELLS + 1, -1, np.int32)
    for i in range(waiting):
        cell = loose[i]
        if flat[cell] < 0:
            cluster = clusters[cell // w, cell % w]
            if stray[cluster] < 0:
                stray[cluster] = count
                count += 1
            flat[cell] = stray[cluster]
    return labels, count
