"""Clear one cell."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from clutter_perception import Scene
from clutter_perception.grasping import Grasp, Gripper, plan_grasps
from clutter_perception.training.rendering import RenderedFrame

from .cell import Cell
from .methods import Method

FUTILE_LOOKS = 3  # in a row, after which the robot gives up
_SAME_PLACE_M = 0.03

Watcher = Callable[[RenderedFrame, Scene, Grasp], None]


@dataclass
class Tally:
    objects: int = 0
    removed: int = 0
    attempts: int = 0
    held: int = 0
    struck: int = 0
    doubles: int = 0  # attempts that lifted more than one object
    first_looks: list[tuple[float, float]] = field(default_factory=list)  # processor seconds to detect and to plan


def clear(cell: Cell, method: Method, gripper: Gripper, tally: Tally, watch: Watcher | None = None) -> None:
    """Take the best grasp again and again, but after a failure the best one elsewhere, if there is one."""
    cell.restart()
    tally.objects += len(cell.left)
    failed: list[Grasp] = []
    futile, first = 0, True
    while cell.left and futile < FUTILE_LOOKS:
        frame, started = cell.look(), time.process_time()
        scene, detected = method(cell, frame), time.process_time()
        grasps = plan_grasps(scene, frame.depth, frame.camera, gripper)
        if first:
            tally.first_looks.append((detected - started, time.process_time() - detected))
        futile, first = futile + 1, False
        if not grasps:
            continue
        grasp = min(grasps, key=lambda grasp: _failures_near(grasp, failed))
        if watch:
            watch(frame, scene, grasp)
        outcome = cell.physics.pick(cell.description.view.pose @ grasp.pose, grasp.opening)
        cell.left -= set(outcome.lifted)
        tally.attempts += 1
        tally.held += bool(outcome.lifted)
        tally.removed += len(outcome.lifted)
        tally.struck += outcome.struck
        tally.doubles += len(outcome.lifted) > 1
        futile, failed = (0, []) if outcome.lifted else (futile, [*failed, grasp])


def _failures_near(grasp: Grasp, failed: list[Grasp]) -> int:
    return sum(math.dist(grasp.position, other.position) < _SAME_PLACE_M for other in failed)
