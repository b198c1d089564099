"""A camera somewhere in the world, whose z axis points up."""

import math
from dataclasses import dataclass

import numpy as np

from ...geometry.camera import Camera
from ...geometry.pose import Pose
from .parts import Triple, turn


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    size: tuple[int, int]  # width and height in pixels
    pose: Pose  # from the optical frame to the world

    @property
    def position(self) -> np.ndarray:
        return self.pose.translation

    @property
    def rotation(self) -> np.ndarray:
        return self.pose.rotation

    def to_optical(self, points: np.ndarray) -> np.ndarray:
        return self.pose.inverse().transform(points)

    def every(self, step: int) -> "View":
        """The view of pixels [::step, ::step]."""
        camera, (width, height) = self.camera, self.size
        coarse = Camera(camera.fx / step, camera.fy / step, camera.cx / step, camera.cy / step)
        return View(coarse, (-(-width // step), -(-height // step)), self.pose)


def look_at(target: Triple, distance: float, pitch: float, roll: float = 0.0, heading: float = 0.0) -> Pose:
    """Angles are in radians: pitch is below the horizon, and heading 0 looks along y."""
    rotation = turn(2, heading) @ turn(0, -math.pi / 2 - pitch) @ turn(2, roll)
    return Pose(rotation, target - distance * rotation[:, 2])
