"""Takes all samples through the detector's stages, and fits each predictor when its turn comes.

A predictor learns from the outputs of earlier ones that did not see the frame, since those are what it will be given.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar, cast

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from ..analysis import Analysis, Prediction, Stage
from ..errors import ClutterError
from ..features import stacked
from ..model.model import Model
from ..model.trees import Ensemble
from . import weights
from .curriculum import Task, task_of
from .losses import crf_example
from .recipe import Recipe
from .samples import Sample
from .targets import Case
from .trees import adapt, branch, fit

Item = TypeVar("Item")
Result = TypeVar("Result")

WHOLE = -1  # the part that no sample is in: its predictors have seen them all
_LEAST_ROWS = 20
_SVM_FRAMES, _SVM_RENDERED_EVERY = 700, 4


def mapped(function: Callable[[Item], Result], items: Sequence[Item], description: str) -> list[Result]:
    """In order, on all cores, with a progress bar."""
    results = Parallel(-1, backend="threading", return_as="generator")(map(delayed(function), items))
    return list(tqdm(results, description, len(items), disable=None))


class _Drawn(NamedTuple):
    names: Sequence[str]
    rows: np.ndarray  # (N, F)
    targets: np.ndarray  # (O, N)
    parts: np.ndarray  # (N,)


@dataclass
class Stack:
    samples: list[Sample]
    recipe: Recipe
    base: Model | None  # is adapted, not replaced
    models: dict[int, Model]  # as far as they are learned, by the part that they have not seen
    pending: list[Stage] = field(default_factory=list)  # stages that the samples have yet to run

    def learn(self, stage: Stage) -> None:
        """Learn whatever the stage needs. The samples run it when they are next visited."""
        if isinstance(stage, Prediction):
            self._learn_predictor(stage, task_of(stage.name, self.recipe))
        elif stage.name == "inference":
            self._learn_weights()
        self.pending.append(stage)

    def _visit(self, look: Callable[[Sample, Analysis], Result], description: str) -> list[Result]:
        def catch_up(sample: Sample) -> Result:
            with sample.analysis() as analysis:
                for stage in self.pending:
                    stage.run(analysis, self.models[sample.frame.part])
                    if isinstance(stage, Prediction) and (correct := task_of(stage.name, self.recipe).correct):
                        correct(analysis, sample.labels)
                return look(sample, analysis)

        results = mapped(catch_up, self.samples, description)
        self.pending = []
        return results

    def _learn_predictor(self, stage: Prediction, task: Task) -> None:
        base = cast(Ensemble, self.base.predictors[stage.name]) if self.base else None
        drawn = self._draw(stage, replace(task, features=base.names) if base else task)
        if drawn is not None and len(drawn.rows) >= _LEAST_ROWS:
            fitted = self._fit(stage.name, drawn, task, base)
        elif base is not None:
            fitted = [base] * len(self.models)
        else:
            raise ClutterError(f"too few annotations to learn the {stage.name} trees: add frames, or rendered scenes")
        for (part, model), trees in zip(self.models.items(), fitted, strict=True):
            self.models[part] = replace(model, predictors={**model.predictors, stage.name: trees})

    def _draw(self, stage: Prediction, task: Task) -> _Drawn | None:
        """Rows from all samples, drawn by their worth."""
        allowance = task.most_rows / len(self.samples)

        def draw(sample: Sample, analysis: Analysis) -> _Drawn | None:
            taught = task.target(Case(sample, analysis, stage.describe(analysis), self.models[sample.frame.part]))
            if taught is None:
                return None
            chance = taught.worth * min(allowance / max(taught.worth.sum(), 1e-9), 1)
            drawn = np.random.default_rng([sample.frame.seed, *stage.name.encode()]).random(len(chance)) < chance
            names = task.features or tuple(taught.table)
            rows = stacked(taught.table, names).T[drawn]
            return _Drawn(
                names, rows, taught.targets[:, drawn].astype(np.float32), np.full(len(rows), sample.frame.part)
            )

        if not (each := [drawn for drawn in self._visit(draw, f"Describing {stage.name}") if drawn]):
            return None
        names, rows, targets, parts = zip(*each, strict=True)
        return _Drawn(names[0], np.concatenate(rows), np.hstack(targets), np.concatenate(parts))

    def _fit(self, name: str, drawn: _Drawn, task: Task, base: Ensemble | None) -> list[Ensemble]:
        """One ensemble for each of the models."""

        def fit_without(part: int) -> Ensemble:
            seen = drawn.parts != part
            seen |= np.count_nonzero(seen) < _LEAST_ROWS  # a part that holds nearly all rows cannot be left out
            rows, targets, seed = drawn.rows[seen], drawn.targets[:, seen], self.recipe.seed
            return (
                _fit_task(task, drawn.names, rows, targets, seed) if base is None else adapt(base, rows, targets, seed)
            )

        return mapped(fit_without, list(self.models), f"Fitting {name}")

    def _learn_weights(self) -> None:
        told = [s for s in self.samples if len(s.labels.boxes) or s.labels.exact] or self.samples
        told = [s for s in told if not s.frame.rendered or s.frame.seed % _SVM_RENDERED_EVERY == 0] or told
        chosen = {told[index] for index in np.random.default_rng(self.recipe.seed).permutation(len(told))[:_SVM_FRAMES]}
        examples = self._visit(
            lambda sample, analysis: crf_example(analysis, sample.labels) if sample in chosen else None, "Building CRFs"
        )
        learned, start = weights.learn(
            [example for example in examples if example], self.base.weights if self.base else None
        )
        self.models = {
            part: replace(model, weights=learned, piecewise_weights=start) for part, model in self.models.items()
        }


def _fit_task(task: Task, names: Sequence[str], rows: np.ndarray, targets: np.ndarray, seed: int) -> Ensemble:
    if task.graspable is None:
        return fit(task.learner, names, rows, targets, seed)
    is_graspable, branches = rows[:, names.index("graspable")] > 0.5, []
    for own, learner in ((~is_graspable, task.learner), (is_graspable, replace(task.learner, **task.graspable))):
        own = own | (np.count_nonzero(own) < _LEAST_ROWS)
        branches.append(fit(learner, names, rows[own], targets[:, own], seed))
    return branch("graspable", *branches)
