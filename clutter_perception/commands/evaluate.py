import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..config import Config
from ..errors import ClutterError
from . import options

if TYPE_CHECKING:
    from ..evaluation.runs import Scoring
    from ..evaluation.tally import Tally
    from ..io.batch import Batch
    from ..io.dataset import Dataset
    from ..training.recipe import Recipe


@dataclass(frozen=True)
class Folds:
    """The options that `evaluate` and `study` share."""

    folder: Path
    out: Path
    train_with: Sequence[Path]
    models: Sequence[Path]
    assignments: options.Assignments
    depth_scale: float | None
    rectified: bool

    def open(self, folder: Path) -> "Dataset":
        from ..io.dataset import Dataset

        return Dataset(folder, self.depth_scale, self.rectified)

    def model_files(
        self, dataset: "Dataset", recipe: "Recipe", batch: "Batch", start_from: Path | None = None
    ) -> Sequence[Path]:
        """The models given, or else those trained into, or found in, the output folder."""
        from ..evaluation.folds import Training, fold_models, readable_sources

        count = len(dataset.require_folds())
        if self.models and len(self.models) != count:
            raise ClutterError(f"{dataset.folder} has {count} folds: give --model {count} times, or not at all")
        if self.models:
            return self.models
        start_from = options.starting_model(start_from)
        sources = readable_sources([dataset, *map(self.open, self.train_with)], batch)
        return fold_models(dataset, Training(sources, recipe, start_from, self.out / "network"), self.out / "models")


@dataclass(frozen=True)
class _Evaluation(Folds):
    results: Path | None
    folds: bool
    fold: int | None
    picking: bool
    start_from: Path | None
    raw_depth: bool
    keep_results: bool
    up: Any

    @property
    def trains(self) -> bool:
        return self.folds and not self.models

    def check(self) -> None:
        if self.results:
            ignored = {name: getattr(self, name) for name in ("folds", "raw_depth", "keep_results", "up")}
            options.refuse("with --results", model=self.models, **ignored, set=self.assignments)
        if not self.trains:
            options.refuse("unless --folds trains models", train_with=self.train_with, start_from=self.start_from)
        if self.picking:
            options.refuse("with --picking", folds=self.folds, fold=self.fold is not None)
        if self.folds:
            options.refuse("with --folds", fold=self.fold is not None)
        elif len(self.models) > 1:
            raise ClutterError("--model can be given more than once only with --folds")

    def tallies(self, part: Path, scoring: "Scoring", recipe: "Recipe") -> list["Tally"]:
        """Of the dataset at `part` within the folder. Its results lie at the same place within theirs."""
        from ..io.detecting import ready_model
        from ..io.files import check_writable
        from ..io.results import Results

        dataset = self.open(self.folder / part)
        names = dataset.names if self.fold is None else dataset.fold(self.fold)
        kept = Results(self.out / part) if self.folds or self.keep_results else None
        if kept:
            kept.prepare([dataset, *map(self.open, self.train_with)])
        check_writable(self.out / "figures.json")
        if self.results:
            return scoring.of_results(dataset, names, Results(self.results / part))
        if not self.folds:
            return scoring.of_detector(dataset, names, ready_model(self.models[0] if self.models else None), kept)
        folds = zip(
            dataset.require_folds(), self.model_files(dataset, recipe, scoring.batch, self.start_from), strict=True
        )
        return [
            tally for names, path in folds for tally in scoring.of_detector(dataset, names, ready_model(path), kept)
        ]


@click.command()
@click.argument("folder", metavar="DATASET", type=options.PATH)
@options.out_option("The folder for figures, plots, results and fold models.", default="evaluation")
@click.option("--results", type=options.PATH, metavar="DIR", help="Score these results, and detect nothing.")
@click.option("--folds", is_flag=True, help="Score each fold of folds.json with a model trained without it.")
@click.option("--fold", type=int, help="Score only this fold, counted from 1.")
@click.option("--picking", is_flag=True, help="Give the picking figures, which leave unlabelled regions unjudged.")
@options.fold_options
@options.start_option
@click.option("--raw-depth", is_flag=True, help="Detect on depth with a sensor's holes, shadows and noise added.")
@click.option("--keep-results", is_flag=True, help="Write the results too, as --folds always does.")
@options.up_option
@options.set_option
@options.file_options
def evaluate(**given: Any) -> None:
    """Score against a dataset's annotations, and print the figures as JSON.

    A folder of KIND/SOURCE datasets gets the picking figures, for each kind of scene.
    """
    from ..evaluation.picking import summarise_kinds, tally_picking
    from ..evaluation.report import rounded, write_report
    from ..evaluation.runs import Scoring
    from ..evaluation.tally import tally_frame
    from ..io.batch import Batch
    from ..io.files import write_json
    from ..training.recipe import Recipe

    folder = given["folder"]
    parts = (
        []
        if (folder / "color").exists()
        else sorted(path.parent.relative_to(folder) for path in folder.glob("*/*/color"))
    )
    given["picking"] |= bool(parts)
    asked = _Evaluation(**given)
    asked.check()
    config, *recipes = options.apply_settings(asked.assignments, Config(), *([Recipe()] if asked.trains else []))
    batch, recipe = Batch(config.threads), recipes[0] if recipes else Recipe()
    scoring = Scoring(batch, config, tally_picking if asked.picking else tally_frame, asked.up, asked.raw_depth)
    if parts:
        by_kind: dict[str, list[Tally]] = {}
        for part in parts:
            by_kind.setdefault(part.parent.name, []).extend(asked.tallies(part, scoring, recipe))
        figures = {kind: rounded(each) for kind, each in summarise_kinds(by_kind).items()}
        write_json(asked.out / "figures.json", figures)
        click.echo(json.dumps(figures, indent=2))
    elif tallies := asked.tallies(Path(), scoring, recipe):
        click.echo(json.dumps(write_report(asked.out, tallies), indent=2))
    batch.finish()
