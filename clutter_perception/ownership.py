"""From the CRF's labelling to images: every pixel with a reading gets one cuboid that holds it, or is clutter."""

import numpy as np

from .compiled import float32, int32, kernel, uint32, uint64
from .config import DepthConfig
from .crf.potentials import BUILT_FROM, HOLDS
from .geometry.boxes import CENTER, HALF
from .geometry.cuboid import MARGIN_M, MARGIN_PER_DEPTH
from .surfaces.grid import CX, CY, FX, FY, Grid

# A cell's owner is an index into the chosen cuboids, or one of these.
CLUTTERED, UNCLAIMED, UNREAD = -1, -2, -3
_SMALLER_FIRST = 0.1  # against the probability that the patch is of the cuboid's kind
_MIXED = -4  # the four cells around a pixel differ
_ROUNDING_M = 2e-4  # keeps a point within the margin after float32 and after a result file


def patch_owners(relation: np.ndarray, volumes: np.ndarray, objects: int, structure: np.ndarray,
                 ordered: np.ndarray) -> np.ndarray:  # fmt: skip
    """(P,) owners. A cuboid built from a patch comes before one that only holds it; then kind counts, then size."""
    is_object = (np.arange(len(relation)) < objects)[:, None]
    claim = (relation == BUILT_FROM) + np.where(
        is_object, 1 - structure + _SMALLER_FIRST / (1 + np.cbrt(volumes))[:, None], structure
    )
    claim = np.vstack([np.where(relation >= HOLDS, claim, -1), np.zeros(len(structure))])
    best = claim.argmax(axis=0)
    return np.where(ordered, np.where(best < len(relation), best, UNCLAIMED), CLUTTERED)


def paint(metres: np.ndarray, rays: np.ndarray, depth: DepthConfig, grid: Grid, owner: np.ndarray, boxes: np.ndarray,
          strict: bool) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """The clutter mask and the instance image, whose ids count `boxes` from 1.

    A pixel follows the cell around it that is closest in depth. If that cell's cuboid does not hold it, another may;
    and if none does it is clutter, unless `strict` is off.
    """
    axes = boxes[:, :3]
    frames = np.dstack([axes, axes @ boxes[:, CENTER, :, None], boxes[:, HALF]]).astype(np.float32).reshape(-1, 15)
    limits = np.array([max(depth.min, 1e-30), depth.max], np.float32)
    return _paint(metres, rays, limits, grid.lens.astype(np.float32), grid.nearness, owner, frames, strict)


@kernel
def _slack(frames: np.ndarray, k: int, x: float, y: float, z: float) -> float:
    """How far a point is within a cuboid's margin. Per axis, a frame has its direction, centre and half size."""
    a = abs(frames[k, 0] * x + frames[k, 1] * y + frames[k, 2] * z - frames[k, 3]) - frames[k, 4]
    b = abs(frames[k, 5] * x + frames[k, 6] * y + frames[k, 7] * z - frames[k, 8]) - frames[k, 9]
    c = abs(frames[k, 10] * x + frames[k, 11] * y + frames[k, 12] * z - frames[k, 13]) - frames[k, 14]
    return float32(MARGIN_M - _ROUNDING_M) + float32(MARGIN_PER_DEPTH) * z - max(a, b, c)


@kernel
def _follow_cells(depths: np.ndarray, corner: np.ndarray, settled: np.ndarray, owner: np.ndarray, nearness: np.ndarray,
                  chosen: np.ndarray) -> None:  # fmt: skip
    """Set `chosen` to the owner that each pixel of a row follows."""
    cells, near, w = owner.ravel(), nearness.ravel(), uint32(owner.shape[1])
    for column in range(len(depths)):
        cell = corner[column]
        k = settled[cell]
        if k == _MIXED:
            least, here = float32(np.inf), float32(1) / depths[column]
            for other in (cell + uint32(0), cell + uint32(1), cell + w, cell + w + uint32(1)):
                step, offered = abs(near[other] - here), cells[other]
                k, least = offered if step < least else k, min(step, least)
        chosen[column] = k


@kernel
def _paint(metres: np.ndarray, rays: np.ndarray, limits: np.ndarray, lens: np.ndarray, nearness: np.ndarray,
           owner: np.ndarray, frames: np.ndarray, strict: bool) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    (height, width), (h, w) = metres.shape, owner.shape
    cells, settled, step = owner.ravel(), np.empty(h * w, np.int16), uint64(w)
    for i in range(uint64(h * w - w - 1)):
        k, right = cells[i], i + uint64(1)
        settled[i] = k if (k == cells[right]) & (k == cells[i + step]) & (k == cells[right + step]) else _MIXED
    clutter, instances = np.empty((height, width), np.bool_), np.empty((height, width), np.uint16)
    corner, chosen, stray = np.empty(width, np.uint32), np.empty(width, np.int16), np.empty(width, np.bool_)
    near, far, fx, fy, cx, cy = limits[0], limits[1], lens[FX], lens[FY], lens[CX], lens[CY]
    for row in range(height):
        across, down, depths, ids, cluttered = rays[0, row], rays[1, row], metres[row], instances[row], clutter[row]
        for column in range(width):
            u, v = int32(across[column] * fx + cx), int32(down[column] * fy + cy)
            corner[column] = min(max(v, 0), h - 2) * w + min(max(u, 0), w - 2)
        _follow_cells(depths, corner, settled, owner, nearness, chosen)
        start = uint64(0)
        while start < width:  # a run of one owner vectorises
            k, end = chosen[start], start + uint64(1)
            while end < width and chosen[end] == k:
                end += uint64(1)
            for at in range(start, end if k >= 0 else start):
                stray[at] = _slack(frames, uint32(k), across[at] * depths[at], down[at] * depths[at], depths[at]) < 0
            start = end
        for column in range(width):
            k, read = chosen[column], (depths[column] >= near) & (depths[column] <= far)
            stray[column] = read & (((k >= 0) & stray[column]) | (k < CLUTTERED))
            ids[column], cluttered[column] = (k + 1) * (read & (k >= 0)), read & (k == CLUTTERED)
        for column in range(width):
            if stray[column]:
                best, most, z = -1, float32(0), depths[column]
                for other in range(len(frames)):
                    slack = _slack(frames, uint32(other), across[column] * z, down[column] * z, z)
                    best, most = other if slack > most else best, max(slack, most)
                ids[column], cluttered[column] = best + 1, strict & (best < 0)
    return clutter, instances
