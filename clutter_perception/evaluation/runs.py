"""Scoring a dataset's frames, as a batch."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..config import Config
from ..frame import Frame
from ..geometry.cuboid import Vector
from ..io.batch import Batch
from ..io.dataset import Dataset
from ..io.detecting import frame_detector
from ..io.results import Results
from ..model.model import Model
from ..scene import Scene
from ..training.rendering.sensor import degrade_depth
from .tally import Tally, tally_frame


def with_raw_depth(frame: Frame) -> Frame:
    """The frame's name seeds the sensor, so that every run sees the same flaws."""
    rng = np.random.default_rng(zlib.crc32(frame.name.encode(errors="replace")))
    return replace(frame, depth=degrade_depth(frame.depth, frame.camera, rng))


@dataclass(frozen=True)
class Scoring:
    """Where a run's scenes come from, and how they are scored."""

    batch: Batch
    config: Config
    tally: Callable[[Frame, Scene], Tally] = tally_frame
    up: Vector | None = None
    raw_depth: bool = False  # pixel figures are then those of degraded depth, where a hole is neither right nor wrong

    def of_results(self, dataset: Dataset, names: Sequence[str], results: Results) -> list[Tally]:
        def work(name: str) -> Tally:
            frame = dataset.load(name)
            return self.tally(frame, results.read(frame))

        return list(self.batch.run("score", lambda: work, names))

    def of_detector(self, dataset: Dataset, names: Sequence[str], model: Model, kept: Results | None) -> list[Tally]:
        def make_worker() -> Callable[[str], Tally]:
            find = frame_detector(model, self.config, self.up)

            def work(name: str) -> Tally:
                if kept:
                    kept.remove(name)  # a frame that fails must not keep an earlier result
                frame = with_raw_depth(dataset.load(name)) if self.raw_depth else dataset.load(name)
                scene = find(frame)
                if kept:
                    kept.write(frame, scene)
                return self.tally(frame, scene)

            return work

        return list(self.batch.run("evaluate", make_worker, names))
