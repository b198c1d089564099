"""From the CRF's labelling to images: every pixel with a reading gets one cuboid that holds it, or is clutter."""

import numpy as np

from .compiled import kernel
from .crf.potentials import BUILT_FROM, HOLDS
from .geometry.boxes import CENTER, HALF
from .geometry.cuboid import MARGIN_M, MARGIN_PER_DEPTH
from .surfaces.grid import CX, CY, FX, FY

# A cell's owner is an index into the chosen cuboids, or one of these.
CLUTTERED, UNCLAIMED, UNREAD = -1, -2, -3
_ROUNDING_M = 2e-4  # keeps a point within the margin after float32 and after a result file


def patch_owners(relation: np.ndarray, scores: np.ndarray, objects: int, structure: np.ndarray,
                 ordered: np.ndarray) -> np.ndarray:  # fmt: skip
    """(P,) owners. A cuboid built from a patch comes before one that only holds it; then its kind and score count."""
    is_object = (np.arange(len(relation)) < objects)[:, None]
    claim = (relation == BUILT_FROM) + np.where(is_object, 1 - structure + 0.1 * scores[:, None], structure)
    claim = np.vstack([np.where(relation >= HOLDS, claim, -1), np.zeros(len(structure))])
    best = claim.argmax(axis=0)
    return np.where(ordered, np.where(best < len(relation), best, UNCLAIMED), CLUTTERED)


@kernel
def _slack(frames: np.ndarray, k: int, x: float, y: float, z: float) -> float:
    """How far a point is within a cuboid's margin."""
    a = abs(frames[k, 0] * x + frames[k, 1] * y + frames[k, 2] * z - frames[k, 3]) - frames[k, 4]
    b = abs(frames[k, 5] * x + frames[k, 6] * y + frames[k, 7] * z - frames[k, 8]) - frames[k, 9]
    c = abs(frames[k, 10] * x + frames[k, 11] * y + frames[k, 12] * z - frames[k, 13]) - frames[k, 14]
    return np.float32(MARGIN_M - _ROUNDING_M) + np.float32(MARGIN_PER_DEPTH) * z - max(a, b, c)


@kernel
def paint(metres: np.ndarray, rays: np.ndarray, near: float, far: float, lens: np.ndarray, nearness: np.ndarray,
          owner: np.ndarray, boxes: np.ndarray, strict: bool) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """The clutter mask and the instance image, whose ids count `boxes` from 1.

    A pixel follows the cell around it that is closest in depth. If that cell's cuboid does not hold it, another may;
    and if none does it is clutter, unless `strict` is off.
    """
    (height, width), (h, w) = metres.shape, owner.shape
    frames = np.zeros((len(boxes), 16), np.float32)
    for k in range(len(boxes)):
        for axis in range(3):
            for c in range(3):
                frames[k, 5 * axis + c] = boxes[k, axis, c]
                frames[k, 5 * axis + 3] += boxes[k, axis, c] * boxes[k, CENTER, c]
            frames[k, 5 * axis + 4] = boxes[k, HALF, axis]
    cells, near_cells, settled = owner.ravel(), nearness.ravel(), np.full(h * w, UNREAD, np.int16)
    for i in range(h * w - w - 1):
        agreed = (cells[i] == cells[i + 1]) & (cells[i] == cells[i + w]) & (cells[i] == cells[i + w + 1])
        settled[i] = cells[i] if agreed else UNREAD
    clutter, instances = np.zeros((height, width), np.bool_), np.zeros((height, width), np.uint16)
    fx, fy, cx, cy = np.float32(lens[FX]), np.float32(lens[FY]), np.float32(lens[CX]), np.float32(lens[CY])
    corner, zero = np.empty(width, np.uint32), np.float32(0)
    for row in range(height):
        across, down, depths = rays[0, row], rays[1, row], metres[row]
        for column in range(width):
            u, v = np.int32(across[column] * fx + cx), np.int32(down[column] * fy + cy)
            corner[column] = min(max(v, 0), h - 2) * w + min(max(u, 0), w - 2)
        for column in range(width):
            z = depths[column]
            if not ((z > zero) & (z >= near) & (z <= far)):
                continue
            cell = corner[column]
            k = settled[cell]
            if k == UNREAD:
                least, here = np.float32(1e30), np.float32(1) / z
                for other in (cell + np.uint32(0), cell + np.uint32(1), cell + np.uint32(w), cell + np.uint32(w + 1)):
                    step = abs(near_cells[other] - here)
                    k, least = (cells[other], step) if step < least else (k, least)
            if k == CLUTTERED:
                clutter[row, column] = True
                continue
            x, y = across[column] * z, down[column] * z
            if k < 0 or _slack(frames, np.uint32(k), x, y, z) < zero:
                k, most = np.int16(-1), zero
                for other in range(len(boxes)):
                    slack = _slack(frames, np.uint32(other), x, y, z)
                    k, most = (np.int16(other), slack) if slack > most else (k, most)
                clutter[row, column] = strict & (k < 0)
            instances[row, column] = k + 1
    return clutter, instances
