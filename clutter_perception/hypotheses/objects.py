"""Object hypotheses, step by step. Each step describes, and the next takes the trees' answer, so training can too."""

from dataclasses import dataclass, replace

import numpy as np

from ..config import HypothesisConfig
from ..features import Table, named
from ..model.model import Model
from ..model.trees import Ensemble
from ..surfaces.room import Room
from ..surfaces.segmentation import Surfaces
from .affinity import describe_pairs, open_borders
from .completion import SIDES, complete, describe_boxes
from .cuboid_features import describe_cuboids
from .fitting import fit_boxes, sample_points
from .group_features import describe_groups
from .groups import Groups, propose, shortlist, subset

_BOXED_PER_KEPT = 1.6  # this many groups get a box for each hypothesis that goes to the CRF
_GROUP_CROWDING, _CUBOID_CROWDING = 0.06, 0.05


@dataclass(frozen=True, eq=False)
class Hypotheses:
    groups: Groups
    table: Table  # the features so far, one row per group
    seen: np.ndarray  # (K, 5, 3) boxes around what is seen
    boxes: np.ndarray  # (K, 5, 3) the same, completed

    def subset(self, chosen: np.ndarray) -> "Hypotheses":
        table = {name: column[chosen] for name, column in self.table.items()}
        return Hypotheses(subset(self.groups, chosen), table, self.seen[chosen], self.boxes[chosen])


def group_patches(surfaces: Surfaces, room: Room, patches: Table, affinity: Ensemble,
                  config: HypothesisConfig) -> tuple[Groups, Table, np.ndarray]:  # fmt: skip
    """Groups, their features, and the probability that each border lies within one object."""
    edges, same = open_borders(surfaces, patches), np.zeros(len(surfaces.patches.pairs))
    same[edges] = affinity(describe_pairs(surfaces, patches, edges))[0]
    groups = propose(surfaces, patches["structure"], edges, same[edges], config.groups)
    return groups, describe_groups(surfaces, room, patches, same, groups), same


def box_groups(surfaces: Surfaces, room: Room, patches: Table, groups: Groups, table: Table, wholeness: Ensemble,
               config: HypothesisConfig) -> Hypotheses:  # fmt: skip
    """Boxes around the groups that are most like one whole object."""
    columns = wholeness.columns(table)
    whole = wholeness.sums(columns)[0]
    best = shortlist(groups, surfaces.patches.cells, whole, round(_BOXED_PER_KEPT * config.count), _GROUP_CROWDING)
    groups = subset(groups, best)
    seen, samples = fit_boxes(surfaces, room.axes, groups)
    table = named(wholeness.names, columns[:, best]) | describe_boxes(surfaces, room, patches, seen, samples)
    return Hypotheses(groups, table | {"wholeness": whole[best]}, seen, seen)


def complete_boxes(surfaces: Surfaces, patches: Table, hypotheses: Hypotheses, completion: Ensemble,
                   plausibility: Ensemble, config: HypothesisConfig) -> Hypotheses:  # fmt: skip
    """Completed boxes, with the cuboid features."""
    offsets = completion(hypotheses.table) * config.completion
    boxes = complete(hypotheses.seen, offsets, hypotheses.table) if config.completion else hypotheses.seen
    samples = sample_points(hypotheses.groups, surfaces.points, surfaces.patches.centre)
    table = hypotheses.table | named(SIDES, offsets, "moved_")
    table |= describe_cuboids(surfaces, patches, boxes, samples, plausibility)
    return replace(hypotheses, boxes=boxes, table=table | {"held_per_own": table["held_objects"] / table["cells"]})


def keep_best(surfaces: Surfaces, hypotheses: Hypotheses, merit: Ensemble, config: HypothesisConfig) -> Hypotheses:
    """The hypotheses for the CRF. Their `merit` is the overlap that each is expected to have with a real cuboid."""
    expected = merit(hypotheses.table)[0]
    best = shortlist(hypotheses.groups, surfaces.patches.cells, expected, config.count, _CUBOID_CROWDING)
    return replace(hypotheses, table=hypotheses.table | {"merit": expected}).subset(best)


def propose_objects(surfaces: Surfaces, room: Room, patches: Table, model: Model,
                    config: HypothesisConfig) -> tuple[Hypotheses, np.ndarray]:  # fmt: skip
    """The best hypotheses, and the probability that each border lies within one object."""
    groups, table, same = group_patches(surfaces, room, patches, model.affinity, config)
    hypotheses = box_groups(surfaces, room, patches, groups, table, model.wholeness, config)
    hypotheses = complete_boxes(surfaces, patches, hypotheses, model.completion, model.plausibility, config)
    return keep_best(surfaces, hypotheses, model.merit, config), same
