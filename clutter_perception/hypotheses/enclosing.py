"""The box around what is seen of a group.

Its axis 0 points away from the camera, axis 1 sideways and also away, and axis 2 up. Mirror images look alike so.
"""

import math

import numpy as np

from ..compiled import float32, int32, int64, kernel, uint32
from ..geometry.box_kernels import THINNEST_M, Box, along, dot, middle, set_bounds, volume
from ..geometry.boxes import Boxes
from ..geometry.noise import depth_noise
from ..geometry.planes import complete_frame, normalise, turn
from ..surfaces.segmentation import Points, Surfaces
from .completion import GRASPING_M
from .groups import Groups, members

SAMPLES = 192  # points per group
_YAW_STEPS = 12
_NORMAL_WEIGHT, _ROOM_WEIGHT, _VIEW_WEIGHT = 0.5, 0.08, 0.03  # against the log of the footprint's area
_TILT_SINE = math.sin(math.radians(10))
_TILT_EVIDENCE, _ALIGNED_WEIGHT = 0.35, 1.5  # against the log of the volume that tilting saves
_TILTED_FACE_SHARE = 0.15
_GRASPABLE_M3 = 0.03
_FACING_COSINE = math.cos(math.radians(15))
_PLAIN_SHARE, _SECOND_FACE_SHARE = 0.7, 0.15
_SLACK_PER_DEPTH, _PAD_SHARE = 0.01, 0.04


def fit_boxes(surfaces: Surfaces, axes: np.ndarray, groups: Groups, samples: np.ndarray) -> Boxes:
    """`axes` are the room's, and `samples` each group's `sample_points`."""
    level = np.abs(surfaces.faces.normal @ axes[2])
    slanted = (level > _TILT_SINE) & (level < math.sqrt(1 - _TILT_SINE**2))
    leaning = _main_normals(groups, surfaces.face, surfaces.faces.normal, slanted, surfaces.patches.cells)
    return enclose_samples(samples, axes, leaning)


def enclose_samples(samples: np.ndarray, axes: np.ndarray, leaning: np.ndarray) -> Boxes:
    """Upright boxes, or ones tilted to the (G, 3) `leaning` normals where that fits better."""
    boxes = Boxes.of(axes, np.zeros((len(samples), 3)), 0.0)
    _fit(samples, axes[2], leaning, boxes.records, boxes.copy().records)
    return boxes


@kernel
def sample_points(groups: Groups, points: Points, centre: np.ndarray) -> np.ndarray:
    """(G, 9, SAMPLES) position, normal and colour, evenly spread over each group. A small one repeats its points."""
    samples = np.zeros((len(groups.source), 9, SAMPLES), np.float32)
    values, starts = points.values, points.starts
    for group in range(len(samples)):
        inside, total = members(groups, group), 0
        for patch in inside:
            total += starts[patch + 1] - starts[patch]
        if total == 0:
            for i in range(SAMPLES):
                for c in range(3):
                    samples[group, c, i] = centre[inside[i % len(inside)], c]
            continue
        stride, position, i = total / SAMPLES, 0.5 * total / SAMPLES, 0
        for patch in inside:
            count = starts[patch + 1] - starts[patch]
            while position < count and i < SAMPLES:
                at = uint32(starts[patch] + int(position))
                for c in range(9):
                    samples[group, c, uint32(i)] = values[at, c]
                position, i = position + stride, i + 1
            position -= count
    return samples


