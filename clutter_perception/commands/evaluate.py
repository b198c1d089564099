import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..config import Config
from ..errors import ClutterError
from . import options

if TYPE_CHECKING:
    from ..io.batch import Batch
    from ..io.dataset import Dataset
    from ..training.recipe import Recipe


def models_per_fold(
    dataset: "Dataset",
    given: Sequence[Path],
    train_with: Sequence[Path],
    recipe: "Recipe",
    start_from: Path | None,
    out: Path,
    batch: "Batch",
) -> Sequence[Path]:
    """The models given, or else those trained into, or found in, the output folder."""
    from ..evaluation.folds import Training, fold_models, readable_sources
    from ..io.dataset import Dataset

    count = len(dataset.require_folds())
    if given and len(given) != count:
        raise ClutterError(f"{dataset.folder} has {count} folds: give --model {count} times, or not at all")
    if given:
        return given
    start_from = options.starting_model(start_from)
    others = [Dataset(folder, dataset.depth_scale, dataset.rectified) for folder in train_with]
    training = Training(readable_sources([dataset, *others], batch), recipe, start_from)
    return fold_models(dataset, training, out / "models")


@click.command()
@click.argument("folder", metavar="DATASET", type=options.PATH)
@options.out_option("The folder for figures, plots, results and fold models.", default="evaluation")
@click.option("--results", type=options.PATH, metavar="DIR", help="Score these results, and detect nothing.")
@click.option("--folds", is_flag=True, help="Score each fold of folds.json with a model trained without it.")
@click.option("--fold", type=int, help="Score only this fold, counted from 1.")
@options.fold_options
@options.start_option
@click.option("--raw-depth", is_flag=True, help="Detect on depth with a sensor's holes, shadows and noise added.")
@click.option("--keep-results", is_flag=True, help="Write the results too, as --folds always does.")
@options.up_option
@options.set_option
@options.file_options
def evaluate(
    folder: Path,
    out: Path,
    results: Path | None,
    folds: bool,
    fold: int | None,
    train_with: Sequence[Path],
    models: Sequence[Path],
    start_from: Path | None,
    raw_depth: bool,
    keep_results: bool,
    up: Any,
    assignments: options.Assignments,
    depth_scale: float,
    rectified: bool,
) -> None:
    """Score against a dataset's annotations, and print the figures as JSON."""
    from ..evaluation.report import write_report
    from ..evaluation.runs import score_detector, score_results
    from ..io.batch import Batch
    from ..io.dataset import Dataset
    from ..io.files import check_writable
    from ..io.results import Results
    from ..training.recipe import Recipe

    if results:
        options.refuse(
            "with --results",
            model=models,
            folds=folds,
            raw_depth=raw_depth,
            keep_results=keep_results,
            up=up,
            set=assignments,
        )
    trains = folds and not models
    if not trains:
        options.refuse("unless --folds trains models", train_with=train_with, start_from=start_from)
    if folds:
        options.refuse("with --folds", fold=fold is not None)
    elif len(models) > 1:
        raise ClutterError("--model can be given more than once only with --folds")
    config, *recipes = options.apply_settings(assignments, Config(), *([Recipe()] if trains else []))
    dataset, batch = Dataset(folder, depth_scale, rectified), Batch(config.threads)
    names = dataset.names if fold is None else dataset.fold(fold)
    kept = Results(out) if folds or keep_results else None
    if kept:
        kept.prepare([dataset, *map(Dataset, train_with)])
    check_writable(out / "figures.json")

    if results:
        tallies = score_results(dataset, names, Results(results), batch)
    else:
        parts: list[tuple[Sequence[str], Path | None]] = [(names, models[0] if models else None)]
        if folds:
            recipe = recipes[0] if trains else Recipe()
            paths = models_per_fold(dataset, models, train_with, recipe, start_from, out, batch)
            parts = list(zip(dataset.require_folds(), paths, strict=True))
        tallies = [
            tally for part in parts for tally in score_detector(dataset, *part, config, batch, up, raw_depth, kept)
        ]
    if tallies:
        click.echo(json.dumps(write_report(out, tallies), indent=2))
    batch.finish()
