"""Cross-validation: which frames train which model, and keeping those models for the next run."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .. import __version__
from ..errors import ClutterError
from ..io.batch import Batch
from ..io.dataset import Dataset
from ..io.files import blaming, check_writable
from ..io.model_files import save_model
from ..model.store import BUNDLED, load_model
from ..training.pipeline import train
from ..training.recipe import Recipe

Source = tuple[Dataset, Sequence[str]]

_LOG = logging.getLogger("clutter_perception")
_FINGERPRINT_DIGITS = 10


def without(sources: Sequence[Source], dataset: Dataset, held_out: Sequence[str]) -> list[Source]:
    kept = [
        (source, [name for name in names if source is not dataset or name not in held_out]) for source, names in sources
    ]
    return [(source, names) for source, names in kept if names]


def readable_sources(datasets: Sequence[Dataset], batch: Batch) -> list[Source]:
    """Each dataset with its annotated frames. Loading them all first shows bad files now, and not an hour in."""
    for index, dataset in enumerate(datasets):
        if not dataset.annotated:
            raise ClutterError(f"{dataset.folder}: has no cuboids/, regions/ or instances/ to learn from")
        if any(dataset.folder.samefile(other.folder) for other in datasets[:index]):
            raise ClutterError(f"{dataset.folder}: is given twice, so held-out frames would be trained on")

    def readable(dataset: Dataset) -> list[str]:
        return list(
            batch.run(f"check {dataset.folder.name}", lambda: lambda name: dataset.load(name).name, dataset.annotated)
        )

    return [(dataset, readable(dataset)) for dataset in datasets]


@dataclass(frozen=True)
class Training:
    """Everything that decides what a model learns."""

    sources: Sequence[Source]
    recipe: Recipe
    start_from: Path | None = None
    work: Path | None = None  # keeps a network's checkpoints

    def run(self, out: Path) -> None:
        if not any(names for _, names in self.sources):
            raise ClutterError("no annotated frame is left to train on")
        check_writable(out)
        save_model(
            train(self.sources, self.recipe, load_model(self.start_from) if self.start_from else None, self.work), out
        )

    def fingerprint(self) -> str:
        """Changes with any setting, and with the content of any file that is trained on."""
        digest = hashlib.sha256(f"{__version__} {self.recipe}".encode())
        files = [self.start_from or BUNDLED]  # the latter gives its network
        for dataset, names in self.sources:
            digest.update(repr((dataset.depth_scale, dataset.rectified, list(names))).encode())
            files += dataset.files(names)
        for path in files:
            with blaming(path):
                digest.update(path.read_bytes())
        return digest.hexdigest()[:_FINGERPRINT_DIGITS]


def fold_models(dataset: Dataset, training: Training, folder: Path) -> list[Path]:
    """Per fold, a model trained without it. One that `folder` holds from the same data and settings is reused."""
    paths = []
    for number, held_out in enumerate(dataset.require_folds(), 1):
        part = replace(training, sources=without(training.sources, dataset, held_out))
        paths.append(path := folder / f"fold{number}-{part.fingerprint()}.npz")
        _LOG.info("%s %s", "Reusing" if path.exists() else "Training", path)
        if not path.exists():
            part.run(path)
    return paths
