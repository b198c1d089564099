"""A partition of the grid at one level: superpixels, patches or faces."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import dot
from ..geometry.noise import depth_noise
from ..geometry.planes import COUNT, X, normalise, refine_normal
from .borders import BEHIND, IN_FRONT, LENGTH, merge_borders
from .descriptors import LAB, NORMAL
from .graph import pool

_DEGREES_PER_M = 4.0  # normals grow noisier with depth
_NOISIEST_M = 4.0
_LIGHTNESS_WEIGHT = 0.5  # shading changes lightness


class Regions(NamedTuple):
    sums: np.ndarray  # (N, SUMS), see `descriptors`
    cells: np.ndarray  # (N,) size on the grid
    centre: np.ndarray  # (N, 3)
    normal: np.ndarray  # (N, 3), facing the camera
    colour: np.ndarray  # (N, 3) mean Lab
    pairs: np.ndarray  # (E, 2) touching regions
    borders: np.ndarray  # (E, BORDER_SUMS), see `borders`


def summarise(sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray) -> Regions:
    return Regions(sums, *_means(sums), pairs, borders)


def merge(regions: Regions, labels: np.ndarray, count: int) -> Regions:
    return summarise(pool(regions.sums, labels, count), *merge_borders(regions.pairs, regions.borders, labels, count))


@kernel
def _means(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n = len(sums)
    cells, centre, normal, colour = np.empty(n), np.empty((n, 3)), np.empty((n, 3)), np.empty((n, 3))
    for i in range(n):
        cells[i] = sums[i, COUNT]
        for c in range(3):
            centre[i, c], colour[i, c] = sums[i, X + c] / cells[i], sums[i, LAB + c] / cells[i]
            normal[i, c] = sums[i, NORMAL + c] - 1e-6 * centre[i, c]
        normalise(normal[i])
        refine_normal(sums[i], normal[i])
    return cells, centre, normal, colour


@kernel
def alike(regions: Regions, degrees: float, noise_levels: float, colour_distance: float) -> np.ndarray:
    """Which touching pairs continue one surface, within the given differences."""
    centre, normal, colour, borders = regions.centre, regions.normal, regions.colour, regions.borders
    close = np.empty(len(regions.pairs), np.bool_)
    for edge in range(len(close)):
        a, b = regions.pairs[edge, 0], regions.pairs[edge, 1]
        offset, contrast = 0.0, 0.0
        for c in range(3):
            direction = regions.cells[a] * normal[a, c] + regions.cells[b] * normal[b, c]
            offset += (centre[a, c] - centre[b, c]) * direction / (regions.cells[a] + regions.cells[b])
            contrast += ((colour[a, c] - colour[b, c]) * (_LIGHTNESS_WEIGHT if c == 0 else 1.0)) ** 2
        close[edge] = (
            2 - 2 * dot(normal[a], normal[b])
            < math.radians(degrees + _DEGREES_PER_M * min(centre[a, 2], _NOISIEST_M)) ** 2
            and abs(offset) < noise_levels * depth_noise(centre[a, 2])
            and contrast < colour_distance**2
            and borders[edge, IN_FRONT] + borders[edge, BEHIND] < borders[edge, LENGTH] / 2
        )
    return close
