"""A camera somewhere in the world, whose z axis points up."""

import math
from dataclasses import dataclass

import numpy as np

from ...geometry.camera import Camera
from .parts import Triple, turn


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    size: tuple[int, int]  # width and height in pixels
    pose: np.ndarray  # (4, 4), from the optical frame to the world

    @property
    def position(self) -> np.ndarray:
        return self.pose[:3, 3]

    @property
    def rotation(self) -> np.ndarray:
        return self.pose[:3, :3]

    def to_optical(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self.position) @ self.rotation)

    def every(self, step: int) -> "View":
        """The view of pixels [::step, ::step]."""
        camera, (width, height) = self.camera, self.size
        coarse = Camera(camera.fx / step, camera.fy / step, camera.cx / step, camera.cy / step)
        return View(coarse, (-(-width // step), -(-height // step)), self.pose)


def look_at(target: Triple, distance: float, pitch: float, roll: float = 0.0, heading: float = 0.0) -> np.ndarray:
    """A pose. Angles are in radians: pitch is below the horizon, and heading 0 looks along y."""
    pose = np.eye(4)
    pose[:3, :3] = turn(2, heading) @ turn(0, -math.pi / 2 - pitch) @ turn(2, roll)
    pose[:3, 3] = target - distance * pose[:3, 2]
    return pose
