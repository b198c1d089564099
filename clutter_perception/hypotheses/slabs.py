"""Scene-bounding cuboids: slabs grown from single planes until every piece of structure has one."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import int64, kernel
from ..geometry.box_kernels import Box, dot, set_bounds
from ..geometry.boxes import Boxes
from ..geometry.noise import depth_noise, margin
from ..geometry.planes import COUNT, MOMENTS, X, Z, cross, normalise, refine_normal, turn
from ..surfaces.borders import BEHIND, IN_FRONT, LENGTH, TOUCHING_JUMP_SHARE
from ..surfaces.regions import Regions
from ..surfaces.segmentation import Points, Surfaces
from ..surfaces.supports import OFFSET
from .enclosing import footprint
from .groups import Groups, groups_by_label, members

_MOST_SLABS = 24
_LIKELY = 0.4  # the least probability of structure for a patch to join a slab
_SMALLEST_CELLS = 12
_TRUSTED_CELLS, _TRUSTED_M = 150, 1.5  # a smaller and farther face takes the room's nearest axis for its normal
_THINNEST_M, _THICKEST_M = 0.01, 0.48
# How far a curtain or a door frame may stand off its wall. Near the camera, hardly at all: a gripper could hit it.
_SMOOTHEST_M, _ROUGHNESS_PER_M, _ROUGHEST_M = 0.008, 0.025, 0.2
_SUPPORT_ROUGHNESS = 0.3  # a floor's or a table's, against a wall's
_STRAY_ROUGHNESSES = 2.0  # a point farther from the plane does not stretch the slab
_GIVE = 0.6  # of the noise margin is left to hold points, so that a table's face stays where the table is
_PARALLEL_COSINE, _LYING_COSINE = math.cos(math.radians(15)), 0.8
_YAW_STEPS, _SMALLER_OUTLINE = 18, 0.95


class Slabs(NamedTuple):
    groups: Groups
    boxes: Boxes  # axis 2 is the plane's normal
    score: np.ndarray  # (S,) mean probability that its patches are structure


def propose_slabs(surfaces: Surfaces, axes: np.ndarray, structure: np.ndarray) -> Slabs:
    slab, planes = _gather(surfaces.patches, surfaces.faces, surfaces.face, axes, structure.astype(np.float64))
    count = len(planes)
    groups, boxes = groups_by_label(slab, count), Boxes.zeros(count)
    patches = groups.patches
    cells = surfaces.patches.cells[patches]
    score = np.bincount(slab[patches], cells * structure[patches], count) / np.bincount(slab[patches], cells, count)
    _bound(boxes.records, planes, groups, surfaces.patches.centre, surfaces.points, axes)
    return Slabs(groups, boxes, score)


@kernel
def _roughness(plane: np.ndarray, up: np.ndarray, z: float) -> float:
    share = _SUPPORT_ROUGHNESS if abs(dot(plane, up)) > _LYING_COSINE and plane[OFFSET] < 0 else 1.0
    return min(_SMOOTHEST_M + share * _ROUGHNESS_PER_M * z * z, _ROUGHEST_M)


@kernel
def _fit_plane(patches: Regions, face: np.ndarray, seed: int, plane: np.ndarray, axes: np.ndarray) -> None:
    """`plane` comes with the seed face's normal. A large face is refitted together with all that continues it."""
    moments, centre, sums, normal = np.zeros(MOMENTS), patches.centre, patches.sums, patches.normal
    for p in range(len(face)):
        for column in range(MOMENTS if face[p] == seed else 0):
            moments[column] += sums[p, column]
    if moments[COUNT] >= _TRUSTED_CELLS:
        offset = dot(plane, moments[X:]) / moments[COUNT]
        for p in range(len(face)):
            on_plane = abs(dot(plane, centre[p]) - offset) < 2 * depth_noise(centre[p, 2])
            for column in range(
                MOMENTS if on_plane and face[p] != seed and dot(plane, normal[p]) > _PARALLEL_COSINE else 0
            ):
                moments[column] += sums[p, column]
        refine_normal(moments, plane)
    elif moments[Z] / moments[COUNT] > _TRUSTED_M:
        nearest = 0
        for axis in range(3):
            nearest = axis if abs(dot(plane, axes[axis])) > abs(dot(plane, axes[nearest])) else nearest
        for c in range(3):
            plane[c] = axes[nearest, c]
    plane[OFFSET] = dot(plane, moments[X:]) / moments[COUNT]


