"""How a grasp is put to a particular robot. No ROS imports."""

import math
from dataclasses import dataclass

from ..config import Settings, setting
from ..errors import ClutterError
from ..geometry.pose import Pose
from ..messages.alignment import TRANSFORM_FORMAT, transform_from


@dataclass(frozen=True)
class HandSettings(Settings):
    """The defaults are those of simple_grasping, whose grasps place a wrist that approaches along its x axis."""

    fingertips: tuple[float, ...] = setting(
        (0.185, 0.0, 0.0, 0.0, 0.70711, 0.0, 0.70711),
        f"The fingertips' frame in the link that the arm moves to a grasp: {TRANSFORM_FORMAT}",
    )
    joints: tuple[str, ...] = setting(
        ("l_gripper_finger_joint", "r_gripper_finger_joint"), "The joints that open and close the gripper"
    )
    closed_position: float = setting(0.0, "Each joint's position when the fingers touch", -100.0, 100.0)
    position_per_metre: float = setting(0.5, "What a metre of opening adds to each joint's position", -1e4, 1e4)
    effort: float = setting(50.0, "Each joint's effort, in newtons or newton metres", 0.0, 1e4)
    duration: float = setting(2.0, "The time allowed to open or close, in seconds", 0.01, 60.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.joints or not all(isinstance(name, str) and name for name in self.joints):
            raise ClutterError(f"joints must be a list of one or more names, not {list(self.joints)}")
        if math.isclose(self.position_per_metre, 0):
            raise ClutterError("position_per_metre must not be zero, or the gripper would never open")
        self.fingertips_pose()

    def fingertips_pose(self) -> Pose:
        return transform_from(self.fingertips, "fingertips")
