"""A robot's cell, with no ROS: the workspace, the robot's own body, and the cloud of obstacles."""

from .ignoring import detect_ignoring
from .obstacles import obstacle_points
from .robot import RobotBody
from .workspace import Workspace

__all__ = ["RobotBody", "Workspace", "detect_ignoring", "obstacle_points"]
