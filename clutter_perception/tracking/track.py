"""One hypothesis of an object or a structure: its surface points, its sightings, and the box that follows from them."""

import math
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import CORNER_SIGNS, Boxes
from ..geometry.noise import depth_noise, surface_tolerance
from .estimator import Sighting, estimate_object, estimate_slab, named_like
from .motion import STILL_RAD
from .view import Detection, View

_MEMORY_LOOKS = 60  # hits and misses fade over this many looks
_CONFIRMING_HITS = 2.5  # that is three, since they fade
_PLAUSIBLE_RATE, _REFUTED_RATE = 0.3, 0.1  # of looks that are hits
_WINDOW = 8  # detections that must agree before a box changes in an unchanged view
_SIGHTINGS = 8
_POINTS_ACROSS = 16  # along a box's diagonal
_MOST_VOTES = 3
_NEW_VIEW_RAD = 0.04
# An object has moved once this share of its surface is seen empty. A moving camera's pose is less sure.
_MOVED_SHARE, _MOVED_SHARE_IN_MOTION = 0.04, 0.3
_CHANGED_SHARE = 0.1  # of a surface, new or lost to another object
_LEAST_CHANGE_M = 0.003
_SAME_FIT_IOU = 0.8


class State(Enum):
    CANDIDATE = auto()  # not published: seen too seldom, or outdone by a rival
    SEEN = auto()
    HIDDEN = auto()  # published from memory: covered, unmeasured or out of view
    GONE = auto()  # its place is empty; it is kept a moment, to be found again nearby


class Look(NamedTuple):
    """One frame's evidence about a track and the detection that continues it."""

    labels: np.ndarray  # for each of the track's points, the label that it was found on, or -1
    empty: np.ndarray  # for each, whether the camera sees past it
    foreign: np.ndarray  # for each of the detection's points, whether another published box holds it instead
    new_share: float  # of the detection, in no box
    lost_share: float  # of the track's seen surface, in other detections
    empty_share: float
    distance: float


