"""The plane of a slab, and the patches that belong to it."""

import math

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import dot
from ..geometry.noise import depth_noise
from ..geometry.planes import COUNT, MOMENTS, X, Z, covariance_along, refine_normal
from ..surfaces.borders import BEHIND, IN_FRONT, LENGTH, TOUCHING_JUMP_SHARE
from ..surfaces.regions import Regions
from ..surfaces.supports import OFFSET
from .slab_bounds import LYING_COSINE, is_support, roughness

CLOSE_M = 1.5  # within this depth a small face still has a trusty normal, and an arm may reach it
_TRUSTED_CELLS = 150  # a smaller face beyond that depth takes the room's nearest axis for its normal
_REFITS = 4
_PARALLEL_COSINE = math.cos(math.radians(25))
_INLIER_SIGMAS = 2.5
_RIM_M = 0.035  # how far behind its face a wall's rim may reach
_SWEEPS = 3


@kernel
def fit_plane(patches: Regions, free: np.ndarray, seed: np.ndarray, plane: np.ndarray, axes: np.ndarray) -> float:
    """Fit `plane`, which comes with the normal of the `seed` patches, to all `free` ones that continue them.

    Returns how far its readings scatter, in metres: stereo cameras have several times a Kinect's noise.
    """
    centre, sums, normal, scatter = patches.centre, patches.sums, patches.normal, 0.0
    for refit in range(_REFITS):
        moments = np.zeros(MOMENTS)
        for p in range(len(free)):
            inlier = seed[p]
            if refit > 0 and free[p] and dot(plane, normal[p]) > _PARALLEL_COSINE:
                noise = 2 * depth_noise(centre[p, 2])
                limit = max(noise, min(_INLIER_SIGMAS * scatter, roughness(True, centre[p, 2])))
                inlier |= abs(dot(plane, centre[p]) - plane[OFFSET]) < limit
            for column in range(MOMENTS if inlier else 0):
                moments[column] += sums[p, column]
        small_and_far = moments[COUNT] < _TRUSTED_CELLS and moments[Z] > CLOSE_M * moments[COUNT]
        if small_and_far:
            _snap(plane, axes)
        else:
            refine_normal(moments, plane)
        plane[OFFSET] = dot(plane, moments[X:]) / moments[COUNT]
        scatter = math.sqrt(abs(covariance_along(moments, plane, plane)))
        if small_and_far:
            break
    return scatter


@kernel
def _snap(normal: np.ndarray, axes: np.ndarray) -> None:
    nearest = 0
    for axis in range(3):
        nearest = axis if abs(dot(normal, axes[axis])) > abs(dot(normal, axes[nearest])) else nearest
    sign = math.copysign(1.0, dot(normal, axes[nearest]))
    for c in range(3):
        normal[c] = sign * axes[nearest, c]


@kernel
def touching_pairs(regions: Regions) -> np.ndarray:
    """(E, 2) the pairs that touch in space, and not only in the image."""
    borders, pairs, count = regions.borders, np.empty_like(regions.pairs), 0
    for edge in range(len(borders)):
        pairs[count, 0], pairs[count, 1] = regions.pairs[edge, 0], regions.pairs[edge, 1]
        count += borders[edge, IN_FRONT] + borders[edge, BEHIND] < TOUCHING_JUMP_SHARE * borders[edge, LENGTH]
    return pairs[:count]


@kernel
def step_limit(scatter: float, z: float) -> float:
    """A thing that rises by more than this above a support is not the support's noise."""
    return max(_INLIER_SIGMAS * scatter, 2 * depth_noise(z))


@kernel
def grow(
    centre: np.ndarray, pairs: np.ndarray, eligible: np.ndarray, plane: np.ndarray, scatter: float, up: np.ndarray
) -> np.ndarray:
    """Which `eligible` patches are of the slab. `pairs` are those that touch.

    Near the camera, a support takes nothing that steps up from it, though it follows the sensor's slow warp.
    A wall there also takes its own rim, which lies behind its face.
    """
    support, upright = is_support(plane, up), abs(dot(plane, up)) < LYING_COSINE
    height, taken = np.empty(len(centre)), np.empty(len(centre), np.bool_)
    for p in range(len(centre)):
        height[p], z = dot(plane, centre[p]) - plane[OFFSET], centre[p, 2]
        raised = support and z < CLOSE_M and height[p] > step_limit(scatter, z)
        taken[p] = eligible[p] and abs(height[p]) < roughness(support, z) and not raised
    for _ in range(_SWEEPS):
        for edge in range(len(pairs)):
            a, b = pairs[edge, 0], pairs[edge, 1]
            inner, outer = (a, b) if taken[a] else (b, a)
            z = centre[outer, 2]
            if taken[inner] and not taken[outer] and eligible[outer] and z < CLOSE_M:
                smooth = abs(height[outer] - height[inner]) < step_limit(scatter, z) / 2
                warped = support and smooth and abs(height[outer]) < roughness(support, z)
                taken[outer] = warped or (upright and -_RIM_M < height[outer] < 0)
    return taken
