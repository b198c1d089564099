"""A scene before it is rendered."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import ClutterError
from ...frame import OBJECT
from ...geometry.pose import Pose
from .materials import Palette
from .objects import block
from .parts import Triple, turn
from .picking import meshes
from .picking.finishes import Finishes
from .picking.lighting import Studio
from .picking.pile import MeshBody
from .sensor import Sensor
from .shading import Lighting
from .view import View


@dataclass(frozen=True, eq=False)
class Description:
    """In the world's frame: z is up, and the table, floor or shelf that things stand on is at z = 0."""

    seed: int
    layout: str
    bodies: tuple[Any, ...]  # each a Body, or in a picking layout a MeshBody; the first is what things stand on
    view: View
    lighting: Lighting | Studio
    sensor: Sensor
    cropped: bool  # the sensor reports only what lies over the first body
    supports: tuple[float, ...]  # heights: 0 first, and in a picking layout then those of the table and floor below

    @property
    def pose(self) -> np.ndarray:
        """(4, 4), from the optical frame to the world."""
        return self.view.pose.matrix

    @property
    def objects(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """The centre and the side lengths of each object, by id."""
        return {body.id: (body.box.center.copy(), body.box.size) for body in self.bodies if body.region == OBJECT}

    def surface_points(self, id: int, count: int = 2000) -> np.ndarray:
        """(count, 3) points all over an object of a picking layout, seen or not, in the world's frame."""
        for body in self.bodies:
            if isinstance(body, MeshBody) and body.region == OBJECT and body.id == id:
                return body.mesh.surface_points(np.random.default_rng(id), count)
        raise ClutterError(f"surface points need an object of a picking layout, and {id} in {self.layout} is none")

    def without(self, id: int) -> "Description":
        """Take an object away, and leave the others their ids."""
        return replace(self, bodies=tuple(body for body in self.bodies if body.region != OBJECT or body.id != id))

    def with_box(self, center: Triple, size: Triple, yaw: float = 0.0) -> "Description":
        """Add a box, turned by `yaw` radians, with the next id after the highest. Nothing checks that it has room."""
        id = max(self.objects, default=0) + 1
        rng = np.random.default_rng([self.seed, id])
        if isinstance(self.lighting, Studio):
            pose = Pose(turn(2, yaw), np.asarray(center, float))
            box: Any = MeshBody.posed(meshes.block(size, Finishes(rng).printed()), OBJECT, pose)
        else:
            box = block(size, Palette(rng).inked("print")).turned(turn(2, yaw)).shifted(center)
        return replace(self, bodies=(*self.bodies, replace(box, id=id)))
