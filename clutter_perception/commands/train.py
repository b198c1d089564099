from pathlib import Path
from typing import Any

import click

from ..config import Config
from ..errors import ClutterError
from . import options


@click.command()
@click.argument("folders", metavar="DATASET...", type=options.PATH, nargs=-1, required=True)
@options.out_option("The model file. An earlier one stays until training has succeeded.")
@options.start_option
@click.option("--seed", type=int, help="Short for --set seed=N.")
@click.option("--hold-out", type=int, metavar="FOLD", help="Leave out this fold of the first dataset, counted from 1.")
@click.option(
    "--work", type=options.PATH, metavar="DIR", help="Where network=train keeps its checkpoints; by default OUT.work."
)
@options.set_option
@options.file_options
def train(folders: tuple[Path, ...], out: Path, seed: int | None, hold_out: int | None, **given: Any) -> None:
    """Train a model on annotated dataset folders."""
    from ..evaluation.folds import Training, readable_sources, without
    from ..io.batch import Batch
    from ..io.dataset import FOLDS_FILE, Dataset
    from ..io.files import check_writable
    from ..training.recipe import Recipe

    (recipe,) = options.apply_settings([*given["assignments"], *([] if seed is None else [f"seed={seed}"])], Recipe())
    datasets = [Dataset(folder, given["depth_scale"], given["rectified"]) for folder in folders]
    held_out = [] if hold_out is None else datasets[0].fold(hold_out)
    inputs = [path for dataset in datasets for path in (*dataset.files(dataset.names), dataset.folder / FOLDS_FILE)]
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise ClutterError(f"{out}: belongs to a dataset; choose another file for the model")
    check_writable(out)
    start_from = options.starting_model(given["start_from"])

    batch = Batch(Config().threads)
    Training(
        without(readable_sources(datasets, batch), datasets[0], held_out),
        recipe,
        start_from,
        given["work"] or out.with_name(f"{out.name}.work"),
    ).run(out)
    click.echo(f"Model: {out}")
    batch.finish()
