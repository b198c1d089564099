"""The `clutter-perception` command. Subcommands import what they need when they run, so that `--help` is quick."""

import logging
from typing import Any

import click

from . import __version__
from .commands.demo import demo
from .commands.detect import detect
from .commands.evaluate import evaluate
from .commands.extract import extract
from .commands.render import render
from .commands.settings import settings
from .commands.study import study
from .commands.train import train
from .errors import ClutterError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        log, handler = logging.getLogger("clutter_perception"), logging.StreamHandler()
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        try:
            return super().invoke(ctx)
        except ClutterError as error:
            raise click.ClickException(str(error)) from error
        finally:
            log.removeHandler(handler)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="clutter-perception")
def main() -> None:
    """Find objects and room structure as 3D cuboids, and the rest as clutter, in RGB-D frames."""


for command in (demo, detect, evaluate, extract, render, settings, study, train):
    main.add_command(command)
