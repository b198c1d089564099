"""A frame's two images, for the published boxes in place of the detected ones."""

import numpy as np

from ..compiled import kernel
from ..fitting.ownership import CLUTTERED, UNCLAIMED, own_pixels
from ..geometry.boxes import Boxes
from .view import View


def paint(
    view: View, boxes: Boxes, ids: list[int], owners: list[int], missed: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The clutter mask and the instance image, for boxes in the optical frame.

    `owners` proposes one for each detection's pixels. The `missed` boxes may also take what was called clutter.
    """
    scene, rays = view.scene, view.camera.rays(view.metres.shape)
    images = np.ascontiguousarray(scene.instances, np.uint16), np.ascontiguousarray(scene.clutter, bool)
    proposed, metres = _propose(*images, view.metres, view.label_of_id, np.array([*owners, CLUTTERED], np.int16))
    if missed:
        at = np.flatnonzero(scene.clutter)[None]
        offered, their_rays = np.full(at.shape, UNCLAIMED, np.int16), np.ascontiguousarray(rays.reshape(2, -1)[:, at])
        their_rays.flags.writeable = False  # as the camera's are, so that one compiled kernel serves both
        _, taken = own_pixels(offered, boxes[missed], metres.take(at), their_rays)
        proposed.put(at, np.array([CLUTTERED, *missed], np.int16)[taken])
    clutter, instances = own_pixels(proposed, boxes, metres, rays)
    _renumber(instances.reshape(-1), np.array([0, *ids], np.uint16))
    return clutter, instances


@kernel
def _propose(
    instances: np.ndarray, clutter: np.ndarray, metres: np.ndarray, label_of_id: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's proposed owner, and its depth if the detector took that to be in range."""
    proposed, used = np.empty(metres.shape, np.int16), np.empty_like(metres)
    for row in range(metres.shape[0]):
        for column in range(metres.shape[1]):
            proposed[row, column] = owners[label_of_id[instances[row, column]]]
        for column in range(metres.shape[1]):
            used[row, column] = metres[row, column] * ((instances[row, column] != 0) | clutter[row, column])
    return proposed, used


@kernel
def _renumber(numbers: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(numbers)):
        numbers[i] = table[numbers[i]]
