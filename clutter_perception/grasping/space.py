"""What one view says about space: where it is free, where it is taken, and where it is hidden."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..frame import to_metres
from ..geometry.boxes import Boxes
from ..geometry.camera import Camera
from ..geometry.cuboid import to_boxes
from ..scene import Scene

# The owner of a reading is an index into the scene's cuboids, or one of these.
CLUTTER, UNREAD, UNKNOWN = -1, -2, -3

_SPACING_M = 0.0036  # between the readings that are used, at most, at the objects' distance
# Glass is taken to reach nearer than the readings around it by three times its size in the image, or by this at most.
_UNKNOWN_HEIGHT_M, _UNKNOWN_SLENDERNESS = 0.25, 3
_NEAREST_M = 0.02
_CLUTTER_THICKNESS_M = 0.015
_DEEPEST_M = 0.3
_NO_READING = np.float32(1e6)  # beyond every reading; OpenCV does not keep infinity
_GAP_FILLS = 2  # each closes a gap in the readings by one cell from every side
_NEIGHBOURS, _CROSS = np.ones((3, 3), np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True, eq=False)
class Space:
    """Every `stride`-th pixel of a frame. Small gaps are filled, and unknown things are given a safe depth."""

    camera: Camera
    stride: int
    depth: np.ndarray  # (h, w) float32 metres, 0 where nothing is known
    rays: np.ndarray  # (2, h, w)
    owners: np.ndarray  # (h, w) int16
    boxes: Boxes
    is_structure: np.ndarray  # (h, w) bool

    @classmethod
    def of(cls, scene: Scene, depth: np.ndarray, camera: Camera, distance: float) -> "Space":
        """The objects of interest are about `distance` metres away."""
        stride = max(1, int(_SPACING_M * min(camera.fx, camera.fy) / distance))
        cells = np.s_[::stride, ::stride]
        whole = to_metres(depth)
        read, smooth = whole[cells] > 0, cv2.medianBlur(whole, 3)[cells]
        metres = np.where(smooth > 0, smooth, whole[cells])
        # Registration leaves gaps of a pixel all over an image. They take a neighbour's owner.
        neighbours = cv2.dilate(scene.instances.astype(np.uint16, copy=False), _CROSS)[cells]
        owners = owner_image(scene, np.where(read, scene.instances[cells], neighbours))
        owners[metres == 0] = UNREAD
        # A gap at an outline eats into the nearer thing. The rest of it is the projector's shadow on the farther.
        nearest = cv2.erode(np.where(metres > 0, metres, _NO_READING), _CROSS)
        metres = np.where((metres > 0) | (nearest == _NO_READING), metres, nearest)
        for _ in range(_GAP_FILLS):
            metres = np.where(metres > 0, metres, cv2.dilate(metres, _NEIGHBOURS))
        if (unknown := scene.unknown[cells]).any():
            metres[unknown], owners[unknown] = _depth_of_unknown(unknown, metres, distance, stride / camera.fx), UNKNOWN
        rays = camera.rays(depth.shape)[:, ::stride, ::stride]
        kinds = np.array([cuboid.kind == "structure" for cuboid in scene.cuboids] + [False] * -UNKNOWN)
        return cls(camera, stride, metres, rays, owners, to_boxes(scene.cuboids), kinds.take(owners))

    def spacing(self, distance: float) -> float:
        """Between neighbouring readings at that depth."""
        return distance * self.stride / min(self.camera.fx, self.camera.fy)

    def cells_of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of (..., 3) points are in view, and their flat indices into the images."""
        return cells_of(points, self.camera, self.depth.shape, self.stride)

    def obstacles(self, step: float) -> tuple[np.ndarray, np.ndarray]:
        """(3, N) float32 points on all that is taken to be solid, and their owners: UNREAD if they were not measured.

        Behind each outline they go on along the ray, `step` apart, as far as the cuboid of the thing in front reaches.
        """
        behind = cv2.dilate(np.where(self.depth > 0, self.depth, _NO_READING), _NEIGHBOURS)
        outline = np.nonzero((self.depth > 0) & (behind > self.depth + 3 * step) & ~self.is_structure)
        start, owners = self.depth[outline], self.owners[outline]
        rays = np.vstack([self.rays[0][outline], self.rays[1][outline], np.ones_like(start)])
        end = start + np.where(owners == UNKNOWN, _DEEPEST_M, _CLUTTER_THICKNESS_M)
        end[owners >= 0] = _exits(self.boxes[owners[owners >= 0]], rays.T[owners >= 0])
        step *= 1.5
        counts = (np.clip(np.minimum(end, behind[outline]) - start, 0, _DEEPEST_M) / step).astype(int)
        ray = np.repeat(np.arange(len(counts)), counts)
        steps = 1 + np.arange(len(ray)) - (np.cumsum(counts) - counts)[ray]
        backs = rays[:, ray] * (start[ray] + step * steps)
        smooth = behind - cv2.erode(self.depth, _NEIGHBOURS) < 3 * step
        kept = np.flatnonzero((self.depth > 0) & (~(smooth & self.is_structure) | _lattice(self.depth.shape)))
        fronts = np.array([*((ray * self.depth).take(kept) for ray in self.rays), self.depth.take(kept)])
        owners = np.append(self.owners.take(kept), np.full(len(ray), UNREAD, np.int16))
        return np.concatenate([fronts, backs], axis=1, dtype=np.float32), owners