@kernel
def _touching(faces: Regions, face: int) -> np.ndarray:
    touching, borders = np.zeros(len(faces.cells), np.bool_), faces.borders
    for edge in range(len(borders)):
        a, b = faces.pairs[edge, 0], faces.pairs[edge, 1]
        if face in (a, b):
            jumps = borders[edge, IN_FRONT] + borders[edge, BEHIND]
            touching[a + b - face] = jumps < TOUCHING_JUMP_SHARE * borders[edge, LENGTH]
    return touching


@kernel
def _gather(
    patches: Regions, faces: Regions, face: np.ndarray, axes: np.ndarray, structure: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's slab or -1, and the slabs' planes. The face with most structure left over seeds the next."""
    cells, centre, face_normal = patches.cells, patches.centre, faces.normal
    slab, planes = np.full(len(face), -1), np.zeros((_MOST_SLABS, 4))
    for count in range(_MOST_SLABS):
        mass, seed, plane = np.zeros(len(face_normal)), int64(0), planes[count]
        for p in range(len(face)):
            if slab[p] < 0 and structure[p] > _LIKELY:
                mass[face[p]] += cells[p] * structure[p]
                seed = face[p] if mass[face[p]] > mass[seed] else seed
        if mass[seed] < _SMALLEST_CELLS:
            return slab, planes[:count]
        for c in range(3):
            plane[c] = face_normal[seed, c]
        _fit_plane(patches, face, seed, plane, axes)
        level, touching = abs(dot(plane, axes[2])) > _LYING_COSINE, _touching(faces, seed)
        for p in range(len(face)):
            if slab[p] < 0 and structure[p] > _LIKELY:
                near = abs(dot(plane, centre[p]) - plane[OFFSET]) < _roughness(plane, axes[2], centre[p, 2])
                # A wall that the plane of a table cuts through is no part of the table.
                apart = faces.cells[face[p]] >= _TRUSTED_CELLS or (level and not touching[face[p]])
                crossing = apart and dot(plane, face_normal[face[p]]) < _LYING_COSINE
                slab[p] = count if (near and not crossing) or face[p] == seed else -1
    return slab, planes


@kernel
def _orient(box: Box, plane: np.ndarray, own: np.ndarray, centre: np.ndarray, axes: np.ndarray) -> None:
    """A wall stands upright. A level slab turns from the room's axes to its smallest outline."""
    level = abs(dot(plane, axes[2])) > _LYING_COSINE
    for c in range(3):
        box.axes[2, c] = plane[c]
    cross(axes[0 if level else 2], plane, box.axes[1])
    normalise(box.axes[1])
    cross(box.axes[1], plane, box.axes[0])
    centres, best, least = np.empty((3, len(own)), np.float32), 0.0, np.inf
    for i in range(len(own)):
        for c in range(3):
            centres[c, i] = centre[own[i], c]
    for step in range(_YAW_STEPS if level else 0):
        yaw = step * math.pi / 2 / _YAW_STEPS
        area = footprint(box, centres, yaw, 0.0)
        best, least = (yaw, area) if area < _SMALLER_OUTLINE * least else (best, least)
    turn(box.axes, int64(2), best)


@kernel
def _bound(
    boxes: np.ndarray, planes: np.ndarray, groups: Groups, centre: np.ndarray, points: Points, axes: np.ndarray
) -> None:
    values, starts = points.values, points.starts
    for index in range(len(planes)):
        box, plane, own = boxes[index], planes[index], members(groups, index)
        _orient(box, plane, own, centre, axes)
        offset, low, high = plane[OFFSET], np.full(3, np.inf), np.full(3, -np.inf)
        low[2], high[2] = offset - _THINNEST_M, offset
        for p in own:
            give = _GIVE * margin(centre[p, 2])
            stray = _STRAY_ROUGHNESSES * _roughness(plane, axes[2], centre[p, 2]) + give
            for axis in range(2):
                along = dot(box.axes[axis], centre[p])
                low[axis], high[axis] = min(low[axis], along), max(high[axis], along + _THINNEST_M)
            for i in range(starts[p], starts[p + 1]):
                x, y, z = values[i, 0], values[i, 1], values[i, 2]
                height = plane[0] * x + plane[1] * y + plane[2] * z
                if abs(height - offset) < stray:
                    low[2], high[2] = min(low[2], height + give), max(high[2], height - give)
                    for axis in range(2):
                        along = box.axes[axis, 0] * x + box.axes[axis, 1] * y + box.axes[axis, 2] * z
                        low[axis], high[axis] = min(low[axis], along), max(high[axis], along)
        low[2], high[2] = max(low[2], offset - _THICKEST_M / 2), min(high[2], offset + _THICKEST_M / 2)
        set_bounds(box, low, high)
