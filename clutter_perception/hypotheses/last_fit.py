"""The last fit: the well-seen faces of a chosen cuboid are measured on the full-resolution points."""

import math

import numpy as np

from ..compiled import kernel
from ..geometry.boxes import CENTER, HALF, dot, outside, set_bounds
from ..geometry.planes import cross, depth_noise, normalise, turn
from ..surfaces.grid import FX, Grid
from ..surfaces.room import support_below
from .fitting import extent, footprint
from .free_space import EMPTY, survey

_NEAR_M, _PLAIN_M = 1.6, 4.5  # any object is measured within the first depth, a plain box within the second
_MOST_POINTS = 2500
_LEAST_POINTS, _LEAST_FACE_POINTS = 30, 15
_PLAIN_SHARE = 0.8  # of a plain box's points lie on its faces
_UPRIGHT_COSINE = 0.999
_NEGLIGIBLE_SHARE = 0.07  # of the diagonal: so small a completion is the regressor's noise
_EMPTY_SHARES = (0.05, 0.6, 0.9)  # of a section that a plain box, a near object and furniture may leave empty
_YAW_SEARCH_DEGREES = (4.0, 4.0, 2.0, 1.0, 0.5, 0.25)
_BINS = 256


def measure(boxes: np.ndarray, seen: np.ndarray, on_faces: np.ndarray, owner: np.ndarray, grid: Grid,
            metres: np.ndarray, rays: np.ndarray, levels: np.ndarray, axes: np.ndarray) -> np.ndarray:  # fmt: skip
    """`owner` holds each cell's index into `boxes`, and anything else where no object owns it."""
    boxes, windows = boxes.copy(), _windows(owner, len(boxes))
    for k, (box, visible) in enumerate(zip(boxes, seen, strict=True)):
        depth, plain = visible[CENTER, 2], False
        visible, support, _ = visible.copy(), *support_below(levels, axes, visible[CENTER], 0.3 * visible[HALF, 2])
        plane = levels[support, :4] if support >= 0 else np.array([0.0, 0.0, 0.0, -1.0])
        if depth < _NEAR_M or (depth < _PLAIN_M and on_faces[k] > 0.5):
            points = _gather(
                k, windows[k], owner, len(boxes), grid.columns, grid.rows, metres, rays, visible, box, plane
            )
            if points.shape[1] >= _LEAST_POINTS:
                fitted = visible.copy()
                plain = _fit_faces(fitted, points, plane, dot(visible[2], axes[2]) > _UPRIGHT_COSINE)
                if plain or depth < _NEAR_M:
                    _reconcile(box, visible, fitted, plane, grid.nearness, grid.lens, _EMPTY_SHARES[not plain], True)
                    continue
        _reconcile(box, visible, visible, plane, grid.nearness, grid.lens, _EMPTY_SHARES[2], False)
    return boxes


