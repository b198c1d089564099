"""Grasps for a two-finger gripper, and what a planner asks about each object."""

from .cylinders import Cylinder
from .facts import ObjectFacts, describe_objects
from .gripper import Grasp, Gripper
from .planner import plan_grasps

__all__ = ["Cylinder", "Grasp", "Gripper", "ObjectFacts", "describe_objects", "plan_grasps"]
