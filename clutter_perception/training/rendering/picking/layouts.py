"""The kinds of picking scene. Objects rest on z = 0. Lengths are in metres."""

import math

import numpy as np

from ....frame import OBJECT, STRUCTURE, UNLABELLED
from ....geometry.pose import Pose
from ..parts import turn
from ..view import View
from . import fixtures, litter
from .catalogue import Catalogue
from .finishes import Finishes
from .meshes import Mesh
from .pile import Drop, MeshBody, Pile, on_a_side, upright

LAYOUT_SHARES = {"table": 0.29, "pile": 0.19, "tote": 0.33, "packed": 0.08, "rack": 0.11}
_PITCH_DEGREES = {"table": (4, 98), "pile": (25, 115), "tote": (50, 110), "packed": (25, 105), "rack": (-5, 35)}
_DISTANCE_M = (0.25, 1.5)
_EMPTY_SHARE = 0.03
_TRIES = 4
_PACKING_TRIES = 14
_CONTAINER_FLOOR_M = 0.005


def lowest_pitch(layout: str) -> float:
    return -30 if layout == "rack" else 0


def draw_attitude(rng: np.random.Generator, layout: str) -> tuple[float, float]:
    """The camera's pitch and roll, in degrees. Nearly straight down is common."""
    pitch = rng.uniform(*_PITCH_DEGREES[layout])
    pitch = pitch if pitch < 90 else min(90.0, rng.uniform(80, 95))
    return pitch, rng.normal(0, 3) if rng.random() < 0.75 else rng.uniform(-90, 90)


def vantage(rng: np.random.Generator, layout: str, field: float, pitch: float) -> tuple[np.ndarray, float, float]:
    """The point looked at, its distance, and the heading. `field` is the view's shorter side at 1 m.

    Unlike in the plain layouts, none of them depends on the pitch.
    """
    contained = layout in ("tote", "rack")
    breadth = math.exp(rng.uniform(math.log(0.32 if contained else 0.25), math.log(0.68 if contained else 0.85)))
    distance = float(np.clip(breadth / field, 0.42 if contained else _DISTANCE_M[0], _DISTANCE_M[1]))
    target = np.append(rng.normal(0, 0.06 * breadth, 2), 0.1 if layout == "rack" else 0.05)
    if layout == "rack":
        return target, distance, rng.normal(0, 0.17)
    square = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.08)
    return target, distance, square if rng.random() < 0.6 else rng.uniform(0, 2 * math.pi)


