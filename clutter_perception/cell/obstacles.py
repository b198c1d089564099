"""The obstacle cloud: every reading, thinned, and a shell round the space that unknown things may fill."""

import math

import cv2
import numpy as np
from scipy import ndimage

from ..compiled import float32, int64, kernel
from ..fitting.unknown import first_hits
from ..frame import to_metres
from ..geometry.camera import Camera
from ..geometry.cuboid import to_boxes
from ..scene import Scene

UNKNOWN_HEIGHT_M = 0.25
# 190 kB as a message. MoveIt subscribes best effort, and loses a cloud that does not fit its socket's buffer.
MAX_POINTS = 16_000
_CELL_M, _FINE_DEPTH_M = 0.01, 1.5  # cells double in size at this depth, at twice it, and so on
_COARSENING = 0.7
_SLOTS = 1 << 15
_COLUMNS = 160  # of the coarse image on which unknown regions are outlined
_OVERHANG_M = 0.05  # an unknown thing may lean this far towards the camera
_STEPS = 24  # along a ray at a region's outline
_TOO_NEAR_M = 0.1  # stands for a depth of -inf


def obstacle_points(
    scene: Scene, depth: np.ndarray, camera: Camera, unknown_height: float = UNKNOWN_HEIGHT_M
) -> np.ndarray:
    """(N, 3) float32 in the optical frame: one point of every occupied cell, and at most `MAX_POINTS`.

    Readings stay in whether or not a cuboid holds them, so nothing depends on a planner having that cuboid.
    """
    metres, rays = to_metres(depth), camera.rays(depth.shape)
    metres[depth == -np.inf] = _TOO_NEAR_M
    x, y, z = rays[0].flatten(), rays[1].flatten(), metres.ravel()
    if unknown_height and scene.unknown.any():
        shell = _unknown_shell(scene, metres, rays, unknown_height)
        x, y, z = (np.concatenate(pair, dtype=np.float32) for pair in zip((x, y, z), shell, strict=True))
    fine_depth = _FINE_DEPTH_M
    while True:
        kept = _one_per_cell(x, y, z, fine_depth)
        x, y, z = x[kept], y[kept], z[kept]
        if len(z) <= MAX_POINTS:
            return np.column_stack([x * z, y * z, z])
        fine_depth *= _COARSENING


def _unknown_shell(scene: Scene, metres: np.ndarray, rays: np.ndarray, height: float) -> np.ndarray:
    """(3, N) ray slopes and depths.

    A thing lies on its pixels' rays, in front of its support. It stands, so it is not much nearer than its foot.
    """
    stride = max(1, metres.shape[1] // _COLUMNS)
    unknown, metres = scene.unknown[::stride, ::stride].copy(), metres[::stride, ::stride]
    rays = np.ascontiguousarray(rays[:, ::stride, ::stride])
    behind = np.where(metres > 0, metres, first_hits(to_boxes(scene.cuboids).records, rays, unknown))
    if (unknown & (behind == 0)).any():  # the nearest known depth stands in for a support
        behind = behind[tuple(ndimage.distance_transform_edt(behind == 0, return_distances=False, return_indices=True))]
    regions, count = ndimage.label(unknown)
    outline = (cv2.erode(unknown.view(np.uint8), np.ones((3, 3), np.uint8)) == 0)[unknown]
    (x, y), far, region = rays[:, unknown], behind[unknown], regions[unknown]
    directions = np.column_stack([x, y, np.ones_like(x)])
    descent = np.abs(directions @ scene.up) + 1e-6  # per metre of depth
    advance = np.linalg.norm(np.cross(directions, scene.up), axis=1) + 1e-6
    foot = np.full(count + 1, np.inf)
    np.minimum.at(foot, region, far * advance)
    near = np.maximum(far - height / descent, (foot[region] - _OVERHANG_M) / advance).clip(far / _STEPS)
    sides = np.linspace(near[outline], far[outline], _STEPS).ravel()
    slopes = np.concatenate([[x, y], np.tile([x[outline], y[outline]], _STEPS)], axis=1)
    return np.vstack([slopes, np.concatenate([near, sides])])


@kernel
def _one_per_cell(x: np.ndarray, y: np.ndarray, z: np.ndarray, fine_depth: float) -> np.ndarray:
    """The indices to keep, of points given as ray slopes and depths. Cells that share a slot may keep several."""
    recent, kept, count = np.full(_SLOTS, -1, np.int64), np.empty(len(z), np.int32), 0
    for i in range(len(z)):
        if z[i] > 0:
            level, limit, per_metre = 0, fine_depth, float32(1 / _CELL_M)
            while z[i] > limit:
                level, limit, per_metre = level + 1, limit * 2, per_metre * float32(0.5)
            scaled = z[i] * per_metre
            a, b, c = int64(math.floor(x[i] * scaled)), int64(math.floor(y[i] * scaled)), int64(scaled)
            cell = (level << 48) | ((c & 0xFFFF) << 32) | ((b & 0xFFFF) << 16) | (a & 0xFFFF)
            slot = (a + b * 1031 + c * 10007 + level * 4099) & (_SLOTS - 1)
            if recent[slot] != cell:
                recent[slot], kept[count] = cell, i
                count += 1
    return kept[:count]
