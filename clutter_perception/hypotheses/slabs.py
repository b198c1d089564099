"""Scene-bounding cuboids: slabs grown from single planes until every piece of structure has one."""

from typing import NamedTuple

import numpy as np

from ..compiled import int64, kernel
from ..geometry.box_kernels import Box, along, beyond_sides, dot, middle
from ..geometry.boxes import Boxes
from ..surfaces.free_space import EMPTY, section_visibility
from ..surfaces.graph import components
from ..surfaces.grid import Grid
from ..surfaces.regions import Regions
from ..surfaces.segmentation import Points, Surfaces
from ..surfaces.supports import OFFSET
from .groups import Groups, groups_by_label
from .slab_bounds import LYING_COSINE, bound_slab, is_support
from .slab_growing import CLOSE_M, fit_plane, grow, step_limit, touching_pairs

_MOST_SLABS, _MOST_TRIES = 24, 48
_LIKELY = 0.4  # the least probability of structure for a patch to join a slab
_SMALLEST_CELLS = 12
_SMALLEST_CLOSE_M = 0.08  # near the camera, a shorter slab would be a scrap of something, and is better clutter
_SMALLEST_TRAY_M = 0.2  # a shorter one that lies on a support would be a flat thing to pick
_OWN_FACE_CELLS = 150  # a face this large does not join a plane that crosses it
_SEEN_THROUGH, _HOLLOW = 0.3, 0.6  # shares of a slab, and of its middle, at which the camera sees past it
_MIDDLE = 0.7  # of each side
_STRIP_M = 0.03
_SECTION_STEPS = 8


class Slabs(NamedTuple):
    groups: Groups
    boxes: Boxes  # axis 2 is the plane's normal
    score: np.ndarray  # (S,) mean probability that its patches are structure
    raised: np.ndarray  # (P,) bool: the patch is of no slab, and stands on one, which therefore may not own it


def propose_slabs(surfaces: Surfaces, axes: np.ndarray, structure: np.ndarray) -> Slabs:
    """`axes` are the room's, and `structure` is each patch's probability of being so."""
    boxes, patches = Boxes.zeros(_MOST_SLABS), surfaces.patches
    slab, raised = _gather(
        boxes.records,
        patches,
        surfaces.faces,
        surfaces.face,
        surfaces.points,
        surfaces.grid,
        axes,
        structure.astype(np.float64),
    )
    count = int(slab.max()) + 1
    cells, weighted = (
        np.bincount(slab + 1, each, count + 1)[1:] for each in (patches.cells, patches.cells * structure)
    )
    return Slabs(groups_by_label(slab, count), boxes[:count], weighted / cells, raised & (slab < 0))


