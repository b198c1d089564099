"""One frame on its way through the detector, and the form of the stages that take it there."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .config import Config, DepthConfig
from .crf.potentials import Crf
from .crf.problem import Labelling
from .cues.pooling import Cues
from .features import Table
from .frame import readings_within, to_metres
from .geometry.camera import Camera
from .hypotheses.groups import Groups
from .hypotheses.objects import Hypotheses
from .hypotheses.slabs import Slabs
from .model.model import Model
from .scene import Scene, SolverStatus
from .surfaces.room import Room
from .surfaces.segmentation import Surfaces


class Images(NamedTuple):
    rgb: np.ndarray  # (H, W, 3) uint8
    depth: np.ndarray  # (H, W) as the camera gave it
    metres: np.ndarray  # (H, W) float32, 0 without a reading in the depth range
    camera: Camera

    @classmethod
    def of(cls, rgb: np.ndarray, depth: np.ndarray, camera: Camera, limits: DepthConfig) -> "Images":
        return cls(rgb, depth, readings_within(to_metres(depth), limits.min, limits.max), camera)


@dataclass(eq=False)
class Analysis:
    """What is known of a frame so far. A stage sets further fields, and changes no value in place."""

    images: Images
    config: Config
    given_up: np.ndarray | None = None
    surfaces: Surfaces = field(init=False)
    cues: Cues | None = field(init=False)  # None if the model has no network
    directions: np.ndarray = field(init=False)  # (N, 3) that may be up
    up: np.ndarray = field(init=False)
    room: Room = field(init=False)
    patches: Table = field(init=False)  # their features, and the first guess at their kinds
    affinity: np.ndarray = field(init=False)  # for each border, the probability that it lies within one object
    groups: Groups = field(init=False)
    hypotheses: Hypotheses = field(init=False)
    kinds: Table = field(init=False)  # each patch's final probability of being structure, and of being clutter
    slabs: Slabs = field(init=False)
    crf: Crf = field(init=False)
    labelling: Labelling = field(init=False)
    solver: SolverStatus = field(init=False)
    chosen: Hypotheses = field(init=False)  # the objects that the labelling has active, in its order
    scene: Scene = field(init=False)


@dataclass(frozen=True)
class Step:
    """A stage that has no predictor of its own."""

    name: str
    timer: str  # its time counts towards this entry of `Scene.seconds`
    run: Callable[[Analysis, Model], None]


@dataclass(frozen=True)
class Prediction:
    """A stage that describes some rows, asks the model's predictor of its name, and applies the answer.

    Training stops between the two halves, and fits the predictor.
    """

    name: str
    timer: str
    describe: Callable[[Analysis], Table]
    apply: Callable[[Analysis, Table, np.ndarray], None]

    def run(self, analysis: Analysis, model: Model) -> None:
        features = self.describe(analysis)
        self.apply(analysis, features, model.predictors[self.name](features))


Stage = Step | Prediction
