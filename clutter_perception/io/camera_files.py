"""Calibration files: YAML, JSON, or bare numbers."""

import io
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml

from ..errors import ClutterError
from ..geometry.camera import Camera
from ..messages.calibration import camera_from_info, info_fields
from .camera_formats import SMALLEST_FILE, Calibration, calibration_from, cameras_in, is_number, words_of
from .files import MAX_TEXT_BYTES, blaming, read_bytes, write_text

MAX_YAML_BYTES = 2**20
_OPENCV_HEADER = "%YAML:1.0"  # which is not YAML


def bare_numbers(text: str) -> list[str] | None:
    """The numbers of a text that holds nothing else but separators, brackets and comments."""
    words = words_of(text)
    return words if words and all(map(is_number, words)) else None


@dataclass(frozen=True)
class CameraFile:
    """One calibration, or several by name: BOP saves one for each frame, and Kalibr one for each camera."""

    source: Path | str
    calibrations: dict[str, Calibration]

    @classmethod
    def read(cls, source: Path | str) -> "CameraFile":
        """From a file, or from the text of fx, fy, cx and cy."""
        with blaming(source):
            if isinstance(source, str):
                return cls(source, _parse(source.encode()))
            limit = MAX_TEXT_BYTES if source.suffix.lower() == ".json" else MAX_YAML_BYTES
            return cls(source, _parse(read_bytes(source, limit)))

    def choose(self, frame: str, shape: tuple[int, ...]) -> Calibration:
        """The calibration of a frame, by its number, or else the only one that can be its camera's."""
        first, *others = self.calibrations.values()
        if frame.isdecimal() and (own := self.calibrations.get(str(int(frame)))):
            return own
        if all(other == first for other in others):
            return first
        fitting = [each for each in (first, *others) if (each.info.height, each.info.width) in (shape[:2], (0, 0))]
        if len(fitting) != 1:
            raise ClutterError(
                f"{self.source}: it has different calibrations under {', '.join(self.calibrations):.80}, and nothing "
                f"tells which is that of {frame}; keep only that one"
            )
        return fitting[0]

    def camera(self, frame: str, rectified: bool, shape: tuple[int, ...]) -> Camera:
        """The camera of an image of `shape`, which has the lens's distortion unless it is `rectified`."""
        calibration = self.choose(frame, shape)
        info = SimpleNamespace(**vars(calibration.info))
        info.height, info.width = info.height or shape[0], info.width or shape[1]
        with blaming(self.source):
            return camera_from_info(info, rectified, shape, calibration.cropped)


@lru_cache(maxsize=8)
def _parse(data: bytes) -> dict[str, Calibration]:
    try:
        return {name: calibration_from(fields) for name, fields in cameras_in(_document(data)).items()}
    except ClutterError as error:
        raise ClutterError(f"{error}. {SMALLEST_FILE}") from error


def _document(data: bytes) -> Any:
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        return np.load(io.BytesIO(data)).ravel()[:100].tolist()
    text = data.decode(json.detect_encoding(data), errors="replace")
    if numbers := bare_numbers(text):
        return numbers
    try:
        if re.match(r'\s*\{\s*"', text):
            return json.loads(text)
        if len(data) > MAX_YAML_BYTES:
            raise ClutterError(f"not valid JSON, and YAML may have {MAX_YAML_BYTES} bytes at most")
        # Scalars are read as text, because YAML 1.1 takes 1e-05 for no number.
        return next(yaml.load_all(text.removeprefix(_OPENCV_HEADER), yaml.BaseLoader), None)
    except json.JSONDecodeError as error:
        raise ClutterError(f"not valid JSON: {error}") from error
    except yaml.YAMLError as error:
        raise ClutterError(f"not valid YAML: {error}") from error


def write_camera(path: Path, camera: Camera, shape: tuple[int, ...]) -> None:
    """As ROS's camera calibration saves it."""
    info = info_fields(camera)

    def matrix(name: str, rows: int) -> dict[str, Any]:
        return {"rows": rows, "cols": len(info[name]) // rows, "data": info[name]}

    fields = {
        "image_width": shape[1],
        "image_height": shape[0],
        "camera_name": "rgb",
        "camera_matrix": matrix("k", 3),
        "distortion_model": info["distortion_model"],
        "distortion_coefficients": matrix("d", 1),
        "rectification_matrix": matrix("r", 3),
        "projection_matrix": matrix("p", 3),
    } | ({"cropped": True} if camera.cropped else {})
    write_text(path, yaml.safe_dump(fields, sort_keys=False, default_flow_style=None))
