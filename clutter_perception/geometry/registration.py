"""Depth as another camera would have measured it."""

from functools import lru_cache

import numpy as np

from ..compiled import float32, int32, kernel, uint32
from .camera import Camera
from .pose import Pose

_FITTED_DEPTHS_M = np.array([0.6, 3.0])  # with lens distortion a pixel's path is curved, and is exact at these
_OVERLAP = 1.1  # footprints overlap, so that a slanted surface shows no cracks
_WIDEST_FOOTPRINT_PX = 32
_LEAST_FORWARD = 0.05  # a ray at a steeper angle to the target's axis cannot be in its view
# The rows of a table of paths: where a source pixel lands is START + SHIFT / z, for the depth z in the target camera.
_START_U, _START_V, _SHIFT_U, _SHIFT_V, _HALF_U, _HALF_V, _FORWARD = range(7)


def register_depth(
    metres: np.ndarray, source: Camera, pose: Pose, target: Camera, shape: tuple[int, ...]
) -> np.ndarray:
    """(H, W) float32 depth of `shape` in the `target` camera. `pose` takes points from the source's frame to there.

    Each reading covers the pixels of its footprint, and the nearest wins. 0 is no reading, in `metres` and here.
    """
    paths = _paths(source, metres.shape, pose.matrix.round(7).tobytes(), target, shape[:2])
    registered = np.zeros(shape[:2], np.float32)
    _splat(metres, paths, float32(pose.translation[2]), registered)
    return registered


@lru_cache(maxsize=2)
def _paths(
    source: Camera, source_shape: tuple[int, int], matrix: bytes, target: Camera, shape: tuple[int, int]
) -> np.ndarray:
    """(H, 7, W) float32: each source pixel's epipolar line and footprint in the target image."""
    pose = Pose.from_matrix(np.frombuffer(matrix).reshape(4, 4))
    rays = pose.rotate(source.back_project(np.ones(source_shape)))
    forward = rays[..., 2] * (rays[..., 2] > _LEAST_FORWARD)
    rays /= np.maximum(rays[..., 2:], _LEAST_FORWARD)
    depths = _FITTED_DEPTHS_M
    near, far = (_pixels(pose.translation + rays * (z - pose.translation[2]), target, shape) for z in depths)
    shift = (near - far) / (1 / depths[0] - 1 / depths[1])
    start = far - shift / depths[1]
    steps = [np.abs(np.gradient(start, axis=axis)) for axis in (1, 2) if start.shape[axis] > 1]
    half = np.minimum(_OVERLAP * sum(steps, np.zeros_like(start)), _WIDEST_FOOTPRINT_PX) / 2
    table = np.nan_to_num(np.concatenate([start, shift, half, forward[None]]))
    return np.ascontiguousarray(table.swapaxes(0, 1), np.float32)


def _pixels(points: np.ndarray, camera: Camera, shape: tuple[int, int]) -> np.ndarray:
    """(2, H, W) from (H, W, 3) points. Outside its image a lens model may fold back, so there it goes on straight."""
    rays, seen = (points[..., :2] / points[..., 2:]).reshape(-1, 2), camera.rays(shape)
    within = rays.clip(np.nanmin(seen, axis=(1, 2)), np.nanmax(seen, axis=(1, 2)))
    pixels = camera.project(np.c_[within, np.ones(len(within))]) + (rays - within) * (camera.fx, camera.fy)
    return pixels.T.reshape(2, *points.shape[:2])


@kernel
def _splat(metres: np.ndarray, paths: np.ndarray, ahead: float, registered: np.ndarray) -> None:
    height, width = registered.shape
    count = metres.shape[1]
    depths, spans, pixels = np.empty(count, np.float32), np.empty((4, count), np.int32), registered.ravel()
    zero, one, two = float32(0), float32(1), float32(2)
    for row in range(len(metres)):  # two loops, so that the first vectorises
        path, readings = paths[row], metres[row]
        for i in range(count):
            along = readings[i] * path[_FORWARD, i]
            z = along + ahead
            seen = (along > zero) & (z > float32(1e-3))
            inverse = one / z if seen else zero
            zoom = min(along * inverse, two)
            u, v = path[_START_U, i] + path[_SHIFT_U, i] * inverse, path[_START_V, i] + path[_SHIFT_V, i] * inverse
            half_u, half_v = path[_HALF_U, i] * zoom, path[_HALF_V, i] * zoom
            spans[0, i] = int32(min(max(u - half_u + one, zero), float32(width)))
            spans[1, i] = int32(min(max(u + half_u + one, zero), float32(width)))
            spans[2, i] = int32(min(max(v - half_v + one, zero), float32(height)))
            spans[3, i] = int32(min(max(v + half_v + one, zero), float32(height)))
            depths[i] = z
        for i in range(count):
            z = depths[i]
            for v in range(spans[2, i], spans[3, i]):
                for at in range(v * width + spans[0, i], v * width + spans[1, i]):
                    there = pixels[uint32(at)]
                    pixels[uint32(at)] = z if there == zero else min(there, z)
