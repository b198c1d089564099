from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..config import Config
from ..errors import ClutterError
from . import options
from .input_options import InputCommand, input_options, read_options
from .options import PATH

if TYPE_CHECKING:
    from ..io.sources import Source


def _open(path: Path | None, given: dict[str, Any]) -> "Source":
    from ..io.sources import KINDS, open_frame, open_source

    color, depth = given["color"], given["depth"]
    if path is not None:
        options.refuse("together with INPUT", color=color, depth=depth)
        return open_source(path, read_options(given))
    if not (color and depth):
        raise ClutterError(f"give {KINDS}")
    return open_frame(color, depth, read_options(given))


@click.command(cls=InputCommand)
@click.argument("path", metavar="[INPUT]", type=PATH, required=False)
@options.out_option("The folder for the results.")
@click.option("--overlay", is_flag=True, help="Also draw each result, into overlay/.")
@click.option("--grasps", is_flag=True, help="Also plan grasps, into grasps/, and draw them into overlay/.")
@options.model_option
@options.up_option
@options.set_option
@click.option("--color", type=PATH, help="One colour image, in place of INPUT.")
@click.option("--depth", type=PATH, help="Its depth.")
@input_options
def detect(
    path: Path | None, out: Path, overlay: bool, grasps: bool, assignments: options.Assignments, **given: Any
) -> None:
    """Find cuboids and clutter in a folder of images, a bag, an organised .pcd cloud or one frame."""
    from ..grasping.gripper import GraspConfig
    from ..io.bags import is_frame_number
    from ..io.batch import Batch
    from ..io.detecting import frame_detector, ready_model
    from ..io.results import Results

    config, grasping = options.apply_settings(assignments, Config(), GraspConfig())
    if grasping != GraspConfig() and not grasps:
        raise ClutterError("the gripper's settings have no effect without --grasps")
    source, results, batch = _open(path, given), Results(out), Batch(config.threads)
    results.prepare(source.folders, source.files)
    model = ready_model(given["model"])

    def make_worker() -> Callable[[Any], tuple[str, int]]:
        find = frame_detector(model, config, given["up"])

        def work(item: Any) -> tuple[str, int]:
            results.remove(item if isinstance(item, str) else item.name)  # a frame that fails keeps no earlier result
            frame = source.load(item)
            results.write(frame, scene := find(frame), overlay, grasping.gripper if grasps else None)
            return frame.name, sum(cuboid.kind == "object" for cuboid in scene.cuboids)

        return work

    objects = dict(batch.run("detect", make_worker, source.items))
    if batch.failed and not isinstance(source.items, list):  # a bag's lost frames have no names to go by
        for name in filter(is_frame_number, set(results.names()) - objects.keys()):
            results.remove(name)
    click.echo(f"Frames: {batch.done}. Object cuboids: {sum(objects.values())}. Results: {out}")
    batch.finish()
