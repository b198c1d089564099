"""Scene-bounding cuboids: slabs grown from single planes until every piece of structure has one."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import int64, kernel
from ..geometry.boxes import dot, set_bounds
from ..geometry.planes import MOMENTS, X, cross, depth_noise, normalise, refine_normal, turn
from ..surfaces.regions import Regions
from ..surfaces.segmentation import Points, Surfaces
from .groups import Groups

_MOST_SLABS = 24
_LIKELY = 0.4  # the least probability of structure for a patch to join a slab
_SMALLEST_CELLS = 12
_TRUSTED_CELLS = 150  # a smaller face takes the room's nearest axis for its normal, unless it is flat
_THICKEST_M = 0.48
_ROUGHEST_M = 0.2  # how far a curtain, a window or a door frame may stand off its wall
_ROUGHNESS_PER_SQUARE_M = 0.025  # near the camera nothing so rough is structure: a gripper could hit it
_PARALLEL_COSINE = math.cos(math.radians(15))


class Slabs(NamedTuple):
    groups: Groups
    boxes: np.ndarray  # (S, 5, 3); axis 2 is the plane's normal
    score: np.ndarray  # (S,) mean probability that its patches are structure


def propose_slabs(surfaces: Surfaces, axes: np.ndarray, structure: np.ndarray) -> Slabs:
    structure = structure.astype(np.float64)
    slab, frames = _gather(surfaces.patches, surfaces.faces.normal, surfaces.face, axes, structure)
    count, patches = len(frames), np.argsort(slab, kind="stable")[np.count_nonzero(slab < 0) :]
    cells = surfaces.patches.cells[patches]
    starts = np.searchsorted(slab[patches], np.arange(count + 1))
    score = np.bincount(slab[patches], cells * structure[patches], count) / np.bincount(slab[patches], cells, count)
    _bound(frames, slab, surfaces.patches.centre, surfaces.points)
    return Slabs(Groups(patches, starts, np.zeros(count, np.int64)), frames, score)


@kernel
def _gather(patches: Regions, face_normal: np.ndarray, face: np.ndarray, axes: np.ndarray,
            structure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Each patch's slab or -1, and the slabs' axes, with their plane's offset in place of a centre."""
    cells, centre, sums = patches.cells, patches.centre, patches.sums
    slab, frames, count = np.full(len(face), -1), np.zeros((_MOST_SLABS, 5, 3)), 0
    tried = np.zeros(len(face_normal), np.bool_)
    for _ in range(2 * _MOST_SLABS):
        mass, seed = np.zeros(len(face_normal)), 0
        for p in range(len(face)):
            if slab[p] < 0 and structure[p] > _LIKELY and not tried[face[p]]:
                mass[face[p]] += cells[p] * structure[p]
                seed = face[p] if mass[face[p]] > mass[seed] else seed
        if mass[seed] < _SMALLEST_CELLS or count == _MOST_SLABS:
            break
        tried[seed] = True
        frame, moments, normal = frames[count], np.zeros(MOMENTS), frames[count, 2]
        for p in range(len(face)):
            for column in range(MOMENTS if face[p] == seed else 0):
                moments[column] += sums[p, column]
        nearest = 0
        for axis in range(3):
            normal[axis] = face_normal[seed, axis]
            nearest = (
                axis
                if abs(dot(face_normal[seed], axes[axis])) > abs(dot(face_normal[seed], axes[nearest]))
                else nearest
            )
        if moments[0] < _TRUSTED_CELLS and moments[3] / moments[0] > 1.5:
            for c in range(3):
                normal[c] = axes[nearest, c]
        offset = dot(normal, moments[X:]) / moments[0]
        if moments[0] >= _TRUSTED_CELLS:
            for p in range(len(face)):
                on_plane = abs(dot(normal, centre[p]) - offset) < 2 * depth_noise(centre[p, 2])
                if on_plane and face[p] != seed and dot(normal, patches.normal[p]) > _PARALLEL_COSINE:
                    for column in range(MOMENTS):
                        moments[column] += sums[p, column]
            refine_normal(moments, normal)
            offset = dot(normal, moments[X:]) / moments[0]
        level, joined = abs(dot(normal, axes[2])) > 0.8, 0
        for p in range(len(face)):
            z = centre[p, 2]
            reach = min(0.008 + _ROUGHNESS_PER_SQUARE_M * z * z * (0.3 if level and offset < 0 else 1.0), _ROUGHEST_M)
            if (
                slab[p] < 0
                and structure[p] > _LIKELY
                and (face[p] == seed or abs(dot(normal, centre[p]) - offset) < reach)
            ):
                slab[p], joined = count, joined + 1
        cross(axes[0 if level else 2], normal, frame[1])
        normalise(frame[1])
        cross(frame[1], normal, frame[0])
        frame[3, 0], frame[3, 1] = offset, level
        count += joined > 0
    return slab, frames[:count]


@kernel
def _bound(frames: np.ndarray, slab: np.ndarray, centre: np.ndarray, points: Points) -> None:
    """Turn the frames into boxes around their patches' points. A level slab turns to its smallest outline."""
    values, starts = points.values, points.starts
    for index in range(len(frames)):
        box, offset = frames[index], frames[index, 3, 0]
        own = np.flatnonzero(slab == index)
        if box[3, 1] > 0:
            best, least = 0.0, np.inf
            for step in range(18):
                angle = math.radians(5 * step)
                c, s, left, right, front, back = math.cos(angle), math.sin(angle), 1e9, -1e9, 1e9, -1e9
                for p in own:
                    a, b = dot(centre[p], box[0]), dot(centre[p], box[1])
                    left, right = min(left, c * a + s * b), max(right, c * a + s * b)
                    front, back = min(front, c * b - s * a), max(back, c * b - s * a)
                if (right - left) * (back - front) < 0.95 * least:
                    best, least = angle, (right - left) * (back - front)
            turn(box, int64(2), best)
        low, high = np.full(3, np.inf), np.full(3, -np.inf)
        for p in own:
            # The noise margin holds the rest, so the face of a table stays where the table is.
            slack = 0.006 + 0.006 * centre[p, 2]
            for i in range(starts[p] - 1, starts[p + 1]):
                x, y, z = (centre[p, 0], centre[p, 1], centre[p, 2])
                if i >= starts[p]:
                    x, y, z = values[i, 0], values[i, 1], values[i, 2]
                for axis in range(3):
                    along = box[axis, 0] * x + box[axis, 1] * y + box[axis, 2] * z
                    give = slack if axis == 2 else 0.0
                    low[axis], high[axis] = min(low[axis], along + give), max(high[axis], along - give)
        low[2] = max(min(low[2], offset - 0.01), offset - _THICKEST_M / 2)
        high[2] = min(max(high[2], offset), offset + _THICKEST_M / 2)
        for axis in range(2):
            high[axis] = max(high[axis], low[axis] + 0.01)
        set_bounds(box, low, high)
