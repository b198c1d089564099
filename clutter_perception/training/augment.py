"""Variants of a real frame, as other sensors would have seen it."""

from dataclasses import replace

import numpy as np

from ..frame import METRES_PER_MM, Frame, to_metres
from ..geometry.cuboid import Cuboid
from .rendering import degrade_depth

_IMAGES = ("rgb", "depth", "regions", "instances", "classes")
_MIRROR = np.array([-1.0, 1.0, 1.0])
_LEAST_CROP = 0.75  # of each side


def vary(frame: Frame, rng: np.random.Generator, mirror: bool, degrade: bool, crop: bool) -> Frame:
    if mirror and not frame.camera.distortion:
        frame = _mirrored(frame)
    if crop:
        frame = _cropped(frame, rng)
    if degrade:
        millimetres = np.round(to_metres(frame.depth) / METRES_PER_MM).clip(0, 2**16 - 1).astype(np.uint16)
        frame = replace(frame, depth=degrade_depth(millimetres, frame.camera, rng))
    return frame


def _windowed(frame: Frame, rows: slice, columns: slice) -> Frame:
    images = {name: getattr(frame, name) for name in _IMAGES}
    return replace(frame, **{name: image[rows, columns].copy() for name, image in images.items() if image is not None})


def _mirrored(frame: Frame) -> Frame:
    def flip(cuboid: Cuboid) -> Cuboid:
        (x, y, z, w), center = cuboid.orientation, tuple((_MIRROR * cuboid.center).tolist())
        return replace(cuboid, center=center, orientation=(x, -y, -z, w))

    return replace(
        _windowed(frame, slice(None), slice(None, None, -1)),
        camera=replace(frame.camera, cx=frame.depth.shape[1] - 1 - frame.camera.cx),
        cuboids=frame.cuboids and [flip(cuboid) for cuboid in frame.cuboids],
        up=frame.up and tuple((_MIRROR * frame.up).tolist()),
    )


def _cropped(frame: Frame, rng: np.random.Generator) -> Frame:
    height, width = (np.array(frame.depth.shape) * rng.uniform(_LEAST_CROP, 1, 2)).round().astype(int)
    top, left = rng.integers(frame.depth.shape[0] - height + 1), rng.integers(frame.depth.shape[1] - width + 1)
    camera = replace(frame.camera, cx=frame.camera.cx - left, cy=frame.camera.cy - top)
    return replace(_windowed(frame, slice(top, top + height), slice(left, left + width)), camera=camera)