@kernel
def _main_normals(
    groups: Groups, face: np.ndarray, normal: np.ndarray, slanted: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """The normal of each group's largest slanted face, or zero where none stands out."""
    main, taken = np.zeros((len(groups.source), 3)), np.zeros(len(normal))
    for group in range(len(main)):
        best, size = 0, 0.0
        for patch in members(groups, group):
            taken[face[patch]] += cells[patch] * slanted[face[patch]]
            size += cells[patch]
            best = face[patch] if taken[face[patch]] > taken[best] else best
        for c in range(3):
            main[group, c] = normal[best, c] * (taken[best] > _TILTED_FACE_SHARE * size)
        for patch in members(groups, group):
            taken[face[patch]] = 0
    return main


@kernel
def extent(points: np.ndarray, x: float, y: float, z: float) -> tuple[float, float]:
    """The least and greatest coordinate of (3 or more, N) float32 points along a direction."""
    # Integer minima vectorise; float ones do not while NaN keeps its meaning.
    per_metre = 1e5
    a, b, c = float32(x * per_metre), float32(y * per_metre), float32(z * per_metre)
    low, high = int32(2**31 - 1), int32(-(2**31) + 1)
    for i in range(points.shape[1]):
        position = int32(a * points[0, i] + b * points[1, i] + c * points[2, i])
        low, high = min(low, position), max(high, position)
    return low / per_metre, high / per_metre


@kernel
def enclose(box: Box, points: np.ndarray) -> None:
    low, high = np.empty(3), np.empty(3)
    for axis in range(3):
        low[axis], high[axis] = extent(points, box.axes[axis, 0], box.axes[axis, 1], box.axes[axis, 2])
        high[axis] = max(high[axis], low[axis] + THINNEST_M)
    set_bounds(box, low, high)


@kernel
def footprint(box: Box, points: np.ndarray, yaw: float, slack: float) -> float:
    """The area that the points cover across axis 2, with the box turned by `yaw` and each side longer by `slack`."""
    area = 1.0
    for c, s in ((math.cos(yaw), math.sin(yaw)), (-math.sin(yaw), math.cos(yaw))):
        low, high = extent(
            points,
            c * box.axes[0, 0] + s * box.axes[1, 0],
            c * box.axes[0, 1] + s * box.axes[1, 1],
            c * box.axes[0, 2] + s * box.axes[1, 2],
        )
        area *= high - low + slack
    return area


@kernel
def _choose_yaw(box: Box, points: np.ndarray, room_weight: float) -> None:
    """Turn the box about axis 2 to a small footprint that agrees with the normals, the room and the view."""
    real, imaginary = float32(0), float32(0)  # the mean direction of the normals, four times over
    x0, y0, z0 = float32(box.axes[0, 0]), float32(box.axes[0, 1]), float32(box.axes[0, 2])
    x1, y1, z1 = float32(box.axes[1, 0]), float32(box.axes[1, 1]), float32(box.axes[1, 2])
    for i in range(SAMPLES):
        a = x0 * points[3, i] + y0 * points[4, i] + z0 * points[5, i]
        b = x1 * points[3, i] + y1 * points[4, i] + z1 * points[5, i]
        a, b = a * a - b * b, (a + a) * b
        real, imaginary = real + a * a - b * b, imaginary + (a + a) * b
    by_normals, coherence = math.atan2(imaginary, real) / 4, math.hypot(real, imaginary) / SAMPLES
    typical = points[:3, SAMPLES // 2]
    by_view = math.atan2(dot(typical, box.axes[1]), dot(typical, box.axes[0]))
    best, least = 0.0, np.inf
    for step in range(_YAW_STEPS + 1):
        yaw = by_normals if step == _YAW_STEPS else step * math.pi / 2 / _YAW_STEPS
        cost = math.log(footprint(box, points, yaw, _SLACK_PER_DEPTH * typical[2] + 1e-6))
        cost -= _NORMAL_WEIGHT * math.sqrt(coherence) * math.cos(4 * (yaw - by_normals))
        cost -= room_weight * math.cos(4 * yaw) + _VIEW_WEIGHT * math.cos(4 * (yaw - by_view))
        if cost < least:
            best, least = yaw, cost
    turn(box.axes, int64(2), best)
    enclose(box, points)


@kernel
def _name_axes(box: Box, up: np.ndarray) -> None:
    for first, second in ((0, 2), (1, 2), (0, 1)):
        if second == 2:
            swap = abs(dot(box.axes[first], up)) > abs(dot(box.axes[2], up))
        else:
            swap = abs(dot(box.axes[1], box.center)) > abs(dot(box.axes[0], box.center))
        if swap:
            box.half[first], box.half[second] = box.half[second], box.half[first]
            for c in range(3):
                box.axes[first, c], box.axes[second, c] = box.axes[second, c], box.axes[first, c]
    for axis in range(3):
        if (dot(box.axes[axis], up) if axis == 2 else middle(box, axis)) < 0:
            for c in range(3):
                box.axes[axis, c] = -box.axes[axis, c]


@kernel
def _padded_volume(box: Box) -> float:
    """A lone face has no thickness, yet is no proof of a thin object."""
    pad = 2 * depth_noise(box.center[2]) + _PAD_SHARE * max(box.half[0], box.half[1], box.half[2])
    return (box.half[0] + pad) * (box.half[1] + pad) * (box.half[2] + pad)


@kernel
def _aligned_share(box: Box, points: np.ndarray) -> float:
    """Of the points' normals, along any of the box's axes."""
    count = 0
    for axis in range(3):
        x, y, z = float32(box.axes[axis, 0]), float32(box.axes[axis, 1]), float32(box.axes[axis, 2])
        for i in range(SAMPLES):
            count += abs(x * points[3, i] + y * points[4, i] + z * points[5, i]) > _FACING_COSINE
    return count / SAMPLES


@kernel
def _shows_two_faces(box: Box, points: np.ndarray) -> bool:
    """Whether the points are those of a plain box: most lie on its near faces, and not on just one."""
    counts, tolerance = np.zeros(3), 4 * depth_noise(box.center[2])
    for axis in range(3):
        near_face = middle(box, axis) - math.copysign(box.half[axis], middle(box, axis))
        for i in range(SAMPLES):
            position = along(box, axis, points[0, i], points[1, i], points[2, i])
            facing = along(box, axis, points[3, i], points[4, i], points[5, i])
            counts[axis] += (abs(facing) > _FACING_COSINE) & (abs(position - near_face) < tolerance)
    total = counts[0] + counts[1] + counts[2]
    return (
        total > _PLAIN_SHARE * SAMPLES and total - max(counts[0], counts[1], counts[2]) > _SECOND_FACE_SHARE * SAMPLES
    )


@kernel
def _fit(samples: np.ndarray, up: np.ndarray, leaning: np.ndarray, boxes: np.ndarray, scratch: np.ndarray) -> None:
    for group in range(len(boxes)):
        box, tilted, points = boxes[group], scratch[group], samples[group]
        _choose_yaw(box, points, _ROOM_WEIGHT)
        if dot(leaning[group], leaning[group]) > 0:
            for c in range(3):
                tilted.axes[2, c] = leaning[group, c]
            normalise(tilted.axes[2])
            complete_frame(tilted.axes)
            _choose_yaw(tilted, points, 0.0)
            # Furniture stands upright, however its backrest leans.
            graspable = box.center[2] < GRASPING_M and volume(tilted) < _GRASPABLE_M3
            tighter = math.log(_padded_volume(box) / _padded_volume(tilted))
            evidence = tighter + _ALIGNED_WEIGHT * (_aligned_share(tilted, points) - _aligned_share(box, points))
            if (graspable and evidence > _TILT_EVIDENCE) or _shows_two_faces(tilted, points):
                boxes[group] = tilted
        _name_axes(box, up)
