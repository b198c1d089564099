"""Detection that leaves some pixels out, such as the robot's."""

from dataclasses import replace

import cv2
import numpy as np

from ..detector import Detector
from ..errors import ClutterError
from ..fitting.unknown import find_unknown
from ..frame import Frame
from ..scene import Scene

_RIM_SHARE = 0.01  # of the image's width: the unknown mask is this coarse


def without_readings(depth: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    return np.where(ignored, depth.dtype.type(0), depth) if ignored.any() else depth


def detect_ignoring(detector: Detector, frame: Frame, ignored: np.ndarray) -> Scene:
    """The scene of a frame whose `ignored` (H, W) pixels are neither cuboid, nor clutter, nor unknown."""
    if ignored.shape != frame.depth.shape or ignored.dtype != bool:
        raise ClutterError(f"ignored must be a bool image of shape {frame.depth.shape}")
    depth = without_readings(frame.depth, ignored)
    scene = detector.detect(frame.rgb, depth, frame.camera, frame.up)
    if depth is frame.depth or not scene.unknown.any():
        return scene
    # What was taken out left a hole, and its shadow joined that. Only the camera's own image tells the real holes.
    holes = find_unknown(frame.depth, frame.camera, scene.cuboids, scene.instances, detector.config.depth)
    rim = np.ones((2 * round(_RIM_SHARE * depth.shape[1]) + 1,) * 2, np.uint8)
    apart = cv2.dilate(np.ascontiguousarray(ignored).view(np.uint8), rim) == 0
    seen_through = cv2.erode((depth > 0).view(np.uint8), rim) > 0
    return replace(scene, unknown=scene.unknown & apart & (holes | seen_through))
