"""How the predictor of each stage is learned."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..analysis import Analysis
from ..unaries.cuboid_features import PAPER_NAMES
from . import targets
from .labels import Labels
from .recipe import Recipe
from .trees import Learner


@dataclass(frozen=True)
class Task:
    target: targets.Target
    learner: Learner
    most_rows: int
    features: Sequence[str] | None = None  # by default, all that the stage describes
    # Things to pick have little in common with furniture, so they may have trees of their own, by these changes.
    graspable: Mapping[str, Any] | None = None
    correct: Callable[[Analysis, Labels], None] | None = None  # mends the stage's outcome, for the sake of later ones


_SIDES = Learner("absolute_error", 180, rate=0.09, leaf_rows=20, feature_share=0.2)
_CAUTIOUS = {"quantile": 0.75, "rate": 0.1}  # an arm fares better with a box too large than with one too small
_TASKS = {
    "up": Task(targets.up, Learner("log_loss", 120, depth=5, leaf_rows=20), 200_000, correct=targets.correct_up),
    "kinds": Task(targets.kinds, Learner("log_loss", 70, depth=7, rate=0.2), 500_000),
    "affinity": Task(targets.affinity, Learner("log_loss", 100, depth=7, rate=0.2), 1_000_000),
    "wholeness": Task(targets.wholeness, Learner("squared_error", 120, depth=7), 450_000),
    "completion": Task(targets.completion, _SIDES, 200_000, graspable={}),
    "plausibility": Task(targets.plausibility, Learner("forest", 20, 8, leaf_rows=20, feature_share=0.5), 50_000),
    "merit": Task(
        targets.merit, Learner("squared_error", 300, depth=6, rate=0.06, leaf_rows=40), 450_000, graspable={}
    ),
    "context": Task(targets.kinds, Learner("log_loss", 110, depth=7, rate=0.12), 800_000),
    "refinement": Task(
        targets.refinement,
        replace(_SIDES, trees=120, rate=0.05, leaf_rows=40, feature_share=0.15),
        200_000,
        graspable=_CAUTIOUS,
    ),
    "score": Task(targets.score, Learner("log_loss", 100, depth=4, rate=0.05), 300_000),
}
_PAPER_FOREST = Learner("forest", 40, depth=10, leaf_rows=10)
_PAPER_UNARIES = {"kinds": None, "merit": PAPER_NAMES, "context": None}


def task_of(stage: str, recipe: Recipe) -> Task:
    task = _TASKS[stage]
    if recipe.paper and stage in _PAPER_UNARIES:
        task = replace(task, learner=_PAPER_FOREST, features=_PAPER_UNARIES[stage], graspable=None)
    return replace(task, learner=replace(task.learner, trees=max(round(recipe.effort * task.learner.trees), 1)))
