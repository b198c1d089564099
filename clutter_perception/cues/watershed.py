"""The basins of a map, found by following each cell downhill."""

import numpy as np

from ..compiled import kernel


@kernel
def find_basins(height: np.ndarray, side: np.ndarray, sea_levels: tuple[float, float]) -> tuple[np.ndarray, int]:
    """(h, w) int32 basins, numbered from 0, and their count.

    No basin joins cells whose bool `side` differs. Neighbours below their side's sea level, or of equal height,
    share a basin.
    """
    h, w = height.shape
    heights, sides = height.ravel(), side.ravel()
    parent = np.arange(h * w).astype(np.int32)
    for v in range(h):
        for u in range(w):
            cell = v * w + u
            level, here = heights[cell], sides[cell]
            sea_level = sea_levels[1] if here else sea_levels[0]
            if level >= sea_level:
                lowest = cell
                for other in (cell - (u > 0), cell + (u < w - 1), cell - w * (v > 0), cell + w * (v < h - 1)):
                    if heights[other] < heights[lowest] and sides[other] == here:
                        lowest = other
                if lowest != cell:
                    _join(parent, cell, lowest)
                    continue
            for other in (cell - (u > 0), cell - w * (v > 0)):
                if sides[other] == here and (heights[other] < sea_level or heights[other] == level):
                    _join(parent, cell, other)
    count = 0
    for cell in range(h * w):  # a parent comes before its children, so it is numbered first
        if parent[cell] == cell:
            parent[cell] = count
            count += 1
        else:
            parent[cell] = parent[parent[cell]]
    return parent.reshape(h, w), count


@kernel
def _join(parent: np.ndarray, a: int, b: int) -> None:
    while parent[a] != parent[b]:  # Rem's union, which keeps every parent before its children
        if parent[a] < parent[b]:
            a, b = b, a
        above = parent[a]
        parent[a] = parent[b]
        if above == a:
            return
        a = above
