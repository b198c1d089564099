"""Scoring a dataset's frames, as a batch."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..config import Config
from ..frame import Frame
from ..geometry.cuboid import Vector
from ..io.batch import Batch
from ..io.dataset import Dataset
from ..io.detecting import frame_detector, ready_model
from ..io.results import Results
from ..training.rendering.sensor import degrade_depth
from .tally import Tally, tally_frame


def with_raw_depth(frame: Frame) -> Frame:
    """The frame's name seeds the sensor, so that every run sees the same flaws."""
    rng = np.random.default_rng(zlib.crc32(frame.name.encode(errors="replace")))
    return replace(frame, depth=degrade_depth(frame.depth, frame.camera, rng))


def score_results(dataset: Dataset, names: Sequence[str], results: Results, batch: Batch) -> list[Tally]:
    def work(name: str) -> Tally:
        frame = dataset.load(name)
        return tally_frame(frame, results.read(frame))

    return list(batch.run("score", lambda: work, names))


def score_detector(
    dataset: Dataset,
    names: Sequence[str],
    model: Path | None,
    config: Config,
    batch: Batch,
    up: Vector | None = None,
    raw_depth: bool = False,
    results: Results | None = None,
) -> list[Tally]:
    """With `raw_depth`, pixel figures are those of the degraded depth, where a hole is neither right nor wrong."""
    loaded = ready_model(model)

    def make_worker() -> Callable[[str], Tally]:
        find = frame_detector(loaded, config, up)

        def work(name: str) -> Tally:
            if results:
                results.remove(name)  # a frame that fails must not keep an earlier result
            frame = with_raw_depth(dataset.load(name)) if raw_depth else dataset.load(name)
            scene = find(frame)
            if results:
                results.write(frame, scene)
            return tally_frame(frame, scene)

        return work

    return list(batch.run("evaluate", make_worker, names))
