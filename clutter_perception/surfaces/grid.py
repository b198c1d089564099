"""The working grid: every frame is resampled to an ideal pinhole image of about the same number of cells."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..compiled import kernel
from ..geometry.camera import Camera

CELLS = 256 * 192
FX, FY, CX, CY = range(4)  # the entries of a lens
_SIDE_CELLS = (16, 1024)  # bounds the grid of an absurdly thin image
_WIDEST_RAY = 2.0  # tangent of the half angle of view that the grid of a distorted image covers
_SAME_SURFACE = 0.02  # pixels whose depths differ by a larger share are not blended


@dataclass(frozen=True, eq=False)
class Grid:
    lens: np.ndarray  # fx, fy, cx, cy in cells
    nearness: np.ndarray  # (h, w) float32 inverse depth, 0 for no reading: planes and sensor noise are linear in it
    columns: np.ndarray  # (h, w) float32: where each cell lies in the input
    rows: np.ndarray


def resample(rgb: np.ndarray, metres: np.ndarray, camera: Camera, near: float, far: float) -> tuple[Grid, np.ndarray]:
    """The grid, and its (3, h, w) float32 Lab colour."""
    lens, columns, rows = _layout(camera, *metres.shape)
    colour = cv2.cvtColor(cv2.remap(rgb, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
                          cv2.COLOR_RGB2Lab)  # fmt: skip
    nearness = _sample_nearness(metres, columns, rows, np.float32(near), np.float32(far))
    return Grid(lens, nearness, columns, rows), np.array(cv2.split(colour), np.float32)


@lru_cache(maxsize=8)
def _layout(camera: Camera, height: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The grid's lens, and the input column and row of each cell."""
    pixels_per_cell = math.sqrt(height * width / CELLS)
    h, w = (int(np.clip(round(side / pixels_per_cell), *_SIDE_CELLS)) for side in (height, width))
    if camera.distortion:
        rays = np.nan_to_num(camera.rays((height, width))).clip(-_WIDEST_RAY, _WIDEST_RAY)
        low, high = rays.min(axis=(1, 2)), rays.max(axis=(1, 2))
    else:
        low = -np.array([(camera.cx + 0.5) / camera.fx, (camera.cy + 0.5) / camera.fy])
        high = low + np.array([width / camera.fx, height / camera.fy])
    focal = np.array([w, h]) / np.maximum(high - low, 1e-6)
    lens = np.concatenate([focal, -low * focal - 0.5])
    v, u = np.indices((h, w)).reshape(2, -1)
    pixels = camera.project(np.c_[(u - lens[CX]) / lens[FX], (v - lens[CY]) / lens[FY], np.ones(h * w)])
    columns, rows = np.ascontiguousarray(pixels.T.reshape(2, h, w), np.float32)
    return lens, columns, rows


@kernel
def _sample_nearness(metres: np.ndarray, columns: np.ndarray, rows: np.ndarray, near: float, far: float) -> np.ndarray:
    """Bilinear over those of four pixels that lie on one surface, which also closes one-pixel gaps."""
    height, width = metres.shape
    nearness = np.zeros(columns.shape, np.float32)
    zero, one, least = np.float32(0), np.float32(1), np.float32(1e-3)
    for v in range(columns.shape[0]):
        for u in range(columns.shape[1]):
            x, y = columns[v, u], rows[v, u]
            if not (-1 < x < width and -1 < y < height):
                continue
            x, y = max(x, zero), max(y, zero)
            left, top = np.uint32(x), np.uint32(y)
            right, bottom = np.uint32(min(left + 1, width - 1)), np.uint32(min(top + 1, height - 1))
            s, t = x - np.float32(left), y - np.float32(top)
            depths = (metres[top, left], metres[top, right], metres[bottom, left], metres[bottom, right])
            weights = ((one - s) * (one - t) + least, s * (one - t) + least, (one - s) * t + least, s * t + least)
            anchor, heaviest = zero, zero
            for i in range(4):
                if (weights[i] > heaviest) & (depths[i] > zero) & (depths[i] >= near) & (depths[i] <= far):
                    anchor, heaviest = depths[i], weights[i]
            total, weight = zero, zero
            for i in range(4):
                share = weights[i] if abs(depths[i] - anchor) <= np.float32(_SAME_SURFACE) * anchor else zero
                total += share * depths[i]
                weight += share
            if anchor > zero:
                nearness[v, u] = weight / total
    return nearness
