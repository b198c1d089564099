"""The crops of each training step. They follow from the seed and the step alone, so a run can resume anywhere."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...cues.inputs import colour_input, geometry_input
from .crops import cut, paste, print_on, vary_colour, vary_depth
from .examples import Example, RenderedExamples
from .targets import make_targets

_RENDERED_CROPS, _REGION_CROPS = 10, 2  # in a batch
_CROWDED_CROPS = 6  # of the rendered ones come from the fuller of two scenes: piles have most to teach
_REAL_INSTANCE_SHARE = 0.04  # of the rendered crops are replaced by real ones, and more have real objects pasted in
_PASTED_SHARE, _PRINTED_SHARE = 0.08, 0.15
# Crops come from a window of scenes that slides on, so rendering is spread over the run and memory is bounded.
_FIRST_SCENES, _WINDOW_SCENES, _STEPS_PER_SCENE = 100, 2500, 3
_SEEDS_PER_RUN = 10_000_000  # lower seeds are left for the trees, the tests and evaluation


class Batches:
    def __init__(self, real: list[Example], scene_folder: Path, seed: int) -> None:
        self._exact = [example for example in real if example.exact]
        self._regions = [example for example in real if not example.exact]
        self._rendered = RenderedExamples(scene_folder, [example.rgb for example in self._regions])
        self._seed = seed

    def __getitem__(self, step: int) -> dict[str, np.ndarray]:
        """`colour`, `geometry` and the fields of `Targets`, each stacked over the crops."""
        rng = np.random.default_rng([self._seed, step])
        first = _SEEDS_PER_RUN * (1 + self._seed)
        end = first + _FIRST_SCENES + step // _STEPS_PER_SCENE
        start = max(first, end - _WINDOW_SCENES)
        self._rendered.forget_before(start)
        # Newer scenes are drawn more often, since older ones have had their turns.
        seeds = rng.triangular(start, end, end, _RENDERED_CROPS + _CROWDED_CROPS).astype(int).tolist()
        scenes = [self._rendered[seed] for seed in seeds]
        for index in range(min(_CROWDED_CROPS, _RENDERED_CROPS)):
            scenes[index] = max(scenes[index], scenes[_RENDERED_CROPS + index], key=_count_segments)
        crops = [self._close_crop(scene, rng) for scene in scenes[:_RENDERED_CROPS]]
        crops += [cut(_any(self._regions, rng), rng) for _ in range(_REGION_CROPS if self._regions else 0)]
        rows = [
            {
                "colour": colour_input(vary_colour(crop.rgb, rng, any_hue=crop.exact)),
                "geometry": geometry_input(vary_depth(crop.inverse_depth, rng), crop.lens),
                **make_targets(crop, rng)._asdict(),
            }
            for crop in crops
        ]
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def _close_crop(self, scene: Example, rng: np.random.Generator) -> Example:
        if self._exact and rng.random() < _REAL_INSTANCE_SHARE:
            return cut(_any(self._exact, rng), rng)
        crop = cut(scene, rng)
        if self._regions and rng.random() < _PRINTED_SHARE:
            crop = print_on(crop, _any(self._regions, rng).rgb, rng)
        if self._exact and rng.random() < _PASTED_SHARE:
            donor = cut(_any(self._exact, rng), rng)
            crop = paste(crop, replace(donor, rgb=vary_colour(donor.rgb, rng, any_hue=True)), rng)
        return crop


def _count_segments(example: Example) -> int:
    return len(np.unique(example.labels[::8, ::8, 0]))


def _any(examples: list[Example], rng: np.random.Generator) -> Example:
    return examples[rng.integers(len(examples))]