@kernel
def _windows(owner: np.ndarray, count: int) -> np.ndarray:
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
def _gather(k: int, window: np.ndarray, owner: np.ndarray, objects: int, columns: np.ndarray, rows: np.ndarray,
            metres: np.ndarray, rays: np.ndarray, seen: np.ndarray, box: np.ndarray, plane: np.ndarray) -> np.ndarray:  # fmt: skip
    """(3, N) points of the pixels in and just around an object's cells, clear of its support."""
    (h, w), (height, width) = owner.shape, metres.shape
    top, bottom, left, right = (
        max(window[0] - 1, 0),
        min(window[1] + 1, h - 1),
        max(window[2] - 1, 0),
        min(window[3] + 1, w - 1),
    )
    pixels_per_cell = math.sqrt(height * width / (h * w))
    step = max(pixels_per_cell * math.sqrt(1.3 * window[4] / _MOST_POINTS), 1.0) / pixels_per_cell  # in cells
    points, n, noise = np.empty((3, 2 * _MOST_POINTS), np.float32), 0, depth_noise(seen[CENTER, 2])
    slack = 2 * noise + 0.008 * seen[CENTER, 2]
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
            z, steep = np.float64(metres[row, column]), 0.012 * metres[row, column] + noise
            across = min(abs(metres[row, column - 1] - z), abs(metres[row, column + 1] - z))
            down = min(abs(metres[row - 1, column] - z), abs(metres[row + 1, column] - z))
            a, b = rays[0, row, column] * z, rays[1, row, column] * z
            clear = a * plane[0] + b * plane[1] + z * plane[2] - plane[3] > 1.5 * noise + 0.001
            if (
                z > 0
                and max(across, down) < steep
                and clear
                and min(outside(seen, a, b, z), outside(box, a, b, z)) < slack
            ):
                points[0, n], points[1, n], points[2, n] = a, b, z
                n += 1
    return points[:, :n].copy()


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
            outer = i + 0.5 if outer < 0 and total >= 0.01 else outer
            if total >= 0.04:
                inset[end] = max(outer - (i + 0.5 - outer) / 3, 0.0) / per_bin
                break
    return low + inset[0], max(high - inset[1], low + inset[0] + 1e-3)


@kernel
def _face_sums(
    box: np.ndarray, points: np.ndarray, faces: np.ndarray, tolerance: float, flat: np.ndarray
) -> tuple[np.ndarray, int]:
    """(3, 4, 4) moments of the points on each face alone, and how many points lie on any.

    Those go to `flat`, slid along their rays onto their face, which takes out the sensor's noise.
    """
    sums, at, count = np.zeros((3, 4, 4)), np.ones(4), 0
    for i in range(points.shape[1]):
        face, least, second = 0, np.inf, np.inf
        for axis in range(3):
            at[axis] = points[0, i] * box[axis, 0] + points[1, i] * box[axis, 1] + points[2, i] * box[axis, 2]
            distance = abs(at[axis] - faces[axis])
            face, least, second = (axis, distance, least) if distance < least else (face, least, min(second, distance))
        if least < tolerance:
            slide = faces[face] / at[face] if second > tolerance and least < 0.01 * abs(faces[face]) else 1.0
            for c in range(3):
                flat[c, count] = points[c, i] * slide
            count += 1
            if second > 1.5 * tolerance:
                for a in range(4):
                    for b in range(4):
                        sums[face, a, b] += at[a] * at[b]
    return sums, count


@kernel
def _fit_faces(box: np.ndarray, points: np.ndarray, plane: np.ndarray, upright: bool) -> bool:
    """Turn and size the box to the points. Returns whether they lie on its faces, as a plain box's do."""
    if upright and dot(plane, box[2]) > _UPRIGHT_COSINE:
        for c in range(3):
            box[2, c] = plane[c]
    cross(box[2], box[0], box[1])
    normalise(box[1])
    cross(box[1], box[2], box[0])
    noise = depth_noise(box[CENTER, 2])
    for degrees in _YAW_SEARCH_DEGREES:
        best, least = 0.0, 0.995 * footprint(box, points, 0.0, 4 * noise)
        for yaw in (-math.radians(degrees), math.radians(degrees)):
            area = footprint(box, points, yaw, 4 * noise)
            best, least = (yaw, area) if area < least else (best, least)
        turn(box, np.int64(2), best)
    low, high, faces, flat = np.empty(3), np.empty(3), np.empty(3), np.empty_like(points)
    for axis in range(3):
        low[axis], high[axis] = _edges(points, box[axis])
        faces[axis] = low[axis] + noise if low[axis] > 0 else high[axis] - noise if high[axis] < 0 else np.inf
    set_bounds(box, low, high)
    turned, sums, count = box.copy(), np.zeros((3, 4, 4)), 0
    for noise_levels in (3.0, 2.5, 2.0, 1.8):
        sums, count = _face_sums(turned, points, faces, noise_levels * noise, flat)
        _settle_faces(turned, sums, faces, noise, upright)
    if count < _PLAIN_SHARE * points.shape[1]:
        return False
    flat = flat[:, :count].copy()
    for axis in range(3):
        low[axis], high[axis] = _edges(flat, turned[axis])
        if sums[axis, 3, 3] >= _LEAST_FACE_POINTS:
            low[axis], high[axis] = (faces[axis], high[axis]) if faces[axis] > 0 else (low[axis], faces[axis])
        high[axis] = max(high[axis], low[axis] + 1e-3)
        for c in range(3):
            box[axis, c] = turned[axis, c]
    set_bounds(box, low, high)
    return True


