"""Which messages bring a planning scene in step with the detected boxes. No ROS imports."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..geometry.boxes import CENTER, HALF, volume
from ..geometry.overlap import shared_volume

_LEAST_CHANGE_M = 0.001
_CLEARANCE_M = 0.01  # kept round a held object
_DUPLICATE_SHARE = 0.5  # of a box's volume inside a held object, which makes it that object


@dataclass(frozen=True, eq=False)
class Placed:
    frame: str
    box: np.ndarray  # (5, 3): see `geometry.boxes`


@dataclass(frozen=True)
class Change:
    operation: Literal["add", "move", "remove"]
    id: str
    placed: Placed


class SceneSync:
    """Every id that it adds or removes starts with its prefix, so none is empty or another node's."""

    def __init__(self, name: str) -> None:
        self._prefix = f"{name}:"
        self._wanted: dict[str, dict[str, Placed]] = {}
        self.sent: dict[str, Placed] = {}  # what the planning scene is believed to hold
        self._doubtful: set[str] = set()  # ids in `sent` whose box may differ or be missing

    @property
    def frames(self) -> set[str]:
        return {placed.frame for boxes in self._wanted.values() for placed in boxes.values()}

    def want(self, source: str, boxes: Mapping[str, Placed]) -> None:
        """Replace what one topic asks for."""
        self._wanted[source] = {self._prefix + id: placed for id, placed in boxes.items()}

    def want_nothing(self) -> None:
        self._wanted.clear()

    def doubt_all(self) -> None:
        """A new listener may have none of the boxes."""
        self._doubtful = set(self.sent)

    def found_elsewhere(self, id: str) -> None:
        """The scene holds this object at an unknown place, as after a release or an earlier run."""
        if id.startswith(self._prefix):
            self.sent[id] = Placed("", np.zeros((5, 3)))
            self._doubtful.add(id)

    def found_only(self, ids: Collection[str]) -> None:
        """The scene holds these objects and no others."""
        self.sent = {id: placed for id, placed in self.sent.items() if id in ids}
        for id in set(ids) - self.sent.keys():
            self.found_elsewhere(id)

    def changes(self, held_ids: Collection[str], held: Mapping[str, Sequence[np.ndarray] | None]) -> list[Change]:
        """What to send. `held` has the held objects' boxes in each of `frames`, or None where they are unknown."""
        wanted = {id: placed for boxes in self._wanted.values() for id, placed in boxes.items()}
        changes = []
        for id, placed in wanted.items():
            if id in held_ids or (boxes := held[placed.frame]) is None:
                continue
            share = max((_share_inside(placed.box, box) for box in boxes), default=0.0)
            if share > _DUPLICATE_SHARE and id in self.sent:
                changes.append(Change("remove", id, placed))
            elif share == 0 and (operation := self._operation(id, placed)):
                changes.append(Change(operation, id, placed))
        gone = [id for id in self.sent if id not in wanted and id not in held_ids]
        return changes + [Change("remove", id, self.sent[id]) for id in gone]

    def record(self, change: Change) -> None:
        """Note that a change has been sent."""
        self._doubtful.discard(change.id)
        if change.operation == "remove":
            del self.sent[change.id]
            return
        box = change.placed.box.copy()
        if change.operation == "move":  # it keeps its size, so that slow growth adds up
            box[HALF] = self.sent[change.id].box[HALF]
        self.sent[change.id] = Placed(change.placed.frame, box)

    def _operation(self, id: str, placed: Placed) -> Literal["add", "move"] | None:
        sent = self.sent.get(id)
        if sent is None or id in self._doubtful or sent.frame != placed.frame:
            return "add"
        difference = np.abs(placed.box - sent.box)
        if 2 * difference[HALF].max() > _LEAST_CHANGE_M:
            return "add"  # MoveIt's MOVE cannot resize, and its ADD replaces
        corner_shift = difference[CENTER] + placed.box[HALF] @ difference[:3]
        return "move" if corner_shift.max() > _LEAST_CHANGE_M else None


def _share_inside(box: np.ndarray, held: np.ndarray) -> float:
    padded = held.copy()
    padded[HALF] += _CLEARANCE_M
    return shared_volume(box, padded) / volume(box)
