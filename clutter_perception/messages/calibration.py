"""The camera model of an image, from its sensor_msgs CameraInfo."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import ClutterError
from ..geometry.camera import Camera

# Names of distortion models, in lower case and without separators. RealSense's three kinds of Brown-Conrady all
# distort as OpenCV does, to within a small share of their tangential terms.
_PINHOLE_MODELS = {
    *("", "plumbbob", "rationalpolynomial", "radtan", "radialtangential", "opencv", "fullopencv"),
    *("brown", "brownconrady", "brownconradyk6", "modifiedbrownconrady", "inversebrownconrady", "brownconradymodified"),
}
_FISHEYE_MODELS = {"equidistant", "equi", "fisheye", "opencvfisheye", "kannalabrandt", "kannalabrandt4", "kb4"}
_FISHEYE_COEFFICIENTS, _PLUMB_BOB_COEFFICIENTS = 4, 5
_RECTIFIED_WORDS = {"rect", "rectified", "undistorted"}
_LEAST_FOCAL_SHARE = 0.05  # of the image's width: a field of view of 169 degrees


def is_rectified(topic: str) -> bool:
    """Whether an image topic's name says that lens distortion has been removed. CameraInfo does not tell."""
    names = [name for name in topic.split("/") if name not in ("", "compressed", "compressedDepth")]
    telling = names[-2:] if names[-1:] == ["image"] else names[-1:]  # a ZED's is rgb/color/rect/image
    return any(word in _RECTIFIED_WORDS for name in telling for word in name.split("_"))


def info_beside(topic: str) -> str:
    """Where, by ROS's convention, the CameraInfo of an image topic is."""
    folder, slash, _ = re.sub(r"/compressed(Depth)?$", "", topic).rpartition("/")
    return f"{folder}{slash}camera_info"


def described_shape(info: Any) -> tuple[int, int]:
    """The height and width of the images that a CameraInfo belongs to."""
    height, width = info.roi.height or info.height, info.roi.width or info.width
    return height // max(info.binning_y, 1), width // max(info.binning_x, 1)


def is_calibrated(info: Any) -> bool:
    return bool(_field(info, "k")[0] != 0)


def pinhole(info: Any, rectified: bool) -> Camera:
    """P or K, after binning and the region of interest, and without distortion."""
    matrix, projection = _field(info, "k").reshape(3, 3), _field(info, "p").reshape(3, 4)
    if rectified and projection[0, 0] != 0:
        matrix = projection
    roi, bin_x, bin_y = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
    center = (matrix[0, 2] - roi.x_offset) / bin_x, (matrix[1, 2] - roi.y_offset) / bin_y
    cropped = (roi.height or info.height, roi.width or info.width) != (info.height, info.width)
    return Camera(matrix[0, 0] / bin_x, matrix[1, 1] / bin_y, *center, cropped=cropped)


def camera_from_info(info: Any, rectified: bool, shape: tuple[int, ...], cropped: bool = False) -> Camera:
    """The camera of an image of `shape` (height, width): P if it is rectified, else K and D."""
    if not is_calibrated(info):
        raise ClutterError("the camera is not calibrated: K[0] of its CameraInfo is 0; give the driver a calibration")
    if (described := described_shape(info)) != tuple(shape[:2]):
        raise ClutterError(
            f"CameraInfo describes a {described[1]}x{described[0]} image, but the image is {shape[1]}x{shape[0]}: "
            "use the calibration that belongs to this image"
        )
    camera = pinhole(info, rectified)
    distortion, fisheye = ((), False) if rectified else _lens(info)
    camera = replace(camera, distortion=distortion, fisheye=fisheye, cropped=cropped or camera.cropped)
    if camera.fx < _LEAST_FOCAL_SHARE * shape[1]:
        raise ClutterError(
            f"the calibration's focal length is {camera.fx:g} for an image {shape[1]} wide: intrinsics must be in "
            "pixels, not in millimetres or shares of the image"
        )
    camera.check_resolution(shape)
    if not (camera.cropped or (0 < camera.cx < shape[1] and 0 < camera.cy < shape[0])):
        raise ClutterError(
            f"the calibration's principal point ({camera.cx:g}, {camera.cy:g}) is outside the {shape[1]}x{shape[0]} "
            "image. If that is a crop, say so: roi in a CameraInfo, or `cropped: true` in a calibration file"
        )
    return camera


def info_fields(camera: Camera) -> dict[str, Any]:
    """The lens as CameraInfo's fields."""
    pinhole_model = "plumb_bob" if len(camera.distortion) <= _PLUMB_BOB_COEFFICIENTS else "rational_polynomial"
    return {
        "distortion_model": "equidistant" if camera.fisheye else pinhole_model,
        "d": list(camera.distortion or (0.0,) * _PLUMB_BOB_COEFFICIENTS),
        "k": camera.matrix.ravel().tolist(),
        "r": np.eye(3).ravel().tolist(),
        "p": (camera.matrix @ np.eye(3, 4)).ravel().tolist(),
    }


def _field(info: Any, name: str) -> np.ndarray:
    """ROS 1 spells the matrices in capitals."""
    return np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), np.float64)


def _lens(info: Any) -> tuple[tuple[float, ...], bool]:
    """The distortion coefficients, and whether they are a fisheye's."""
    coefficients = tuple(_field(info, "d").tolist())
    model = re.sub(r"^(rs2|rs|ob)?distortion", "", re.sub(r"[\W_]", "", info.distortion_model.lower()))
    if model in _FISHEYE_MODELS:
        surplus = any(coefficients[_FISHEYE_COEFFICIENTS:])  # RealSense always sends five
        return coefficients if surplus else coefficients[:_FISHEYE_COEFFICIENTS], True
    if model == "none":
        return (), False
    if any(coefficients) and model not in _PINHOLE_MODELS:
        raise ClutterError(f"unknown distortion model {info.distortion_model!r}: use the camera's rectified images")
    return coefficients, False
