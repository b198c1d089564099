"""One object over time: when it is shown, withdrawn and forgotten."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry.cuboid import Kind
from .glimpse import Glimpse
from .smoothing import AGREEING, SteadyBox

CONFIRMING_HITS = 3  # more than its misses, before a new object is shown
MEMORY_S = 60.0  # a hidden object is kept this long
_LEAST_CREDIT = -10
_EMPTY_S = 0.12  # a box outlasts a glitch of depth or pose this long
_REAPPEAR_S = 0.4  # an object that has left its place may be found again nearby this long
_UNPLACED_S = 0.3  # a hidden box is shown this long once the camera may have moved
_UNDETECTED_S = 2.0  # a box whose surface is still there outlasts the detector's misses this long,
_MISSES_PER_HIT = 4  # unless it was hardly ever detected
_SCORE_GAIN = 0.1
# An object has moved when this many more anchors than usual are vacated or covered by itself.
_MOVED_ANCHORS = 11
_MOVED_SHARE = 0.5  # enough for a small object, which has few
_USUAL_GAIN = 0.1  # of the running mean of displaced anchors


@dataclass(frozen=True)
class Detection:
    """A detected cuboid, in the tracking frame."""

    kind: Kind
    score: float
    box: np.ndarray
    anchors: np.ndarray
    glimpse: Glimpse  # of its frame
    shows_more_than: Callable[[Glimpse], bool]


class Track:
    def __init__(self, detection: Detection, now: float) -> None:
        self.id = 0  # until it is first shown
        self.shown = False
        self.kind, self.score = detection.kind, detection.score
        self.steady = SteadyBox(detection.box)
        self.anchors = detection.anchors
        self.credit = 1  # hits less misses, within bounds
        self.moved_at = self.detected_at = self._possible_at = now
        self._hits, self._misses, self._other_kinds = 1, 0, 0
        self._undetected_s = self._usually_displaced = 0.0
        self._anchors_due = False
        self._first_glimpse: Glimpse | None = detection.glimpse  # until its box first changes

    def note_displaced(self, share: float, now: float) -> bool:
        """True if the object has moved."""
        count = share * np.isfinite(self.anchors[:, 2]).sum()
        moved = share >= _MOVED_SHARE or count > self._usually_displaced + _MOVED_ANCHORS
        if moved:
            self.moved_at, self._usually_displaced = now, 0.0
        else:  # capped, or a slow movement would pass for noise
            self._usually_displaced += _USUAL_GAIN * (min(count, _MOVED_ANCHORS) - self._usually_displaced)
        return bool(moved)

    def follow(self, detection: Detection, up: np.ndarray) -> None:
        """Go straight to the detection."""
        self.steady.jump_to(detection.box, up)
        self.anchors, self._first_glimpse = detection.anchors, None

    def refine(self, detection: Detection, up: np.ndarray, fits: bool) -> None:
        """Anchors are renewed seldom, so that a slow movement adds up against them, and never from a merger."""
        self._anchors_due |= self.steady.young
        changed = self.steady.refine(detection.box, up, lambda: self._may_refit(detection))
        if changed and self.id:
            self._first_glimpse = None
        if changed or (self._anchors_due and fits and not self.steady.young):
            self.anchors, self._anchors_due = detection.anchors, not fits

    def _may_refit(self, detection: Detection) -> bool:
        """Not if the box has been published, and the camera still sees just what it saw at first."""
        return not self.id or self._first_glimpse is None or detection.shows_more_than(self._first_glimpse)

    def hit(self, detection: Detection, now: float, at_once: bool) -> None:
        self.detected_at = self._possible_at = now
        self._hits, self._misses, self._undetected_s = self._hits + 1, 0, 0.0
        self.credit = min(self.credit + 1, CONFIRMING_HITS)
        self.score += (1.0 if at_once else _SCORE_GAIN) * (detection.score - self.score)
        self._other_kinds = 0 if detection.kind == self.kind else self._other_kinds + 1
        if at_once or self._other_kinds >= AGREEING:
            self.kind, self._other_kinds = detection.kind, 0

    def miss(self, now: float, elapsed: float, at_once: bool) -> bool:
        """Its surface is in view, but was not detected. False if the track should end."""
        self._possible_at = now
        self._misses += 1
        self._undetected_s += elapsed
        self.credit = max(self.credit - 1, _LEAST_CREDIT)
        lapsed = self._undetected_s > _UNDETECTED_S
        if at_once or lapsed or self._misses > _MISSES_PER_HIT * self._hits:
            self.shown = False
        return now - self.detected_at <= MEMORY_S if self.id else not lapsed

    def hide(self, now: float, still_since: float) -> bool:
        """Its place cannot be seen, from a camera whose pose is known since then. False if the track should end."""
        if still_since <= self.detected_at:
            self._possible_at = now
        elif now - self._possible_at > _UNPLACED_S:
            self.shown = False
        return self.id > 0 and now - self.detected_at <= MEMORY_S

    def vacate(self, now: float, at_once: bool) -> bool:
        """Its place is seen to be empty. False if the track should end."""
        if at_once or now - self._possible_at > _EMPTY_S:
            self.shown = False
        return now - self._possible_at <= _REAPPEAR_S
