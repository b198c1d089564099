"""Sets of patches that may each be one object: nodes of a learned hierarchy, faces and their pairs, and segments."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import dot
from ..surfaces.borders import BEHIND, IN_FRONT, LENGTH, TOUCHING_JUMP_SHARE
from ..surfaces.graph import members_of
from ..surfaces.regions import Regions
from ..surfaces.segmentation import Surfaces
from ..threads import beside
from .hierarchy import SMALLEST_CELLS, stable_nodes

HIERARCHY, FACE_PAIR, SINGLE_FACE, SEGMENT = range(4)
_PERPENDICULAR_SINE = math.sin(math.radians(25))
_MOST_FACE_GROUPS = 60
_SMALLEST_SEGMENT_CELLS = 16
_MOST_STRUCTURE = 0.8  # a face likelier than this to be structure starts no group


class Groups(NamedTuple):
    patches: np.ndarray  # the members of all groups, in order
    starts: np.ndarray  # (G + 1,)
    source: np.ndarray  # (G,) HIERARCHY, FACE_PAIR, SINGLE_FACE or SEGMENT

    def subset(self, chosen: np.ndarray) -> "Groups":
        return _subset(self, np.ascontiguousarray(chosen, np.int64))

    def joined(self, others: "Groups") -> "Groups":
        starts = np.append(self.starts[:-1], others.starts + len(self.patches))
        return Groups(np.append(self.patches, others.patches), starts, np.append(self.source, others.source))


def groups_by_label(labels: np.ndarray, count: int, source: int = HIERARCHY) -> Groups:
    """One group for each label from 0 to `count - 1`. A patch with a negative label is in none."""
    patches = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    return Groups(patches, np.searchsorted(labels[patches], np.arange(count + 1)), np.full(count, source))


def propose_groups(surfaces: Surfaces, structure: np.ndarray, edges: np.ndarray, affinity: np.ndarray) -> Groups:
    """`affinity` is the probability that each of the borders `edges` lies within one object."""
    patches = surfaces.patches
    pairs, lengths = patches.pairs.take(edges, axis=0), patches.borders[:, LENGTH][edges]
    hierarchy = beside(stable_nodes, patches.cells, pairs, lengths, affinity, structure)
    face_structure = np.bincount(surfaces.face, patches.cells * structure) / surfaces.faces.cells
    of_faces = _face_groups(surfaces.faces, surfaces.face, face_structure)
    nodes, starts = hierarchy()
    return Groups(nodes, starts, np.full(len(starts) - 1, HIERARCHY)).joined(of_faces)


def segment_groups(segment: np.ndarray, cells: np.ndarray, structure: np.ndarray) -> Groups:
    """The network's own objects, numbered from 1 in `segment`.

    They follow the colour image, and so take in slivers of background where depth is offset. Those are left out.
    """
    segment = segment * (structure < _MOST_STRUCTURE)
    large = np.bincount(segment, cells) >= _SMALLEST_SEGMENT_CELLS
    large[0] = False
    return groups_by_label(np.where(large, np.cumsum(large) - 1, -1)[segment], int(large.sum()), SEGMENT)


@kernel
def members(groups: Groups, group: int) -> np.ndarray:
    return groups.patches[groups.starts[group] : groups.starts[group + 1]]


@kernel
def _subset(groups: Groups, chosen: np.ndarray) -> Groups:
    starts, source = np.zeros(len(chosen) + 1, np.int64), np.empty(len(chosen), np.int64)
    for i in range(len(chosen)):
        starts[i + 1], source[i] = starts[i] + len(members(groups, chosen[i])), groups.source[chosen[i]]
    patches = np.empty(starts[-1], np.int64)
    for i in range(len(chosen)):
        for offset, patch in enumerate(members(groups, chosen[i])):
            patches[starts[i] + offset] = patch
    return Groups(patches, starts, source)


def shortlist(groups: Groups, cells: np.ndarray, merit: np.ndarray, count: int, crowding: float) -> np.ndarray:
    """The best groups. Each better group on the same cells costs `crowding`, so that lesser objects get a place."""
    crowd = _crowds(groups, cells, np.argsort(-merit, kind="stable"))
    return np.argsort(crowding * crowd - merit, kind="stable")[:count]


@kernel
def _crowds(groups: Groups, cells: np.ndarray, order: np.ndarray) -> np.ndarray:
    covered, crowd = np.zeros(len(cells)), np.empty(len(order))
    for group in order:
        shared, size = 0.0, 0.0
        for patch in members(groups, group):
            shared, size = shared + covered[patch] * cells[patch], size + cells[patch]
            covered[patch] += 1
        crowd[group] = shared / size
    return crowd


def _face_groups(faces: Regions, face: np.ndarray, structure: np.ndarray) -> Groups:
    usable = (faces.cells >= SMALLEST_CELLS) & (structure < _MOST_STRUCTURE)
    singles = np.flatnonzero(usable)
    pairs = np.concatenate([faces.pairs[_box_corners(faces, usable)], np.c_[singles, singles]])
    largest = np.argsort(-faces.cells[pairs].min(axis=1), kind="stable")[:_MOST_FACE_GROUPS]
    return _join_faces(pairs[largest], face, len(faces.cells))


@kernel
def _box_corners(faces: Regions, usable: np.ndarray) -> np.ndarray:
    """Which touching faces meet at about a right angle, and bend away from the camera as a box's do."""
    corner = np.zeros(len(faces.pairs), np.bool_)
    for edge in range(len(corner)):
        a, b, border = faces.pairs[edge, 0], faces.pairs[edge, 1], faces.borders[edge]
        corner[edge] = (
            usable[a]
            and usable[b]
            and abs(dot(faces.normal[a], faces.normal[b])) < _PERPENDICULAR_SINE
            and dot(faces.normal[a], faces.centre[b]) < dot(faces.normal[a], faces.centre[a])
            and dot(faces.normal[b], faces.centre[a]) < dot(faces.normal[b], faces.centre[b])
            and border[IN_FRONT] + border[BEHIND] < TOUCHING_JUMP_SHARE * border[LENGTH]
        )
    return corner


@kernel
def _join_faces(pairs: np.ndarray, face: np.ndarray, count: int) -> Groups:
    nodes, bounds = members_of(face, count)
    patches = np.empty(len(pairs) * len(face), np.int64)
    starts, source, n = np.zeros(len(pairs) + 1, np.int64), np.empty(len(pairs), np.int64), 0
    for i in range(len(pairs)):
        single = pairs[i, 0] == pairs[i, 1]
        for side in range(1 if single else 2):
            for patch in nodes[bounds[pairs[i, side]] : bounds[pairs[i, side] + 1]]:
                patches[n] = patch
                n += 1
        starts[i + 1], source[i] = n, SINGLE_FACE if single else FACE_PAIR
    return Groups(patches[:n].copy(), starts, source)
