"""The frames of a training run: variants of the annotated ones, and rendered scenes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..frame import Frame
from ..io.dataset import FOLDS_FILE, Dataset
from .augment import Variant, vary
from .recipe import Recipe
from .rendering import render_scene

Sources = Sequence[tuple[Dataset, Sequence[str]]]

PARTS = 2  # each stage learns from the outputs of earlier predictors that saw only the other part
_RUN_FRAMES = 12  # neighbouring names are often one room, so they stay in one part
_FIRST_SCENE = 1_000_000  # lower seeds are left for tests and evaluation
_FIRST_WIDENED = 6  # by default, only frames with outlines have so many variants
_PHOTOS = 200
_DEGRADED_SHARE = 0.3  # of the frames that have only regions


@dataclass(frozen=True)
class TrainingFrame:
    """Its images are made again whenever they are asked for, alike each time: all frames' would fill the disk."""

    load: Callable[[], Frame]
    part: int
    seed: int
    rendered: bool


def real_frames(sources: Sources, recipe: Recipe) -> list[TrainingFrame]:
    frames = []
    for dataset, names in sources:
        run = max(min(_RUN_FRAMES, len(names) // (2 * PARTS)), 1)
        for index, name in enumerate(names):
            # Seeded by name, so that a frame is varied alike whichever others are held out.
            rng = np.random.default_rng([recipe.seed, *name.encode(errors="replace")])
            for variant in _variants(dataset.load(name), recipe, rng):
                seed = int(rng.integers(2**31))
                load = partial(_varied, dataset, name, variant, seed)
                frames.append(TrainingFrame(load, index // run % PARTS, seed, rendered=False))
    return frames


def without_folds(sources: Sources) -> Sources:
    """The sources that no fold scores. Only those may teach the network, so that one network can serve every fold."""
    return [(dataset, names) for dataset, names in sources if not (dataset.folder / FOLDS_FILE).exists()]


def photos_of(sources: Sources) -> list[np.ndarray]:
    """Some colour images, for rendered things to be printed with."""
    every = [(dataset, name) for dataset, names in sources for name in names]
    return [dataset.load(name).rgb for dataset, name in every[:: len(every) // _PHOTOS + 1]]


def rendered_frames(count: int, recipe: Recipe, photos: Sequence[np.ndarray]) -> list[TrainingFrame]:
    first = _FIRST_SCENE * (1 + recipe.seed)
    return [
        TrainingFrame(partial(render_scene, seed, photos=photos or None), seed % PARTS, seed, True)
        for seed in range(first, first + count)
    ]


def _variants(frame: Frame, recipe: Recipe, rng: np.random.Generator) -> list[Variant]:
    if frame.cuboids is None and frame.instances is None:
        return [] if frame.regions is None else [Variant(degrade=rng.random() < _DEGRADED_SHARE)]
    count = recipe.variants * (1 if frame.instances is None else 3)  # exact outlines are rare, and teach most
    return [Variant(mirror=n % 2 == 1, degrade=n >= 2, crop=n >= 3, widen=n >= _FIRST_WIDENED) for n in range(count)]


def _varied(dataset: Dataset, name: str, variant: Variant, seed: int) -> Frame:
    return vary(dataset.load(name), variant, np.random.default_rng(seed))
