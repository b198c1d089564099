"""Training, from datasets to a model."""

import logging
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..analysis import Step
from ..detector import STAGES
from ..errors import ClutterError
from ..model.model import WEIGHT_NAMES, Model
from ..model.network import Network
from ..model.store import load_model
from ..threads import limit_threads
from .recipe import Recipe
from .samples import start_sample
from .sources import PARTS, Sources, photos_of, real_frames, rendered_frames, without_folds
from .stacking import WHOLE, Stack, mapped

_LOG = logging.getLogger("clutter_perception")
_RENDERED_PER_ADAPTED_FRAME = 4  # enough to remember other scenes, too few to drown the new frames


def train(
    sources: Sources, recipe: Recipe | None = None, start_from: Model | None = None, work: Path | None = None
) -> Model:
    """`sources` pairs each dataset with the names to learn from. `start_from` is adapted, not replaced.

    A network that is trained keeps its checkpoints in `work`, and goes on from them.
    """
    recipe = recipe or Recipe()
    with TemporaryDirectory(prefix="clutter_perception-") as scratch:
        network = _network(sources, recipe, start_from, work or Path(scratch))
        return _train(sources, recipe, start_from, network, Path(scratch))


def _network(sources: Sources, recipe: Recipe, start_from: Model | None, work: Path) -> Network | None:
    if start_from and recipe.network != "keep":
        raise ClutterError("a model to start from keeps its network, on whose cues its trees were fitted")
    if not start_from and (recipe.paper or recipe.network == "none"):
        return None
    if recipe.network == "keep":
        if network := (start_from or load_model()).network:
            _LOG.warning("Kept the existing network, and training only the trees and the CRF")
        return network
    try:
        from .network.run import train_network
    except ImportError as error:
        raise ClutterError(f"network=train needs the package's extra `network`, with PyTorch: {error}") from None
    return train_network(without_folds(sources), work, recipe.seed, recipe.network_steps)


def _train(sources: Sources, recipe: Recipe, start_from: Model | None, network: Network | None, scratch: Path) -> Model:
    limit_threads(1)  # frames and fits run side by side instead
    annotated = sum(len(names) for _, names in sources)
    rendered = min(recipe.rendered, _RENDERED_PER_ADAPTED_FRAME * annotated) if start_from else recipe.rendered
    origin = {
        "recipe": {name: value for name, value, _ in recipe.leaves()},
        "frames": [[dataset.folder.name, len(names)] for dataset, names in sources],
        "started_from": start_from and start_from.origin,
    }
    blank = Model({}, np.zeros(len(WEIGHT_NAMES)), np.zeros(len(WEIGHT_NAMES)), origin, network)

    first = list(takewhile(lambda stage: isinstance(stage, Step), STAGES))
    frames = real_frames(sources, recipe) + rendered_frames(rendered, recipe, photos_of(without_folds(sources)))
    started = mapped(lambda frame: start_sample(frame, first, blank, recipe.config, scratch), frames, "Reading frames")
    samples = [sample for sample in started if sample]
    if not samples or (annotated and all(sample.frame.rendered for sample in samples)):
        raise ClutterError("no frame has both depth and annotations: training needs cuboids/, regions/ or instances/")

    stack = Stack(samples, recipe, start_from, dict.fromkeys((WHOLE, *range(PARTS)), blank))
    for stage in STAGES[len(first) :]:
        stack.learn(stage)
    return stack.models[WHOLE]
