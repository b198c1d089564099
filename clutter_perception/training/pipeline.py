"""Training, from datasets to a model."""

from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..analysis import Step
from ..detector import STAGES
from ..errors import ClutterError
from ..model.model import WEIGHT_NAMES, Model
from ..threads import limit_threads
from .recipe import Recipe
from .samples import start_sample
from .sources import PARTS, Sources, real_frames, rendered_frames
from .stacking import WHOLE, Stack, mapped

_RENDERED_PER_ADAPTED_FRAME = 4  # enough to remember other scenes, too few to drown the new frames


def train(sources: Sources, recipe: Recipe | None = None, start_from: Model | None = None) -> Model:
    """`sources` pairs each dataset with the names to learn from. `start_from` is adapted, not replaced."""
    with TemporaryDirectory(prefix="clutter_perception-") as scratch:
        return _train(sources, recipe or Recipe(), start_from, Path(scratch))


def _train(sources: Sources, recipe: Recipe, start_from: Model | None, scratch: Path) -> Model:
    limit_threads(1)  # frames and fits run side by side instead
    annotated = sum(len(names) for _, names in sources)
    rendered = min(recipe.rendered, _RENDERED_PER_ADAPTED_FRAME * annotated) if start_from else recipe.rendered
    origin = {
        "recipe": {name: value for name, value, _ in recipe.leaves()},
        "frames": [[dataset.folder.name, len(names)] for dataset, names in sources],
        "started_from": start_from and start_from.origin,
    }
    blank = Model({}, np.zeros(len(WEIGHT_NAMES)), np.zeros(len(WEIGHT_NAMES)), origin)

    first = list(takewhile(lambda stage: isinstance(stage, Step), STAGES))
    frames = real_frames(sources, recipe) + rendered_frames(rendered, recipe)
    started = mapped(lambda frame: start_sample(frame, first, blank, recipe.config, scratch), frames, "Reading frames")
    samples = [sample for sample in started if sample]
    if not samples or (annotated and all(sample.frame.rendered for sample in samples)):
        raise ClutterError("no frame has both depth and annotations: training needs cuboids/, regions/ or instances/")

    stack = Stack(samples, recipe, start_from, dict.fromkeys((WHOLE, *range(PARTS)), blank))
    for stage in STAGES[len(first) :]:
        stack.learn(stage)
    return stack.models[WHOLE]
