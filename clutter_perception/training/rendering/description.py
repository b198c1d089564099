"""A scene before it is rendered."""

from dataclasses import dataclass, replace

import numpy as np

from ...frame import OBJECT
from ...geometry.boxes import CENTER, HALF
from .materials import Palette
from .objects import block
from .parts import Body, Triple, turn
from .sensor import Sensor
from .shading import Lighting
from .view import View


@dataclass(frozen=True, eq=False)
class Description:
    """In the world's frame: z is up, and the table, floor or shelf that things stand on is at z = 0."""

    seed: int
    layout: str
    bodies: tuple[Body, ...]  # the first is what things stand on
    view: View
    lighting: Lighting
    sensor: Sensor
    cropped: bool  # the sensor reports only what lies over the first body

    @property
    def pose(self) -> np.ndarray:
        """(4, 4), from the optical frame to the world."""
        return self.view.pose

    @property
    def objects(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """The centre and the side lengths of each object, by id."""
        return {body.id: (body.box[CENTER], 2 * body.box[HALF]) for body in self.bodies if body.region == OBJECT}

    def without(self, id: int) -> "Description":
        """Take an object away, and leave the others their ids."""
        return replace(self, bodies=tuple(body for body in self.bodies if body.region != OBJECT or body.id != id))

    def with_box(self, center: Triple, size: Triple, yaw: float = 0.0) -> "Description":
        """Add a box, turned by `yaw` radians, with the next id after the highest. Nothing checks that it has room."""
        id = max(self.objects, default=0) + 1
        box = block(size, Palette(np.random.default_rng([self.seed, id])).inked("print"))
        return replace(self, bodies=(*self.bodies, replace(box.turned(turn(2, yaw)).shifted(center), id=id)))
