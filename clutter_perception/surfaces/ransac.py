"""Planar faces, peeled from each smooth surface by RANSAC."""

import math

import numpy as np

from ..compiled import kernel
from ..geometry.noise import depth_noise
from ..geometry.planes import COUNT, MOMENTS, X, Y, Z, refine_normal
from .graph import members_of
from .regions import Regions

_DRAWS, _REFITS = 6, 2
_INLIER_COSINE = math.cos(math.radians(25))
_INLIER_NOISE_LEVELS, _INLIER_SHARE_OF_DEPTH = 1.5, 0.003


@kernel
def _consensus(
    planes: np.ndarray, sums: np.ndarray, seed: int, inlier: np.ndarray, moments: np.ndarray, normal: np.ndarray
) -> float:
    """Start from one patch's plane and refit it to its inliers. Marks those and returns their cells.

    A row of `planes` is a patch's centre, normal and tolerance.
    """
    x, y, z, cells = planes[seed, 0], planes[seed, 1], planes[seed, 2], 0.0
    for c in range(3):
        normal[c] = planes[seed, 3 + c]
    for refits_left in range(_REFITS, -1, -1):
        a, b, c = normal[0], normal[1], normal[2]
        for column in range(MOMENTS):
            moments[column] = 0.0
        for i in range(len(planes)):
            distance = a * (planes[i, 0] - x) + b * (planes[i, 1] - y) + c * (planes[i, 2] - z)
            facing = a * planes[i, 3] + b * planes[i, 4] + c * planes[i, 5]
            inlier[i] = ((abs(distance) < planes[i, 6]) & (facing > _INLIER_COSINE)) | (i == seed)
            for column in range(MOMENTS if inlier[i] else 0):
                moments[column] += sums[i, column]
        cells = moments[COUNT]
        if refits_left:
            refine_normal(moments, normal)
            x, y, z = moments[X] / cells, moments[Y] / cells, moments[Z] / cells
    return cells


@kernel
def find_faces(patches: Regions, surface: np.ndarray, surfaces: int) -> tuple[np.ndarray, int]:
    """Each patch's face, and how many there are. A patch has a normal, so one patch is a minimal sample."""
    nodes, starts = members_of(surface, surfaces)
    planes, sums = np.empty((len(nodes), 7)), np.empty((len(nodes), MOMENTS))
    for i, patch in enumerate(nodes):
        for c in range(3):
            planes[i, c], planes[i, 3 + c] = patches.centre[patch, c], patches.normal[patch, c]
        planes[i, 6] = _INLIER_NOISE_LEVELS * depth_noise(planes[i, 2]) + _INLIER_SHARE_OF_DEPTH * planes[i, 2]
        for column in range(MOMENTS):
            sums[i, column] = patches.sums[patch, column]
    face, faces, state = np.empty(len(nodes), np.int64), 0, 1
    drawn, best = np.empty(len(nodes), np.bool_), np.empty(len(nodes), np.bool_)
    normal, moments = np.empty(3), np.empty(MOMENTS)
    for index in range(surfaces):
        first, left = starts[index], starts[index + 1] - starts[index]
        while left > 0:
            best[0], most = True, 0.0
            for _ in range(min(_DRAWS, left - 1)):
                state = state * 48271 % 2147483647  # a fixed sequence: the same frame gives the same faces
                cells = _consensus(planes[first : first + left], sums[first:], state % left, drawn, moments, normal)
                if cells > most:
                    drawn, best, most = best, drawn, cells
            kept = first
            for i in range(first, first + left):
                if best[i - first]:
                    face[nodes[i]] = faces
                    continue
                nodes[kept] = nodes[i]
                for column in range(7):
                    planes[kept, column] = planes[i, column]
                for column in range(MOMENTS):
                    sums[kept, column] = sums[i, column]
                kept += 1
            left, faces = kept - first, faces + 1
    return face, faces
