"""Calibration YAML, as ROS's calibration, `ros2 topic echo` and OpenCV write it."""

from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml

from ..errors import ClutterError
from ..geometry.camera import Camera
from ..messages.calibration import camera_from_info
from .files import blaming, read_bytes, write_text

MAX_YAML_BYTES = 2**20
_OPENCV_HEADER = b"%YAML:1.0"  # which is not YAML
_ROI_FIELDS = ("x_offset", "y_offset", "height", "width")


def _numbers(fields: dict[str, Any], names: tuple[str, ...], default: list[float] | None = None) -> list[float]:
    """A matrix under any of its names: a list, a list of rows, or a mapping with `data`."""
    name = next((name for name in names if name in fields), names[0])
    if name not in fields and default is not None:
        return default
    values = fields.get(name)
    values = values.get("data") if isinstance(values, dict) else values
    if not isinstance(values, list):
        raise ClutterError(f"{name} is missing, or is not a list of numbers")
    try:
        return [float(value) for row in values for value in (row if isinstance(row, list) else [row])]
    except (TypeError, ValueError) as error:
        raise ClutterError(f"{name} must hold only numbers: {error}") from error


def _whole(fields: Any, *names: str) -> int:
    value = next((fields[name] for name in names if name in fields), "0") if isinstance(fields, dict) else "0"
    if not (isinstance(value, str) and value.removesuffix(".0").isdecimal()):
        raise ClutterError(f"{names[0]} must be a whole number of pixels")
    return int(value.removesuffix(".0"))


@lru_cache(maxsize=8)
def _parse(data: bytes) -> dict[str, Any]:
    """The fields of a CameraInfo message. Scalars are read as text, because YAML 1.1 takes 1e-05 for no number."""
    try:
        fields = next(yaml.load_all(data.removeprefix(_OPENCV_HEADER), yaml.BaseLoader), None)
    except yaml.YAMLError as error:
        raise ClutterError(f"not valid YAML: {error}") from error
    if not isinstance(fields, dict):
        raise ClutterError("not a camera calibration: it has no camera_matrix")
    k = _numbers(fields, ("camera_matrix", "k", "K"))
    p = _numbers(fields, ("projection_matrix", "p", "P"), [0.0] * 12)
    d = _numbers(fields, ("distortion_coefficients", "d", "D"), [])
    if len(k) != 9 or k[6:] != [0, 0, 1]:
        if any(k):
            raise ClutterError(f"camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], not {k!s:.160}")
        raise ClutterError("the camera is not calibrated: camera_matrix is all zeros")
    if len(p) != 12:
        raise ClutterError(f"projection_matrix must have 12 numbers, not {len(p)}")
    model = fields.get("distortion_model", "")
    if not isinstance(model, str):
        raise ClutterError("distortion_model must be a name, such as plumb_bob")
    sizes = {side: _whole(fields, f"image_{side}", side) for side in ("width", "height")}
    binning = {name: _whole(fields, name) for name in ("binning_x", "binning_y")}
    roi = SimpleNamespace(**{name: _whole(fields.get("roi"), name) for name in _ROI_FIELDS})
    return {"k": k, "p": p, "d": d, "distortion_model": model, "roi": roi, **sizes, **binning}


def check_camera(path: Path) -> dict[str, Any]:
    with blaming(path):
        return _parse(read_bytes(path, MAX_YAML_BYTES))


def read_camera(path: Path, rectified: bool, shape: tuple[int, ...]) -> Camera:
    """The camera of images of `shape`, which have the lens's distortion unless they are `rectified`."""
    info = SimpleNamespace(**check_camera(path))
    info.height, info.width = info.height or shape[0], info.width or shape[1]
    with blaming(path):
        return camera_from_info(info, rectified, shape)


def write_camera(path: Path, camera: Camera, shape: tuple[int, ...]) -> None:
    def matrix(values: Any) -> dict[str, Any]:
        rows, cols = np.shape(values)
        return {"rows": rows, "cols": cols, "data": np.ravel(values).tolist()}

    pinhole_model = "rational_polynomial" if len(camera.distortion) > 5 else "plumb_bob"
    fields = {
        "image_width": shape[1],
        "image_height": shape[0],
        "camera_name": "rgb",
        "camera_matrix": matrix(camera.matrix),
        "distortion_model": "equidistant" if camera.fisheye else pinhole_model,
        "distortion_coefficients": matrix([camera.distortion or (0.0,) * 5]),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(camera.matrix @ np.eye(3, 4)),
    }
    write_text(path, yaml.safe_dump(fields, sort_keys=False, default_flow_style=None))
