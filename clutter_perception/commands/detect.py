from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..config import Config
from ..errors import ClutterError
from . import options
from .options import PATH

if TYPE_CHECKING:
    from ..frame import Frame
    from ..io.results import Results


def _frames(source: Path | None, files: dict[str, Path | None], topics: dict[str, str | None], depth_scale: float,
            rectified: bool, results: "Results") -> tuple[Iterable[Any], Callable[[Any], "Frame"]]:  # fmt: skip
    """The input's items, and how a worker turns one into a frame. Checks that results may be written beside it."""
    from ..io.bags import is_bag, read_bag
    from ..io.dataset import Dataset, read_frame
    from ..io.image_files import MM_PER_METRE

    if source is not None:
        options.refuse("together with INPUT", **files)
        if not source.exists():
            raise ClutterError(f"{source}: no such folder or bag")
    if source is not None and (source.is_file() or is_bag(source)):
        options.refuse(
            "with a bag, whose topics tell that", depth_scale=depth_scale != MM_PER_METRE, rectified=rectified
        )
        results.prepare()
        return read_bag(source, **topics), lambda frame: frame
    options.refuse("without a bag", **topics)
    if source is not None:
        dataset = Dataset(source, depth_scale, rectified)
        results.prepare([dataset])
        return dataset.names, lambda name: dataset.load(name, annotations=False)
    color, depth, camera = files["color"], files["depth"], files["camera"]
    if not (color and depth and camera):
        raise ClutterError("give a dataset folder, a bag, or all of --color, --depth and --camera")
    frame = read_frame(color, depth, camera, depth_scale, rectified)
    results.prepare(inputs=[color, depth, camera])
    return [frame], lambda frame: frame


@click.command()
@click.argument("source", metavar="[INPUT]", type=PATH, required=False)
@options.out_option("The folder for cuboids/, clutter/ and instances/.")
@click.option("--color", type=PATH, help="One colour image, in place of INPUT.")
@click.option("--depth", type=PATH, help="Its aligned depth.")
@click.option("--camera", type=PATH, help="Its calibration YAML.")
@click.option("--overlay", is_flag=True, help="Also draw each result, into overlay/.")
@options.model_option
@options.up_option
@options.set_option
@options.file_options
@options.topic_options
def detect(source: Path | None, out: Path, color: Path | None, depth: Path | None, camera: Path | None, overlay: bool,
           model: Path | None, up: Any, assignments: options.Assignments, depth_scale: float, rectified: bool,
           **topics: str | None) -> None:  # fmt: skip
    """Find cuboids and clutter in a dataset folder, a bag or one frame."""
    from ..io.batch import Batch
    from ..io.detecting import frame_detector, ready_model
    from ..io.results import Results

    (config,) = options.apply_settings(assignments, Config())
    results, batch = Results(out), Batch(config.threads)
    files = {"color": color, "depth": depth, "camera": camera}
    items, load = _frames(source, files, topics, depth_scale, rectified, results)
    loaded = ready_model(model)

    def make_worker() -> Callable[[Any], int]:
        find = frame_detector(loaded, config, up)

        def work(item: Any) -> int:
            frame = load(item)
            results.write(frame, scene := find(frame), overlay)
            return sum(cuboid.kind == "object" for cuboid in scene.cuboids)

        return work

    objects = sum(batch.run("detect", make_worker, items))
    click.echo(f"Frames: {batch.done}. Object cuboids: {objects}. Results: {out}")
    batch.finish()