@kernel
def _settle_faces(box: np.ndarray, sums: np.ndarray, faces: np.ndarray, noise: float, upright: bool) -> None:
    """One Gauss-Newton step on the box's turn about each axis, and on the offsets of its seen faces."""
    means = np.zeros((3, 3))
    for face in range(3):
        for axis in range(3):
            for c in range(3 if sums[face, 3, 3] >= _LEAST_FACE_POINTS else 0):
                means[face, c] += sums[face, axis, 3] / sums[face, 3, 3] * box[axis, c]
    for about in range(2 if upright else 0, 3):
        first, second = (about + 1) % 3, (about + 2) % 3
        torque, inertia = 0.0, (noise / math.radians(3)) ** 2  # the turn so far is worth 3 degrees
        for face, lever, sign in ((first, second, -1.0), (second, first, 1.0)):
            n, s = sums[face, 3, 3], sums[face]
            if n >= _LEAST_FACE_POINTS:
                torque += sign * (s[face, lever] - s[face, 3] * s[lever, 3] / n)
                inertia += s[lever, lever] - s[lever, 3] ** 2 / n
        turn(box, about, torque / inertia)
    for face in range(3):
        if sums[face, 3, 3] >= _LEAST_FACE_POINTS:
            faces[face] = dot(means[face], box[face])


@kernel
def _reconcile(box: np.ndarray, seen: np.ndarray, fitted: np.ndarray, plane: np.ndarray, nearness: np.ndarray,
               lens: np.ndarray, empty_share: float, measured: bool) -> None:  # fmt: skip
    """Rewrite the completed `box` as `fitted` plus as much of its completion as the camera does not contradict."""
    low, high, shares = np.empty(3), np.empty(3), np.empty(4)
    negligible = 2 * _NEGLIGIBLE_SHARE * math.sqrt(dot(fitted[HALF], fitted[HALF])) + fitted[CENTER, 2] / lens[FX]
    for axis in range(3):
        half, middle = fitted[HALF, axis], dot(fitted[CENTER], fitted[axis])
        for sign in (-1.0, 1.0):
            along = sign * dot(seen[axis], fitted[axis])
            shift = dot(box[CENTER], seen[axis]) - dot(seen[CENTER], seen[axis])
            beyond = box[HALF, axis] - seen[HALF, axis] + math.copysign(1.0, along) * shift
            step = beyond if empty_share < 0.5 else beyond / 4  # a plain box's edge is seen or it is not
            while beyond > 1e-6:
                survey(nearness, lens, fitted, axis, sign * (1 + beyond / half), np.int64(8), shares)
                if shares[EMPTY] <= empty_share:
                    break
                beyond -= step
            if axis == 2 and sign < 0 and measured and dot(plane, fitted[2]) > _UPRIGHT_COSINE:
                gap = dot(plane, fitted[CENTER]) - plane[3] - half
                stands = gap < max(box[HALF, 2] - seen[HALF, 2] - shift, 0.0) + max(negligible, 0.3 * half)
                beyond = gap if stands else beyond
            elif measured and beyond < min(negligible, half):
                beyond = 0.0
            (low if sign < 0 else high)[axis] = middle + sign * (half + beyond)
        high[axis] = max(high[axis], low[axis] + 1e-3)
    for i in range(9):
        box.flat[i] = fitted.flat[i]
    set_bounds(box, low, high)
