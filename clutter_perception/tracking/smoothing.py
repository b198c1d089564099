"""A box that stands still until its detections agree that it has changed, or is wrong."""

import itertools
from collections.abc import Callable

import numpy as np

from ..compiled import kernel
from ..geometry.boxes import CENTER, HALF, dot
from .matching import overlap

HISTORY = 60  # detections kept, to measure their noise
AGREEING = 9  # so many detections in a row must differ alike to move a resting box
_LEAST_SHIFT_M = 0.002  # of the centre, or of half a side
_LEAST_TURN_RAD = np.radians(1.5)
_NOISE_QUANTILE = 0.8  # of the steps between detections: high, to cover a detector that wavers between two fits
_NOISES_TO_MOVE = 1.25
_BEFORE_A_STEP = 20  # detections; chance puts the next nine beyond them all once in ten million times
# A box is plainly wrong if the last nine detections, and most of all, differ from it by this share of their volume,
# and this many times more than from the refit.
_WRONG_SHARE, _WRONG_RATIO = 0.25, 3.0
_UPRIGHT_COSINE = 0.5  # a z axis is kept until it is 60 degrees from up

_SAME, _ASIDE, _STEPPED = range(3)  # how detections lie to a box

# The 24 ways to name a box's axes, as signed permutation matrices.
_SIGNED = [np.eye(3)[list(order)] * signs for order in itertools.permutations(range(3))
           for signs in itertools.product((1.0, -1.0), repeat=3)]  # fmt: skip
_SYMMETRIES = np.array([matrix for matrix in _SIGNED if np.linalg.det(matrix) > 0])


class SteadyBox:
    def __init__(self, box: np.ndarray) -> None:
        self.box = box.copy()
        self._history = box[None].copy()

    @property
    def young(self) -> bool:
        return len(self._history) <= AGREEING

    def jump_to(self, detected: np.ndarray, up: np.ndarray) -> None:
        """The object has moved, so earlier detections say nothing."""
        self.box = nearest_naming(detected, self.box, up)
        self._history = self.box[None].copy()

    def refine(self, detected: np.ndarray, up: np.ndarray, may_refit: Callable[[], bool]) -> bool:
        """Take one more detection of an object that seems to be at rest. True if the box changed.

        One fit of an unchanged view is about as good as another. So unless `may_refit` says that there is more to
        see, the box gives way only to a change in the detections themselves, or if it is plainly wrong.
        """
        self._history, refit, stepped = _refit(self.box, self._history, nearest_naming(detected, self.box, up))
        if refit is None or not (stepped or may_refit() or self._is_plainly_wrong(refit)):
            return False
        self.box = refit
        return True

    def _is_plainly_wrong(self, refit: np.ndarray) -> bool:
        from_box, from_refit = 1 - overlap(np.array([self.box, refit]), self._history)
        against = from_box > np.maximum(_WRONG_SHARE, _WRONG_RATIO * from_refit)
        return bool(against[-AGREEING:].all() and against.mean() > 0.5)


@kernel
def nearest_naming(box: np.ndarray, earlier: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The same box, with its axes named so that they turn least from the earlier ones."""
    cosines = np.empty((3, 3))
    for i in range(3):
        for j in range(3):
            cosines[i, j] = dot(earlier[i], box[j])
    heights = np.array([dot(box[0], up), dot(box[1], up), dot(box[2], up)])
    best, best_trace = _SYMMETRIES[0], -np.inf
    for symmetry in _SYMMETRIES:
        trace = dot(symmetry[0], cosines[0]) + dot(symmetry[1], cosines[1]) + dot(symmetry[2], cosines[2])
        if trace > best_trace and (symmetry[2, 2] == 1 or dot(symmetry[2], heights) > _UPRIGHT_COSINE):
            best, best_trace = symmetry, trace
    named = box.copy()
    for i in range(3):
        j = int(np.argmax(np.abs(best[i])))
        named[i], named[HALF, i] = best[i, j] * box[j], box[HALF, j]
    return named


@kernel
def _refit(box: np.ndarray, earlier: np.ndarray, detected: np.ndarray) -> tuple[np.ndarray, np.ndarray | None, bool]:
    """The new history; the recent detections' box, if they differ from `box`; and whether they differ as a step."""
    count = min(len(earlier) + 1, HISTORY)
    history = np.empty((count, 5, 3))
    history[:-1], history[-1] = earlier[len(earlier) - count + 1 :], detected
    offsets = _offsets(box, history)
    differences = np.zeros(9, np.int64)
    for i in range(9 if count > AGREEING else 0):
        differences[i] = _difference(offsets[i], _LEAST_SHIFT_M if i < 6 else _LEAST_TURN_RAD)
    if differences.max() == _SAME:
        return history, None, False
    recent, refit = offsets[:, -AGREEING:], box.copy()
    medians = np.array([_quantile(recent[i], 0.5) for i in range(9)])
    refit[CENTER] += medians[:3]
    refit[HALF] += medians[3:6]
    if differences[6:].max() != _SAME:
        typical = np.argmin(((recent[6:] - medians[6:].reshape(3, 1)) ** 2).sum(0))
        refit[:3] = history[count - AGREEING + typical, :3]
    return history, refit, differences.max() == _STEPPED


@kernel
def _offsets(box: np.ndarray, history: np.ndarray) -> np.ndarray:
    """(9, detections): how each differs in centre, in half sizes, and by the sine of its turn about each axis."""
    offsets = np.empty((9, len(history)))
    for n in range(len(history)):
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            offsets[i, n] = history[n, CENTER, i] - box[CENTER, i]
            offsets[3 + i, n] = history[n, HALF, i] - box[HALF, i]
            offsets[6 + i, n] = (dot(history[n, j], box[k]) - dot(history[n, k], box[j])) / 2
    return offsets


@kernel
def _difference(offsets: np.ndarray, least: float) -> int:
    """Whether the offsets lie to one side, by more than they differ from frame to frame.

    A detector may favour one of its usual fits for a while. So the last ones count only where no earlier one was.
    """
    offsets = offsets if offsets[-1] > 0 else -offsets
    earlier, recent = offsets[:-AGREEING], offsets[-AGREEING:]
    lasting = len(offsets) == HISTORY and offsets.min() > least
    beyond = recent.min() > max(least, earlier.max())
    if not (lasting or beyond):
        return _SAME
    noise = _quantile(np.abs(offsets[1:] - offsets[:-1]), _NOISE_QUANTILE)
    if _quantile(recent, 0.5) <= _NOISES_TO_MOVE * noise:
        return _SAME
    return _STEPPED if beyond and len(earlier) >= _BEFORE_A_STEP else _ASIDE


@kernel
def _quantile(values: np.ndarray, share: float) -> float:
    """Always one of the values, never a blend of two fits. Counting compiles much faster than sorting."""
    rank, result = int(share * (len(values) - 1)), np.inf
    for value in values:
        not_above = 0
        for other in values:
            not_above += other <= value
        if not_above > rank:
            result = min(result, value)
    return result
