"""Puts bodies on a surface, in view and clear of each other."""

import math
from collections.abc import Callable

import numpy as np

from ...frame import CLUTTER, OBJECT, STRUCTURE
from ...geometry.boxes import Boxes
from .materials import Palette
from .parts import BLOCK, BOX, SHAPE, Body, Triple, bounds, frames, moved, part, turn
from .view import View

_ATTEMPTS = 12
_GAP_M = 0.0003  # between things that touch
_TOUCHING_IOU = 1e-7
_SLIDE_STEPS = 16
_SHEET_M = 0.0002


class Stage:
    """Things stand on z = 0, between the corners `low` and `high`, and within `radius` of the origin."""

    def __init__(self, palette: Palette, view: View, low: Triple, high: Triple, radius: float) -> None:
        self.palette, self.rng, self.view = palette, palette.rng, view
        self.low, self.high, self.radius = np.array(low), np.array(high), radius
        self.bodies: list[Body] = []
        self.margin = 0.0  # the share of the image that objects' centres keep from its border
        self.nearest = 0.3  # metres that objects keep from the camera
        self._solids = Boxes.zeros(0)

    @property
    def objects(self) -> list[Body]:
        return [body for body in self.bodies if body.region == OBJECT]

    def build(self, low: Triple, high: Triple, material: np.ndarray) -> None:
        """Add a block of structure between two corners."""
        self.bodies.append(Body.around(STRUCTURE, part(BLOCK, np.subtract(high, low), np.add(low, high) / 2, material)))

    def spot(self) -> np.ndarray:
        return self.rng.uniform(np.maximum(self.low[:2], -self.radius), np.minimum(self.high[:2], self.radius))

    def spun(self, body: Body) -> Body:
        return body.turned(turn(2, self.rng.uniform(0, 2 * math.pi)))

    def add(self, body: Body) -> bool:
        """Add an object where it is, if it may be there."""
        center, reach = body.box.center, body.reach
        if (center - reach < self.low - _GAP_M).any() or (center + reach > self.high + _GAP_M).any():
            return False
        seen = self.view.to_optical(center[None])
        if seen[0, 2] < self.nearest + body.box.half.max() / 2:
            return False
        if abs(self.view.camera.project(seen) / self.view.size - 0.5).max() > 0.5 - self.margin:
            return False
        if self._collide(body.box):
            return False
        self.bodies.append(body)
        self.reserve(body.box)
        return True

    def reserve(self, box: Boxes) -> None:
        self._solids = Boxes.concatenate([self._solids, box])

    def place(self, body: Body, propose: Callable[["Stage", Body], Body]) -> bool:
        """Try some of the places that `propose` offers: one of the methods below. The first object stands alone."""
        propose = propose if len(self._solids) else Stage.apart
        return any(self.add(propose(self, body)) for _ in range(_ATTEMPTS))

    def apart(self, body: Body) -> Body:
        return self.spun(body).standing(*self.spot())

    def beside(self, body: Body) -> Body:
        """Against another object, and often square with it."""
        other, rng = self._any_object(), self.rng
        heading = _heading(other) + rng.integers(4) * math.pi / 2
        body = body.turned(turn(2, heading)) if rng.random() < 0.6 else self.spun(body)
        return self._push(body, other, heading, gap=rng.choice([0, 0, 0.01, 0.03]))

    def leaning(self, body: Body) -> Body:
        """Tilted, with one edge on the ground, against another object."""
        other, rng = self._any_object(), self.rng
        heading = _heading(other) + rng.integers(4) * math.pi / 2 + rng.normal(0, 0.15)
        thin, middle, long = np.argsort(body.box.half)
        upright = body.box.axes[[thin, middle, long]]
        upright[1] *= np.linalg.det(upright)
        return self._push(body.turned(turn(2, heading) @ turn(1, -rng.uniform(0.2, 1.2)) @ upright), other, heading)

    def stacked(self, body: Body) -> Body:
        """On a level box that is not much smaller: square with it and flush, or turned and off its centre."""
        rng, area = self.rng, body.reach[:2].prod()
        bases = [other for other in self.objects if _level_box(other) and other.box.half[:2].prod() > 0.7 * area]
        if not bases:
            return self.apart(body)
        base = bases[rng.integers(len(bases))]
        if rng.random() < 0.35:
            offset = (base.box.half[:2] - body.reach[:2]) * rng.integers(-1, 2, 2)
            body = body.turned(turn(2, _heading(base)))
        else:
            offset, body = base.box.half[:2] * rng.uniform(-0.6, 0.6, 2), self.spun(body)
        x, y, _ = base.box.center + np.clip(offset, -base.box.half[:2], base.box.half[:2]) @ base.box.axes[:2]
        return body.standing(x, y, base.top + _GAP_M)

    def perched(self, body: Body) -> Body:
        """On the middle of a level box that is larger all round."""
        bases = [
            other for other in self.objects if _level_box(other) and other.box.half[:2].min() > body.reach[:2].max()
        ]
        if not bases:
            return self.apart(body)
        base = bases[self.rng.integers(len(bases))]
        x, y, _ = base.box.center
        return self.spun(body).standing(x, y, base.top + _GAP_M)

    def dropped(self, body: Body) -> Body:
        """Askew on top of a pile, but not balanced on something tall and narrow."""
        other = self._any_object()
        if other.top > 2 * other.reach[:2].min():
            return self.beside(body)
        x, y = other.box.center[:2] + other.reach[:2] * self.rng.uniform(-0.7, 0.7, 2)
        flat = np.roll(body.box.axes, 2 - body.box.half.argmin(), axis=0)
        body = self.spun(body.turned(turn(0, self.rng.normal(0, 0.3)) @ flat))
        height = other.top + _GAP_M
        return self.slide(body.standing(x, y, height), np.array([0, 0, -height]))

    def slide(self, body: Body, way: np.ndarray) -> Body:
        """Move along `way` until it touches an object."""
        free, step = 0.0, 1.0
        for _ in range(2):
            step /= _SLIDE_STEPS
            centers = body.box.center + (free + step * np.arange(1, _SLIDE_STEPS + 1))[:, None] * way
            blocked = self._collide(Boxes.of(body.box.axes, centers, body.box.half))
            if not blocked.any():
                return body.shifted((free + step * _SLIDE_STEPS) * way)
            free += step * blocked.argmax()
        return body.shifted(free * way)

    def strew(self, parts: np.ndarray) -> None:
        """Add clutter at the best of a few places, less those of its parts that would lie in an object."""
        best = parts[:0]
        for _ in range(4):
            placed = moved(parts, turn(2, self.rng.uniform(0, 2 * math.pi)), np.append(self.spot(), 0))
            low, high = bounds(placed)
            free = ((low >= self.low) & (high <= self.high))[:, :2].all(1)
            for solid in self._solids:
                local = (frames(placed).reshape(-1, 3) @ solid.axes.T).reshape(-1, 4, 3)
                offset = abs(local[:, 3] - solid.axes @ solid.center) - abs(local[:, :3]).sum(1)
                free &= (offset > solid.half).any(1)
            best = max(best, placed[free], key=len)
            if len(best) > 0.93 * len(parts):
                break
        if len(best) > len(parts) / 2:
            self.bodies.append(Body.around(CLUTTER, best))

    def lay_sheet(self, size: np.ndarray, material: np.ndarray, layer: int) -> None:
        """Paper, a sticker or a mat: too thin to be anything but the surface. Layers 1 to 4 stay under 1 mm."""
        sheet = self.apart(Body.around(STRUCTURE, part(BLOCK, np.append(size, layer * _SHEET_M), (0, 0, 0), material)))
        center, reach = sheet.box.center, sheet.reach
        if ((center - reach >= self.low) & (center + reach <= self.high))[:2].all():
            self.bodies.append(sheet)

    def _any_object(self) -> Body:
        objects = self.objects
        return objects[self.rng.integers(len(objects))]

    def _push(self, body: Body, other: Body, heading: float, gap: float = 0.0) -> Body:
        outwards, sideways, _ = turn(2, heading).T
        distance = np.linalg.norm(body.reach[:2]) + np.linalg.norm(other.reach[:2])
        x, y, _ = other.box.center + distance * outwards + self.rng.normal(0, 0.3) * other.box.half.min() * sideways
        return self.slide(body.standing(x, y), -distance * outwards).shifted((gap + _GAP_M) * outwards)

    def _collide(self, boxes: Boxes) -> np.ndarray:
        return np.asarray((boxes.iou(self._solids) > _TOUCHING_IOU).any(-1))


def _level_box(body: Body) -> bool:
    return bool(len(body.parts) == 1 and body.parts[0, SHAPE] == BOX and body.box.axes[2, 2] > 0.9999)


def _heading(body: Body) -> float:
    """Of the box's sides, in radians. Tilts are about its y axis, so that one is level."""
    return math.atan2(-body.box.axes[1, 0], body.box.axes[1, 1])
