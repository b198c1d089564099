"""The plain kinds of scene, made of boxes and turned shapes, and the camera that looks at each. In metres."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...frame import CLUTTER, OBJECT, STRUCTURE
from ...geometry.boxes import Boxes
from . import clutter, objects
from .materials import Palette
from .parts import Body, turn
from .stage import Stage
from .view import View
from .visibility import cast_bodies, visibility

LAYOUT_SHARES = {"boxes": 0.3, "household": 0.47, "floor": 0.15, "shelf": 0.08}  # "spaced" is only made on request
_PITCH_DEGREES = {"boxes": (15, 100), "household": (15, 95), "floor": (12, 55), "shelf": (-5, 25)}  # over 90 is 90
_PITCH_DEGREES["spaced"] = _PITCH_DEGREES["boxes"]
_WELL_SEEN_SHARE = 0.5
_WELL_SEEN_PX = 200
_CHECK_STEP_PX = 4
_ATTEMPTS = 30
_WALL_M = 0.1
_ROOM_HEIGHT_M = 3.0


def lowest_pitch(layout: str) -> float:
    return -30 if layout == "shelf" else 5


def draw_attitude(rng: np.random.Generator, layout: str) -> tuple[float, float]:
    """The camera's pitch and roll, in degrees."""
    pitch = min(rng.uniform(*_PITCH_DEGREES[layout]), 90)
    return pitch, rng.normal(0, 3) if rng.random() < 0.5 else rng.uniform(-90, 90)


def vantage(rng: np.random.Generator, layout: str, field: float, pitch: float) -> tuple[np.ndarray, float, float]:
    """The point looked at, its distance, and the heading. `field` is the view's shorter side at 1 m."""
    if layout == "shelf":
        target = np.array([rng.normal(0, 0.03), 0, rng.uniform(0.08, 0.15)])
        return target, float(np.clip(rng.uniform(0.35, 0.7) / field, 0.45, 0.9)), rng.normal(0, 0.15)
    if layout == "floor":
        distance = np.clip((rng.uniform(0.5, 1.8) - 0.2) / math.sin(pitch), 1.4, 3.0)
        return np.array([0, 0, 0.2]), float(distance), rng.uniform(0, 2 * math.pi)
    distance = np.clip(rng.uniform(0.4 if layout == "household" else 0.6, 1.15) / field, 0.45, 1.6)
    heading = rng.normal(0, 0.2) if rng.random() < 0.4 else rng.uniform(0, 2 * math.pi)
    return np.array([0, 0, 0.04]), float(distance), heading


def _room(stage: Stage, floor: float, low: np.ndarray, high: np.ndarray) -> None:
    """A floor and four walls around the corners `low` and `high`, and around the camera."""
    palette, eye = stage.palette, stage.view.position[:2]
    (left, near), (right, far) = np.minimum(low, eye - 0.3), np.maximum(high, eye + 0.3)
    stage.build((left, near, floor - _WALL_M), (right, far, floor), palette.surface() if floor else palette.support)
    paint, ceiling = palette.wall(), floor + _ROOM_HEIGHT_M
    for x in (left - _WALL_M, right):
        stage.build((x, near, floor), (x + _WALL_M, far, ceiling), paint)
    for y in (near - _WALL_M, far):
        stage.build((left, y, floor), (right, y + _WALL_M, ceiling), paint)


def _table(palette: Palette, view: View, span: float) -> Stage:
    rng = palette.rng
    low, high = 0.22 + rng.uniform(0, rng.choice([0.25, 0.6, 1.1]), (2, 2))
    stage = Stage(palette, view, np.append(-low, 0), np.append(high, 0.5), span * rng.uniform(0.3, 0.5))
    thickness, height = rng.uniform((0.018, 0.4), (0.05, 0.9))
    stage.build(np.append(-low, -thickness), np.append(high, 0), palette.support)
    legs = palette.plain()
    for x in (0.03 - low[0], high[0] - 0.08):
        for y in (0.03 - low[1], high[1] - 0.08):
            stage.build((x, y, -height), (x + 0.05, y + 0.05, -thickness), legs)
    clearance = rng.uniform(0.2, 2.5, (2, 2)) * (rng.random((2, 2)) < 0.8)
    _room(stage, -height, -low - clearance[0], high + clearance[1])
    return stage


