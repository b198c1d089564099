"""Compile or load every kernel that the node uses, so that no frame waits for the compiler."""

import numpy as np

from ..detector import Detector
from ..geometry.camera import Camera
from ..geometry.pose import Pose
from ..grasping import planner
from ..model.model import Model
from ..precompiling import precompile
from ..tracking import Tracker
from .captures import Capture
from .conversions import depth_message, header_at, image_message, info_message
from .outputs import TOPICS, Messages
from .pipeline import Pipeline
from .settings import NodeSettings

_SHAPE = (48, 64)
_BOXES = {"workspace": (-9.0,) * 3 + (9.0,) * 3, "exclusions": (0.0,) * 3 + (0.1,) * 3}


def ready_detector(model: Model | None, settings: NodeSettings) -> Detector:
    precompile("detector", "grasping", "node")
    detector = Detector(model, settings.config)
    Tracker.warm_up()
    planner.warm_up()
    # Only the choice of method is the user's. Limits, frames and units could refuse the made-up wall.
    settings = NodeSettings(hypotheses=settings.hypotheses, crf=settings.crf, threads=settings.threads).updated(_BOXES)
    header = header_at(1, "warm_up")
    color = image_message(np.zeros((*_SHAPE, 3), np.uint8), "rgb8", header)
    info = info_message(Camera(_SHAPE[1], _SHAPE[1], _SHAPE[1] / 2, _SHAPE[0] / 2), _SHAPE, header)
    for wall in (np.full(_SHAPE, 1000, np.uint16), np.ones(_SHAPE, np.float32)):
        capture = Capture(color, depth_message(wall, header), info, True, 0.0, 1)
        messages = Messages(Pipeline(lambda *_: Pose()).process(capture, detector, settings), 0.0)
        for _, make in TOPICS.values():
            make(messages)
    return detector
