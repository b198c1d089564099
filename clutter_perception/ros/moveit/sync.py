"""Which messages bring a planning scene in step with the detected boxes. No ROS imports."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...geometry.boxes import Boxes
from ...grasping import Cylinder

_LEAST_CHANGE_M = 0.001
_CLEARANCE_M = 0.01  # kept round a held object
_DUPLICATE_SHARE = 0.5  # of a box's volume inside a held object, which makes it that object
_ALIAS = "+"  # marks a box whose own id the robot holds
_RELEASE_S = 0.5  # the detector has heard of a release within this time


@dataclass(frozen=True, eq=False)
class Placed:
    frame: str
    box: Boxes  # a single one
    seen: bool = True  # in the frame that reports it, and not just remembered
    cylinder: Cylinder | None = None  # MoveIt gets this in place of the box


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
        self.sources: set[str] = set()  # nothing is removed until each of these has said what it wants
        self.sent: dict[str, Placed] = {}  # what the planning scene is believed to hold
        self._doubtful: set[str] = set()  # ids in `sent` whose box may differ or be missing
        self._held: set[str] = set()
        self._carried: set[str] = set()  # ids that the robot has held and the camera has not seen since
        self._released: dict[str, float] = {}  # when; these stay until the detector has had its say

    @property
    def frames(self) -> set[str]:
        return {placed.frame for boxes in self._wanted.values() for placed in boxes.values()}

    def detection_id(self, id: str) -> str:
        """The detector's id of one of this bridge's objects. Any other id stays as it is."""
        return id.removeprefix(self._prefix).rstrip(_ALIAS) if id.startswith(self._prefix) else id

    def want(self, source: str, boxes: Mapping[str, Placed], now: float) -> None:
        """Replace what one topic asks for."""
        self._wanted[source] = wanted = {self._prefix + id: placed for id, placed in boxes.items()}
        self._carried -= {id for id, placed in wanted.items() if placed.seen}
        self._released = {id: at for id, at in self._released.items() if now - at < _RELEASE_S}

    def want_nothing(self) -> None:
        self._wanted, self.sources, self._released = {source: {} for source in self._wanted}, set(), {}

    def hold(self, ids: set[str], now: float) -> None:
        """The robot now holds these objects and no others."""
        self._carried |= {id.rstrip(_ALIAS) for id in ids - self._held}
        for id in self._held - ids:
            self._found_elsewhere(id)
            self._released[id] = now
        self._held = ids

    def doubt_all(self) -> None:
        """A new listener may have none of the boxes."""
        self._doubtful = set(self.sent)

    def found_only(self, ids: Collection[str]) -> None:
        """The scene holds these objects and no others."""
        self.sent = {id: placed for id, placed in self.sent.items() if id in ids}
        for id in set(ids) - self.sent.keys():
            self._found_elsewhere(id)

    def changes(self, held: Mapping[str, Boxes | None]) -> list[Change]:
        """What to send. `held` has the held objects' boxes in each of `frames`, or None where they are unknown."""
        changes, kept = [], self._held | self._released.keys()
        for wanted in self._wanted.values():
            for id, placed in list(wanted.items()):
                name = id
                while name in self._held:  # MoveIt has one object of a name, so another thing needs another name
                    name += _ALIAS
                if id in self._carried or (boxes := held[placed.frame]) is None:
                    kept.add(name)
                elif (share := _share_inside(placed.box, boxes)) > _DUPLICATE_SHARE:
                    del wanted[id]  # or it would turn up here once the robot has moved on
                else:
                    kept.add(name)
                    if share == 0 and (operation := self._operation(name, placed)):
                        changes.append(Change(operation, name, placed))
        if self._wanted and self.sources <= self._wanted.keys():
            changes += [Change("remove", id, placed) for id, placed in self.sent.items() if id not in kept]
        return changes

    def record(self, change: Change) -> None:
        """Note that a change has been sent."""
        self._doubtful.discard(change.id)
        if change.operation == "remove":
            del self.sent[change.id]
            return
        box = change.placed.box
        if change.operation == "move":  # it keeps its size, so that slow growth adds up
            box = Boxes.of(box.axes, box.center, self.sent[change.id].box.half)
        self.sent[change.id] = replace(change.placed, box=box)

    def _found_elsewhere(self, id: str) -> None:
        """The scene holds this object at an unknown place, as after a release or an earlier run."""
        if id.startswith(self._prefix):
            self.sent[id] = Placed("", Boxes.zeros(1)[0])
            self._doubtful.add(id)

    def _operation(self, id: str, placed: Placed) -> Literal["add", "move"] | None:
        sent = self.sent.get(id)
        if sent is None or id in self._doubtful or sent.frame != placed.frame:
            return "add"
        if np.abs(placed.box.size - sent.box.size).max() > _LEAST_CHANGE_M:
            return "add"  # MoveIt's MOVE cannot resize, and its ADD replaces
        if (placed.cylinder and placed.cylinder.axis) != (sent.cylinder and sent.cylinder.axis):
            return "add"
        return "move" if np.abs(placed.box.corners - sent.box.corners).max() > _LEAST_CHANGE_M else None


def _share_inside(box: Boxes, held: Boxes) -> float:
    return float(box.shared_volume(held.padded(_CLEARANCE_M)).max() / box.volume) if len(held) else 0.0
