"""Detection as one of a batch's workers runs it."""

from collections.abc import Callable
from pathlib import Path

from ..config import Config
from ..detector import Detector
from ..frame import Frame
from ..geometry.cuboid import Vector
from ..model.model import Model
from ..scene import Scene
from .files import blaming


def frame_detector(model: Model, config: Config, up: Vector | None = None) -> Callable[[Frame], Scene]:
    """Uses one thread, since a batch spends its threads on whole frames."""
    detector = Detector(model, config.updated({"threads": 1}))

    def detect(frame: Frame) -> Scene:
        with blaming(f"frame {frame.name}"):
            return detector.detect(frame.rgb, frame.depth, frame.camera, up or frame.up)

    return detect


def ready_model(path: Path | None) -> Model:
    """Load a model, and load or compile the kernels once, before the workers start."""
    return Detector(path, Config(threads=1)).model