class Workcell:
    """Builds one scene in front of a camera. `breadth` is the view's shorter side where the objects are."""

    def __init__(self, rng: np.random.Generator, view: View, breadth: float, shapes: str, count: int | None) -> None:
        self.rng, self.eye, self.breadth = rng, view.position, breadth
        self.paint = Finishes(rng)
        self.catalogue = Catalogue(self.paint, shapes, breadth)
        self.count = 0 if rng.random() < _EMPTY_SHARE and count is None else count
        self.fixtures: list[MeshBody] = []  # the first is what things stand on
        self.supports = [0.0]

    def build(self, layout: str) -> list[MeshBody]:
        builders = {"table": self._table, "pile": self._pile, "tote": self._tote, "packed": self._packed}
        pile = (builders | {"rack": self._rack})[layout]()
        return self.fixtures + pile.bodies

    def _how_many(self, fewest: int, most: int) -> int:
        return int(self.rng.integers(fewest, most + 1)) if self.count is None else self.count

    def _furnish(self, half: np.ndarray, top: float) -> tuple[np.ndarray, np.ndarray]:
        """A table at least as large as `half`, in a room, and at times a robot. Returns the table's corners."""
        rng = self.rng
        low, high = (half + rng.uniform(0, rng.choice([0.1, 0.4, 1.0]), (2, 2))) * [[-1], [1]]
        floor = top - rng.uniform(0.4, 0.9)
        self.fixtures += [
            fixtures.table(self.paint, low, high, top),
            *fixtures.room(self.paint, low, high, floor, self.eye),
        ]
        self.supports += [top, floor] if top else [floor]
        return low, high

    def _open_table(self) -> Pile:
        half = np.full(2, max(0.2, 0.5 * self.breadth))
        low, high = self._furnish(half, 0.0)
        low, high = np.maximum(low, -half - 0.2), np.minimum(high, half + 0.2)
        return Pile(self.rng, np.append(low, 0), np.append(high, 0.36), self.eye)

    def _objects(self, count: int) -> list[Mesh]:
        """All different, or copies of a few."""
        kinds = count if self.rng.random() < 0.8 else min(count, self.rng.choice([1, 1, 2, 3]))
        meshes = [self.catalogue.draw() for _ in range(kinds)]
        return [meshes[n * kinds // count] for n in range(count)]

    def _litter(self, pile: Pile, half: np.ndarray, rate: float) -> None:
        if self.count == 0:
            return
        for make, mean in ((litter.cable, 0.5), (litter.cloth, 0.15), (litter.scraps, 0.25)):
            for _ in range(self.rng.poisson(rate * mean)):
                any(make(self.paint, pile, self.rng.uniform(-half, half)) for _ in range(2))

    def _reach_in(self, pile: Pile) -> None:
        """At times, an arm above the objects. It has no label: it is neither goods nor structure."""
        rng = self.rng
        if rng.random() > 0.14 or self.count is not None:
            return
        heading = math.atan2(-self.eye[1], -self.eye[0]) + rng.normal(0, 1.0)
        outwards = np.array([math.cos(heading), math.sin(heading), 0])
        top = max((body.mesh.bounds[1, 2] for body in pile.bodies), default=0.0)
        wrist = outwards * self.breadth * rng.uniform(0.15, 0.55) + (0, 0, top + rng.uniform(0.18, 0.25))
        arm = fixtures.robot(self.paint, outwards * (0.6 * self.breadth + 0.2) + (0, 0, -0.01), wrist)
        if np.linalg.norm(arm.vertices - self.eye, axis=1).min() > 0.2:
            pile.bodies.append(MeshBody.posed(arm, UNLABELLED))

    def _set_down(self, pile: Pile, meshes: list[Mesh], half: np.ndarray) -> None:
        """As a person would: standing or lying, apart or touching, and some on or in others."""
        rng = self.rng
        standing, pull, stacking = rng.choice([0.3, 0.85, 0.97]), rng.choice([0, 0, 0.04]), rng.choice([0, 0.1, 0.45])
        for mesh in meshes:
            for attempt in range(_TRIES):
                stands = rng.random() < standing
                rotation = upright(rng) if stands else on_a_side(rng, mesh)
                if attempt == 0 and pile.objects and rng.random() < stacking:
                    base = max(rng.choice(np.array(pile.objects), 2), key=lambda body: body.box.size[:2].prod())
                    how = Drop(base.box.center[:2] + rng.normal(0, 0.008, (1, 2)), not stands, slide=0.002)
                else:
                    goal = tuple(rng.uniform(-half, half) / 2)
                    how = Drop(rng.uniform(-half, half, (8, 2)), not stands, pull, goal, 0.04 if pull else 0.01, 0.002)
                if pile.drop(mesh, rotation, how):
                    break

    def _pour(self, pile: Pile, meshes: list[Mesh], half: np.ndarray) -> None:
        """Let objects fall within `half` of the origin."""
        rng = self.rng
        pull, starts = rng.choice([0, 0.05, 0.3]), rng.choice([1, 3, 8])
        for mesh in meshes:
            for attempt in range(_TRIES):
                rotation = upright(rng) if rng.random() < 0.18 else on_a_side(rng, mesh)
                spots = rng.uniform(-half, half, (starts + 3 * attempt, 2))
                if pile.drop(
                    mesh, rotation, Drop(spots, pull=pull + 0.08 * attempt, slide=0.02, highest=pile.high[2] / 3 + 0.02)
                ):
                    break

    def _pack(self, pile: Pile, half: np.ndarray, count: int) -> None:
        """Rows and layers of goods, flush or nearly so, within `half` of the origin."""
        rng, left, placed = self.rng, -half[0], 0
        gap, kinds = rng.choice([0.0003, 0.001, 0.003, 0.008]), rng.choice([1, 2, 4, 8])
        for _ in range(_PACKING_TRIES):
            mesh = self.catalogue.draw(packable=True)
            rotation = np.roll(np.eye(3), rng.choice([0, 0, 0, 1, 2]), axis=0)
            size = rotation @ np.ptp(mesh.vertices, axis=0)
            room = (np.array([half[0] - left, 2 * half[1], min(pile.high[2], 0.25)]) // (size + gap)).astype(int)
            columns = min(room[0], max(1, round(2 * half[0] / kinds / size[0])))
            if not room.all():
                continue
            stackable = len(mesh.finishes) == 1 or size[2] < size[:2].min()
            layers = min(room[2], rng.choice([1, 1, 2, 3])) if stackable else 1
            restyled = len(mesh.finishes) == 1 and rng.random() < 0.35
            for x, y in np.ndindex(columns, min(room[1], 6)):
                for z in range(layers - (rng.random() < 0.15)):
                    own = mesh.finished(self.paint.printed()) if restyled else mesh
                    shift = (left, -half[1], -gap / 2) + (np.array([x, y, z]) + 0.5) * np.add(size, (gap, gap, 0))
                    shift += (*rng.uniform(-gap / 2, gap / 2, 2), gap / 2)
                    spin = turn(2, math.pi * (rng.random() < 0.3))
                    if placed >= count or not pile.admit(MeshBody.posed(own, OBJECT, Pose(spin @ rotation, shift))):
                        break
                    placed += 1
            left += columns * (size[0] + gap)

    def _table(self) -> Pile:
        pile = self._open_table()
        half = self.breadth * self.rng.uniform(0.22, 0.48, 2)
        self._set_down(pile, self._objects(self._how_many(1, int(7 + 14 * self.breadth))), half)
        self._litter(pile, 1.3 * half, 1.0)
        self._reach_in(pile)
        return pile

    def _pile(self) -> Pile:
        pile = self._open_table()
        half = np.minimum(self.breadth * self.rng.uniform(0.14, 0.38, 2), 0.2)
        self._litter(pile, half + 0.12, 0.6)
        self._pour(pile, self._objects(self._how_many(4, int(11 + 18 * self.breadth))), half)
        self._reach_in(pile)
        return pile

    def _packed(self) -> Pile:
        pile = self._open_table()
        half = np.clip(self.breadth * self.rng.uniform(0.25, 0.45, 2), 0.11, 0.22)
        self._pack(pile, half, self._how_many(14, 32))
        if self.count is None:
            self._set_down(pile, self._objects(int(self.rng.integers(4))), half + 0.08)
        return pile

    def _tote(self) -> Pile:
        rng = self.rng
        half = np.clip(self.breadth * rng.uniform((0.3, 0.22), (0.62, 0.42)), (0.12, 0.09), (0.3, 0.21))
        height = min(rng.uniform(0.02, 0.07) if rng.random() < 0.2 else rng.uniform(0.07, 0.27), 0.45 * self.eye[2])
        height = max(height, 0.02)
        make = fixtures.tote if rng.random() < 0.68 else fixtures.carton
        mesh = make(self.paint, half, height, _CONTAINER_FLOOR_M)
        outer = mesh.bounds[1, :2]
        opening = np.minimum(outer, half + (0.15 * height if make is fixtures.tote else 0))
        pile = Pile(rng, np.append(-opening, 0), np.append(opening, height + 0.15), self.eye)
        pile.add(MeshBody.posed(mesh, STRUCTURE))
        self.fixtures.append(pile.bodies.pop())
        neighbours = rng.random() < 0.2
        if neighbours:
            self.fixtures += [MeshBody.posed(mesh.at(0, side * outer[1], 0), STRUCTURE) for side in (-2.02, 2.02)]
        self._furnish(outer * (1, 3 if neighbours else 1), -_CONTAINER_FLOOR_M)
        kind = rng.random()
        if kind < 0.15:
            self._pack(pile, half - 0.012, self._how_many(6, 30))
        else:
            self._litter(pile, half / 2, 0.25)
            count = self._how_many(1, 6) if kind < 0.38 else self._how_many(6, int(14 + 330 * half.prod()))
            self._pour(pile, self._objects(count), np.maximum(half - 0.04, 0.02) * rng.uniform(0.7, 1))
        self._reach_in(pile)
        return pile

    def _rack(self) -> Pile:
        rng = self.rng
        half = rng.uniform((0.12, 0.1), (0.14 + 0.4 * self.breadth, 0.2))
        height = rng.uniform(0.2, 0.42)
        walls, boards = fixtures.rack(self.paint, half, height)
        pile = Pile(rng, np.append(-half - (0.002, 0), 0), np.append(half + 0.002, height), self.eye)
        self.fixtures.append(MeshBody.posed(boards, STRUCTURE))
        pile.add(MeshBody.posed(walls, STRUCTURE))
        floor = -rng.uniform(0.6, 1.4)
        self.fixtures += fixtures.room(self.paint, boards.bounds[0, :2], boards.bounds[1, :2], floor, self.eye)
        self.supports.append(floor)
        kind = rng.random()
        if kind < 0.25:
            self._pack(pile, half * rng.uniform(0.6, 0.98, 2), self._how_many(4, 24))
            return pile
        if self.count is None:
            self._lean(pile, half)
        (self._pour if kind < 0.5 else self._set_down)(pile, self._objects(self._how_many(2, 11)), half - 0.04)
        return pile

    def _lean(self, pile: Pile, half: np.ndarray) -> None:
        """Books and flat packs against the side walls."""
        rng = self.rng
        for side in (-1, 1):
            tilt = rng.uniform(0.08, 0.5) * (rng.random() < 0.7)
            for _ in range(rng.choice([0, 0, 1, 2, 3])):
                mesh = self.catalogue.draw(packable=True)
                axes = np.eye(3)[np.argsort(np.ptp(mesh.vertices, axis=0))]
                axes[1] *= np.linalg.det(axes)
                y = rng.uniform(-0.4, 0) * half[1]
                spots = np.column_stack([np.linspace(side * half[0], 0, 30), np.full(30, y)])
                pile.drop(mesh, turn(1, side * tilt) @ axes, Drop(spots, False, 0.02, (side, y), 0.003, 0.001))
