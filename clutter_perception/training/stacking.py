"""Fits one ensemble after another, each on the outputs of earlier trees that did not see the frame."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from tqdm import tqdm

from ..config import Config
from ..errors import ClutterError
from ..features import stacked
from ..model.model import Model
from ..model.trees import Ensemble
from .lessons import Lesson, Rows
from .samples import Sample
from .trees import Arrays, Learner, adapt, fit, join

Item = TypeVar("Item")
Result = TypeVar("Result")

WHOLE = -1  # the part that no sample is in: its trees have seen them all
_LEAST_ROWS = 20


def mapped(function: Callable[[Item], Result], items: Sequence[Item], description: str) -> Iterator[Result]:
    """In order, on all cores, with a progress bar."""
    pool = ThreadPoolExecutor(cpu_count())
    try:
        yield from tqdm(pool.map(function, items), description, len(items), unit="frame", disable=None)
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass
class Stack:
    samples: list[Sample]
    config: Config
    seed: int
    base: Model | None
    trees: dict[int, dict[str, Ensemble]] = field(default_factory=dict)  # by the part that they have not seen

    def learn(self, name: str, lesson: Lesson, learner: Learner, most_rows: int,
              features: Sequence[str] | None = None) -> None:  # fmt: skip
        base = getattr(self.base, name, None)
        names, rows, targets, parts = self._draw(name, lesson, most_rows, base.names if base else features)
        if len(rows) < _LEAST_ROWS:
            if base is None:
                raise ClutterError(f"too few annotations to learn the {name} trees: add frames, or rendered scenes")
            for trees in self.trees.values():
                trees[name] = base
            return
        # A part that holds nearly all rows cannot be left out.
        seen = {part: (parts != part) | (np.count_nonzero(parts != part) < _LEAST_ROWS) for part in self.trees}
        jobs = [(part, output) for part in self.trees for output in range(len(targets))]
        with parallel_config(backend="loky", inner_max_num_threads=1):
            fitted = Parallel(-1, return_as="generator")(
                delayed(_fit_output)(learner, base, output, rows, targets[output], seen[part], self.seed)
                for part, output in jobs
            )
            outputs = list(tqdm(fitted, f"Fitting {name}", len(jobs), unit="fit", disable=None))
        for index, trees in enumerate(self.trees.values()):
            own = outputs[index * len(targets) : (index + 1) * len(targets)]
            trees[name] = join(names, own, base.logistic if base else learner.loss == "log_loss")

    def _draw(
        self, name: str, lesson: Lesson, most_rows: int, features: Sequence[str] | None
    ) -> tuple[tuple[str, ...], np.ndarray, np.ndarray, np.ndarray]:
        """Feature names, and (N, F) rows, (O, N) targets and (N,) parts drawn by their worth."""
        allowance = most_rows / len(self.samples)

        def draw(sample: Sample) -> tuple[Sequence[str], np.ndarray, np.ndarray, np.ndarray] | None:
            taught: Rows | None = lesson(sample, self.trees[sample.part], self.config)
            if taught is None:
                return None
            chance = taught.worth * min(allowance / max(taught.worth.sum(), 1e-9), 1)
            drawn = np.random.default_rng([sample.seed, *name.encode()]).random(len(chance)) < chance
            names = features or tuple(taught.table)
            rows = stacked(taught.table, names).T[drawn]
            return names, rows, taught.targets[:, drawn].astype(np.float32), np.full(len(rows), sample.part)

        drawn = [rows for rows in mapped(draw, self.samples, f"Describing {name}") if rows]
        if not drawn:
            return (), np.empty((0, 0)), np.empty((0, 0)), np.empty(0)
        names, rows, targets, parts = zip(*drawn, strict=True)
        return tuple(names[0]), np.concatenate(rows), np.hstack(targets), np.concatenate(parts)


def _fit_output(learner: Learner, base: Ensemble | None, output: int, rows: np.ndarray, target: np.ndarray,
                seen: np.ndarray, seed: int) -> Arrays:  # fmt: skip
    if base is None:
        return fit(learner, rows[seen], target[seen], seed + output)
    return adapt(base, output, rows[seen], target[seen], seed + output)
