"""The workspace and exclusion boxes.

Exclusions apply before detection, as a self-filter does. The workspace applies after it: the detector needs the
table and the walls around the objects, and an object on the border keeps its whole cuboid.
"""

from dataclasses import replace

import numpy as np

from ..compiled import kernel
from ..frame import metres_per_unit
from ..geometry.boxes import outside
from ..geometry.camera import Camera
from ..geometry.overlap import iou_matrix
from ..scene import Scene
from .settings import UNLIMITED_M


def optical_boxes(numbers: tuple[float, ...], pose: np.ndarray) -> np.ndarray:
    """Bounds in the frame that `pose` leads to, as (N, 5, 3) boxes in the optical frame. Empty ones are left out."""
    rotation, origin = pose[:3, :3], pose[:3, 3]
    boxes = [
        np.vstack([rotation, ((low + high) / 2 - origin) @ rotation, (high - low) / 2])
        for low, high in np.reshape(numbers, (-1, 2, 3))
        if (high > low).all()
    ]
    return np.reshape(boxes, (-1, 5, 3))


@kernel
def _within(depth: np.ndarray, scale: float, rays: np.ndarray, boxes: np.ndarray, asked: np.ndarray) -> np.ndarray:
    inside = np.zeros(depth.shape, np.bool_)
    for box in boxes:
        for row in range(depth.shape[0]):
            for column in range(depth.shape[1]):
                if asked[row, column]:
                    z = depth[row, column] * scale
                    inside[row, column] |= outside(box, rays[0, row, column] * z, rays[1, row, column] * z, z) <= 0
    return inside


def _pixels_in(boxes: np.ndarray, depth: np.ndarray, camera: Camera, asked: np.ndarray) -> np.ndarray:
    return _within(depth, metres_per_unit(depth), camera.rays(depth.shape), boxes, asked)


def without_exclusions(
    depth: np.ndarray, camera: Camera, exclusions: tuple[float, ...], pose: np.ndarray
) -> np.ndarray:
    """Depth with no reading inside the boxes."""
    boxes = optical_boxes(exclusions, pose)
    if not len(boxes):
        return depth
    return np.where(_pixels_in(boxes, depth, camera, depth > 0), depth.dtype.type(0), depth)


def within_workspace(scene: Scene, depth: np.ndarray, camera: Camera, workspace: tuple[float, ...],
                     exclusions: tuple[float, ...], pose: np.ndarray) -> Scene:  # fmt: skip
    """The cuboids that reach into the workspace, and the clutter inside it.

    An object centred in an exclusion box would enclose the robot, so what is seen of it becomes clutter.
    """
    robot = optical_boxes(exclusions, pose)
    if not len(robot) and max(workspace[:3]) <= -UNLIMITED_M and min(workspace[3:]) >= UNLIMITED_M:
        return scene
    space = optical_boxes(workspace, pose)
    reaching = iou_matrix(np.reshape([cuboid.box for cuboid in scene.cuboids], (-1, 5, 3)), space)[:, 0] > 0
    kept = [
        cuboid
        for cuboid, reaches in zip(scene.cuboids, reaching, strict=True)
        if reaches and not (cuboid.kind == "object" and any(outside(box, *cuboid.center) < 0 for box in robot))
    ]
    instances, unowned = scene.instances, scene.clutter
    if len(kept) < len(scene.cuboids):
        instances = instances * owned_by([cuboid.id for cuboid in kept], instances)
        unowned = unowned | (instances != scene.instances)
    return replace(scene, cuboids=kept, instances=instances, clutter=_pixels_in(space, depth, camera, unowned))


def owned_by(ids: list[int], instances: np.ndarray) -> np.ndarray:
    """(H, W) bool: the pixels of these cuboids."""
    chosen = np.zeros(np.iinfo(np.uint16).max + 1, bool)
    chosen[ids] = True
    return chosen.take(instances)