@kernel
def _gather(
    boxes: np.ndarray,
    patches: Regions,
    faces: Regions,
    face: np.ndarray,
    points: Points,
    grid: Grid,
    axes: np.ndarray,
    structure: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill in `boxes`. Returns each patch's slab or -1, and whether it stands on a support.

    The face with most structure left over seeds the next slab.
    """
    centre, pairs, face_pairs = patches.centre, touching_pairs(patches), touching_pairs(faces)
    slab, free, may_seed = np.full(len(face), -1), structure > _LIKELY, np.ones(len(faces.cells), np.bool_)
    raised, plane, count = np.zeros(len(face), np.bool_), np.zeros(4), 0
    for _ in range(_MOST_TRIES):
        mass, best = np.zeros(len(faces.cells)), int64(0)
        for p in range(len(face)):
            mass[face[p]] += patches.cells[p] * structure[p] * (free[p] & may_seed[face[p]])
            best = face[p] if mass[face[p]] > mass[best] else best
        if mass[best] < _SMALLEST_CELLS or count == len(boxes):
            break
        box, seed, close = boxes[count], free & (face == best), faces.centre[best, 2] < CLOSE_M
        for c in range(3):
            plane[c] = faces.normal[best, c]
        scatter = fit_plane(patches, free, seed, plane, axes)
        eligible = free & ~_crossing(faces, face_pairs, best, plane, axes[2])[face]
        taken = grow(centre, pairs, eligible, plane, scatter, axes[2]) | seed
        bound_slab(box, plane, np.flatnonzero(taken), centre, points, axes)
        # A slab over things that merely lie in one plane, or over a tote's rim, would be a lid.
        if close and _empty_share(box, grid, 1.0) > _SEEN_THROUGH:
            taken = _connected_to(seed, taken, pairs)
            bound_slab(box, plane, np.flatnonzero(taken), centre, points, axes)
            if _empty_share(box, grid, _MIDDLE) > _HOLLOW:
                taken = _fullest_edge(box, taken, patches)
                bound_slab(box, plane, np.flatnonzero(taken), centre, points, axes)
        on_support = 2 * np.count_nonzero(raised & seed) > np.count_nonzero(seed)
        too_small = 2 * max(box.half[0], box.half[1]) < (_SMALLEST_TRAY_M if on_support else _SMALLEST_CLOSE_M)
        if close and (too_small or _empty_share(box, grid, _MIDDLE) > _HOLLOW):
            may_seed[best] = False
            continue
        for p in range(len(face)):
            slab[p], free[p] = count if taken[p] else slab[p], free[p] and not taken[p]
            if is_support(plane, axes[2]) and centre[p, 2] < CLOSE_M:
                aside_a, aside_b, _ = beyond_sides(box, centre[p, 0], centre[p, 1], centre[p, 2])
                height = dot(plane, centre[p]) - plane[OFFSET]
                raised[p] |= max(aside_a, aside_b) < 0 and step_limit(scatter, centre[p, 2]) < height < _STRIP_M
        count += 1
    return slab, raised


@kernel
def _crossing(faces: Regions, pairs: np.ndarray, seed: int, plane: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The faces that only cross a plane: a wall that a table's plane cuts through is no part of the table."""
    crossing = np.full(len(faces.cells), abs(dot(plane, up)) > LYING_COSINE)
    for edge in range(len(pairs)):
        if seed in (pairs[edge, 0], pairs[edge, 1]):
            crossing[pairs[edge, 0] + pairs[edge, 1] - seed] = False
    for index in range(len(crossing)):
        apart = crossing[index] or faces.cells[index] >= _OWN_FACE_CELLS
        crossing[index] = apart and dot(plane, faces.normal[index]) < LYING_COSINE
    return crossing


@kernel
def _empty_share(box: Box, grid: Grid, scale: float) -> float:
    """Of the slab's far face, scaled about its middle."""
    shares, length, width = np.empty(4), box.half[0], box.half[1]
    box.half[0], box.half[1] = scale * length, scale * width
    section_visibility(grid.inverse_depth, grid.lens, box, int64(2), -1.0, int64(_SECTION_STEPS), shares)
    box.half[0], box.half[1] = length, width
    return shares[EMPTY]


@kernel
def _connected_to(seed: np.ndarray, taken: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    joined = np.empty(len(pairs), np.bool_)
    for edge in range(len(pairs)):
        joined[edge] = taken[pairs[edge, 0]] and taken[pairs[edge, 1]]
    labels, count = components(len(taken), pairs, joined)
    seeded = np.zeros(count, np.bool_)
    for p in range(len(seed)):
        seeded[labels[p]] |= seed[p]
    return seeded[labels]


@kernel
def _fullest_edge(box: Box, taken: np.ndarray, patches: Regions) -> np.ndarray:
    """The patches along that edge of the box which has most of them."""
    best, most, centre = taken, 0.0, patches.centre
    for side in range(4):
        axis, sign, strip, cells = side // 2, 2 * (side % 2) - 1, taken.copy(), 0.0
        for p in range(len(taken)):
            position = sign * (along(box, axis, centre[p, 0], centre[p, 1], centre[p, 2]) - middle(box, axis))
            strip[p] &= position > box.half[axis] - _STRIP_M
            cells += patches.cells[p] * strip[p]
        best, most = (strip, cells) if cells > most else (best, most)
    return best
