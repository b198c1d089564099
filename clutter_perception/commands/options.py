"""Options that several commands share."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ..config import Settings
from ..errors import ClutterError

PATH = click.Path(path_type=Path, readable=False)  # the readers say what is wrong with it, in one line
Assignments = Sequence[str]
_TRUTH = {"true": True, "false": False}


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _direction(_context: click.Context, _option: click.Parameter, value: Any) -> Any:
    if value and not 0 < math.hypot(*value) < math.inf:
        raise ClutterError(f"--up must be a direction, not {value}")
    return value or None


def _scale(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise ClutterError(f"--depth-scale must be a positive number of units a metre, not {value}")
    return value


def out_option(description: str, default: str | None = None) -> Callable[[Any], Any]:
    presence: dict[str, Any] = {"default": default} if default else {"required": True}
    return click.option("--out", type=PATH, help=description, **presence)


model_option = click.option("--model", type=PATH, help="A model file, in place of the bundled one.")
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Change a setting; `settings` lists them."
)
up_option = click.option(
    "--up", type=float, nargs=3, metavar="X Y Z", callback=_direction, help="Against gravity, in the optical frame."
)
start_option = click.option("--start-from", type=PATH, metavar="MODEL", help="Adapt this model; `bundled` names ours.")
file_options = together(
    click.option("--depth-scale", type=float, callback=_scale, help="Units a metre in integer depth, if not 1000."),
    click.option("--rectified", is_flag=True, help="The image files are rectified: use P, and no distortion."),
)
fold_options = together(
    click.option(
        "--train-with", type=PATH, multiple=True, metavar="DATASET", help="Every fold also trains on this; repeatable."
    ),
    click.option(
        "--model",
        "models",
        type=PATH,
        multiple=True,
        help="A model file; with folds, one for each, in place of training.",
    ),
)


def _parsed(name: str, text: str, kind: type) -> Any:
    try:
        return _TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise ClutterError(f"{name} must be {expected}, not {text!r}") from None


def apply_settings(assignments: Assignments, *groups: Settings) -> list[Any]:
    """The groups, each with those NAME=VALUE assignments that name one of its settings."""
    kinds = [{name: type(spec.default) for name, _, spec in group.leaves()} for group in groups]
    texts = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise ClutterError(f"--set takes NAME=VALUE, not {assignment!r}")
        if not any(name in known for known in kinds):
            raise ClutterError(
                f"there is no setting {name}; choose from {', '.join(n for known in kinds for n in known)}"
            )
        texts[name] = text
    return [
        group.updated({name: _parsed(name, text, known[name]) for name, text in texts.items() if name in known})
        for group, known in zip(groups, kinds, strict=True)
    ]


def refuse(reason: str, **given: Any) -> None:
    """An option that would be ignored is an error."""
    if names := [f"--{name.replace('_', '-')}" for name, value in given.items() if value]:
        raise ClutterError(f"{names[0]} cannot be used {reason}")


def starting_model(path: Path | None) -> Path | None:
    """The file that --start-from names, checked before any long work."""
    from ..model.store import BUNDLED, load_model

    if path is None:
        return None
    path = BUNDLED if str(path) == "bundled" else path
    load_model(path)
    return path
