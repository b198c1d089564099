"""Which chosen cuboid claims each patch, and so each pixel."""

import numpy as np

from ..compiled import float32, int32, kernel, uint32, uint64
from ..crf.relations import BUILT_FROM, HOLDS
from ..surfaces.grid import CX, CY, FX, FY, Grid
from .ownership import CLUTTERED, UNCLAIMED

_SMALLER_FIRST = 0.1  # against the probability that the patch is of the cuboid's kind
_MIXED = -4  # the four cells around a pixel differ


def claim_patches(
    relation: np.ndarray, volumes: np.ndarray, objects: int, structure: np.ndarray, explained: np.ndarray
) -> np.ndarray:
    """(P,) owners. A cuboid built from a patch comes before one that only holds it; then kind counts, then size.

    The first `objects` rows of the (K, P) `relation` are objects, and the rest slabs.
    """
    is_object = (np.arange(len(relation)) < objects)[:, None]
    preference = 1 - structure + _SMALLER_FIRST / (1 + np.cbrt(volumes) / 2)[:, None]
    claim = (relation == BUILT_FROM) + np.where(is_object, preference, structure)
    claim = np.vstack([np.where(relation >= HOLDS, claim, -1), np.zeros(len(structure))])
    best = claim.argmax(axis=0)
    return np.where(explained, np.where(best < len(relation), best, UNCLAIMED), CLUTTERED)


def claim_pixels(owner: np.ndarray, grid: Grid, metres: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """From the cells' int16 owners to the pixels'. A pixel follows the cell around it that is closest in depth."""
    return _follow_cells(owner, grid.inverse_depth, grid.lens.astype(np.float32), metres, rays)


@kernel
def _follow_cells(
    owner: np.ndarray, inverse_depth: np.ndarray, lens: np.ndarray, metres: np.ndarray, rays: np.ndarray
) -> np.ndarray:
    (height, width), (h, w) = metres.shape, owner.shape
    cells, near, settled, step = owner.ravel(), inverse_depth.ravel(), np.empty(h * w, np.int16), uint32(w)
    for i in range(uint64(h * w - w - 1)):
        k, right, below = cells[i], i + uint64(1), i + uint64(w)
        settled[i] = k if (k == cells[right]) & (k == cells[below]) & (k == cells[below + uint64(1)]) else _MIXED
    followed, corner = np.empty((height, width), np.int16), np.empty(width, np.uint32)
    fx, fy, cx, cy = lens[FX], lens[FY], lens[CX], lens[CY]
    for row in range(height):
        across, down, depths, chosen = rays[0, row], rays[1, row], metres[row], followed[row]
        for column in range(width):
            u, v = int32(across[column] * fx + cx), int32(down[column] * fy + cy)
            corner[column] = min(max(v, 0), h - 2) * w + min(max(u, 0), w - 2)
        for column in range(width):
            cell = corner[column]
            k = settled[cell]
            if k == _MIXED:
                least, here = float32(np.inf), float32(1) / depths[column]
                for other in (cell + uint32(0), cell + uint32(1), cell + step, cell + step + uint32(1)):
                    gap, offered = abs(near[other] - here), cells[other]
                    k, least = offered if gap < least else k, min(gap, least)
            chosen[column] = k
    return followed