def _litter(stage: Stage, scale: float, heaps: int, cables: int, cloths: int) -> None:
    for make in [clutter.heap] * heaps + [clutter.cable] * cables + [clutter.cloth] * cloths:
        stage.strew(make(stage.palette, scale))


def _boxes(palette: Palette, view: View, span: float) -> Stage:
    return _table_of_boxes(palette, view, span, (Stage.apart, Stage.stacked, Stage.beside))


def _spaced(palette: Palette, view: View, span: float) -> Stage:
    return _table_of_boxes(palette, view, span, (Stage.apart, Stage.perched, Stage.apart))


def _table_of_boxes(palette: Palette, view: View, span: float, ways: Sequence[Callable[[Stage, Body], Body]]) -> Stage:
    rng, coarse = palette.rng, view.every(_CHECK_STEP_PX)
    count = int(rng.integers(3, 9))
    for attempt in range(_ATTEMPTS):
        stage = _table(palette, view, span)
        stage.margin = 0.12
        boxes = [objects.box(palette) for _ in range(max(3, count - attempt // 2))]
        for box in sorted(boxes, key=lambda box: -box.reach[:2].prod()):
            stage.place(box, ways[rng.choice(3, p=(0.62, 0.23, 0.15))])
        if len(stage.objects) >= 3 and _well_seen(stage, coarse):
            _litter(stage, 1.0, rng.choice([1, 1, 2, 3]), rng.choice([1, 1, 2]), 0)
            if stage.bodies[-1].region == CLUTTER and _well_seen(stage, coarse):
                break
    return stage  # after all attempts, the view is too odd for it, and hidden boxes go unlabelled


def _well_seen(stage: Stage, view: View) -> bool:
    _, hits, owners = cast_bodies(stage.bodies, view)
    pixels, shares = visibility(stage.bodies, owners, hits.part, view)
    fewest = _WELL_SEEN_PX * math.prod(view.size) / (640 * 480)
    seen = (shares >= _WELL_SEEN_SHARE) & (pixels >= fewest)
    return all(well for well, body in zip(seen, stage.bodies, strict=True) if body.region == OBJECT)


def _household(palette: Palette, view: View, span: float) -> Stage:
    rng, stage = palette.rng, _table(palette, view, span)
    ways = (Stage.apart, Stage.beside, Stage.stacked, Stage.leaning, Stage.dropped)
    shares = ((0.75, 0.1, 0.1, 0.05, 0), (0.2, 0.4, 0.25, 0.1, 0.05), (0.05, 0.35, 0.25, 0.15, 0.2))[rng.integers(3)]
    for _ in range(rng.integers(2, 16)):
        way = ways[rng.choice(len(ways), p=shares)]
        if way in (Stage.leaning, Stage.dropped):
            stage.place((objects.box, objects.book, objects.cereal_box)[rng.integers(3)](palette), way)
        else:
            stage.place(objects.household_object(palette), way)
    if rng.random() < 0.8:
        _litter(stage, 1.0, *rng.poisson((0.9, 1.1, 0.7)))
    for layer in range(1, 1 + rng.choice([0, 0, 1, 2, 4])):
        if rng.random() < 0.5:
            stage.lay_sheet(np.array([0.21, 0.297]), palette.paper(), layer)
        else:
            stage.lay_sheet(rng.uniform(0.03, rng.uniform(0.08, 0.45), 2), palette.product(), layer)
    _furnish(stage, rng.choice([0, 2, 5]))
    return stage


def _furnish(stage: Stage, count: int) -> None:
    """Put cabinets and cartons on the floor behind the table, since a real table seldom stands in an empty room."""
    rng, view = stage.rng, stage.view
    floor = min((body for body in stage.bodies if body.region == STRUCTURE), key=lambda body: body.top)
    middle, tall = floor.box.center, np.array([0, 0, _ROOM_HEIGHT_M])
    room = Stage(stage.palette, view, middle - floor.reach, middle + floor.reach + tall, radius=3.0)
    room.reserve(Boxes.from_bounds(np.eye(3), stage.low - tall, stage.high + tall))
    room.nearest, room.margin = float(np.linalg.norm(view.position)), -0.2

    def on_floor(room: Stage, body: Body) -> Body:
        x, y = room.spot()
        return room.spun(body).standing(x, y, floor.top)

    for _ in range(count):
        body = (objects.cabinet if rng.random() < 0.4 else objects.carton)(stage.palette)
        room.place(body, on_floor)
    stage.bodies += room.bodies


def _floor(palette: Palette, view: View, span: float) -> Stage:
    rng = palette.rng
    low, high = rng.uniform(0.7, 3.0, (2, 2))
    stage = Stage(palette, view, np.append(-low, 0), np.append(high, 1.8), min(0.5 * span, 1.4))
    stage.nearest = 0.9
    _room(stage, 0.0, -low, high)

    def against_wall(stage: Stage, body: Body) -> Body:
        axis, spot = rng.integers(2), stage.spot()
        body = body.turned(turn(2, (1 - axis) * math.pi / 2))
        ahead = view.rotation[axis, 2] > 0
        spot[axis] = high[axis] - body.reach[axis] if ahead else body.reach[axis] - low[axis]
        return body.standing(*spot)

    if rng.random() < 0.45:
        cabinet = objects.cabinet(palette)
        any(stage.add(against_wall(stage, cabinet)) for _ in range(6))
    ways = (Stage.apart, Stage.stacked, Stage.beside, against_wall)
    for _ in range(rng.integers(2, 8)):
        stage.place(objects.carton(palette), ways[rng.choice(len(ways), p=(0.45, 0.25, 0.15, 0.15))])
    _litter(stage, rng.uniform(1.5, 3), *rng.poisson((1.0, 1.0, 0.6)))
    if rng.random() < 0.3:
        stage.lay_sheet(rng.uniform(0.3, 1.5, 2), palette.surface(), 4)
    return stage


def _shelf(palette: Palette, view: View, span: float) -> Stage:
    rng = palette.rng
    half, back, height, board = rng.uniform((0.13, 0.1, 0.22, 0.004), (0.4, 0.28, 0.42, 0.025))
    front = -rng.uniform(0.08, 0.15)
    stage = Stage(palette, view, (-half, front, 0), (half, back, height), max(half, back))
    wide, tall = rng.choice([1, 3]) * (half + board), height + board
    for level in (0, -tall, tall, 2 * tall):
        stage.build((-wide, front, level - board), (wide, back, level), palette.support)
    sides = palette.support if rng.random() < 0.6 else palette.cardboard()
    for x in (-half - board, half):
        stage.build((x, front + 0.001, -tall), (x + board, back, 2 * tall), sides)
    stage.build((-wide, back, -tall), (wide, back + board, 2 * tall), sides)
    _room(stage, -rng.uniform(0.6, 1.4), np.array([-2.0, -2.0]), np.array([2.0, back + rng.uniform(0.05, 1.5)]))

    for side in (-1, 1):  # a row of books from each wall, upright or leaning on it
        tilt = side * rng.uniform(0.08, 0.45) * (rng.random() < 0.5)
        for _ in range(rng.choice([0, 1, 1, 2, 4])):
            size = rng.uniform((0.012, 0.09, 0.12), (0.06, min(0.2, back - front), height - 0.03))
            book = objects.block(size, palette.product(0.8)).turned(turn(1, tilt))
            y = min(front + book.box.half[1] + rng.uniform(0, 0.04), back - book.box.half[1])
            stage.add(stage.slide(book.standing(0, y), np.array([side * (half - book.reach[0]), 0, 0])))
    for _ in range(rng.integers(1, 5)):
        stage.place(objects.household_object(palette), Stage.apart if rng.random() < 0.8 else Stage.stacked)
    _litter(stage, 0.8, *rng.poisson((0.3, 0.2, 0.5)))
    return stage


# "spaced" is "boxes" with no flush faces.
STAGERS = {"boxes": _boxes, "household": _household, "floor": _floor, "shelf": _shelf, "spaced": _spaced}
