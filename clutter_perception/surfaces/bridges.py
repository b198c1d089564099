"""Joins the pieces of a plane that something nearer cuts apart, so that they can become one object."""

import math

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import dot
from ..geometry.noise import depth_noise
from .borders import BORDER_SUMS, GAP, LENGTH
from .free_space import EMPTY, SURFACE, visibility
from .graph import members_of
from .grid import FX, Grid
from .regions import Regions

_SMALLEST_CELLS = 24
_MOST_FACES, _MOST_BRIDGES = 100, 60
_PARALLEL_COSINE = math.cos(math.radians(10))
_LONGEST_CELLS = 70
_PROBES = 6
_BORDER_CELLS = 8.0  # a bridge counts as a border of this length
_COPLANAR_SHARE = 0.004  # of the depth, beyond the noise


def bridged(patches: Regions, face: np.ndarray, faces: Regions, grid: Grid) -> Regions:
    large = np.argsort(-faces.cells, kind="stable")[
        : min(np.count_nonzero(faces.cells >= _SMALLEST_CELLS), _MOST_FACES)
    ]
    pairs, gaps = _find(patches.centre, face, faces, large, grid.inverse_depth, grid.lens)
    borders = np.zeros((len(pairs), BORDER_SUMS))
    borders[:, LENGTH], borders[:, GAP] = _BORDER_CELLS, _BORDER_CELLS * gaps
    return patches._replace(pairs=np.vstack([patches.pairs, pairs]), borders=np.vstack([patches.borders, borders]))


@kernel
def _nearest(centre: np.ndarray, among: np.ndarray, point: np.ndarray) -> tuple[int, float]:
    best, least = among[0], np.inf
    for p in among:
        distance = (centre[p, 0] - point[0]) ** 2 + (centre[p, 1] - point[1]) ** 2 + (centre[p, 2] - point[2]) ** 2
        best, least = (p, distance) if distance < least else (best, least)
    return best, math.sqrt(least)


@kernel
def _find(
    centre: np.ndarray, face: np.ndarray, faces: Regions, large: np.ndarray, inverse_depth: np.ndarray, lens: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest patches of coplanar faces with no empty space between them, and their distance in cells."""
    nodes, starts = members_of(face, len(faces.cells))
    rank, touching = np.full(len(faces.cells), len(large)), np.zeros((len(large) + 1, len(large) + 1), np.bool_)
    for i in range(len(large)):
        rank[large[i]] = i
    for edge in range(len(faces.pairs)):
        i, j = rank[faces.pairs[edge, 0]], rank[faces.pairs[edge, 1]]
        touching[min(i, j), max(i, j)] = True
    pairs, gaps, count = np.empty((_MOST_BRIDGES, 2), np.int64), np.empty(_MOST_BRIDGES), 0
    normal, middle = faces.normal, faces.centre
    for j in range(len(large)):
        for i in range(j):
            a, b = large[i], large[j]
            if touching[i, j] or count == _MOST_BRIDGES or dot(normal[a], normal[b]) < _PARALLEL_COSINE:
                continue
            tolerance = 2 * depth_noise(middle[b, 2]) + _COPLANAR_SHARE * middle[b, 2]
            if abs(dot(normal[a], middle[a]) - dot(normal[a], middle[b])) > tolerance:
                continue
            p, _ = _nearest(centre, nodes[starts[a] : starts[a + 1]], middle[b])
            q, distance = _nearest(centre, nodes[starts[b] : starts[b + 1]], centre[p])
            empty, covered = 0, 0
            for probe in range(_PROBES):
                t = (probe + 0.5) / _PROBES
                x, y, z = centre[p, 0], centre[p, 1], centre[p, 2]
                x, y, z = x + t * (centre[q, 0] - x), y + t * (centre[q, 1] - y), z + t * (centre[q, 2] - z)
                state = visibility(inverse_depth, lens, x, y, z, tolerance)
                empty, covered = empty + (state == EMPTY), covered + (state > SURFACE)
            gaps[count], pairs[count, 0], pairs[count, 1] = distance * lens[FX] / centre[q, 2], min(p, q), max(p, q)
            count += empty == 0 and covered > 0 and gaps[count] < _LONGEST_CELLS
    return pairs[:count], gaps[:count]
