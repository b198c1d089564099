"""Detection that leaves some pixels out, such as the robot's."""

from dataclasses import replace

import cv2
import numpy as np

from ..detector import Detector
from ..errors import ClutterError
from ..fitting.unknown import find_unknown
from ..frame import Frame, to_metres
from ..scene import Scene

_RIM_SHARE = 0.01  # of the image's width: the unknown mask is this coarse


def without_readings(depth: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    return np.where(ignored, depth.dtype.type(0), depth) if ignored.any() else depth


def detect_ignoring(detector: Detector, frame: Frame, ignored: np.ndarray) -> Scene:
    """The scene of a frame whose `ignored` (H, W) pixels are neither cuboid, nor clutter, nor unknown."""
    if ignored.shape != frame.depth.shape or ignored.dtype != bool:
        raise ClutterError(f"ignored must be a bool image of shape {frame.depth.shape}")
    ignored = np.ascontiguousarray(ignored)
    depth = without_readings(frame.depth, ignored)
    scene = detector.detect(frame.rgb, depth, frame.camera, frame.up)
    if depth is frame.depth or not scene.unknown.any():
        return scene
    # What was taken out left a gap, and its shadow joined that. There, only the camera's own image tells real holes.
    holes = find_unknown(frame.depth, frame.camera, scene.cuboids, scene.instances, detector.config.depth)
    rim = np.ones((2 * round(_RIM_SHARE * depth.shape[1]) + 1,) * 2, np.uint8)
    apart, clear = (cv2.dilate(mask.view(np.uint8), rim) == 0 for mask in (ignored, _gaps_at(ignored, depth)))
    return replace(scene, unknown=scene.unknown & apart & (holes | clear))


def _gaps_at(ignored: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The ignored pixels, and all pixels without a reading that are joined to them."""
    count, labels = cv2.connectedComponents((to_metres(depth) == 0).view(np.uint8), connectivity=4)
    regions, joined = np.asarray(labels, np.int32), np.zeros(count, bool)
    joined[regions[ignored]] = True
    return joined.take(regions)
