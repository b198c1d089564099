"""The options that describe an input, for the commands that take any kind."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import ClutterError
from . import options

if TYPE_CHECKING:
    from ..io.sources import ReadOptions

_NUMBER_OPTIONS = {"--camera": (4,), "--depth-camera": (4,), "--depth-to-color": (7, 3)}
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?,?")

input_options = options.together(
    click.option("--camera", metavar="FILE|FX,FY,CX,CY", help="The colour camera's calibration, for image files."),
    options.file_options,
    click.option("--depth-camera", metavar="FILE|FX,FY,CX,CY", help="The calibration of depth files to register."),
    click.option(
        "--depth-to-color",
        metavar="X,Y,Z[,QX,QY,QZ,QW]",
        help="The depth camera's pose in the colour camera's optical frame, in metres.",
    ),
    click.option("--aligned", is_flag=True, help="A bag's depth is aligned, whatever its frame and CameraInfo say."),
    click.option(
        "--sync-tolerance",
        type=click.FloatRange(0, 3600),
        metavar="SECONDS",
        help="The largest gap between colour's and depth's stamps, if not 0.04.",
    ),
    click.option("--color-topic", help="In a bag with several cameras."),
    click.option("--depth-topic", help="Its depth."),
    click.option("--info-topic", help="The colour camera's CameraInfo."),
    click.option("--depth-info-topic", help="The depth camera's CameraInfo."),
    click.option("--cloud-topic", help="An organised cloud, in place of images."),
)


class InputCommand(click.Command):
    """Also takes a list of numbers as separate words, as in `--camera 525 525 319.5 239.5`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = list(args)
        for index, word in enumerate(words, 1):
            for count in _NUMBER_OPTIONS.get(word, ()):
                numbers = words[index : index + count]
                if len(numbers) == count and all(map(_NUMBER.fullmatch, numbers)):
                    words[index : index + count] = [" ".join(numbers)]
                    break
        return super().parse_args(ctx, words)


def read_options(given: dict[str, Any]) -> "ReadOptions":
    """From the values of `input_options`."""
    from ..io.bag_topics import CameraTopics
    from ..io.camera_files import bare_numbers
    from ..io.sources import ReadOptions
    from ..messages.alignment import TRANSFORM_FORMAT, transform_from
    from ..messages.frames import DepthOptions

    def camera(text: str | None) -> Path | str | None:
        return Path(text) if text and (len(bare_numbers(text) or ()) < 2 or Path(text[:255]).exists()) else text

    pose = None
    if (text := given["depth_to_color"]) is not None:
        if (numbers := bare_numbers(text)) is None:
            raise ClutterError(f"--depth-to-color takes {TRANSFORM_FORMAT}, not {text!r}")
        options.refuse("with --depth-to-color", aligned=given["aligned"])
        pose = transform_from(list(map(float, numbers)), "--depth-to-color")
    return ReadOptions(
        camera(given["camera"]),
        camera(given["depth_camera"]),
        given["rectified"],
        DepthOptions(given["depth_scale"], pose, given["aligned"]),
        CameraTopics(*(given[f"{role}_topic"] or "" for role in CameraTopics._fields)),
        given["sync_tolerance"],
    )
