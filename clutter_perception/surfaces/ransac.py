"""Planar faces, peeled from each smooth surface by RANSAC."""

import math

import numpy as np

from ..compiled import kernel
from ..geometry.boxes import dot
from ..geometry.planes import MOMENTS, X, depth_noise, refine_normal
from .graph import members_of
from .regions import Regions

_DRAWS = 6
_INLIER_COSINE = math.cos(math.radians(25))
_INLIER_NOISE_LEVELS, _INLIER_SHARE_OF_DEPTH = 1.5, 0.003


@kernel
def _is_inlier(patches: Regions, patch: int, normal: np.ndarray, offset: float) -> bool:
    z = patches.centre[patch, 2]
    tolerance = _INLIER_NOISE_LEVELS * depth_noise(z) + _INLIER_SHARE_OF_DEPTH * z
    return (
        abs(dot(patches.centre[patch], normal) - offset) < tolerance
        and dot(patches.normal[patch], normal) > _INLIER_COSINE
    )


@kernel
def _consensus(patches: Regions, rest: np.ndarray, seed: int, normal: np.ndarray, moments: np.ndarray) -> float:
    """Start from one patch's plane and refit it to its inliers. Sets `normal` and returns the offset."""
    for c in range(3):
        normal[c] = patches.normal[seed, c]
    offset = dot(normal, patches.centre[seed])
    for _ in range(2):
        for column in range(MOMENTS):
            moments[column] = 1e-3 * patches.sums[seed, column]
        for patch in rest:
            if _is_inlier(patches, patch, normal, offset):
                for column in range(MOMENTS):
                    moments[column] += patches.sums[patch, column]
        refine_normal(moments, normal)
        offset = dot(normal, moments[X:]) / moments[0]
    return offset


@kernel
def find_faces(patches: Regions, surface: np.ndarray, surfaces: int) -> tuple[np.ndarray, int]:
    """Each patch's face, and how many there are. A patch has a normal, so one patch is a minimal sample."""
    nodes, starts = members_of(surface, surfaces)
    face, faces = np.empty(len(surface), np.int64), 0
    normal, moments, state = np.empty(3), np.empty(MOMENTS), 1
    for index in range(surfaces):
        rest = nodes[starts[index] : starts[index + 1]]
        while len(rest) > 0:
            seed, most = rest[0], 0.0
            for _ in range(min(_DRAWS, len(rest) - 1)):
                state = state * 48271 % 2147483647  # a fixed sequence: the same frame gives the same faces
                drawn = rest[state % len(rest)]
                _consensus(patches, rest, drawn, normal, moments)
                if moments[0] > most:
                    seed, most = drawn, moments[0]
            offset, left = _consensus(patches, rest, seed, normal, moments), 0
            for patch in rest:
                if patch == seed or _is_inlier(patches, patch, normal, offset):
                    face[patch] = faces
                else:
                    rest[left] = patch
                    left += 1
            rest, faces = rest[:left], faces + 1
    return face, faces
