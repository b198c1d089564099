from dataclasses import replace
from pathlib import Path

import click

from . import options

_PITCH_DEGREES = 42.0


@click.command()
@options.out_option("The folder for the picture and the JSON.", default="demo")
@click.option("--seed", type=click.IntRange(0), default=2, help="Which scene.")
@options.model_option
def demo(out: Path, seed: int, model: Path | None) -> None:
    """Detect on a rendered scene; no camera is needed."""
    from ..detector import Detector
    from ..io.results import Results
    from ..precompiling import precompile
    from ..training.rendering import render_scene

    results = Results(out)
    results.prepare()
    precompile("detector", "demo")
    detector = Detector(model)
    frame = render_scene(
        seed, layout="boxes", size=(640, 480), focal=525.0, pitch=_PITCH_DEGREES, roll=0.0, sensor="clean"
    )
    scene = detector.detect(frame.rgb, frame.depth, frame.camera)
    results.write(replace(frame, name="demo"), scene, overlay=True)
    for cuboid in scene.cuboids:
        size, center = (" ".join(f"{value:6.3f}" for value in values) for values in (cuboid.size, cuboid.center))
        click.echo(f"{cuboid.id:3d}  {cuboid.kind:9}  score {cuboid.score:.2f}  size {size} m  centre {center} m")
    click.echo(f"Clutter: {scene.clutter.mean():.1%} of the image")
    click.echo(f"Picture: {results.path('overlay', 'demo')}\nCuboids: {results.path('cuboids', 'demo')}")
