"""Variants of a real frame, as other sensors would have seen it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..frame import MAX_PIXELS, METRES_PER_MM, Frame, to_metres
from ..geometry.cuboid import Cuboid
from .rendering import degrade_depth

_IMAGES = ("rgb", "depth", "regions", "instances", "classes")
_MIRROR = np.array([-1.0, 1.0, 1.0])
_LEAST_CROP, _MOST_WIDENING = 0.75, 1.9  # of each side


@dataclass(frozen=True)
class Variant:
    mirror: bool = False
    degrade: bool = False  # gives the depth a sensor's holes, shadows and noise
    crop: bool = False
    widen: bool = False


def vary(frame: Frame, variant: Variant, rng: np.random.Generator) -> Frame:
    if variant.mirror and not frame.camera.distortion:
        frame = _mirrored(frame)
    if variant.crop:
        frame = _cropped(frame, rng)
    if variant.widen and not frame.camera.distortion and frame.depth.size * _MOST_WIDENING**2 < MAX_PIXELS:
        frame = _widened(frame, rng)
    if variant.degrade:
        millimetres = np.round(to_metres(frame.depth) / METRES_PER_MM).clip(0, 2**16 - 1).astype(np.uint16)
        frame = replace(frame, depth=degrade_depth(millimetres, frame.camera, rng))
    return frame


def _with_images(frame: Frame, change: Callable[[np.ndarray], Any]) -> Frame:
    images = {name: getattr(frame, name) for name in _IMAGES}
    return replace(frame, **{name: change(image).copy() for name, image in images.items() if image is not None})


def _mirrored(frame: Frame) -> Frame:
    def flip(cuboid: Cuboid) -> Cuboid:
        (x, y, z, w), center = cuboid.orientation, tuple((_MIRROR * cuboid.center).tolist())
        return replace(cuboid, center=center, orientation=(x, -y, -z, w))

    return replace(
        _with_images(frame, np.fliplr),
        camera=replace(frame.camera, cx=frame.depth.shape[1] - 1 - frame.camera.cx),
        cuboids=frame.cuboids and [flip(cuboid) for cuboid in frame.cuboids],
        up=frame.up and tuple((_MIRROR * frame.up).tolist()),
    )


def _cropped(frame: Frame, rng: np.random.Generator) -> Frame:
    height, width = (np.array(frame.depth.shape) * rng.uniform(_LEAST_CROP, 1, 2)).round().astype(int)
    top, left = rng.integers(frame.depth.shape[0] - height + 1), rng.integers(frame.depth.shape[1] - width + 1)
    camera = replace(frame.camera, cx=frame.camera.cx - left, cy=frame.camera.cy - top)
    return replace(_with_images(frame, lambda image: image[top : top + height, left : left + width]), camera=camera)


def _widened(frame: Frame, rng: np.random.Generator) -> Frame:
    """Within a blank border, objects cover as few cells as small ones do."""
    extra = np.array(frame.depth.shape) * rng.uniform(0.2, _MOST_WIDENING - 1)
    border = [(int(before), int(total - before)) for before, total in zip(extra * rng.random(2), extra, strict=True)]
    camera = replace(frame.camera, cx=frame.camera.cx + border[1][0], cy=frame.camera.cy + border[0][0])
    return replace(_with_images(frame, lambda image: np.pad(image, [*border, (0, 0)][: image.ndim])), camera=camera)
