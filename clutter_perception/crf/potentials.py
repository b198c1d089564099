"""The CRF's potentials for one frame (the paper's sections 3.2 to 3.4). Objects come first, then slabs."""

from dataclasses import dataclass

import numpy as np

from ..compiled import float32, kernel, uint32
from ..config import CrfConfig
from ..features import Table, log_odds
from ..geometry.boxes import CENTER, HALF, volume
from ..geometry.cuboid import MARGIN_M, MARGIN_PER_DEPTH
from ..geometry.overlap import shared_volume
from ..hypotheses.groups import Groups, members
from ..hypotheses.objects import Hypotheses
from ..hypotheses.structure import Slabs
from ..surfaces.borders import LENGTH, merge_borders
from ..surfaces.graph import components
from ..surfaces.regions import Regions
from .problem import Problem

# How a cuboid relates to a patch. A cuboid may own the patches that it holds or was built from.
APART, IN_FRONT, HOLDS, BUILT_FROM = range(4)

_LOG_ODDS_PER_MERIT, _EVEN_MERIT = 5.0, 0.1  # linear, so that the energy adds up expected matches
_WHOLE_BONUS, _MIDDLING_MERIT = 30.0, 0.28  # log odds per squared merit above the middling; see `_evidence`
_PLAIN_DISCOUNT = 0.9  # a plain box describes its points exactly, so its description is shorter
_SLAB_RELAXATION = 0.1  # the paper's factor on the costs of scene-bounding cuboids
CELLS_PER_UNIT = 500.0  # a region of this size counts as much as a cuboid
EVEN_CLUTTER = 0.325  # clutter is rare, and its F-score peaks at about this probability
_SUREST = 0.03  # no patch is taken to be surer than this of its label
_COLOUR_SIGMA = 15.0  # in Lab units, eq. 9
_BEHIND_SHARE = 0.1  # clutter seen through a cuboid, as under a table, counts less than clutter on its own faces
# The paper's alphas, for two objects and for a pair with a slab; and the share of cells that both may be built from.
# A chair is often wholly behind a table's cuboid, so between objects obstruction is only ever a cost.
_MOST_OBSTRUCTION, _MOST_SHARED = (1.1, 0.8), (0.5, 0.6)
_MOST_IOU = 0.22
# A chair may stand under a table. A cuboid is a part of another only if it also shares cells with it.
_PART_INTERSECTION, _PART_SHARED = 0.7, 0.3
_PART_VOLUME = 0.015  # a smaller cuboid is a thing of its own: a cup on a table
_NEGLIGIBLE = 0.1  # smaller overlaps cost nothing, which keeps the MILP sparse
_OBJECT_HOLDS, _SLAB_HOLDS = 0.6, 0.25  # patches less, and more, likely than this to be structure


@dataclass(frozen=True, eq=False)
class Crf:
    problem: Problem
    region: np.ndarray  # (P,) each patch's region
    relation: np.ndarray  # (K, P) APART, IN_FRONT, HOLDS or BUILT_FROM


