"""Compile or load every kernel that the node uses, so that no frame waits for the compiler."""

import subprocess
import sys

import numpy as np

from ..compiled import watch_for_compiling
from ..detector import Detector
from ..geometry.camera import Camera
from ..geometry.pose import Pose
from ..grasping import planner
from ..model.model import Model
from ..tracking import Tracker
from .captures import Capture
from .conversions import depth_message, header_at, image_message, info_message
from .outputs import TOPICS, Messages
from .pipeline import Pipeline
from .settings import NodeSettings

_SHAPE = (48, 64)
_BOXES = {"workspace": (-9.0,) * 3 + (9.0,) * 3, "exclusions": (0.0,) * 3 + (0.1,) * 3}


class WarmUp:
    """Leaves compiling to a child process, since the compiler never gives back its 300 MB."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def detector(self, model: Model, settings: NodeSettings) -> Detector:
        with watch_for_compiling(self._fill_cache):
            return _ready_detector(model, settings)

    def stop(self) -> None:
        if self._child is not None:
            self._child.kill()

    def _fill_cache(self) -> None:
        # Whatever the child fails at, the node then tries itself, and reports.
        self._child = subprocess.Popen([sys.executable, "-m", __name__], stderr=subprocess.DEVNULL)
        self._child.wait()


def _ready_detector(model: Model | None, settings: NodeSettings) -> Detector:
    detector = Detector(model, settings.config)
    Tracker.warm_up()
    planner.warm_up()
    settings = settings.updated({**_BOXES, "target_frame": ""})
    header = header_at(1, "warm_up")
    color = image_message(np.zeros((*_SHAPE, 3), np.uint8), "rgb8", header)
    info = info_message(Camera(_SHAPE[1], _SHAPE[1], _SHAPE[1] / 2, _SHAPE[0] / 2), _SHAPE, header)
    for wall in (np.full(_SHAPE, 1000, np.uint16), np.ones(_SHAPE, np.float32)):
        capture = Capture(color, depth_message(wall, header), info, True, 0.0, 1)
        messages = Messages(Pipeline(lambda *_: Pose()).process(capture, detector, settings), 0.0)
        for _, make in TOPICS.values():
            make(messages)
    return detector


if __name__ == "__main__":
    _ready_detector(None, NodeSettings())
