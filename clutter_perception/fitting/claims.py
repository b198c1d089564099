"""Which chosen cuboid claims each patch, and so each pixel."""

from collections.abc import Callable

import numpy as np

from ..compiled import float32, int32, kernel, uint32, uint64
from ..crf.relations import BUILT_FROM, HOLDS
from ..surfaces.grid import CX, CY, FX, FY, Grid
from ..threads import in_halves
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


def claim_pixels(owner: np.ndarray, grid: Grid, metres: np.ndarray, rays: np.ndarray) -> Callable[[], np.ndarray]:
    """From the cells' int16 owners to the pixels'. A pixel follows the cell around it that is closest in depth.

    The work starts on the second thread. Call what this returns for the result.
    """
    followed = np.empty(metres.shape, np.int16)
    finish = in_halves(_follow_cells, len(metres), owner, grid, metres, rays, followed)

    def result() -> np.ndarray:
        finish()
        return followed

    return result


@kernel
def _follow_cells(
    owner: np.ndarray, grid: Grid, metres: np.ndarray, rays: np.ndarray, followed: np.ndarray, first: int, end: int
) -> None:
    width, (h, w), lens = metres.shape[1], owner.shape, grid.lens
    cells, near, settled, step = owner.ravel(), grid.inverse_depth.ravel(), np.empty(h * w, np.int16), uint32(w)
    for i in range(uint64(h * w - w - 1)):
        k, right, below = cells[i], i + uint64(1), i + uint64(w)
        settled[i] = k if (k == cells[right]) & (k == cells[below]) & (k == cells[below + uint64(1)]) else _MIXED
    corner = np.empty(width, np.uint32)
    fx, fy, cx, cy = float32(lens[FX]), float32(lens[FY]), float32(lens[CX]), float32(lens[CY])
    for row in range(first, end):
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
