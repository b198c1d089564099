"""What is wrong at the moment, for /diagnostics and for the log."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..config import Config
from ..scene import Scene

OK, WARN, ERROR = range(3)
_SHOWN_S = 2.5  # a problem outlasts two diagnostics messages
_LOG_PERIOD_S = 10.0
_NUMBER = re.compile(r"\d[\d.]*")


class Problem(NamedTuple):
    level: int
    text: str


def summary(problems: list[Problem]) -> str:
    return " | ".join(problem.text for problem in problems)


def doubts(scene: Scene, frame_id: str, config: Config) -> Iterator[str]:
    """What a user should know about a result that is published all the same."""
    limits = {
        "time_limit": f"timed out at crf.time_limit, {config.crf.time_limit:g} s",
        "work_limit": f"stopped at crf.node_limit, {config.crf.node_limit}",
    }
    if scene.solver in limits:
        yield f"the solver {limits[scene.solver]}; the result is the best that it had found"
    if not (scene.clutter.any() or scene.instances.any()):
        yield "the depth image has no reading in the workspace"
    if not frame_id:
        yield "the images and CameraInfo have no frame_id, so RViz cannot place the results"


class Health:
    """Problems that differ only in their numbers are one problem. Thread-safe."""

    def __init__(self, log: Callable[[Problem], None], now: Callable[[], float] = time.monotonic) -> None:
        self._log, self._now = log, now
        self._lock = threading.Lock()
        self._reported: dict[str, tuple[Problem, float]] = {}
        self._logged: dict[str, float] = {}

    def report(self, level: int, text: str, details: str = "") -> None:
        """A lasting problem must be reported again and again. Only the log gets the details."""
        cause, now = _NUMBER.sub("", text), self._now()
        with self._lock:
            self._reported[cause] = Problem(level, text), now
            self._logged = {other: at for other, at in self._logged.items() if now - at < _LOG_PERIOD_S}
            if cause not in self._logged:
                self._logged[cause] = now
                self._log(Problem(level, text + details))

    def problems(self) -> list[Problem]:
        """The worst first."""
        with self._lock:
            now = self._now()
            self._reported = {cause: entry for cause, entry in self._reported.items() if now - entry[1] < _SHOWN_S}
            return sorted((problem for problem, _ in self._reported.values()), key=lambda problem: -problem.level)
