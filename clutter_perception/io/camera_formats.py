"""The forms in which tools save a camera's calibration, each brought to the fields of a CameraInfo message."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from ..errors import ClutterError

Fields = Mapping[str, Any]

SMALLEST_FILE = "The smallest file that works is one line of fx, fy, cx and cy in pixels, such as: 525 525 319.5 239.5"
_MATRIX_NAMES = ("camera_matrix", "k", "cam_K", "intrinsic_matrix", "intrinsics", "mtx")
_DISTORTION_NAMES = ("distortion_coefficients", "d", "distortion_coeffs", "dist_coeffs", "dist_coeff", "coeffs", "dist")
_COEFFICIENT_NAMES = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_MOST_FOCAL_RATIO = 1.4  # that of a 16:9 image squeezed to 4:3 is 1.33
_ROI_FIELDS = ("x_offset", "y_offset", "height", "width")
_REALSENSE_MODELS = ("none", "modified_brown_conrady", "inverse_brown_conrady", "ftheta", "brown_conrady", "kb4")


@dataclass(frozen=True)
class Calibration:
    info: SimpleNamespace  # as a CameraInfo; its width and height are 0 if the file has none
    cropped: bool = False
    depth_scale: float | None = None  # units a metre


def words_of(text: str) -> list[str]:
    """Without separators, brackets and comments."""
    return [word for word in re.split(r"""[\s,;()\[\]"']+""", re.sub(r"#.*", "", text)) if word]


def is_number(word: str) -> bool:
    return len(word) < 40 and bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word))


def _key(name: Any) -> str:
    """`cameraMatrix` is `camera_matrix`, and ORB-SLAM's `Camera.fx` is `fx`."""
    return re.sub(r"^camera\.|[_ ]", "", str(name).lower())


def _find(fields: Fields, *names: str) -> tuple[str, Any]:
    """The first of these names that the fields have, and its value; or the first name and None."""
    return next(((name, fields[_key(name)]) for name in names if _key(name) in fields), (names[0], None))


def _normalised(fields: Any) -> Fields:
    return {_key(name): value for name, value in fields.items()} if isinstance(fields, dict) else {}


def cameras_in(document: Any) -> dict[str, Fields]:
    """The one camera of a parsed file under the name "", or else its cameras or frames by name."""

    def has_camera(fields: Fields) -> bool:
        return _find(fields, *_MATRIX_NAMES, "fx")[1] is not None

    if isinstance(document, list):
        return {"": {"k": document}}
    if isinstance(document, str):
        word = next((word for word in words_of(document) if not is_number(word)), "")
        raise ClutterError(f"not a camera calibration: it has no camera_matrix, and {word!r:.40} is not a number")
    if has_camera(top := _normalised(document)):
        return {"": top}
    nested = {str(name): _normalised(value) for name, value in document.items()} if top else {}
    if cameras := {name: fields for name, fields in nested.items() if has_camera(fields)}:
        return cameras
    raise ClutterError("not a camera calibration: it has no camera_matrix")


def calibration_from(fields: Fields) -> Calibration:
    model = _find(fields, "camera_model")[1] or "pinhole"
    if _key(model) != "pinhole":
        raise ClutterError(f"camera_model is {model!s:.40}, and only pinhole is known: rectify the images first")
    projection = _numbers(*_find(fields, "projection_matrix", "p")) or [0.0] * 12
    if len(projection) != 12:
        raise ClutterError(f"projection_matrix must have 12 numbers, not {len(projection)}")
    resolution = fields.get("resolution")
    if isinstance(resolution, list) and len(resolution) == 2:
        fields = {"width": resolution[0], "height": resolution[1], **fields}
    roi = _normalised(fields.get("roi"))
    info = SimpleNamespace(
        k=_matrix(fields),
        p=projection,
        d=_distortion(fields),
        distortion_model=_distortion_model(fields),
        roi=SimpleNamespace(**{name: _whole(roi, name) for name in _ROI_FIELDS}),
        **{side: _whole(fields, f"image_{side}", side) for side in ("width", "height")},
        **{name: _whole(fields, name) for name in ("binning_x", "binning_y")},
    )
    return Calibration(info, str(fields.get("cropped")).lower() == "true", _depth_scale(fields))


