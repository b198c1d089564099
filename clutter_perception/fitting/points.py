"""The full-resolution points of a chosen object."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import Box, outside
from ..geometry.noise import depth_noise

_MOST_POINTS = 2500
_RIM_FACTOR = 1.3  # the cells around an object add about this many
_SLACK_SHARE, _FLOATING_SHARE = 0.008, 0.012  # of the depth: outside the box, and from both neighbouring pixels
_CLEAR_NOISES, _CLEAR_M = 1.5, 0.001  # above the support


class Pixels(NamedTuple):
    """The input's depth, and where the grid's cells lie in it."""

    metres: np.ndarray  # (H, W)
    rays: np.ndarray  # (2, H, W)
    columns: np.ndarray  # (h, w)
    rows: np.ndarray


@kernel
def cell_windows(owner: np.ndarray, count: int) -> np.ndarray:
    """Each object's top, bottom, left and right cell, and its number of cells."""
    windows = np.zeros((count, 5), np.int64)
    for v in range(owner.shape[0]):
        for u in range(owner.shape[1]):
            k = owner[v, u]
            if 0 <= k < count:
                if windows[k, 4] == 0:
                    windows[k, 0], windows[k, 2] = v, u
                windows[k, 1], windows[k, 2], windows[k, 3] = v, min(windows[k, 2], u), max(windows[k, 3], u)
                windows[k, 4] += 1
    return windows


@kernel
def gather_points(
    k: int, window: np.ndarray, owner: np.ndarray, objects: int, pixels: Pixels, seen: Box, box: Box, plane: np.ndarray
) -> np.ndarray:
    """(3, N) points of the pixels in and just around an object's cells, clear of its support."""
    metres, rays, columns, rows = pixels
    (h, w), (height, width) = owner.shape, metres.shape
    top, bottom, left, right = (
        max(window[0] - 1, 0),
        min(window[1] + 1, h - 1),
        max(window[2] - 1, 0),
        min(window[3] + 1, w - 1),
    )
    pixels_per_cell = math.sqrt(height * width / (h * w))
    step = max(pixels_per_cell * math.sqrt(_RIM_FACTOR * window[4] / _MOST_POINTS), 1.0) / pixels_per_cell  # in cells
    points, n, noise = np.empty((3, 2 * _MOST_POINTS), np.float32), 0, depth_noise(seen.center[2])
    slack = 2 * noise + _SLACK_SHARE * seen.center[2]
    for i in range(int((bottom - top) / step) + 1):
        for j in range(int((right - left) / step) + 1):
            y, x = top + i * step, left + j * step
            v, u = min(int(y), h - 2), min(int(x), w - 2)
            corners = (owner[v, u], owner[v, u + 1], owner[v + 1, u], owner[v + 1, u + 1])
            nearest = corners[2 * (y - v > 0.5) + (x - u > 0.5)]
            if k not in corners or (nearest != k and 0 <= nearest < objects) or n == points.shape[1]:
                continue
            column = int(columns[v, u] + (x - u) * (columns[v, u + 1] - columns[v, u]) + 0.5)
            row = int(rows[v, u] + (y - v) * (rows[v + 1, u] - rows[v, u]) + 0.5)
            if not (0 < column < width - 1 and 0 < row < height - 1):
                continue
            z, steep = np.float64(metres[row, column]), _FLOATING_SHARE * metres[row, column] + noise
            across = min(abs(metres[row, column - 1] - z), abs(metres[row, column + 1] - z))
            down = min(abs(metres[row - 1, column] - z), abs(metres[row + 1, column] - z))
            a, b = rays[0, row, column] * z, rays[1, row, column] * z
            clear = a * plane[0] + b * plane[1] + z * plane[2] - plane[3] > _CLEAR_NOISES * noise + _CLEAR_M
            if (
                z > 0
                and max(across, down) < steep
                and clear
                and min(outside(seen, a, b, z), outside(box, a, b, z)) < slack
            ):
                points[0, n], points[1, n], points[2, n] = a, b, z
                n += 1
    return points[:, :n].copy()
