"""One frame, as the world uses it: a coarse depth image with a pose, and the frame's detections."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..frame import to_metres
from ..geometry.boxes import Boxes
from ..geometry.camera import Camera
from ..geometry.cuboid import Kind, to_boxes
from ..geometry.noise import surface_tolerance
from ..geometry.pose import Pose
from ..scene import Scene
from ..surfaces.grid import layout, sample_depth
from .ids import MAX_ID

_CELLS = 200 * 150
_SAMPLES = 160  # of each detection's surface
_NO_RETURN_M = 1000.0  # stands for a depth of +inf, which shows empty space


@dataclass(frozen=True, eq=False)
class FreeSpace:
    """The space that one depth image showed to be empty."""

    to_optical: Pose
    lens: np.ndarray  # fx, fy, cx, cy
    # (h + 2, w + 2): the least depth round each cell, since outlines waver. 0 without a reading, and on the rim.
    reach: np.ndarray

    @cached_property
    def position(self) -> np.ndarray:
        return self.to_optical.inverse().translation

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The flat cell and the depth of (N, 3) points in the fixed frame. Those out of view fall on the rim."""
        x, y, z = self.to_optical.transform(points).T
        (fx, fy, cx, cy), (height, width) = self.lens, self.reach.shape
        inverse = 1 / np.maximum(z, 1e-6)
        columns = np.minimum(np.maximum(x * inverse * fx + (cx + 1.5), 0), width - 1).astype(np.intp)
        rows = np.minimum(np.maximum(y * inverse * fy + (cy + 1.5), 0), height - 1).astype(np.intp)
        return (rows * width + columns) * (z > 0), z

    def is_empty(self, cells: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.asarray(self.reach.take(cells) > np.abs(z) + surface_tolerance(z))

    def change_from(self, other: "FreeSpace", distance: float) -> float:
        """How far the camera has turned, or has moved round something at this distance, in radians."""
        turn = np.abs(self.to_optical.rotation - other.to_optical.rotation).max()
        return float(max(turn, np.abs(self.position - other.position).max() / distance))


@dataclass(frozen=True, eq=False)
class Detection:
    """A detected cuboid, in the fixed frame."""

    label: int
    kind: Kind
    score: float
    box: Boxes
    points: np.ndarray  # (N, 3) on its seen surface


class View:
    """A cell's label is the index of its detection, or `no_cuboid`. Images have a rim, as in `FreeSpace`."""

    def __init__(self, scene: Scene, depth: np.ndarray, camera: Camera, pose: Pose, stamp: float) -> None:
        self.scene, self.camera, self.stamp, self.metres = scene, camera, stamp, to_metres(depth)
        self.up, self.no_cuboid = pose.rotate(scene.up), len(scene.cuboids)
        seen = np.where(depth == np.inf, np.float32(_NO_RETURN_M), self.metres) if depth.dtype.kind == "f" else None
        grid = sample_depth(self.metres if seen is None else seen, camera, min(_CELLS, depth.size))
        inverse = _with_rim(grid.inverse_depth, 0)
        read = inverse > 0
        self.depth = read / np.maximum(inverse, 1e-9)
        reach = read / np.maximum(cv2.dilate(inverse, np.ones((3, 3), np.uint8)), 1e-9)
        self.free_space = FreeSpace(pose.inverse(), grid.lens, reach)
        self.in_view = _with_rim(np.ones(grid.inverse_depth.shape, np.uint8), 0).view(bool)

        self.label_of_id = np.full(MAX_ID + 1, self.no_cuboid, np.uint16)
        self.label_of_id[[cuboid.id for cuboid in scene.cuboids]] = np.arange(self.no_cuboid)
        cells = layout(camera, depth.shape, min(_CELLS, depth.size))
        ids = cv2.remap(scene.instances.astype(np.uint16, copy=False), cells.columns, cells.rows, cv2.INTER_NEAREST)
        self.labels = self.label_of_id.take(_with_rim(ids, 0))
        clutter = cv2.remap(scene.clutter.astype(np.uint8), cells.columns, cells.rows, cv2.INTER_NEAREST)
        self.in_range = read & ((self.labels != self.no_cuboid) | (_with_rim(clutter, 0) > 0))
        self.boxes = to_boxes(scene.cuboids).transformed(pose)
        self.is_object = np.array([cuboid.kind == "object" for cuboid in scene.cuboids], bool)
        self.points, self.counts = self._sample(pose)
        parts = zip(scene.cuboids, self.boxes, np.split(self.points, np.cumsum(self.counts)), strict=False)
        self.detections = [
            Detection(label, cuboid.kind, cuboid.score, box, points)
            for label, (cuboid, box, points) in enumerate(parts)
        ]

    def _sample(self, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """(N, 3) points of all detections in turn, and how many each has."""
        labels = np.where(self.depth > 0, self.labels, self.no_cuboid).ravel()
        areas = np.bincount(labels, minlength=self.no_cuboid + 1)[:-1]
        counts = np.minimum(areas, _SAMPLES)
        owner = np.repeat(np.arange(self.no_cuboid), counts)
        rank = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
        # Even steps would line up in columns of the image.
        steps = (rank + np.random.default_rng(0).random(len(rank))) * (areas[owner] / counts[owner])
        cells = np.argsort(labels, kind="stable")[(np.cumsum(areas) - areas)[owner] + steps.astype(np.intp)]
        (rows, columns), z = np.divmod(cells, self.depth.shape[1]), self.depth.take(cells)
        fx, fy, cx, cy = self.free_space.lens
        return pose.transform(np.column_stack([(columns - 1 - cx) / fx * z, (rows - 1 - cy) / fy * z, z])), counts

    def is_dark_around(self, box: Boxes) -> bool:
        """Whether most cells just outside a box's outline have no reading, as on a black mat."""
        rows, columns = np.divmod(self.free_space.locate(box.corners)[0], self.depth.shape[1])
        window = np.s_[max(rows.min() - 2, 1) : rows.max() + 3, max(columns.min() - 2, 1) : columns.max() + 3]
        holes = (self.depth[window] == 0) & self.in_view[window]
        return bool(np.concatenate([holes[0], holes[-1], holes[:, 0], holes[:, -1]]).mean() > 0.5)


def _with_rim(image: np.ndarray, value: int) -> np.ndarray:
    return cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=value)
