"""The frames of a training run, real and rendered, reduced to their surfaces and labels."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import cast
from uuid import uuid4

import numpy as np

from ..config import DepthConfig
from ..errors import ClutterError
from ..features import Table
from ..frame import Frame, check_images, to_metres
from ..hypotheses.groups import Groups
from ..hypotheses.objects import Hypotheses
from ..io.dataset import Dataset
from ..io.files import blaming
from ..surfaces.grid import resample
from ..surfaces.room import Room
from ..surfaces.segmentation import Surfaces, find_surfaces
from .augment import vary
from .labels import Labels, label
from .recipe import Recipe
from .rendering import render_scene

Sources = Sequence[tuple[Dataset, Sequence[str]]]

PARTS = 2  # each stage learns from the outputs of earlier trees that saw only the other part
_RUN_FRAMES = 12  # neighbouring names are often one room, so they stay in one part
_LEAST_CELLS = 500
_FIRST_SCENE = 1_000_000  # lower seeds are left for tests and evaluation
_FIRST_WIDENED = 6  # by default, only frames with outlines have so many variants
_DEGRADED_SHARE = 0.3  # of the frames that have only regions


@dataclass(eq=False)
class Sample:
    """One frame on its way through the detector. Each stage of training fills in the next fields."""

    shelf: Path  # holds its surfaces, and beside them its patches, which would fill the memory
    labels: Labels
    part: int
    seed: int
    rendered: bool
    room: Room = field(init=False)
    guess: Table = field(default_factory=dict)  # each patch's kind, at first sight
    same: np.ndarray = field(init=False)
    groups: Groups = field(init=False)
    group_table: Table = field(init=False)
    objects: Hypotheses = field(init=False)

    @property
    def surfaces(self) -> Surfaces:
        return cast(Surfaces, _unshelve(self.shelf))

    @property
    def patches(self) -> Table:
        return cast(Table, _unshelve(self.shelf.with_suffix(".patches"))) | self.guess

    def shelve_patches(self, patches: Table) -> None:
        _shelve(self.shelf.with_suffix(".patches"), patches)


def _shelve(path: Path, thing: object) -> None:
    with blaming(path.parent):
        path.write_bytes(pickle.dumps(thing))


@lru_cache(maxsize=16)
def _unshelve(path: Path) -> object:
    return pickle.loads(path.read_bytes())  # written by this run, in its private folder


def sample_jobs(sources: Sources, recipe: Recipe, rendered: int, scratch: Path) -> list[Callable[[], list[Sample]]]:
    jobs: list[Callable[[], list[Sample]]] = []
    for dataset, names in sources:
        run = max(min(_RUN_FRAMES, len(names) // (2 * PARTS)), 1)
        for index, name in enumerate(names):
            jobs.append(partial(_real, scratch, dataset, name, index // run % PARTS, recipe, len(jobs)))
    first = _FIRST_SCENE * (1 + recipe.seed)
    return jobs + [partial(_rendered, scratch, first + index) for index in range(rendered)]


def _real(scratch: Path, dataset: Dataset, name: str, part: int, recipe: Recipe, index: int) -> list[Sample]:
    frame, rng = dataset.load(name), np.random.default_rng([recipe.seed, index])
    if frame.cuboids is None and frame.instances is None:
        if frame.regions is None:
            return []
        variants = [vary(frame, rng, mirror=False, degrade=rng.random() < _DEGRADED_SHARE, crop=False, widen=False)]
    else:
        count = recipe.variants * (1 if frame.instances is None else 3)  # exact outlines are rare, and teach most
        variants = [
            vary(frame, rng, mirror=n % 2 == 1, degrade=n >= 2, crop=n >= 3, widen=n >= _FIRST_WIDENED)
            for n in range(count)
        ]
    try:
        return [sample for variant in variants for sample in _reduce(scratch, variant, part, rng, rendered=False)]
    except ClutterError as error:
        raise ClutterError(f"{dataset.folder}, frame {name}: {error}") from None


def _rendered(scratch: Path, seed: int) -> list[Sample]:
    return _reduce(scratch, render_scene(seed), seed % PARTS, np.random.default_rng(seed), rendered=True)


def _reduce(scratch: Path, frame: Frame, part: int, rng: np.random.Generator, rendered: bool) -> list[Sample]:
    check_images(frame.rgb, frame.depth)
    depth = DepthConfig()
    grid, lab = resample(frame.rgb, to_metres(frame.depth), frame.camera, depth.min, depth.max)
    if np.count_nonzero(grid.nearness) < _LEAST_CELLS:
        return []
    surfaces = find_surfaces(grid, lab)
    labels = label(frame, surfaces)
    nothing = np.empty((0, 0), np.float32)  # drops the images that only labelling and the last fit read
    surfaces = replace(surfaces, labels=nothing, grid=grid._replace(columns=nothing, rows=nothing))
    shelf = scratch / uuid4().hex
    _shelve(shelf, surfaces)
    return [Sample(shelf, labels, part, int(rng.integers(2**31)), rendered)]