class Track:
    def __init__(self, detection: Detection, view: View) -> None:
        self.id, self.state = 0, State.CANDIDATE
        self.kind, self.score, self.box = detection.kind, detection.score, detection.box
        self.hits = self.looks = 1.0
        self.last_seen = view.stamp
        self.empty_s = 0.0  # for how long its place has been seen empty
        self.idle_frames = 0  # since it was last detected
        self._changed_frames, self._settled, self.on_dark_support = 0, False, False
        self._sightings: list[Sighting] = []
        self._start_from(detection, view)

    @property
    def shown(self) -> bool:
        return self.state in (State.SEEN, State.HIDDEN)

    @property
    def plausible(self) -> bool:
        return self.hits >= _PLAUSIBLE_RATE * self.looks

    @property
    def confirmed(self) -> bool:
        return self.plausible and self.hits >= _CONFIRMING_HITS

    @property
    def refuted(self) -> bool:
        """The detector keeps making something else of its surface."""
        return self.hits < _REFUTED_RATE * self.looks or not (self.plausible or self.hits >= _CONFIRMING_HITS)

    @property
    def abandoned(self) -> bool:
        return self.hits < _REFUTED_RATE * max(self.looks, self.idle_frames)

    @property
    def spacing(self) -> float:
        return max(float(self.box.diagonal) / _POINTS_ACROSS, _LEAST_CHANGE_M)

    def miss(self) -> None:
        """The detector had a fair look at its surface, and made something else of it."""
        self.hits, self.looks = self.hits * (1 - 1 / _MEMORY_LOOKS), self.looks * (1 - 1 / _MEMORY_LOOKS) + 1
        self._resting_looks += 1

    def hit(self, detection: Detection, view: View, look: Look | None, at_once: bool) -> float:
        """`look` is None for an object that was found at another place.

        Returns how much there is to `learn` from this view: 1 or more if it is a new one.
        """
        self.miss()
        self.hits += 1
        self.score += (detection.score - self.score) / (1 if at_once else min(self.hits, _WINDOW))
        if look is None:
            self._move_to(detection, view)
            return 0.0
        self.distance = look.distance
        self.on_dark_support = self.on_dark_support and view.is_dark_around(self.box)
        self._recent.append(detection.box)
        change = view.free_space.change_from(self._sightings[-1].free_space, look.distance)
        still, changed = change < STILL_RAD, max(look.new_share, look.lost_share) > _CHANGED_SHARE
        self._changed_frames = self._changed_frames + 1 if changed else 0
        if look.empty.sum() > 2 and look.empty_share > (_MOVED_SHARE if still else _MOVED_SHARE_IN_MOTION):
            self._move_to(detection, view)
        elif at_once or (not still and self.kind == "structure" and look.new_share > 0):
            return math.inf  # what a slab does not reach is clutter, so it cannot wait
        elif change > _NEW_VIEW_RAD or (changed and not still):
            return change / _NEW_VIEW_RAD + changed
        elif self._settled and len(self._recent) == _WINDOW and self._is_nudged():
            self._move_to(detection, view)
        # Looks count, not detections, so that an object that is often missed settles as soon as any other.
        elif (self._changed_frames if self._settled else self._resting_looks) >= _WINDOW:
            self._refit(detection, self._typical(), view, look)
            self._settled = True
        return 0.0

    def learn(self, detection: Detection, view: View, look: Look) -> None:
        """Take in a new view. If the camera then rests, the box is settled once more."""
        self._refit(detection, detection.box, view, look)
        self._recent.clear()
        self._settled, self._resting_looks = False, 0

    def _start_from(self, detection: Detection, view: View) -> None:
        self.distance = self.farthest = float(np.linalg.norm(self.box.center - view.free_space.position)) + 1e-6
        self.on_dark_support = self.kind == "object" and view.is_dark_around(self.box)
        # A box without readings, such as one that the robot put down, is there for as long as its core is not empty.
        core = self.box.center + (CORNER_SIGNS * self.box.half / 3) @ self.box.axes
        own = detection.points[_inside(detection.box, detection.points, self.distance)]
        self.points = own if len(own) else core
        self._votes = np.ones(len(self.points), np.int8)
        self._sightings = [Sighting(self.box, view.free_space)]
        self._recent: deque[Boxes] = deque([self.box], _WINDOW)
        self._settled, self._changed_frames, self._resting = False, 0, self.box
        self._resting_looks = 1

    def _move_to(self, detection: Detection, view: View) -> None:
        """Earlier views say nothing about an object that has moved."""
        self.box = named_like(detection.box, self.box, view.up)
        self._start_from(detection, view)

    def _typical(self) -> Boxes:
        """The recent detection that is most like the others, unless the one in use is as good a fit."""
        recent = Boxes.concatenate(self._recent)
        typical = recent[int(recent.iou(recent).sum(axis=1).argmax())].copy()
        return self._resting if not self._changed_frames and self._resting.iou(typical) > _SAME_FIT_IOU else typical

    def _is_nudged(self) -> bool:
        """Whether all recent detections have shifted alike. Another fit of the same view would change the size too."""
        if np.abs(self._recent[-1].center - self._resting.center).max() < _LEAST_CHANGE_M:
            return False
        recent = Boxes.concatenate(self._recent)
        shifts = recent.center - self._resting.center
        resized = np.abs(np.sort(recent.size) - np.sort(self._resting.size)).max()
        return bool(np.abs(shifts.mean(axis=0)).max() > 2 * max(np.ptp(shifts, axis=0).max(), resized))

    def _refit(self, detection: Detection, guess: Boxes, view: View, look: Look) -> None:
        """Take this view in, and estimate the box again."""
        self._resting, self._changed_frames, self.farthest = guess, 0, max(self.farthest, look.distance)
        self._vote(detection, look)
        # A detection of just a part, or of a neighbour too, is no guess at the whole.
        partial = np.mean(guess.outside(self.points) > surface_tolerance(look.distance)) > _MOVED_SHARE_IN_MOTION
        misleading = self.kind == "object" and (partial or look.foreign.mean() > _CHANGED_SHARE)
        self._remember(Sighting(self.box if misleading else guess, view.free_space), look.distance)
        if self.kind == "object":
            box = estimate_object(self.points, self._sightings, 2 * depth_noise(look.distance))
        else:
            box = estimate_slab(self.points, self._sightings)
        box = named_like(box, self.box, view.up)
        if np.abs(box.corners - self.box.corners).max() > _LEAST_CHANGE_M:
            self.box = box

    def _vote(self, detection: Detection, look: Look) -> None:
        """A point gains a vote on its own detection, loses one on any other label, and goes when it is seen empty."""
        own = (look.labels == detection.label) & _inside(detection.box, self.points, look.distance)
        votes = self._votes + np.where(own, 1, -1) * (look.labels >= 0)
        kept, new = (
            (votes > 0) & ~look.empty,
            detection.points[_inside(detection.box, detection.points, look.distance) & ~look.foreign],
        )
        points = np.concatenate([self.points[kept], new])
        votes = np.concatenate([np.minimum(votes[kept], _MOST_VOTES), np.ones(len(new))])
        if len(points):
            cells = np.floor(points / self.spacing).astype(np.int64) @ (1 << 40, 1 << 20, 1)
            _, first = np.unique(cells, return_index=True)
            self.points, self._votes = points[first], votes[first].astype(np.int8)

    def _remember(self, sighting: Sighting, distance: float) -> None:
        """Keep the sightings from the most varied places. Of two from one place, the older goes."""
        self._sightings.append(sighting)
        places = np.array([each.free_space.position for each in self._sightings])
        gaps = np.linalg.norm(places[:, None] - places, axis=2) + np.where(np.tri(len(places)), np.inf, 0)
        if len(places) > _SIGHTINGS or (self.kind == "object" and gaps.min() < STILL_RAD * distance):
            del self._sightings[int(gaps.min(axis=1).argmin())]


def _inside(box: Boxes, points: np.ndarray, distance: float) -> np.ndarray:
    """A detection also owns some of its support's readings, in the margin round its box."""
    return np.asarray(box.outside(points) <= depth_noise(distance))
