"""Convex hulls, as boxes with their edges and corners cut off, and the pixels that lie in them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import local, outside, ray_span
from ..geometry.boxes import Boxes
from ..geometry.camera import Camera
from ..geometry.pose import Pose

_SIGNS = np.array([s for s in itertools.product((-1.0, 0.0, 1.0), repeat=3) if np.count_nonzero(s) > 1])
_BEVELS = _SIGNS / np.linalg.norm(_SIGNS, axis=1, keepdims=True)  # the normals of the cuts, in a box's own frame
_NEAREST_M = 1e-3


@dataclass(frozen=True, eq=False)
class Hulls:
    boxes: Boxes  # (K,)
    cuts: np.ndarray  # (K, 20) how far from the centre each hull reaches along each of `_BEVELS`

    @classmethod
    def of(cls, boxes: Boxes) -> "Hulls":
        return cls(boxes, boxes.half @ np.abs(_BEVELS).T)

    @classmethod
    def around(cls, points: np.ndarray, axes: np.ndarray) -> "Hulls":
        """One hull round (N, 3) points, whose box has the rows of `axes` for its sides."""
        along = points @ axes.T
        boxes = Boxes.from_bounds(axes[None], along.min(axis=0)[None], along.max(axis=0)[None])
        return cls(boxes, ((points - boxes.center) @ axes.T @ _BEVELS.T).max(axis=0)[None])

    @classmethod
    def concatenate(cls, parts: Sequence["Hulls"]) -> "Hulls":
        cuts = np.concatenate([np.zeros((0, len(_BEVELS))), *(part.cuts for part in parts)])
        return cls(Boxes.concatenate(part.boxes for part in parts), cuts)

    def transformed(self, pose: Pose) -> "Hulls":
        return Hulls(self.boxes.transformed(pose), self.cuts)

    def padded(self, distance: float) -> "Hulls":
        return Hulls(self.boxes.padded(distance), self.cuts + distance)

    def pixels(self, metres: np.ndarray, camera: Camera) -> np.ndarray:
        """(H, W) bool: readings inside a hull, and pixels without a reading that look at one. In the optical frame."""
        rays, corners = camera.rays(metres.shape), self.boxes.corners
        slopes = corners[..., :2] / np.maximum(corners[..., 2:], _NEAREST_M)
        windows = np.zeros((len(corners), 2, 2), np.int64)
        for axis, lines in enumerate((rays[0], rays[1].T)):
            lines = lines[np.linspace(0, len(lines) - 1, 9).astype(int)]  # a lens bends columns and rows
            crossing = lines.max(axis=0) >= slopes[..., axis].min(axis=1, keepdims=True)
            crossing &= lines.min(axis=0) <= slopes[..., axis].max(axis=1, keepdims=True)
            crossing &= corners[..., 2].max(axis=1, keepdims=True) > 0
            windows[:, axis, 0] = crossing.argmax(axis=1)
            windows[:, axis, 1] = (crossing.shape[1] - crossing[:, ::-1].argmax(axis=1)) * crossing.any(axis=1)
        return _pixels_in(self.boxes.records, self.cuts, windows, metres, rays)


@kernel
def _pixels_in(
    boxes: np.ndarray, cuts: np.ndarray, windows: np.ndarray, metres: np.ndarray, rays: np.ndarray
) -> np.ndarray:
    inside = np.zeros(metres.shape, np.bool_)
    for k in range(len(boxes)):
        box = boxes[k]
        for row in range(windows[k, 1, 0], windows[k, 1, 1]):
            for column in range(windows[k, 0, 0], windows[k, 0, 1]):
                x, y, z = rays[0, row, column], rays[1, row, column], metres[row, column]
                if z == 0:
                    enter, leave = ray_span(box, x, y, 1.0)
                    inside[row, column] |= 0 < enter <= leave  # a hull round the camera itself hides nothing
                elif not inside[row, column] and outside(box, x * z, y * z, z) <= 0:
                    a, b, c = local(box, x * z, y * z, z)
                    within = True
                    for i in range(len(_BEVELS)):
                        within &= a * _BEVELS[i, 0] + b * _BEVELS[i, 1] + c * _BEVELS[i, 2] <= cuts[k, i]
                    inside[row, column] = within
    return inside
