"""The paper's studies, as variants of the one pipeline on cross-validated models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config
from ..detector import Detector
from ..io.batch import Batch
from ..io.dataset import Dataset
from ..io.detecting import ready_model
from ..model.model import WEIGHT_NAMES, Model
from ..model.store import load_model
from .tally import Tally, tally_frame

# The mdl weights that greedy choice is tried with, as multiples of the cuboid weight. Lower lets more cuboids in.
GREEDY_THRESHOLDS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)
_WEIGHT = {name: index for index, name in enumerate(WEIGHT_NAMES)}


@dataclass(frozen=True)
class Variant:
    settings: Mapping[str, Any] = field(default_factory=dict)
    piecewise: bool = False
    greedy_threshold: float | None = None
    paper: bool = False  # runs the model trained by the paper's recipe

    def weighted(self, model: Model) -> Model:
        if self.greedy_threshold is None:
            return replace(model, weights=model.piecewise_weights) if self.piecewise else model
        weights = np.zeros(len(WEIGHT_NAMES))
        weights[[_WEIGHT["cuboid"], _WEIGHT["appearance"], _WEIGHT["mdl"]]] = 1, 1, self.greedy_threshold
        return replace(model, weights=weights)


def greedy_name(threshold: float) -> str:
    return f"greedy {threshold:g}"


# With coupling off, cuboids and clutter are decided apart. So one run serves a row of Table 2 and a row of Table 3.
VARIANTS = {
    "full": Variant(),
    "large gap": Variant({"crf.gap": 0.1}),
    "lp": Variant({"crf.inference": "lp"}),
    "unary": Variant({"crf.coupling": False, "crf.cuboid_pairs": False, "crf.smoothness": False}),
    "pairwise": Variant({"crf.coupling": False}),
    "piecewise": Variant(piecewise=True),
    "paper": Variant({"hypotheses.groups": False, "hypotheses.completion": False}, paper=True),
} | {greedy_name(value): Variant({"crf.inference": "greedy"}, greedy_threshold=value) for value in GREEDY_THRESHOLDS}


def _make_worker(dataset: Dataset, ours: Path, papers: Path, config: Config) -> Callable[[str], dict[str, Tally]]:
    detector, paper_model = Detector(ours, config), load_model(papers)
    setups = {
        name: (variant.weighted(paper_model if variant.paper else detector.model), config.updated(variant.settings))
        for name, variant in VARIANTS.items()
    }

    def work(name: str) -> dict[str, Tally]:
        frame, tallies = dataset.load(name), {}
        for variant, setup in setups.items():
            detector.model, detector.config = setup
            tallies[variant] = tally_frame(frame, detector.detect(frame.rgb, frame.depth, frame.camera))
        return tallies

    return work


def run_study(
    dataset: Dataset, ours: Sequence[Path], papers: Sequence[Path], config: Config, batch: Batch
) -> dict[str, list[Tally]]:
    """Each variant's tallies over all folds. Workers are processes: threads would wait on each other, and be timed."""
    ready_model(ours[0])
    config = config.updated({"threads": 1})
    frames: list[dict[str, Tally]] = []
    for number, (names, own, paper) in enumerate(zip(dataset.require_folds(), ours, papers, strict=True), 1):
        frames += batch.run(f"fold {number}", partial(_make_worker, dataset, own, paper, config), names, processes=True)
    return {variant: [frame[variant] for frame in frames] for variant in VARIANTS}
