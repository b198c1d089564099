"""The working grid: every frame is resampled to an ideal pinhole image of about the same number of cells."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..compiled import float32, int32, kernel, uint32
from ..geometry.camera import Camera

CELLS = 256 * 192
FX, FY, CX, CY = range(4)  # the entries of a lens
_SIDE_CELLS = (16, 1024)  # bounds the grid of an absurdly thin image
_WIDEST_RAY = 2.0  # tangent of the half angle of view that the grid of a distorted image covers
_SAME_SURFACE = 0.02  # pixels whose depths differ by a larger share are not blended


class Grid(NamedTuple):
    lens: np.ndarray  # fx, fy, cx, cy in cells
    inverse_depth: np.ndarray  # (h, w) float32, 0 for no reading: planes and sensor noise are linear in it


class Layout(NamedTuple):
    """Where the cells lie in the input image."""

    lens: np.ndarray
    columns: np.ndarray  # (h, w) float32
    rows: np.ndarray
    taps: Sequence[np.ndarray]  # the same in fixed point, on which OpenCV 4 and 5 agree


def sample_depth(metres: np.ndarray, camera: Camera, cells: int = CELLS) -> Grid:
    """`metres` is float32, with 0 for no reading. Any number of cells covers the same field of view."""
    lens, columns, rows, _ = layout(camera, metres.shape, cells)
    return Grid(lens, _sample_inverse_depth(metres, columns, rows))


def sample_colour(rgb: np.ndarray, camera: Camera, cells: int = CELLS) -> np.ndarray:
    """(h, w, 3) uint8."""
    taps = layout(camera, rgb.shape[:2], cells).taps
    return np.asarray(cv2.remap(rgb, taps[0], taps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def lab_planes(rgb: np.ndarray) -> np.ndarray:
    """(3, h, w) float32 Lab colour."""
    return np.array(cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)), np.float32)


@lru_cache(maxsize=8)
def layout(camera: Camera, shape: tuple[int, ...], cells: int = CELLS) -> Layout:
    height, width = shape
    pixels_per_cell = math.sqrt(height * width / cells)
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
    return Layout(lens, columns, rows, cv2.convertMaps(columns, rows, cv2.CV_16SC2))


@kernel
def _sample_inverse_depth(metres: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Bilinear over those of four pixels that lie on one surface, which also closes one-pixel gaps."""
    height, width = metres.shape
    h, w = columns.shape
    inverse_depth, depths, weights = (
        np.empty((h, w), np.float32),
        np.empty((4, w), np.float32),
        np.empty((4, w), np.float32),
    )
    pixels, corner = metres.ravel(), np.empty(w, np.uint32)
    right, below = uint32(width > 1), uint32(width * (height > 1))
    zero, one, least = float32(0), float32(1), float32(1e-3)
    for v in range(h):  # three loops, so that the first and the last vectorise
        for u in range(w):
            x, y = columns[v, u], rows[v, u]
            inside = float32((x > -one) & (x < width) & (y > -one) & (y < height))
            left, top = max(min(int32(x), width - 2), 0), max(min(int32(y), height - 2), 0)
            s, t = min(max(x - float32(left), zero), one), min(max(y - float32(top), zero), one)
            corner[u] = top * width + left
            weights[0, u], weights[1, u] = inside * ((one - s) * (one - t) + least), inside * (s * (one - t) + least)
            weights[2, u], weights[3, u] = inside * ((one - s) * t + least), inside * (s * t + least)
        for u in range(w):
            at = corner[u]
            depths[0, u], depths[1, u] = pixels[at], pixels[at + right]
            depths[2, u], depths[3, u] = pixels[at + below], pixels[at + below + right]
        for u in range(w):
            anchor, heaviest, total, weight = zero, zero, zero, zero
            for i in range(4):
                z, share = depths[i, u], weights[i, u]
                better = (share > heaviest) & (z > zero)
                anchor, heaviest = z if better else anchor, share if better else heaviest
            for i in range(4):
                z, share = depths[i, u], weights[i, u]
                share *= float32(abs(z - anchor) <= float32(_SAME_SURFACE) * anchor)
                total, weight = total + share * z, weight + share
            inverse_depth[v, u] = weight / total if anchor > zero else zero
    return inverse_depth
