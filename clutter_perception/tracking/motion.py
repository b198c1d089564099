"""Whether the camera moves."""

from enum import Enum, auto

import numpy as np

from ..geometry.noise import margin
from .view import FreeSpace, View

STILL_RAD = 0.003  # of `FreeSpace.change_from`
_SETTLING_S = 0.2


class Motion(Enum):
    RESTING = auto()
    MOVING = auto()
    UNPLACED = auto()  # it moves without poses, so nothing that was seen earlier has a known place


class MotionSensor:
    def __init__(self) -> None:
        self._last: FreeSpace | None = None
        self._resting_depth = np.zeros((0, 0))
        self._unplaced_s = 0.0

    def update(self, view: View, posed: bool, elapsed: float) -> Motion:
        last, self._last = self._last, view.free_space
        if posed:
            return Motion.MOVING if last and view.free_space.change_from(last, 1.0) > STILL_RAD else Motion.RESTING
        self._unplaced_s = _SETTLING_S if self._depth_has_changed(view.depth) else self._unplaced_s - elapsed
        return Motion.UNPLACED if self._unplaced_s > 0 else Motion.RESTING

    def _depth_has_changed(self, now: np.ndarray) -> bool:
        """In most of the image, since it last did."""
        before = self._resting_depth
        if before.shape != now.shape or not before.any():
            self._resting_depth = now
            return False
        both = (before > 0) & (now > 0)
        changed = 2 * np.count_nonzero(both & (np.abs(now - before) > margin(now))) > np.count_nonzero(both)
        self._resting_depth = now if changed else before
        return bool(changed)
