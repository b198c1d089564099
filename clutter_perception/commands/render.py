from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..config import Config
from . import options


@click.command()
@options.out_option("A new folder for the dataset.")
@click.option("--count", type=click.IntRange(1, 1_000_000), default=24, help="How many scenes.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The first scene's; the others count on from it.")
@click.option("--size", type=int, nargs=2, default=(640, 480), metavar="WIDTH HEIGHT", help="In pixels.")
@click.option("--focal", default=525.0, help="The focal length, in pixels.")
@click.option(
    "--layout",
    help="table, pile, tote, packed or rack, or picking for any of these five; or the plain boxes, spaced, household, "
    "floor or shelf.  [default: random]",
)
@click.option("--sensor", help="clean, kinect, stereo, tof, industrial, inpainted or sparse.  [default: random]")
@click.option("--noise-mm", type=float, help="In place of a sensor: correlated depth noise of this deviation.")
@click.option("--shapes", default="training", help="training, or held_out for shapes that training never draws.")
@click.option("--pitch", type=float, help="Degrees below the horizon, up to 90.  [default: random]")
@click.option("--roll", type=float, help="Degrees about the optical axis.  [default: random]")
def render(out: Path, count: int, seed: int, size: tuple[int, int], focal: float, **view: Any) -> None:
    """Render cluttered scenes, with exact annotations, as a dataset folder."""
    from ..geometry.camera import Camera
    from ..io.batch import Batch
    from ..io.dataset_writer import DatasetWriter
    from ..training import rendering

    camera = Camera(focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2)  # a dataset has just one

    def frame(number: int) -> Any:
        scene = rendering.compose(number, size=size, focal=focal, **view)
        return replace(rendering.render(replace(scene, view=replace(scene.view, camera=camera))), name=f"{number:06d}")

    writer, batch = DatasetWriter(out), Batch(Config().threads)
    writer.admit(frame(seed))  # also shows a bad option once, and not once a scene
    written = batch.run("render", lambda: lambda number: writer.write(frame(number)), range(seed, seed + count))
    click.echo(f"Frames: {sum(1 for _ in written)}. Dataset: {out}")
    batch.finish()
