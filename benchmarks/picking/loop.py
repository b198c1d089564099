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
_SAME_PLACE_M, _SAME_TURN = 0.015, math.cos(math.radians(20))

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
    """Take the best grasp again and again, passing over any that has failed since the last success."""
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
        grasp = next((grasp for grasp in grasps if not any(_alike(grasp, other) for other in failed)), None)
        if grasp is None:
            continue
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


def _alike(one: Grasp, other: Grasp) -> bool:
    closing = one.pose.rotation[:, 1] @ other.pose.rotation[:, 1]
    return math.dist(one.position, other.position) < _SAME_PLACE_M and abs(closing) > _SAME_TURN
