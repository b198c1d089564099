"""One RGB-D frame, with whichever annotations it has, and the checks on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from .errors import ClutterError
from .geometry.camera import Camera
from .geometry.cuboid import Cuboid, Vector

UNLABELLED, STRUCTURE, OBJECT, CLUTTER = range(4)  # the codes of a regions image
MAX_PIXELS, MAX_SIDE = 4096 * 4096, 16384
METRES_PER_MM = 0.001
_SATURATED = 65535  # what some drivers write for no reading
_FEWEST_READINGS = 0.001  # of the pixels; a covered camera still gives a few stray ones
_UNIT_SAMPLES = 4096
_LEAST_MEDIAN_M, _MOST_NEAREST_M = 0.03, 30.0  # no depth camera's view is beyond these, and a hundredfold error is
_BACKGROUND_M = 65535.0  # simulators write more than this where there is no surface; no sensor does, in any unit
_ROOM_MEDIAN_M, _ROOM_NEAREST_M = 2.5, 4.0  # a unit finer than millimetres is suspected only beyond these
_FEWEST_LEVELS = 16  # distinct readings, from which their common step can be told
# Roughness over the squared depth, per metre. Beyond 4 m, recordings have about 0.001; close views read ten times too
# far have 0.0001 to 0.0003.
_LEAST_FAR_ROUGHNESS = 0.0003
_ROUNDING_M = 0.001


@dataclass(frozen=True, eq=False)
class Frame:
    name: str
    rgb: np.ndarray  # (H, W, 3) uint8
    depth: np.ndarray  # (H, W) uint16 millimetres or float metres
    camera: Camera
    cuboids: list[Cuboid] | None = None
    regions: np.ndarray | None = None  # (H, W) uint8 region codes
    instances: np.ndarray | None = None  # (H, W) one number per object, 0 for none
    classes: np.ndarray | None = None  # (H, W) one number per class, 0 for unlabelled
    up: Vector | None = None  # against gravity, in the optical frame


def metres_per_unit(depth: np.ndarray) -> float:
    if depth.dtype.kind == "f":
        return 1.0
    if depth.dtype.kind == "u" and depth.dtype.itemsize == 2:
        return METRES_PER_MM
    raise ClutterError(f"depth must be uint16 millimetres or float metres, not {depth.dtype}")


def to_metres(depth: np.ndarray) -> np.ndarray:
    """float32 metres, with 0 where there is no reading."""
    metres = np.multiply(depth, np.float32(metres_per_unit(depth)), dtype=np.float32, order="C")
    if depth.dtype.kind == "f":
        metres[~((metres > 0) & (metres < np.inf))] = 0
    else:
        metres[depth == _SATURATED] = 0
    return metres


def readings_within(metres: np.ndarray, nearest: float, farthest: float) -> np.ndarray:
    """(H, W) `metres` with 0 outside the range. A blind camera is refused, since its result would be an empty table."""
    within = cv2.threshold(metres, float(np.nextafter(np.float32(nearest), np.float32(0))), 0, cv2.THRESH_TOZERO)[1]
    cv2.threshold(within, farthest, 0, cv2.THRESH_TOZERO_INV, dst=within)
    needed = _FEWEST_READINGS * metres.size
    if cv2.countNonZero(within) > needed:
        return np.asarray(within)
    readings = metres[metres > 0]
    cause = "the camera is covered, too near or not measuring"
    if readings.size > needed:
        cause = f"its median reading is {np.median(readings):.3g} m"
    raise ClutterError(
        f"the depth image has no reading, or next to none, between depth.min ({nearest:g} m) and "
        f"depth.max ({farthest:g} m): {cause}"
    )


def check_images(rgb: np.ndarray, depth: np.ndarray) -> None:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise ClutterError(f"colour must be uint8 of shape (height, width, 3), not {rgb.dtype} of shape {rgb.shape}")
    if depth.shape != rgb.shape[:2]:
        raise ClutterError(f"depth of shape {depth.shape} is not aligned to colour of shape {rgb.shape[:2]}")
    if not 0 < depth.size <= MAX_PIXELS or max(depth.shape) > MAX_SIDE:
        raise ClutterError(
            f"an image must have 1 to {MAX_PIXELS} pixels, {MAX_SIDE} a side at most, "
            f"not {depth.shape[1]}x{depth.shape[0]}"
        )


def check_depth_unit(depth: np.ndarray, encoding: str) -> None:
    """Refuse (H, W) depth that is plainly neither uint16 millimetres nor float metres."""
    if doubt := doubt_about_unit(depth):
        raise ClutterError(
            f"depth is in the wrong unit: this {encoding} image {doubt}. Integers (16UC1) must hold millimetres and "
            "floats (32FC1) metres. Give the integers' units a metre as --depth-scale or input.depth_scale, such as "
            "10000 for 0.1 mm, or 1000 to confirm millimetres; from Python, pass float metres"
        )


def doubt_about_unit(depth: np.ndarray) -> str:
    """What shows that the unit is wrong, or nothing."""
    sample = depth.ravel()[:: depth.size // _UNIT_SAMPLES | 1]
    metres = to_metres(sample)
    readings = np.sort(metres[(metres > 0) & (metres <= _BACKGROUND_M)])
    if not readings.size:
        return ""
    median = readings[readings.size // 2]
    if median < _LEAST_MEDIAN_M or readings[readings.size // 500] > _MOST_NEAREST_M:
        return f"has a median reading of {median:.4g} m"
    if depth.dtype.kind == "f" or median < _ROOM_MEDIAN_M:
        return ""
    levels = np.flatnonzero(np.bincount(sample[metres > 0]))
    for step in (10, 5):
        if len(levels) >= _FEWEST_LEVELS and np.mean(levels % step == 0) > 0.75:
            return f"has a median reading of {median:.4g} m, and counts in steps of {step}"
    nearest = readings[readings.size // 50]
    if nearest > _ROOM_NEAREST_M and _ROUNDING_M < _roughness(depth) < _LEAST_FAR_ROUGHNESS * median**2:
        return f"has nothing nearer than {nearest:.2g} m, yet only the noise of a close view"
    return ""


def _roughness(depth: np.ndarray) -> float:
    """The typical second difference along rows, in metres. The largest fifth is left out, as those are edges."""
    rows = to_metres(depth[::16, ::4])
    left, middle, right = rows[:, :-2], rows[:, 1:-1], rows[:, 2:]
    bends = np.sort(np.abs(left + right - 2 * middle)[left * middle * right > 0])
    return float(bends[: len(bends) * 4 // 5].mean()) if len(bends) >= 5 else 0.0
