from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..config import Config
from . import options
from .evaluate import Folds


@click.command()
@click.argument("folder", metavar="DATASET", type=options.PATH)
@options.out_option("The folder for tables, plots and fold models; `evaluate --folds` can share it.")
@options.fold_options
@click.option(
    "--paper-model", "paper_models", type=options.PATH, multiple=True, help="As --model, for the paper's recipe."
)
@options.set_option
@options.file_options
def study(paper_models: Sequence[Path], **given: Any) -> None:
    """Reproduce the paper's studies on a dataset with folds."""
    from ..evaluation.study import run_study
    from ..evaluation.study_report import write_study
    from ..io.batch import Batch
    from ..io.files import check_writable
    from ..training.recipe import Recipe

    asked = Folds(**given)
    config, recipe = options.apply_settings(asked.assignments, Config(), Recipe())
    dataset, batch = asked.open(asked.folder), Batch(config.threads)
    check_writable(asked.out / "study.md")
    ours = asked.model_files(dataset, recipe, batch)
    papers = replace(asked, models=paper_models).model_files(
        dataset, recipe.updated({"paper": True, "rendered": 0}), batch
    )
    tallies = run_study(dataset, ours, papers, config, batch)
    if tallies["full"]:
        click.echo(write_study(asked.out, tallies, config.crf.gap))
    batch.finish()
