"""Writing frames as a new dataset folder."""

from pathlib import Path

import numpy as np

from ..errors import ClutterError
from ..frame import Frame, to_metres
from ..geometry.camera import Camera
from ..messages.units import MM_PER_METRE
from .camera_files import write_camera
from .cuboid_files import write_cuboids
from .dataset import CAMERA_FILE, LABEL_PARTS
from .files import blaming, check_writable, write_png


def _millimetres(depth: np.ndarray) -> np.ndarray:
    whole = np.rint(to_metres(depth) * np.float64(MM_PER_METRE))
    return np.where(whole < np.iinfo(np.uint16).max, whole, 0).astype(np.uint16)


class DatasetWriter:
    """Takes only a new or empty folder: older frames there would get the wrong camera or annotations."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._view: tuple[Camera, tuple[int, ...]] | None = None
        with blaming(folder):
            if folder.exists() and any(folder.iterdir()):
                raise ClutterError("is not empty; choose a new folder")
        check_writable(folder / CAMERA_FILE)

    def admit(self, frame: Frame) -> Frame | ClutterError:
        """Call in order. A dataset has one camera, that of its first frame."""
        view = (frame.camera, frame.depth.shape)
        if self._view is None:
            write_camera(self.folder / CAMERA_FILE, *view)
            self._view = view
        if view != self._view:
            return ClutterError(f"frame {frame.name}: the camera changed from {self._view} to {view}")
        return frame

    def write(self, frame: Frame) -> None:
        """Write an admitted frame, from any thread."""
        images = {part: getattr(frame, part) for part in LABEL_PARTS}
        if frame.cuboids is not None:
            write_cuboids(self.folder / "cuboids" / f"{frame.name}.json", frame.cuboids, scores=False)
        for part, image in (images | {"color": frame.rgb, "depth": _millimetres(frame.depth)}).items():
            if image is not None:
                write_png(self.folder / part / f"{frame.name}.png", image)
