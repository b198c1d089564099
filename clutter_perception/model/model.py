"""Everything that training learns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ..features import Table
from .network import Network

WEIGHT_NAMES = ("cuboid", "mdl", "obstruction", "intersection", "appearance", "smoothness", "occlusion")

# The predictors that a model has, by the stage that asks them, and how many numbers each gives for a row.
OUTPUTS = {
    "up": 1,  # whether a direction is up
    "kinds": 2,  # whether a patch is structure, and whether it is clutter: a first guess
    "affinity": 1,  # whether two patches are one object
    "wholeness": 1,  # how much of one object, and of nothing else, a group is
    "completion": 6,  # how far each of a box's sides lies beyond what is seen
    "plausibility": 1,  # whether a shape is an object's
    "merit": 1,  # the cuboid unary: a box's overlap with a real one
    "context": 2,  # the superpixel unary: `kinds` again, knowing the hypotheses
    "refinement": 6,  # `completion` again, for a chosen cuboid
    "score": 1,  # whether a chosen cuboid matches a real one
}


class Predictor(Protocol):
    def __call__(self, table: Table) -> np.ndarray:
        """From N rows of named features to (outputs, N) predictions."""


@dataclass(frozen=True, eq=False)
class Model:
    predictors: Mapping[str, Predictor]
    weights: np.ndarray  # of the CRF, in the order of `WEIGHT_NAMES`, from the structured SVM
    piecewise_weights: np.ndarray  # where the SVM started
    origin: dict[str, Any] = field(default_factory=dict)  # the recipe and the datasets
    network: Network | None = None  # its cues are among the predictors' features