def build_crf(regions: Regions, patches: Table, objects: Hypotheses, slabs: Slabs,
              config: CrfConfig) -> Crf:  # fmt: skip
    structure, clutter = patches["structure"].astype(np.float64), patches["clutter"]
    boxes, count = np.concatenate([objects.boxes, slabs.boxes]), len(objects.boxes)
    centre = np.ascontiguousarray(regions.centre.T, np.float32)
    relation = np.concatenate([_relate(objects.boxes, objects.groups, centre, structure < _OBJECT_HOLDS),
                               _relate(slabs.boxes, slabs.groups, centre, structure > _SLAB_HOLDS)])  # fmt: skip
    cost = (log_odds(clutter, _SUREST) - log_odds(np.array(EVEN_CLUTTER))) * regions.cells / CELLS_PER_UNIT
    # Slabs first, then objects from the best down.
    rank = np.append(np.arange(count, len(boxes)), np.argsort(-objects.table["merit"], kind="stable"))
    region, size = components(len(cost), regions.pairs, _agree(regions.pairs, cost, relation, rank))
    plainness = np.zeros(len(boxes))
    plainness[:count] = ((1 - objects.table["recessed"]) * objects.table["on_faces"]) ** 2 * objects.table["own_held"]
    solidity = np.append(objects.table["merit"].clip(0) * objects.table["on_faces"] ** 2, np.zeros(len(slabs.boxes)))
    member, occlusion = _cover(relation, region, size, regions.cells, solidity)
    obstruction, intersection, conflict = _pairwise(boxes, count, *_cells_in_common(relation, regions.cells))
    contrast = np.square(regions.colour[regions.pairs[:, 0]] - regions.colour[regions.pairs[:, 1]]).sum(axis=1)
    likeness = regions.borders * np.exp(-contrast / _COLOUR_SIGMA**2)[:, None]
    neighbours, borders = merge_borders(regions.pairs, likeness, region, size)
    share = np.where(np.arange(len(boxes)) < count, 1.0, _SLAB_RELAXATION)
    evidence = np.concatenate([_evidence(objects.table), log_odds(slabs.score, _SUREST)])
    problem = Problem(
        cuboid=-share * evidence,
        mdl=share * (1 - _PLAIN_DISCOUNT * plainness),
        obstruction=obstruction * config.cuboid_pairs,
        intersection=intersection * config.cuboid_pairs,
        conflict=conflict & config.cuboid_pairs,
        appearance=np.bincount(region, cost, size),
        neighbours=neighbours,
        smoothness=borders[:, LENGTH] * (config.smoothness / CELLS_PER_UNIT),
        member=member,
        needs_cuboid=config.coupling,
        occlusion=occlusion * share * config.coupling,
    )
    return Crf(problem, region, relation)


def _evidence(objects: Table) -> np.ndarray:
    """For large cuboids it grows faster than merit, so that two middling pieces do not outvote one good cabinet."""
    merit, largeness = objects["merit"], objects["size"].clip(max=1) ** 2
    surplus = (merit - _MIDDLING_MERIT).clip(0)
    return np.asarray(_LOG_ODDS_PER_MERIT * (merit - _EVEN_MERIT) + _WHOLE_BONUS * largeness * surplus**2)


@kernel
def _relate(boxes: np.ndarray, groups: Groups, centre: np.ndarray, suitable: np.ndarray) -> np.ndarray:
    """A box holds the suitable patches within it, and is in front of those whose ray leaves it before they end."""
    relation = np.empty((len(boxes), centre.shape[1]), np.uint8)
    one, margin_m, margin_per_depth = float32(1), float32(MARGIN_M), float32(MARGIN_PER_DEPTH)
    for k in range(len(boxes)):
        box, row, middle = boxes[k].astype(np.float32), relation[k], np.zeros(3, np.float32)
        for axis in range(3):
            for c in range(3):
                middle[axis] += box[axis, c] * box[CENTER, c]
        for p in range(centre.shape[1]):
            beyond, enter, leave = -one * 1e9, one - one, one + one
            for axis in range(3):
                along = box[axis, 0] * centre[0, p] + box[axis, 1] * centre[1, p] + box[axis, 2] * centre[2, p]
                beyond = max(beyond, abs(along - middle[axis]) - box[HALF, axis])
                per_metre = one / along
                low, high = (middle[axis] - box[HALF, axis]) * per_metre, (middle[axis] + box[HALF, axis]) * per_metre
                enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
            inside = beyond < margin_m + margin_per_depth * centre[2, p]
            row[p] = HOLDS * (inside & suitable[p]) + IN_FRONT * ((not inside) & (enter < leave) & (leave < one))
        for p in members(groups, k):
            row[p] = BUILT_FROM
    return relation


