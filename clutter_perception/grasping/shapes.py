"""Which tracked objects are cylinders. The answer must not flicker, or a planning scene is rebuilt for nothing."""

import numpy as np

from ..geometry.camera import Camera
from ..geometry.cuboid import Vector, to_boxes
from ..scene import Scene
from .cylinders import Cylinder
from .facts import cylinders_among

_RESIZED_M = 0.003


class ShapeMemory:
    """Judges an object when it is new, and again when its cuboid has changed in size."""

    def __init__(self) -> None:
        self._judged: dict[int, tuple[Vector, Cylinder | None]] = {}

    def clear(self) -> None:
        self._judged = {}

    def update(self, scene: Scene, depth: np.ndarray, camera: Camera) -> dict[int, Cylinder]:
        """The scene's cylinders, by id."""
        objects = {cuboid.id: cuboid for cuboid in scene.cuboids if cuboid.kind == "object"}
        self._judged = {
            id: (size, cylinder)
            for id, (size, cylinder) in self._judged.items()
            if id in objects and all(abs(a - b) < _RESIZED_M for a, b in zip(size, objects[id].size, strict=True))
        }
        if new := objects.keys() - self._judged.keys():
            cylinders = cylinders_among(scene, depth, camera, new)
            self._judged |= {id: (objects[id].size, cylinders.get(id)) for id in new}
        axes = {id: cylinder.axis for id, (_, cylinder) in self._judged.items() if cylinder}
        boxes = to_boxes([objects[id] for id in axes])
        return {id: Cylinder.along(box, axis) for (id, axis), box in zip(axes.items(), boxes, strict=True)}
