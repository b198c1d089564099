"""Prints the closed loop's results as Markdown tables."""

from pathlib import Path

import click
import numpy as np

from clutter_perception import ClutterError
from clutter_perception.evaluation.report import markdown_table
from clutter_perception.grasping import Gripper, planner

from .animation import Animation
from .cell import LAYOUTS, Cell
from .loop import Tally, clear
from .methods import METHODS, make_method

COLUMNS = ["objects", "removed", "attempts", "held", "struck", "two at once", "boxes ms", "grasps ms"]


def _row(tally: Tally) -> list[float | None]:
    shares = [count / tally.attempts if tally.attempts else None for count in (tally.held, tally.struck, tally.doubles)]
    milliseconds = 1000 * np.median(tally.first_looks, axis=0)
    return [tally.objects, tally.removed / tally.objects, tally.attempts, *shares, *milliseconds]


@click.command(context_settings={"show_default": True})
@click.option("--scenes", type=click.IntRange(1), default=30, help="For each layout.")
@click.option(
    "--seed", type=click.IntRange(0), default=100, help="The first scene's. Tuning used 0 to 59, and 1000 on."
)
@click.option("--layout", "layouts", type=click.Choice(LAYOUTS), multiple=True, default=LAYOUTS, help="Repeatable.")
@click.option("--boxes", "names", type=click.Choice(METHODS), multiple=True, default=METHODS, help="Repeatable.")
@click.option("--model", help="A model file, in place of the bundled one.")
@click.option("--animation", type=click.Path(dir_okay=False, path_type=Path), help="Save the first run as this GIF.")
def main(
    scenes: int, seed: int, layouts: tuple[str, ...], names: tuple[str, ...], model: str | None, animation: Path | None
) -> None:
    """Clear tables and totes in MuJoCo, with grasps planned on each source of boxes."""
    try:
        gripper, methods = Gripper(), {name: make_method(name, model) for name in names}
        planner.warm_up()
        if animation:
            Animation(Cell(layouts[0], seed, gripper), gripper).record(methods[names[0]], animation)
        for layout in layouts:
            tallies = {name: Tally() for name in methods}
            for number in range(seed, seed + scenes):
                cell = Cell(layout, number, gripper)
                for name, method in methods.items():
                    clear(cell, method, gripper, tallies[name])
            click.echo(markdown_table(layout.capitalize(), COLUMNS, ((name, _row(tallies[name])) for name in methods)))
    except ClutterError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
