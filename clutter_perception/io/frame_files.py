"""One frame from a colour file, a depth file and their calibration."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import ClutterError
from ..frame import Frame, to_metres
from ..geometry.registration import register_depth
from ..messages.alignment import TRANSFORM_FORMAT, resized_depth, same_lens
from ..messages.frames import DepthOptions
from .camera_files import CameraFile
from .files import blaming
from .image_files import read_color, read_depth


@dataclass(frozen=True)
class FrameReader:
    camera: CameraFile
    rectified: bool = False
    options: DepthOptions = field(default_factory=DepthOptions)
    depth_camera: CameraFile | None = None  # for depth that is not aligned to colour
    usual_scale: float | None = None  # the layout's units a metre, if neither user nor calibration gives them

    def __post_init__(self) -> None:
        if self.options.scale is not None and not 0 < self.options.scale < math.inf:
            raise ClutterError(f"the depth scale must be a positive number of units a metre, not {self.options.scale}")
        if self.options.to_color and not self.depth_camera:
            raise ClutterError("--depth-to-color needs --depth-camera, the depth camera's own calibration")

    def read(self, name: str, color: Path, depth: Path) -> Frame:
        """Without annotations."""
        rgb = read_color(color)
        camera = self.camera.camera(color.stem, self.rectified, rgb.shape)
        scale = self.options.scale or self.camera.choose(color.stem, rgb.shape).depth_scale or self.usual_scale
        readings = read_depth(depth, scale)
        if self.depth_camera:
            lens = self.depth_camera.camera(depth.stem, self.rectified, readings.shape)
            if pose := self.options.to_color:
                return Frame(name, rgb, register_depth(to_metres(readings), lens, pose, camera, rgb.shape), camera)
            if not same_lens(lens, readings.shape, camera, rgb.shape):
                raise ClutterError(
                    f"{depth}: depth is not aligned to colour, as its calibration shows another lens; give the "
                    f"transform between the two cameras as --depth-to-color ({TRANSFORM_FORMAT})"
                )
        with blaming(depth):
            return Frame(name, rgb, resized_depth(readings, rgb.shape), camera)
