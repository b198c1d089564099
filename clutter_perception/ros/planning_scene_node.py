"""The `planning_scene_bridge` command."""

from rclpy.node import Node

from .running import run_node


def _create() -> Node:
    from .moveit.bridge import PlanningSceneBridge  # slow, so it waits until Ctrl-C is handled

    return PlanningSceneBridge()


def main() -> None:
    run_node(_create)
