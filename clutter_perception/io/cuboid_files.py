"""Lists of cuboids as JSON: annotations and results alike."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from ..errors import ClutterError
from ..geometry.cuboid import Cuboid, Kind
from .files import blaming, read_json, write_text

NO_ID = 0
MAX_ID = 65535
MAX_CUBOIDS = 1000  # in one file
MAX_LENGTH_M = 1000.0
_UNIT_TOLERANCE = 0.1  # passes a quaternion typed with one decimal


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < math.inf


def _numbers(entry: dict[str, Any], key: str, count: int) -> Any:
    values = entry.get(key)
    if not (isinstance(values, list) and len(values) == count and all(map(_is_number, values))):
        raise ClutterError(f'"{key}" must be a list of {count} numbers, not {json.dumps(values):.80}')
    if max(map(abs, values)) > MAX_LENGTH_M:
        raise ClutterError(f'"{key}" is beyond {MAX_LENGTH_M:g}: {values}; lengths are in metres')
    return tuple(map(float, values))


def _cuboid(entry: Any) -> Cuboid:
    if not isinstance(entry, dict):
        raise ClutterError(f"must be an object with center, size and orientation, not {json.dumps(entry):.80}")
    center, size, turn = _numbers(entry, "center", 3), _numbers(entry, "size", 3), _numbers(entry, "orientation", 4)
    number, kind, score = entry.get("id", NO_ID), entry.get("kind", "object"), entry.get("score", 1.0)
    if min(size) <= 0:
        raise ClutterError(f'"size" must be positive, not {list(size)}')
    if abs(math.hypot(*turn) - 1) > _UNIT_TOLERANCE:
        raise ClutterError(f'"orientation" must be a unit quaternion x, y, z, w, not {list(turn)}')
    if kind not in get_args(Kind):
        raise ClutterError(f'"kind" must be "object" or "structure", not {json.dumps(kind):.80}')
    if not (_is_number(number) and number == int(number) and NO_ID <= number <= MAX_ID):
        raise ClutterError(f'"id" must be a whole number up to {MAX_ID}, not {json.dumps(number):.80}')
    if not (_is_number(score) and 0 <= score <= 1):
        raise ClutterError(f'"score" must be a number from 0 to 1, not {json.dumps(score):.80}')
    return Cuboid(int(number), kind, float(score), center, size, turn)


def read_cuboids(path: Path) -> tuple[list[Cuboid], bool]:
    """The cuboids, with `NO_ID` where they have none, and whether the file began as the detector's result."""
    cuboids: list[Cuboid] = []
    with blaming(path):
        entries = read_json(path)
        if not isinstance(entries, list) or len(entries) > MAX_CUBOIDS:
            raise ClutterError(f"must hold one list of at most {MAX_CUBOIDS} cuboids")
        for position, entry in enumerate(entries, 1):
            with blaming(f"cuboid {position}"):
                cuboid = _cuboid(entry)
                if cuboid.id != NO_ID and any(cuboid.id == other.id for other in cuboids):
                    raise ClutterError(f'"id" {cuboid.id} is used twice; change it or leave it out')
            cuboids.append(cuboid)
    return cuboids, any("score" in entry for entry in entries)


def write_cuboids(path: Path, cuboids: Sequence[Cuboid], scores: bool = True) -> None:
    write_entries(
        path, [{key: value for key, value in vars(each).items() if scores or key != "score"} for each in cuboids]
    )


def write_entries(path: Path, entries: Sequence[dict[str, Any]]) -> None:
    """One a line, so that deleting a wrong one is deleting a line."""
    write_text(path, "[" + ",".join(f"\n  {json.dumps(entry)}" for entry in entries) + "\n]\n")
