"""Which points the tracked boxes hold."""

import numpy as np

from ..compiled import kernel
from ..geometry.boxes import CENTER, HALF, outside
from ..geometry.cuboid import MARGIN_M, MARGIN_PER_DEPTH

_ROUNDING_M = 1e-5  # so that `Cuboid.holds` agrees, whatever precision it is given


@kernel
def held_shares(boxes: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """(boxes, labels): the share of each label's anchors that each box holds. All in the optical frame."""
    shares = np.zeros((len(boxes), len(anchors)))
    for label in range(len(anchors)):
        points = anchors[label, : np.sum(anchors[label, :, 2] > 0)]
        for index in range(len(boxes)):
            box, held = boxes[index], 0
            for i in range(len(points)):
                x, y, z = points[i, 0], points[i, 1], points[i, 2]
                held += outside(box, x, y, z) <= MARGIN_M + MARGIN_PER_DEPTH * z
            shares[index, label] = held / max(len(points), 1)
    return shares


@kernel
def assign_pixels(instances: np.ndarray, clutter: np.ndarray, label_of_id: np.ndarray, heirs: np.ndarray,
                  boxes: np.ndarray, ids: np.ndarray, metres: np.ndarray,
                  rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """The new instance and clutter images.

    Row `label` of `heirs` lists the boxes that may own that label's pixels, best first, and ends with -1.
    A pixel goes to the first that holds its point, and is otherwise clutter.
    """
    height, width = instances.shape
    owners, unowned = np.zeros((height, width), np.uint16), np.zeros((height, width), np.bool_)
    planes = np.empty((len(boxes), 3, 5), np.float32)  # per axis: its direction, the centre along it, the reach
    for index in range(len(boxes)):
        for axis in range(3):
            planes[index, axis, :3] = boxes[index, axis]
            planes[index, axis, 3] = np.sum(boxes[index, axis] * boxes[index, CENTER])
            planes[index, axis, 4] = boxes[index, HALF, axis] + MARGIN_M - _ROUNDING_M
    for row in range(height):
        start, ids_in, cluttered = 0, instances[row], clutter[row]
        while start < width:  # runs of one label, across holes, let the inner loop vectorise
            end = start + 1
            while end < width and (ids_in[end] == ids_in[start] or not (ids_in[end] or cluttered[end])):
                end += 1
            for index in heirs[label_of_id[ids_in[start]]]:
                if index < 0:
                    break
                _claim(planes[index], ids[index], rays[0, row, start:end], rays[1, row, start:end],
                       metres[row, start:end], owners[row, start:end])  # fmt: skip
            start = end
        for column in range(width):
            counts = (ids_in[column] != 0) | cluttered[column]
            unowned[row, column] = counts & (owners[row, column] == 0)
            owners[row, column] *= counts
    return owners, unowned


@kernel
def _claim(planes: np.ndarray, id: int, x: np.ndarray, y: np.ndarray, z: np.ndarray, owners: np.ndarray) -> None:
    for i in range(len(owners)):
        free = owners[i] == 0
        for axis in range(3):
            along = (x[i] * planes[axis, 0] + y[i] * planes[axis, 1] + planes[axis, 2]) * z[i] - planes[axis, 3]
            free &= abs(along) <= planes[axis, 4] + np.float32(MARGIN_PER_DEPTH) * z[i]
        owners[i] = id if free else owners[i]
