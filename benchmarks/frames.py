"""Frames made for timing: other sizes of real ones, and the worst that a camera could send."""

import cv2
import numpy as np

from clutter_perception import Camera
from clutter_perception.frame import Frame

VGA = (640, 480)
SIZES = (VGA, (320, 240), (1280, 720), (1920, 1080), (2048, 1536))
_CAMERA = Camera(525, 525, 319.5, 239.5)
_NEAR_MM, _FAR_MM = 500, 4000
_SQUARE_PX = 16
_TABLE_MM = 1000
_SPACING_PX, _OBJECT_PX = 28, 16  # about 400 objects


def resized(frame: Frame, size: tuple[int, int]) -> Frame:
    """The same view with another number of pixels. Depth is not blended, which would invent surfaces."""
    x, y, old = size[0] / frame.depth.shape[1], size[1] / frame.depth.shape[0], frame.camera
    camera = Camera(
        old.fx * x, old.fy * y, (old.cx + 0.5) * x - 0.5, (old.cy + 0.5) * y - 0.5, old.distortion, old.fisheye
    )
    depth = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return Frame(frame.name, cv2.resize(frame.rgb, size), depth, camera)


def worst_frames() -> list[Frame]:
    rng = np.random.default_rng(0)
    rows, columns = np.indices(VGA[::-1])
    black = (rows // _SQUARE_PX + columns // _SQUARE_PX) % 2
    cell = rows // _SPACING_PX * VGA[0] + columns // _SPACING_PX
    number = (1 + cell) * ((rows % _SPACING_PX < _OBJECT_PX) & (columns % _SPACING_PX < _OBJECT_PX))
    heights = np.append(0, rng.integers(20, 90, number.max()))
    images = {
        "pure noise": (rng.integers(256, size=(*rows.shape, 3)), rng.integers(_NEAR_MM, _FAR_MM, rows.shape)),
        "checkerboard of depths": (np.dstack([255 * black] * 3), _TABLE_MM + _NEAR_MM * black),
        "hundreds of small objects": (rng.integers(256, size=(len(heights), 3))[number], _TABLE_MM - heights[number]),
    }
    return [
        Frame(name, rgb.astype(np.uint8), depth.astype(np.uint16), _CAMERA) for name, (rgb, depth) in images.items()
    ]
