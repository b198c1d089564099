"""The gripper, and a grasp with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..config import Settings, setting
from ..errors import ClutterError
from ..geometry.boxes import Boxes
from ..geometry.cuboid import Quaternion, Vector
from ..geometry.pose import Pose


@dataclass(frozen=True)
class Gripper(Settings):
    """Two parallel fingers on a palm. It approaches along its z axis, and the fingers close along y."""

    max_opening: float = setting(0.085, "The widest gap between the fingers, in metres", 0.01, 0.5)
    finger_length: float = setting(0.07, "From the palm to the fingertips, in metres", 0.015, 0.5)
    finger_width: float = setting(0.02, "A finger's size along x, in metres", 0.003, 0.2)
    finger_thickness: float = setting(0.008, "A finger's size along y, in metres", 0.001, 0.1)
    palm_length: float = setting(0.11, "The palm's size along y, in metres", 0.005, 0.6)
    palm_width: float = setting(0.04, "The palm's size along x, in metres", 0.005, 0.6)
    palm_height: float = setting(0.08, "The palm's size along z, in metres", 0.005, 0.6)
    max_tilt: float = setting(45.0, "How far the approach may be from straight down, in degrees", 0.0, 90.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.palm_length < 2 * self.finger_thickness:
            raise ClutterError(
                f"palm_length ({self.palm_length}) must be at least twice finger_thickness "
                f"({self.finger_thickness}), since the palm carries both fingers"
            )

    def boxes(self, opening: float, approach: float = 0.0) -> Boxes:
        """The two fingers and the palm in the gripper's frame. The palm's box covers the last `approach` metres too."""
        x, y, z = self.finger_width / 2, opening / 2, -self.finger_length
        outer, palm = y + self.finger_thickness, (self.palm_width / 2, self.palm_length / 2)
        low = [(-x, -outer, z), (-x, y, z), (-palm[0], -palm[1], z - self.palm_height - approach)]
        return Boxes.from_bounds(np.eye(3), low, [(x, -y, 0), (x, outer, 0), (*palm, z)])

    def sketch(self, opening: float) -> np.ndarray:
        """(N, 2, 3) lines in the gripper's frame, for drawing: the fingertips, the fingers and the wrist."""
        x, y, palm = self.finger_width / 2, opening / 2, -self.finger_length
        lines = [[(0, -y, palm), (0, y, palm)], [(0, 0, palm), (0, 0, palm - self.palm_height / 3)]]
        for side in (-y, y):
            lines += [[(-x, side, 0), (x, side, 0)], [(0, side, 0), (0, side, palm)]]
        return np.array(lines, float)


@dataclass(frozen=True)
class GraspConfig(Settings):
    """The gripper's settings, under the names that the node gives them."""

    gripper: Gripper = field(default_factory=Gripper)


@dataclass(frozen=True)
class Grasp:
    """In the scene's frame, in metres."""

    object_id: int
    score: float  # from 0 to 1: a higher one is more likely to hold
    position: Vector  # midway between the fingertips
    orientation: Quaternion  # x, y, z, w; its z axis is the approach, and the fingers close along y
    opening: float  # how far to open before the approach

    @property
    def pose(self) -> Pose:
        """From the gripper's frame to the scene's."""
        return Pose.from_quaternion(self.orientation, self.position)


def best_of_each(grasps: Sequence[Grasp]) -> list[Grasp]:
    """The first grasp on each object, in their order."""
    first: dict[int, Grasp] = {}
    for grasp in grasps:
        first.setdefault(grasp.object_id, grasp)
    return list(first.values())
