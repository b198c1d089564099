"""One RGB-D frame, with whichever annotations it has, and the checks on it."""

from dataclasses import dataclass

import numpy as np

from .errors import ClutterError
from .geometry.camera import Camera
from .geometry.cuboid import Cuboid, Vector

UNLABELLED, STRUCTURE, OBJECT, CLUTTER = range(4)  # the codes of a regions image
MAX_PIXELS, MAX_SIDE = 4096 * 4096, 16384
METRES_PER_MM = 0.001
_SATURATED = 65535  # what some drivers write for no reading
_FEWEST_READINGS = 0.001  # of the pixels; a covered camera still gives a few stray ones
# No depth camera's typical reading is outside these, and a thousandfold error is.
_PLAUSIBLE_MEDIAN_M = (0.03, 100.0)
_UNIT_SAMPLES = 4096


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


def check_readings(metres: np.ndarray, nearest: float, farthest: float) -> None:
    """Refuse the frame of a blind camera, whose result would show an empty table."""
    needed = _FEWEST_READINGS * metres.size
    if np.count_nonzero((metres > 0) & (metres >= nearest) & (metres <= farthest)) > needed:
        return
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
    """Refuse millimetres sent as floats, and metres sent as integers."""
    metres = to_metres(depth.ravel()[:: depth.size // _UNIT_SAMPLES | 1])
    readings = metres[metres > 0]
    if readings.size and not _PLAUSIBLE_MEDIAN_M[0] <= (median := np.median(readings)) <= _PLAUSIBLE_MEDIAN_M[1]:
        raise ClutterError(
            f"depth is in the wrong unit: the median reading of this {encoding} image is {median:.4g} m; "
            "integers (16UC1) must hold millimetres and floats (32FC1) metres"
        )
