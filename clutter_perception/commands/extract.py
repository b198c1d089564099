from pathlib import Path

import click

from ..config import Config
from ..errors import ClutterError
from . import options


@click.command()
@click.argument("bag", type=options.PATH)
@options.out_option("A new folder for the dataset.")
@click.option("--every", type=click.IntRange(1), default=1, metavar="N", help="Keep every Nth frame.")
@options.topic_options
def extract(bag: Path, out: Path, every: int, **topics: str | None) -> None:
    """Turn a bag into a dataset folder."""
    from ..io.bags import read_bag
    from ..io.batch import Batch
    from ..io.dataset_writer import DatasetWriter

    writer, batch = DatasetWriter(out), Batch(Config().threads)
    frames = (
        frame if isinstance(frame, ClutterError) else writer.admit(frame)
        for index, frame in enumerate(read_bag(bag, **topics))
        if index % every == 0 or isinstance(frame, ClutterError)
    )
    count = sum(1 for _ in batch.run("extract", lambda: writer.write, frames))
    click.echo(f"Frames: {count}. Dataset: {out}")
    batch.finish()