def _numbers(name: str, values: Any) -> list[float]:
    """From a list, a list of rows, or a mapping with `data`. A missing value gives none."""
    values = values.get("data", "") if isinstance(values, dict) else values
    if not isinstance(values, list | None):
        raise ClutterError(f"{name} is not a list of numbers")
    return [_number(name, value) for row in values or () for value in (row if isinstance(row, list) else [row])]


def _number(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else f"{value!r:.40}"
        raise ClutterError(f"{name} must hold only numbers, with a decimal point, not {shown}")
    return number


def _whole(fields: Fields, *names: str) -> int:
    name, value = _find(fields, *names)
    if value is None:
        return 0
    if not (isinstance(value, str | int | float) and str(value).removesuffix(".0").isdecimal()):
        raise ClutterError(f"{name} must be a whole number of pixels")
    return int(str(value).removesuffix(".0"))


def _matrix(fields: Fields) -> list[float]:
    """K, row by row."""
    name, values = _find(fields, *_MATRIX_NAMES)
    if values is None:
        names = (("fx",), ("fy",), ("cx", "ppx"), ("cy", "ppy"))
        if missing := [each[0] for each in names if _find(fields, *each)[1] is None]:
            raise ClutterError(f"it has fx, but no {missing[0]}")
        k = [_number(*_find(fields, *each)) for each in names]
    else:
        k = _numbers(name, values)
    if len(k) == 4:
        if values is not None and max(k[:2]) > _MOST_FOCAL_RATIO * min(k[:2]):
            raise ClutterError(f"four numbers must be in the order fx, fy, cx, cy, with fx and fy alike, not {k}")
        k = [k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1]
    elif len(k) in (12, 16) and not any(k[3:12:4]):  # padded with zeros, as ScanNet's is
        k = k[0:3] + k[4:7] + k[8:11]
    elif len(k) == 9 and name == "intrinsic_matrix" and k[2::3] == [0, 0, 1]:  # Open3D's is column by column
        k = k[0::3] + k[1::3] + k[2::3]
    if k and not any(k):
        raise ClutterError("the camera is not calibrated: camera_matrix is all zeros")
    if len(k) != 9 or k[6:] != [0, 0, 1]:
        raise ClutterError(
            f"camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], with decimal points, not {k!s:.160}"
        )
    return k


def _distortion(fields: Fields) -> list[float]:
    name, values = _find(fields, *_DISTORTION_NAMES, "distortion")
    if values is not None:
        return _numbers(name, values)
    names = ("k1", "k2", "k3", "k4") if "k4" in fields and "p1" not in fields else _COEFFICIENT_NAMES
    return [_number(name, fields.get(name, 0)) for name in names[: len(names) if "k4" in fields else 5]]


def _distortion_model(fields: Fields) -> str:
    name, model = _find(fields, "distortion_model", "model")
    if model is None or (name == "model" and "coeffs" not in fields):  # then it is the camera's make
        return "fisheye" if "k4" in fields and "p1" not in fields else ""
    if not isinstance(model, str | int):
        raise ClutterError("distortion_model must be a name, such as plumb_bob")
    return {str(number): name for number, name in enumerate(_REALSENSE_MODELS)}.get(str(model), str(model))


def _depth_scale(fields: Fields) -> float | None:
    """Units a metre. Tools mean three things by `depth_scale`, and their usual values are far apart."""
    name, value = _find(fields, "depth_scale", "depth_units", "DepthMapFactor")
    if value is None:
        return None
    scale = _number(name, value)
    if 0 < scale <= 0.002:  # RealSense: metres a unit, from a float32
        return float(f"{1 / scale:.6g}")
    if 0.02 <= scale <= 10:  # BOP: millimetres a unit
        return 1000 / scale
    if scale >= 100:  # Open3D: units a metre
        return scale
    raise ClutterError(f"{name} {scale:g} could be metres or millimetres a unit; write units a metre, such as 1000")
