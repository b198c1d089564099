"""Fits a box to points: by its outline first, and then, if it is a plain box, by its faces."""

import math

import numpy as np

from ..compiled import int64, kernel, uint32
from ..geometry.box_kernels import THINNEST_M, Box, dot, set_bounds
from ..geometry.noise import depth_noise
from ..geometry.planes import cross, normalise, turn
from ..hypotheses.enclosing import extent, footprint

UPRIGHT_COSINE = 0.999
_LEAST_FACE_POINTS = 15
_PLAIN_SHARE = 0.8  # of a plain box's points lie on its faces
_SHOWN_SHARE = 0.05  # of the points, for a face to count as shown
_YAW_SEARCH_DEGREES = (4.0, 4.0, 2.0, 1.0, 0.5, 0.25)
_BINS = 256
_OUTER_QUANTILE, _INNER_QUANTILE = 0.01, 0.04
_FARTHEST_SLIDE = 0.01  # of a point's range; a grazing face would slide it anywhere
_EDGE_TOLERANCES = 1.5  # a point this near to a second face is on an edge
_SMALLER_FOOTPRINT = 0.995
_TOLERANCE_NOISES = (3.0, 2.5, 2.0, 1.8)  # one round of fitting each
_PRIOR_DEGREES = 3.0  # how well the turn is known before a round


@kernel
def _edges(points: np.ndarray, direction: np.ndarray) -> tuple[float, float]:
    """Where the points end along a direction, by two quantiles extended to zero: ragged edges then cancel out."""
    low, high = extent(points, direction[0], direction[1], direction[2])
    counts, per_bin = np.zeros(_BINS), _BINS / (high - low + 1e-4)
    for i in range(points.shape[1]):
        along = points[0, i] * direction[0] + points[1, i] * direction[1] + points[2, i] * direction[2]
        counts[min(max(int((along - low) * per_bin), 0), _BINS - 1)] += 1 / points.shape[1]
    inset = np.zeros(2)
    for end in range(2):
        total, outer = 0.0, -1.0
        for i in range(_BINS):
            total += counts[_BINS - 1 - i if end else i]
            outer = i + 0.5 if outer < 0 and total >= _OUTER_QUANTILE else outer
            if total >= _INNER_QUANTILE:
                beyond = (i + 0.5 - outer) * _OUTER_QUANTILE / (_INNER_QUANTILE - _OUTER_QUANTILE)
                inset[end] = max(outer - beyond, 0.0) / per_bin
                break
    return low + inset[0], max(high - inset[1], low + inset[0] + THINNEST_M)


@kernel
def _face_sums(
    box: Box, points: np.ndarray, faces: np.ndarray, tolerance: float, flat: np.ndarray
) -> tuple[np.ndarray, int]:
    """(3, 4, 4) moments of the points on each face alone, and how many points lie on any.

    Those go to `flat`, slid along their rays onto their face, which takes out the sensor's noise.
    """
    sums, at, count = np.zeros((3, 4, 4)), np.ones(4), 0
    for i in range(points.shape[1]):
        face, least, second = 0, np.inf, np.inf
        for axis in range(3):
            at[axis] = (
                points[0, i] * box.axes[axis, 0] + points[1, i] * box.axes[axis, 1] + points[2, i] * box.axes[axis, 2]
            )
            distance = abs(at[axis] - faces[axis])
            face, least, second = (axis, distance, least) if distance < least else (face, least, min(second, distance))
        if least < tolerance:
            slide = faces[face] / at[face] if second > tolerance and least < _FARTHEST_SLIDE * abs(faces[face]) else 1.0
            for c in range(3):
                flat[c, count] = points[c, i] * slide
            count += 1
            if second > _EDGE_TOLERANCES * tolerance:
                for a in range(4):
                    for b in range(a, 4):
                        sums[uint32(face), a, b] += at[a] * at[b]
    for face in range(3):
        for a in range(4):
            for b in range(a):
                sums[face, a, b] = sums[face, b, a]
    return sums, count


