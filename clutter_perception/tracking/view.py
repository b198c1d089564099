"""One frame's detections, and what its depth says about the existing tracks."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from ..frame import metres_per_unit
from ..geometry.boxes import CENTER, HALF
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid, cuboids_from
from ..scene import Scene
from .anchors import ANCHORS, Evidence, look_for, sample_anchors
from .glimpse import Glimpse, shows_more
from .ids import MAX_ID
from .ownership import assign_pixels, held_shares
from .track import Detection, Track


def moved_boxes(boxes: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """(N, 5, 3) boxes, transformed by a 4x4 pose."""
    moved = boxes.copy()
    moved[:, :HALF] = boxes[:, :HALF] @ pose[:3, :3].T
    moved[:, CENTER] += pose[:3, 3]
    return moved


def boxes_of(tracks: list[Track]) -> np.ndarray:
    return np.array([track.steady.box for track in tracks]).reshape(-1, 5, 3)


class View:
    """A detection's label is its index. Pixels of no cuboid have the label `len(detections)`."""

    def __init__(self, scene: Scene, depth: np.ndarray, camera: Camera, pose: np.ndarray) -> None:
        self._scene, self._camera, self._to_optical = scene, camera, np.linalg.inv(pose)
        # Not `to_metres`: here +inf, which is no return, must stay, because it shows empty space.
        self._metres = np.multiply(depth, np.float32(metres_per_unit(depth)), dtype=np.float32, order="C")
        self._rays = camera.rays(depth.shape)
        cuboids = scene.cuboids
        self._label_of_id = np.full(MAX_ID + 1, len(cuboids), np.uint16)
        self._label_of_id[[cuboid.id for cuboid in cuboids]] = np.arange(len(cuboids))
        self._anchors = sample_anchors(scene.instances, self._label_of_id, len(cuboids), self._metres, self._rays)
        self.up = pose[:3, :3] @ scene.up
        self.boxes = moved_boxes(_boxes(cuboids), pose)
        anchors = self._anchors @ pose[:3, :3].T + pose[:3, 3]
        glimpse = Glimpse.of(scene, self._metres)
        self.detections = [
            Detection(cuboid.kind, cuboid.score, box, own, glimpse, partial(shows_more, scene, cuboid.id, self._metres))
            for cuboid, box, own in zip(cuboids, self.boxes, anchors, strict=True)
        ]

    def evidence(self, tracks: list[Track]) -> Evidence:
        anchors = np.array([track.anchors for track in tracks]).reshape(-1, ANCHORS, 3)
        anchors = anchors @ self._to_optical[:3, :3].T + self._to_optical[:3, 3]
        instances = self._scene.instances
        return look_for(anchors, self._metres, self._camera, instances, self._label_of_id, len(self.detections))

    def held_shares(self, tracks: list[Track]) -> np.ndarray:
        """(tracks, detections): how much of each detection's surface each track's box holds."""
        return held_shares(moved_boxes(boxes_of(tracks), self._to_optical), self._anchors)

    def scene_of(self, tracks: list[Track], heirs: list[list[int]]) -> Scene:
        """The scene with these tracks for cuboids. `heirs` lists, per label, the tracks that may own its pixels."""
        boxes = moved_boxes(boxes_of(tracks), self._to_optical)
        table = np.full((len(heirs), max(map(len, heirs)) + 1), -1)
        for row, indices in zip(table, heirs, strict=True):
            row[: len(indices)] = indices
        ids = np.array([track.id for track in tracks], np.uint16)
        instances, clutter = assign_pixels(
            self._scene.instances, self._scene.clutter, self._label_of_id, table, boxes, ids, self._metres, self._rays
        )
        cuboids = cuboids_from(((track.id, track.kind, track.score) for track in tracks), boxes)
        return replace(self._scene, cuboids=cuboids, instances=instances, clutter=clutter)


# Converting all rotations in one call costs what one cuboid's would.
def _boxes(cuboids: list[Cuboid]) -> np.ndarray:
    boxes = np.empty((len(cuboids), 5, 3))
    if cuboids:
        boxes[:, :3] = Rotation.from_quat([cuboid.orientation for cuboid in cuboids]).as_matrix().transpose(0, 2, 1)
        boxes[:, CENTER:] = [(cuboid.center, cuboid.size) for cuboid in cuboids]
        boxes[:, HALF] /= 2
    return boxes
