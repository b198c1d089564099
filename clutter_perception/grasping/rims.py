"""The rim of a bin or tote. Fingers must never close on it, even where the detector took it for part of an object."""

import cv2
import numpy as np

from .space import Space

_WIDEST_M, _LEAST_RISE_M = 0.04, 0.03  # a ridge is narrower than the first, and stands this high over both its sides
_LEVEL_M = 0.012  # about the rim's height
_LEAST_SIDES_M = (0.1, 0.28)  # of the rectangle around a rim: a book on edge is narrower, and a bowl is shorter
_OUTER_SHARE = 0.6
_STRIDE, _SAMPLE = 2, 50


def find_rims(space: Space, up: np.ndarray, distance: float) -> np.ndarray:
    """(N, 3) points on thin, level ridges that run around a large area."""
    cell_m = _STRIDE * space.spacing(distance)
    # Of each block of cells the nearest counts, so that a thin wall is not skipped. A gap counts as far.
    depth = np.where(space.depth > 0, space.depth, space.depth.max())
    depth = np.ascontiguousarray(cv2.erode(depth, np.ones((_STRIDE, _STRIDE), np.uint8))[::_STRIDE, ::_STRIDE])
    window = np.ones((2 * round(_WIDEST_M / cell_m / 2) + 1,) * 2, np.uint8)
    ridges = cv2.morphologyEx(depth, cv2.MORPH_BLACKHAT, window) > _LEAST_RISE_M
    _, labels, sizes, _ = cv2.connectedComponentsWithStats(cv2.dilate(ridges.view(np.uint8), np.ones((3, 3), np.uint8)))
    spans = np.hypot(sizes[1:, cv2.CC_STAT_WIDTH], sizes[1:, cv2.CC_STAT_HEIGHT]) * cell_m
    rims = [np.empty((0, 3))]
    for label in 1 + np.flatnonzero(spans > _LEAST_SIDES_M[1] / 2):  # it may be twice as far away as the objects
        cells = np.nonzero(ridges & (labels == label))
        x, y = (ray[::_STRIDE, ::_STRIDE][cells] for ray in space.rays)
        points = np.column_stack([x, y, np.ones_like(x)]) * depth[cells][:, None]
        heights = points @ up
        points = points[np.abs(heights - np.sort(heights)[int(0.7 * len(heights))]) < _LEVEL_M]
        if _encloses((points @ np.linalg.svd(up[None])[2][1:].T).astype(np.float32)):
            rims.append(points)
    return np.concatenate(rims)


def _encloses(plan: np.ndarray) -> bool:
    """Whether (N, 2) points run around a large area, and do not lie all over it as a crowd of thin objects does."""
    if not (np.sort(cv2.minAreaRect(plan)[1]) > _LEAST_SIDES_M).all():
        return False
    hull, sample = cv2.convexHull(plan), plan[:: len(plan) // _SAMPLE + 1].tolist()
    return bool(np.mean([cv2.pointPolygonTest(hull, point, True) < _WIDEST_M / 2 for point in sample]) > _OUTER_SHARE)


def closes_on(
    points: np.ndarray, poses: tuple[np.ndarray, np.ndarray], openings: np.ndarray, width: float
) -> np.ndarray:
    """(G,) whether any of (N, 3) points lies between fingers of that width. `poses` are rotations and positions."""
    x, y, z = np.moveaxis((points - poses[1][:, None]) @ poses[0], 2, 0)
    return np.asarray(((np.abs(x) < width / 2) & (np.abs(y) < openings[:, None] / 2) & (z < 0)).any(axis=1))