@kernel
def fit_faces(box: Box, turned: Box, points: np.ndarray, plane: np.ndarray, upright: bool) -> int:
    """Turn and size the box to the points. Returns how many faces show if they lie on them, as a plain box's do.

    `turned` is scratch.
    """
    if upright and dot(plane, box.axes[2]) > UPRIGHT_COSINE:
        for c in range(3):
            box.axes[2, c] = plane[c]
    cross(box.axes[2], box.axes[0], box.axes[1])
    normalise(box.axes[1])
    cross(box.axes[1], box.axes[2], box.axes[0])
    noise = depth_noise(box.center[2])
    for degrees in _YAW_SEARCH_DEGREES:
        best, least = 0.0, _SMALLER_FOOTPRINT * footprint(box, points, 0.0, 4 * noise)
        for yaw in (-math.radians(degrees), math.radians(degrees)):
            area = footprint(box, points, yaw, 4 * noise)
            best, least = (yaw, area) if area < least else (best, least)
        turn(box.axes, int64(2), best)
    low, high, faces, flat = np.empty(3), np.empty(3), np.empty(3), np.empty_like(points)
    for axis in range(3):
        low[axis], high[axis] = _edges(points, box.axes[axis])
        faces[axis] = low[axis] + noise if low[axis] > 0 else high[axis] - noise if high[axis] < 0 else np.inf
    set_bounds(box, low, high)
    for axis in range(3):
        for c in range(3):
            turned.axes[axis, c] = box.axes[axis, c]
    sums, count = np.zeros((3, 4, 4)), 0
    for noise_levels in _TOLERANCE_NOISES:
        sums, count = _face_sums(turned, points, faces, noise_levels * noise, flat)
        _settle_faces(turned, sums, faces, noise, upright)
    if count < _PLAIN_SHARE * points.shape[1]:
        return 0
    flat, shown = flat[:, :count].copy(), 0
    for axis in range(3):
        low[axis], high[axis] = _edges(flat, turned.axes[axis])
        if sums[axis, 3, 3] >= _LEAST_FACE_POINTS:
            low[axis], high[axis] = (faces[axis], high[axis]) if faces[axis] > 0 else (low[axis], faces[axis])
        shown += sums[axis, 3, 3] > _SHOWN_SHARE * count
        high[axis] = max(high[axis], low[axis] + THINNEST_M)
        for c in range(3):
            box.axes[axis, c] = turned.axes[axis, c]
    set_bounds(box, low, high)
    return shown


@kernel
def _settle_faces(box: Box, sums: np.ndarray, faces: np.ndarray, noise: float, upright: bool) -> None:
    """One Gauss-Newton step on the box's turn about each axis, and on the offsets of its seen faces."""
    means = np.zeros((3, 3))
    for face in range(3):
        for axis in range(3):
            for c in range(3 if sums[face, 3, 3] >= _LEAST_FACE_POINTS else 0):
                means[face, c] += sums[face, axis, 3] / sums[face, 3, 3] * box.axes[axis, c]
    for about in range(2 if upright else 0, 3):
        first, second = (about + 1) % 3, (about + 2) % 3
        torque, inertia = 0.0, (noise / math.radians(_PRIOR_DEGREES)) ** 2
        for face, lever, sign in ((first, second, -1.0), (second, first, 1.0)):
            n, s = sums[face, 3, 3], sums[face]
            if n >= _LEAST_FACE_POINTS:
                torque += sign * (s[face, lever] - s[face, 3] * s[lever, 3] / n)
                inertia += s[lever, lever] - s[lever, 3] ** 2 / n
        turn(box.axes, about, torque / inertia)
    for face in range(3):
        if sums[face, 3, 3] >= _LEAST_FACE_POINTS:
            faces[face] = dot(means[face], box.axes[face])
