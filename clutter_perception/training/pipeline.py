"""Training, from datasets to a model."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..errors import ClutterError
from ..hypotheses.cuboid_features import PAPER_NAMES
from ..model.model import Model
from ..threads import limit_threads
from . import crf_examples, lessons, weights
from .recipe import Recipe
from .samples import PARTS, Sources, sample_jobs
from .stacking import WHOLE, Stack, mapped
from .trees import Learner

# Each ensemble's lesson, learner and most rows, in the order in which the detector asks them.
CURRICULUM = {
    "up": (lessons.up, Learner("log_loss", 120, depth=5, leaf_rows=20), 200_000),
    "kinds": (lessons.kinds, Learner("log_loss", 70, depth=7, rate=0.2), 500_000),
    "affinity": (lessons.affinity, Learner("log_loss", 100, depth=7, rate=0.2), 1_000_000),
    "wholeness": (lessons.wholeness, Learner("squared_error", 120, depth=7), 450_000),
    "completion": (
        lessons.completion,
        Learner("absolute_error", 180, rate=0.09, leaf_rows=20, feature_share=0.2),
        200_000,
    ),
    "plausibility": (lessons.plausibility, Learner("forest", 20, depth=8, leaf_rows=20, feature_share=0.5), 50_000),
    "merit": (lessons.merit, Learner("squared_error", 300, depth=7, rate=0.06, leaf_rows=40), 450_000),
    "context": (lessons.context, Learner("log_loss", 110, depth=7, rate=0.12), 800_000),
    "refinement": (
        lessons.refinement,
        Learner("absolute_error", 120, rate=0.05, leaf_rows=40, feature_share=0.15),
        200_000,
    ),
}
SCORE_LEARNER = Learner("log_loss", 100, depth=4, rate=0.05)
_PAPER_FOREST = Learner("forest", 40, depth=10, leaf_rows=10)
_PAPER_UNARIES = {"kinds": None, "merit": PAPER_NAMES, "context": None}
_SVM_FRAMES = 900
_RENDERED_PER_ADAPTED_FRAME = 4  # enough to remember other scenes, too few to drown the new frames


def train(sources: Sources, recipe: Recipe | None = None, start_from: Model | None = None) -> Model:
    """`sources` pairs each dataset with the names to learn from. `start_from` is adapted, not replaced."""
    with TemporaryDirectory(prefix="clutter_perception-") as scratch:
        return _train(sources, recipe or Recipe(), start_from, Path(scratch))


def _train(sources: Sources, recipe: Recipe, start_from: Model | None, scratch: Path) -> Model:
    frames = sum(len(names) for _, names in sources)
    limit_threads(1)  # frames and fits run side by side instead
    rendered = min(recipe.rendered, _RENDERED_PER_ADAPTED_FRAME * frames) if start_from else recipe.rendered
    batches = mapped(lambda job: job(), sample_jobs(sources, recipe, rendered, scratch), "Reading frames")
    samples = [sample for batch in batches for sample in batch]
    if not samples or (frames and all(sample.rendered for sample in samples)):
        raise ClutterError("no frame has both depth and annotations: training needs cuboids/, regions/ or instances/")

    stack = Stack(samples, recipe.config, recipe.seed, start_from, {part: {} for part in (WHOLE, *range(PARTS))})
    for name in CURRICULUM:
        learn_ensemble(stack, name, recipe)
    learned, piecewise = learn_crf(stack)
    stack.learn("score", partial(crf_examples.score, weights=learned), SCORE_LEARNER, 300_000)
    origin = {
        "recipe": {name: value for name, value, _ in recipe.leaves()},
        "frames": [[dataset.folder.name, len(names)] for dataset, names in sources],
        "started_from": start_from and start_from.origin,
    }
    return Model(**stack.trees[WHOLE], weights=learned, piecewise_weights=piecewise, origin=origin)


def learn_ensemble(stack: Stack, name: str, recipe: Recipe) -> None:
    lesson, learner, most_rows = CURRICULUM[name]
    as_paper = recipe.paper and name in _PAPER_UNARIES
    learner = _PAPER_FOREST if as_paper else learner
    learner = replace(learner, trees=max(round(recipe.effort * learner.trees), 1))
    stack.learn(name, lesson, learner, most_rows, _PAPER_UNARIES[name] if as_paper else None)


def learn_crf(stack: Stack) -> tuple[np.ndarray, np.ndarray]:
    """The structured SVM's weights, and its start."""
    annotated = [sample for sample in stack.samples if len(sample.labels.boxes) or sample.labels.exact] or stack.samples
    annotated = [sample for sample in annotated if not sample.rendered or sample.seed % 4 == 0] or annotated
    chosen = [annotated[index] for index in np.random.default_rng(stack.seed).permutation(len(annotated))[:_SVM_FRAMES]]
    examples = [crf_examples.example(sample, stack.trees[sample.part], stack.config) for sample in chosen]
    return weights.learn(examples, stack.base.weights if stack.base else None)
