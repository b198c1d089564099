"""A second round of completion, for the few cuboids that the CRF chose. It sees where their rivals lie, too."""

from dataclasses import replace

import numpy as np

from ..config import HypothesisConfig
from ..features import Table, named
from ..geometry.overlap import iou_matrix
from ..model.trees import Ensemble
from ..surfaces.room import Room
from ..surfaces.segmentation import Surfaces
from .completion import SIDES, describe_boxes, move_sides, moves_to, scales
from .fitting import sample_points
from .objects import Hypotheses

_RIVAL_IOU = 0.2
_LEAST_SAY = 1e-6


def describe_chosen(surfaces: Surfaces, room: Room, patches: Table, objects: Hypotheses,
                    chosen: np.ndarray) -> Hypotheses:  # fmt: skip
    """The `chosen` hypotheses, with features of their completed boxes, and their rivals' vote on each side."""
    own = objects.subset(chosen)
    samples = sample_points(own.groups, surfaces.points, surfaces.patches.centre)
    described = describe_boxes(surfaces, room, patches, own.boxes, samples)
    overlap = iou_matrix(own.boxes, objects.boxes)
    box, rival = np.nonzero(overlap > _RIVAL_IOU)
    say = overlap[box, rival] * objects.table["merit"][rival].clip(0) ** 2
    ballot = (box == np.arange(len(chosen))[:, None]) * say
    backing = ballot.sum(axis=1) + _LEAST_SAY
    votes = moves_to(own.boxes[box], objects.boxes[rival]) @ ballot.T / (backing * scales(own.boxes))
    table = own.table | {f"completed_{name}": column for name, column in described.items()}
    return replace(own, table=table | named(SIDES, votes, "voted_") | {"backing": backing})


def refine(chosen: Hypotheses, refinement: Ensemble, config: HypothesisConfig) -> Hypotheses:
    offsets = refinement(chosen.table) * config.completion
    boxes = move_sides(chosen.boxes, offsets * scales(chosen.boxes))
    return replace(chosen, boxes=boxes, table=chosen.table | named(SIDES, offsets, "refined_"))
