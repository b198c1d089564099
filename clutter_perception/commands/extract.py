from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ..config import Config
from ..errors import ClutterError
from . import options
from .input_options import InputCommand, input_options, read_options


@click.command(cls=InputCommand)
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.out_option("A new folder for the dataset.")
@click.option("--every", type=click.IntRange(1), default=1, metavar="N", help="Keep every Nth frame.")
@input_options
def extract(path: Path, out: Path, every: int, **given: Any) -> None:
    """Turn a bag, or any other input that `detect` takes, into a dataset folder."""
    from ..io.batch import Batch
    from ..io.dataset_writer import DatasetWriter
    from ..io.sources import open_source

    source = open_source(path, read_options(given))
    writer, batch = DatasetWriter(out), Batch(Config().threads)

    def frames() -> Iterator[Any]:
        for index, item in enumerate(source.items):
            if isinstance(item, ClutterError):
                yield item
            elif index % every == 0:
                try:
                    yield writer.admit(source.load(item))
                except ClutterError as error:
                    yield error

    written = sum(1 for _ in batch.run("extract", lambda: writer.write, frames()))
    click.echo(f"Frames: {written}. Dataset: {out}")
    batch.finish()
