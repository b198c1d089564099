"""One frame's CRF, put together from its terms. Objects come first, then slabs."""

from dataclasses import dataclass

import numpy as np

from ..config import CrfConfig
from ..features import Table
from ..geometry.boxes import Boxes
from ..hypotheses.objects import Hypotheses
from ..hypotheses.slab_growing import CLOSE_M
from ..hypotheses.slabs import Slabs
from ..surfaces.regions import Regions
from ..threads import beside
from . import terms
from .pairs import pair_terms
from .problem import Problem
from .relations import cells_by_relation, find_regions, relate, release_contents

_OBJECT_HOLDS, _SLAB_HOLDS = 0.6, 0.25  # patches less, and more, likely than this to be structure


@dataclass(frozen=True, eq=False)
class Crf:
    problem: Problem
    region: np.ndarray  # (P,) each patch's region
    relation: np.ndarray  # (K, P), see `relations`


def build_crf(patches: Regions, kinds: Table, objects: Hypotheses, slabs: Slabs, config: CrfConfig) -> Crf:
    """`kinds` holds each patch's probability of being structure, and of being clutter, and perhaps its `segment`."""
    boxes = Boxes.concatenate([objects.boxes, slabs.boxes])
    in_objects = relate(objects.boxes, objects.groups, patches.centre, kinds["structure"] < _OBJECT_HOLDS)
    if "segment" in kinds:
        release_contents(in_objects, kinds["segment"] * (patches.centre[:, 2] < CLOSE_M), patches.cells)
    in_slabs = relate(slabs.boxes, slabs.groups, patches.centre, (kinds["structure"] > _SLAB_HOLDS) & ~slabs.raised)
    relation = np.concatenate([in_objects, in_slabs])
    between_cuboids = beside(pair_terms, boxes, len(objects), relation, patches.cells)
    patch_costs = terms.superpixel_unary(kinds["clutter"], patches.cells)
    # Slabs first, then objects from the best down.
    rank = np.append(np.arange(len(objects), len(boxes)), np.argsort(-objects.table["merit"], kind="stable"))
    region, regions = find_regions(patches.pairs, patch_costs, relation, rank)
    related_cells = cells_by_relation(relation, region, regions, patches.cells)
    member = terms.membership(related_cells)
    neighbours, smoothness = terms.smoothness(patches, region, regions)
    occlusion = terms.occlusion(related_cells, member, objects.table)
    pairs = between_cuboids()
    problem = Problem(
        cuboid=terms.cuboid_unary(objects.table, slabs.score),
        mdl=terms.description_length(objects.table, len(slabs.boxes)),
        obstruction=pairs.obstruction * config.cuboid_pairs,
        intersection=pairs.intersection * config.cuboid_pairs,
        conflict=pairs.conflict & config.cuboid_pairs,
        appearance=np.bincount(region, patch_costs, regions),
        neighbours=neighbours,
        smoothness=smoothness * config.smoothness,
        member=member,
        needs_cuboid=config.coupling,
        occlusion=occlusion * config.coupling,
    )
    return Crf(problem, region, relation)