def owner_image(scene: Scene, ids: np.ndarray) -> np.ndarray:
    """int16: for each of an image of ids, the index of the scene's cuboid, or CLUTTER."""
    indices = np.full(np.iinfo(np.uint16).max + 1, CLUTTER, np.int16)
    indices[[cuboid.id for cuboid in scene.cuboids]] = np.arange(len(scene.cuboids))
    return indices.take(ids)


def cells_of(points: np.ndarray, camera: Camera, shape: tuple[int, ...], stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Which of (..., 3) points are in view, and their flat indices into an image of every `stride`-th pixel."""
    flat = points.reshape(-1, 3).copy()
    ahead = flat[:, 2] > _NEAREST_M
    flat[~ahead] = (0, 0, 1)
    columns, rows = np.rint(camera.project(flat).T / stride).clip(-1, max(shape)).astype(int)
    in_view = ahead & (columns >= 0) & (columns < shape[1]) & (rows >= 0) & (rows < shape[0])
    return in_view.reshape(points.shape[:-1]), ((rows * shape[1] + columns) * in_view).reshape(points.shape[:-1])


@lru_cache(maxsize=4)
def _lattice(shape: tuple[int, ...]) -> np.ndarray:
    """One cell in five, evenly spread: enough for a smooth table or wall."""
    rows, columns = np.indices(shape)
    return np.asarray((columns + 2 * rows) % 5 == 0)


def _depth_of_unknown(unknown: np.ndarray, metres: np.ndarray, distance: float, cell_rad: float) -> np.ndarray:
    count, regions, sizes, _ = cv2.connectedComponentsWithStats(cv2.dilate(unknown.view(np.uint8), _NEIGHBOURS))
    read = (regions > 0) & (metres > 0)
    nearest = np.full(count, np.inf)
    np.minimum.at(nearest, regions[read].astype(int), metres[read])
    nearest[nearest == np.inf] = distance
    extent = np.maximum(sizes[:, cv2.CC_STAT_WIDTH], sizes[:, cv2.CC_STAT_HEIGHT]) * cell_rad * nearest
    height = np.minimum(_UNKNOWN_SLENDERNESS * extent, _UNKNOWN_HEIGHT_M)
    return np.asarray(np.maximum(nearest - height, _NEAREST_M)[regions[unknown]])


def _exits(boxes: Boxes, rays: np.ndarray) -> np.ndarray:
    """(N,) the depth at which each of (N, 3) rays leaves its box."""
    pace = np.einsum("nij,nj->ni", boxes.axes, rays) + 1e-12
    low, high = boxes.bounds
    return np.asarray((np.where(pace > 0, high, low) / pace).min(axis=1))
