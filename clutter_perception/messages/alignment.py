"""How a depth image relates to its colour image: the lenses, the sizes and the transform."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..errors import ClutterError
from ..geometry.camera import Camera
from ..geometry.pose import Pose

TRANSFORM_FORMAT = "x, y, z in metres, and optionally a quaternion x, y, z, w"
_SAME_LENS_SHARE = 0.01  # of the image's width: how far two calibrations of one lens may move a pixel
_MOST_OFFSET_M = 1.0
_UNIT_TOLERANCE = 0.01


def transform_from(numbers: Sequence[float], name: str) -> Pose:
    """The transform between two parts of a camera or of a gripper, as a user gives it."""
    if len(numbers) not in (3, 7) or not all(type(each) in (int, float) and math.isfinite(each) for each in numbers):
        raise ClutterError(f"{name} takes {TRANSFORM_FORMAT}, not {list(numbers)}")
    offset, turn = numbers[:3], numbers[3:] or (0.0, 0.0, 0.0, 1.0)
    if math.hypot(*offset) > _MOST_OFFSET_M:
        raise ClutterError(f"{name} puts the two frames {math.hypot(*offset):g} m apart; give it in metres")
    if abs(math.hypot(*turn) - 1) > _UNIT_TOLERANCE:
        raise ClutterError(f"{name} must end in a unit quaternion x, y, z, w, not {list(turn)}")
    return Pose.from_quaternion(turn, offset)


def same_proportions(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether one image's shape is the other's, scaled and rounded."""
    return abs(first[0] * second[1] - first[1] * second[0]) < max(first[1], second[1])


def same_lens(first: Camera, first_shape: tuple[int, ...], second: Camera, second_shape: tuple[int, ...]) -> bool:
    """Whether the first is the second at another resolution: stretched to its size, or scaled and cut to it."""
    (height, width), (other_height, other_width) = first_shape[:2], second_shape[:2]
    across, down = width / other_width, height / other_height

    def farthest_move(x: float, y: float) -> float:
        scaled = second.scaled(x, y)
        shift = (
            first.cx - scaled.cx - (width - x * other_width) / 2,
            first.cy - scaled.cy - (height - y * other_height) / 2,
        )
        zoom = (first.fx / scaled.fx - 1) * width / 2, (first.fy / scaled.fy - 1) * height / 2
        return float((np.abs(shift) + np.abs(zoom)).max())

    nearest = min(farthest_move(across, down), farthest_move(across, across), farthest_move(down, down))
    return nearest <= _SAME_LENS_SHARE * width + 0.5


def resized_depth(depth: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Aligned depth at the colour image's size. Readings are not blended, which would invent surfaces."""
    if depth.shape == shape[:2]:
        return depth
    if not same_proportions(depth.shape, shape):
        raise ClutterError(
            f"depth is not aligned to colour: depth is {depth.shape[1]}x{depth.shape[0]} and colour is "
            f"{shape[1]}x{shape[0]}. Use aligned depth, or give the depth camera's own calibration: "
            "--depth-camera for files, its CameraInfo beside the depth topic or as input.depth_info_topic"
        )
    return cv2.resize(depth, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