@kernel
def _agree(pairs: np.ndarray, cost: np.ndarray, relation: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The borders within a region: both sides lean to one label, and the first cuboid built from each is the same.

    The hypotheses are nodes of the hierarchy, so the regions are a cut of it.
    """
    first = np.full(len(cost), -1)
    for k in rank[::-1]:
        for p in range(len(cost)):
            first[p] = k if relation[k, p] == BUILT_FROM else first[p]
    joined = np.empty(len(pairs), np.bool_)
    for edge in range(len(pairs)):
        a, b = pairs[edge, 0], pairs[edge, 1]
        joined[edge] = (cost[a] > 0) == (cost[b] > 0) and first[a] == first[b]
    return joined


@kernel
def _cover(relation: np.ndarray, region: np.ndarray, regions: int, cells: np.ndarray,
           solidity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """(J, K): whether most of a region lies in a cuboid, and how much of it the cuboid covers in the image (eq. 12)."""
    member, occlusion = np.empty((regions, len(relation)), np.bool_), np.zeros((regions, len(relation)))
    for k in range(len(relation)):
        sums = np.zeros((regions, 4))
        for p in range(len(cells)):
            sums[uint32(region[p]), relation[k, p]] += cells[p]
        for j in range(regions):
            half = (sums[j, APART] + sums[j, IN_FRONT] + sums[j, HOLDS] + sums[j, BUILT_FROM]) / 2
            member[j, k] = sums[j, HOLDS] + sums[j, BUILT_FROM] > half
            if sums[j, IN_FRONT] > half:
                occlusion[j, k] = _BEHIND_SHARE * sums[j, IN_FRONT] / CELLS_PER_UNIT
            elif member[j, k] and solidity[k] > _NEGLIGIBLE:
                occlusion[j, k] = solidity[k] * sums[j, BUILT_FROM] / CELLS_PER_UNIT
    return member, occlusion


def _cells_in_common(relation: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(K, K): of the cells that a cuboid is built from, how many another is built from, and is in front of."""
    own, in_front = ((relation == kind).astype(np.float32) for kind in (BUILT_FROM, IN_FRONT))
    counted = own * cells.astype(np.float32)  # whole numbers, so no BLAS rounds them
    return counted @ own.T, counted @ in_front.T


@kernel
def _pairwise(boxes: np.ndarray, objects: int, shared: np.ndarray,
              hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """(K, K) view obstruction (eq. 7), intersection (eq. 8), and the pairs for which either is infinite."""
    n = len(boxes)
    obstruction, intersection, conflict = np.zeros((n, n)), np.zeros((n, n)), np.zeros((n, n), np.bool_)
    for i in range(objects):  # slabs meet at corners and share no patches, so two of them never compete
        for j in range(i + 1, n):
            slab = int(j >= objects)
            claimed = shared[i, j] / (shared[i, i] if slab else shared[i, i] + shared[j, j] - shared[i, j])
            # Seeing a wall through a table's legs is no fault of the table.
            obstructed = max(hidden[i, j] / shared[i, i], 0.0 if slab else hidden[j, i] / shared[j, j])
            clash = claimed > _MOST_SHARED[slab] or obstructed > _MOST_OBSTRUCTION[slab]
            common = 0.0 if clash else shared_volume(boxes[i], boxes[j])
            first, second = volume(boxes[i]), volume(boxes[j])
            intersected = common / (first if slab else min(first, second))
            part = intersected > _PART_INTERSECTION and shared[i, j] > _PART_SHARED * min(shared[i, i], shared[j, j])
            part &= min(first, second) > _PART_VOLUME * max(first, second)
            clash |= not slab and (part or common > _MOST_IOU * (first + second - common))
            conflict[i, j] = conflict[j, i] = clash
            relaxation = 0.0 if clash else _SLAB_RELAXATION if slab else 1.0
            obstruction[i, j] = obstruction[j, i] = (
                relaxation * obstructed * (relaxation * obstructed > _NEGLIGIBLE / 2)
            )
            intersection[i, j] = intersection[j, i] = (
                relaxation * intersected * (relaxation * intersected > _NEGLIGIBLE / 2)
            )
    return obstruction, intersection, conflict
