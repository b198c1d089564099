"""Everything that training learns."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from .trees import Ensemble

WEIGHT_NAMES = ("cuboid", "mdl", "obstruction", "intersection", "appearance", "smoothness", "occlusion")


@dataclass(frozen=True, eq=False)
class Model:
    up: Ensemble  # whether a direction is up
    kinds: Ensemble  # whether a patch is structure, and whether it is clutter: a first guess
    affinity: Ensemble  # whether two patches are one object
    wholeness: Ensemble  # how much of one object, and of nothing else, a group is
    completion: Ensemble  # how far each of a box's sides lies beyond what is seen
    plausibility: Ensemble  # whether a shape is an object's
    merit: Ensemble  # the cuboid unary: a box's overlap with a real one
    context: Ensemble  # the superpixel unary: `kinds` again, knowing the hypotheses
    refinement: Ensemble  # `completion` again, for a chosen cuboid
    score: Ensemble  # whether a chosen cuboid matches a real one
    weights: np.ndarray  # (7,) of the CRF, from the structured SVM
    piecewise_weights: np.ndarray  # (7,) where the SVM started
    origin: dict[str, Any] = field(default_factory=dict)  # the recipe and the datasets


ENSEMBLES = tuple(spec.name for spec in fields(Model) if spec.type is Ensemble)
OUTPUTS = dict.fromkeys(ENSEMBLES, 1) | {"kinds": 2, "context": 2, "completion": 6, "refinement": 6}
