"""Which pixels of a frame are the robot's, or those of something that it holds. No ROS imports."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..cell import RobotBody
from ..cell.hulls import Hulls
from ..cell.robot import FindPackage
from ..errors import ClutterError
from ..geometry.boxes import Boxes
from ..geometry.pose import Pose

LookUp = Callable[[str, str, int, float], Pose]  # target, source, stamp in nanoseconds, time-out in seconds
_RETRY_S = 2.0  # how often a frame waits for a link that TF has never placed


class HeldBox(NamedTuple):
    id: str
    link: str
    box: Boxes  # a single one, in the link's frame; of no size if the shape is unknown


class Release(NamedTuple):
    id: int
    frame: str
    box: Boxes


class SelfFilter:
    """The executor's thread sets `description` and calls `hold`. All else belongs to the worker."""

    def __init__(self, look_up: LookUp, find_package: FindPackage | None = None) -> None:
        self._look_up, self._find_package = look_up, find_package
        self.description = ""
        self.held: list[HeldBox] = []
        self.releases: deque[Release] = deque(maxlen=64)
        self._read, self._fault = "", ""
        self._body: RobotBody | None = None
        self._placed: set[str] = set()
        self._missing: list[str] = []
        self._retry_at = 0.0

    @property
    def body(self) -> RobotBody | None:
        if (description := self.description) != self._read:
            self._read, self._fault, self._body, self._placed = description, "", None, set()
            try:
                self._body = RobotBody(description, self._find_package)
            except ClutterError as error:
                self._fault = str(error)
        return self._body

    def hold(self, held: list[HeldBox], fixed_frame: str) -> None:
        """Note where each detected object that is no longer held was let go."""
        for id, link, box in self.held:
            if fixed_frame and id.isdecimal() and box.volume and all(id != other.id for other in held):
                try:
                    pose = self._look_up(fixed_frame, link, 0, 0.0)
                except ClutterError:
                    continue  # it is found again when it is seen
                self.releases.append(Release(int(id), fixed_frame, box.transformed(pose)))
        self.held = held

    def hulls(self, frame: str, stamp_ns: int, timeout: float) -> tuple[Hulls, Boxes]:
        """The robot and what it holds, in this frame; and the boxes of the links that are placed for the first time.

        Raises ClutterError if TF has lost a link that it used to place: that link would become an obstacle.
        """
        shapes = list(body.links.items()) if (body := self.body) else []
        shapes += [(link, Hulls.of(box[None])) for _, link, box in self.held if box.volume]
        now, parts, new, self._missing = time.monotonic(), [], [], []
        retrying = now >= self._retry_at
        self._retry_at = now + _RETRY_S if retrying else self._retry_at
        known = set(self._placed)
        for link, hulls in shapes:
            patience = max(now + timeout - time.monotonic(), 0.0) if retrying or link in known else 0.0
            try:
                parts.append(hulls.transformed(self._look_up(frame, link, stamp_ns, patience)))
            except ClutterError:
                if link in known:
                    raise
                self._missing.append(link)
                continue
            if link not in known:
                self._placed.add(link)
                new.append(parts[-1].boxes)
        return Hulls.concatenate(parts), Boxes.concatenate(new)

    def doubts(self) -> Iterator[str]:
        causes = [self._fault] if self._fault else []
        if self._body:
            causes += [f"the shape of {link} cannot be read: {why}" for link, why in self._body.unread.items()][:1]
        if self._missing:
            causes.append(f"TF does not lead from the camera to {', '.join(self._missing)}")
        for cause in causes:
            yield f"the robot may be taken for an obstacle: {cause}"
