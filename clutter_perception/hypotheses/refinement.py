"""A second round of completion, for the few cuboids that the CRF chose. It sees where their rivals lie, too."""

import numpy as np

from ..features import Table, named
from ..geometry.boxes import Boxes
from .completion import SIDES, moves_to
from .objects import Hypotheses

_RIVAL_IOU = 0.2
_LEAST_WEIGHT = 1e-6


def describe_rivals(chosen: Boxes, hypotheses: Hypotheses) -> Table:
    """Where the hypotheses that overlap each chosen box would put its sides, and how much weight they have."""
    overlap = chosen.iou(hypotheses.boxes)
    box, rival = np.nonzero(overlap > _RIVAL_IOU)
    weights = (
        (box == np.arange(len(chosen))[:, None]) * overlap[box, rival] * hypotheses.table["merit"][rival].clip(0) ** 2
    )
    total = weights.sum(axis=1) + _LEAST_WEIGHT
    votes = moves_to(chosen[box], hypotheses.boxes[rival]) @ weights.T / (total * chosen.diagonal)
    return named(SIDES, votes, "voted_") | {"backing": total}
