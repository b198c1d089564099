"""The camera model of an image, from its sensor_msgs CameraInfo."""

from typing import Any

import numpy as np

from ..errors import ClutterError
from ..geometry.camera import Camera

_PINHOLE_MODELS = ("plumb_bob", "rational_polynomial", "")
_FISHEYE_MODELS = ("equidistant", "fisheye")
_FISHEYE_COEFFICIENTS = 4
_RECTIFIED_WORDS = {"rect", "rectified", "undistorted"}


def is_rectified(topic: str) -> bool:
    """Whether a colour topic's name says that lens distortion has been removed. CameraInfo does not tell."""
    names = [name for name in topic.split("/") if name not in ("", "compressed", "compressedDepth")]
    words = set(names[-1].split("_")) if names else set()
    return bool(words & _RECTIFIED_WORDS)


def camera_from_info(info: Any, rectified: bool, shape: tuple[int, ...]) -> Camera:
    """The camera of an image of `shape` (height, width): P if it is rectified, else K and D."""
    matrix, projection = _field(info, "k").reshape(3, 3), _field(info, "p").reshape(3, 4)
    if matrix[0, 0] == 0:
        raise ClutterError("the camera is not calibrated: K[0] of its CameraInfo is 0; give the driver a calibration")
    if rectified and projection[0, 0] != 0:
        matrix = projection
    roi = info.roi
    bin_x, bin_y = max(info.binning_x, 1), max(info.binning_y, 1)
    described = ((roi.height or info.height) // bin_y, (roi.width or info.width) // bin_x)
    if described != tuple(shape[:2]):
        raise ClutterError(
            f"CameraInfo describes a {described[1]}x{described[0]} image, but the image is {shape[1]}x{shape[0]}: "
            "use the camera_info topic that belongs to the colour image"
        )
    return Camera(
        matrix[0, 0] / bin_x,
        matrix[1, 1] / bin_y,
        (matrix[0, 2] - roi.x_offset) / bin_x,
        (matrix[1, 2] - roi.y_offset) / bin_y,
        *(((), False) if rectified else _lens(info)),
    )


def _field(info: Any, name: str) -> np.ndarray:
    """ROS 1 spells the matrices in capitals."""
    return np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), np.float64)


def _lens(info: Any) -> tuple[tuple[float, ...], bool]:
    """The distortion coefficients, and whether they are a fisheye's."""
    coefficients = tuple(_field(info, "d").tolist())
    if info.distortion_model in _FISHEYE_MODELS:
        surplus = any(coefficients[_FISHEYE_COEFFICIENTS:])  # RealSense always sends five
        return coefficients if surplus else coefficients[:_FISHEYE_COEFFICIENTS], True
    if any(coefficients) and info.distortion_model not in _PINHOLE_MODELS:
        raise ClutterError(f"unknown distortion model {info.distortion_model!r}: use the camera's rectified images")
    return coefficients, False
