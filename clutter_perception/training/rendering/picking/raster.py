"""Which triangle each pixel sees, and how far away."""

import math

import numpy as np

from ....compiled import kernel

NOTHING = -1
PARALLEL_M = 20.0  # how far from the origin a parallel projection looks
_NEAR_M = 0.02
_OVERLAP_PX = 1e-6  # between neighbouring triangles, so that rounding leaves no crack


def parallel_projection(points: np.ndarray, pixel_m: float, middle_px: float) -> np.ndarray:
    """Homogeneous pixels of (N, 3) points, as seen from far up their z axis. Depth is PARALLEL_M less z."""
    depth = PARALLEL_M - points[:, 2:]
    return np.hstack([(points[:, :2] / pixel_m + middle_px) * depth, depth])


@kernel
def edge_function(p: np.ndarray, i: int, j: int) -> tuple[float, float, float]:
    """The line through two homogeneous pixels. Its value at a pixel is proportional to the third vertex's weight."""
    return (
        p[i, 1] * p[j, 2] - p[i, 2] * p[j, 1],
        p[i, 2] * p[j, 0] - p[i, 0] * p[j, 2],
        p[i, 0] * p[j, 1] - p[i, 1] * p[j, 0],
    )


@kernel
def rasterise(pixels: np.ndarray, faces: np.ndarray, depth: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """Draw triangles of (N, 3) homogeneous `pixels` wherever they are nearer than `depth`.

    Updates the images `depth` and `nearest`. Returns how many pixels each face covers, hidden or not.
    Working in homogeneous pixels spares clipping the triangles that pass behind the camera.
    """
    height, width = depth.shape
    covered = np.zeros(len(faces), np.int32)
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        top, bottom = 0, height
        if min(pixels[i, 2], pixels[j, 2], pixels[k, 2]) > _NEAR_M:
            ys = pixels[i, 1] / pixels[i, 2], pixels[j, 1] / pixels[j, 2], pixels[k, 1] / pixels[k, 2]
            top, bottom = max(math.ceil(min(ys) - _OVERLAP_PX), 0), min(math.floor(max(ys) + _OVERLAP_PX) + 1, height)
        if top >= bottom or max(pixels[i, 2], pixels[j, 2], pixels[k, 2]) <= _NEAR_M:
            continue
        edges = edge_function(pixels, j, k), edge_function(pixels, k, i), edge_function(pixels, i, j)
        volume = edges[0][0] * pixels[i, 0] + edges[0][1] * pixels[i, 1] + edges[0][2] * pixels[i, 2]
        if abs(volume) < 1e-5 * abs(pixels[i, 2] * pixels[j, 2] * pixels[k, 2]):
            continue
        scale = 1 / volume
        slope = (edges[0][0] + edges[1][0] + edges[2][0]) * scale
        for row in range(top, bottom):
            left, right, start = 0.0, width - 1.0, 0.0
            for edge in range(3):
                rise, level = edges[edge][0] * scale, (edges[edge][1] * row + edges[edge][2]) * scale
                start += level
                if rise > 1e-12:
                    left = max(left, -level / rise - _OVERLAP_PX)
                elif rise < -1e-12:
                    right = min(right, -level / rise + _OVERLAP_PX)
                elif level < -1e-9:
                    right = -1.0
            if left > right:
                continue
            first, end = math.ceil(left), math.floor(right) + 1
            covered[face] += end - first
            for column in range(first, end):
                z = 1 / (start + slope * column)
                if _NEAR_M < z < depth[row, column]:
                    depth[row, column], nearest[row, column] = z, face
    return covered
