from collections.abc import Sequence
from pathlib import Path

import click

from ..config import Config
from . import options
from .evaluate import models_per_fold


@click.command()
@click.argument("folder", metavar="DATASET", type=options.PATH)
@options.out_option("The folder for tables, plots and fold models; `evaluate --folds` can share it.")
@options.fold_options
@click.option(
    "--paper-model", "paper_models", type=options.PATH, multiple=True, help="As --model, for the paper's recipe."
)
@options.set_option
@options.file_options
def study(
    folder: Path,
    out: Path,
    train_with: Sequence[Path],
    models: Sequence[Path],
    paper_models: Sequence[Path],
    assignments: options.Assignments,
    depth_scale: float,
    rectified: bool,
) -> None:
    """Reproduce the paper's studies on a dataset with folds."""
    from ..evaluation.study import run_study
    from ..evaluation.study_report import write_study
    from ..io.batch import Batch
    from ..io.dataset import Dataset
    from ..io.files import check_writable
    from ..training.recipe import Recipe

    config, recipe = options.apply_settings(assignments, Config(), Recipe())
    dataset, batch = Dataset(folder, depth_scale, rectified), Batch(config.threads)
    check_writable(out / "study.md")
    ours = models_per_fold(dataset, models, train_with, recipe, None, out, batch)
    papers = models_per_fold(
        dataset, paper_models, train_with, recipe.updated({"paper": True, "rendered": 0}), None, out, batch
    )
    tallies = run_study(dataset, ours, papers, config, batch)
    if tallies["full"]:
        click.echo(write_study(out, tallies, config.crf.gap))
    batch.finish()
