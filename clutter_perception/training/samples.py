"""A training frame part of the way through the detector. Its analysis waits on disk between stages."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from ..analysis import Analysis, Images, Stage
from ..config import Config
from ..errors import ClutterError
from ..features import compact
from ..frame import Frame, check_images, to_metres
from ..io.files import blaming
from ..model.model import Model
from ..stages import FeaturelessError
from .labels import Labels, label
from .sources import TrainingFrame

_LEAST_SHARE = 0.01  # of the pixels must have a reading


class _StoredAnalysis(Analysis):
    """Reads each field when it is first used."""

    def __init__(self, sample: "Sample") -> None:
        self._sample = sample
        self._stored: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `copy` asks for these before there is a sample
            raise AttributeError(name)
        if name == "images":
            return _images(self._sample.frame.load(), self.config)
        if name not in self._stored:  # the file was written by this run, in its private folder
            self._stored[name] = pickle.loads(self._sample.path.with_suffix(f".{name}").read_bytes())
        return self._stored[name]


@dataclass(frozen=True, eq=False)
class Sample:
    frame: TrainingFrame
    labels: Labels
    path: Path  # with a field's name for a suffix, the file of that field

    @contextmanager
    def analysis(self) -> Iterator[Analysis]:
        """The fields that are set within this are stored."""
        analysis = _StoredAnalysis(self)
        yield analysis
        self.store(analysis)

    def store(self, analysis: Analysis) -> None:
        for name, value in vars(analysis).items():
            if name != "images" and not name.startswith("_"):
                with blaming(self.path.parent):
                    stored = pickle.dumps(compact(value) if isinstance(value, dict) else value)
                    self.path.with_suffix(f".{name}").write_bytes(stored)


def start_sample(
    source: TrainingFrame, stages: Sequence[Stage], model: Model, config: Config, folder: Path
) -> Sample | None:
    """Run the first `stages`, which find the surfaces, and label those. None for a frame with too little depth."""
    frame = source.load()
    metres = to_metres(frame.depth)
    if np.count_nonzero((metres >= config.depth.min) & (metres <= config.depth.max)) < _LEAST_SHARE * frame.depth.size:
        return None
    analysis = Analysis(_images(frame, config), config)
    try:
        for stage in stages:
            stage.run(analysis, model)
    except FeaturelessError:
        return None
    sample = Sample(source, label(frame, analysis.surfaces), folder / uuid4().hex)
    sample.store(analysis)
    return sample


def _images(frame: Frame, config: Config) -> Images:
    try:
        check_images(frame.rgb, frame.depth)
        return Images.of(frame.rgb, frame.depth, frame.camera, config.depth)
    except ClutterError as error:
        raise ClutterError(f"frame {frame.name}: {error}") from None
