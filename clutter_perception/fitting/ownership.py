"""Pixel ownership: every pixel with a reading gets one cuboid that holds it, or is clutter."""

import numpy as np

from ..compiled import float32, kernel, uint64
from ..geometry.box_kernels import slack
from ..geometry.boxes import Boxes

# An owner is an index into the boxes, or one of these. An unclaimed pixel goes to any box that holds it.
CLUTTERED, UNCLAIMED, UNREAD = -1, -2, -3
_ROUNDING_M = 2e-4  # keeps a point within the margin after float32 and after a result file


def own_pixels(
    proposed: np.ndarray, boxes: Boxes, metres: np.ndarray, rays: np.ndarray, strict: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The clutter mask and the instance image, whose ids count `boxes` from 1.

    `proposed` is each pixel's int16 owner, and `metres` is 0 without a reading. If the proposed box does not hold a
    pixel, the box that holds it best does; and if none does it is clutter, unless `strict` is off.
    """
    return _own(proposed, boxes.padded(-_ROUNDING_M).single_precision, metres, rays, strict)


@kernel
def _own(
    proposed: np.ndarray, boxes: np.ndarray, metres: np.ndarray, rays: np.ndarray, strict: bool
) -> tuple[np.ndarray, np.ndarray]:
    height, width = metres.shape
    clutter, instances = np.empty((height, width), np.bool_), np.empty((height, width), np.uint16)
    stray = np.empty(width, np.bool_)
    for row in range(height):
        across, down, depths, ids, cluttered = rays[0, row], rays[1, row], metres[row], instances[row], clutter[row]
        owners, start = proposed[row], uint64(0)
        while start < width:  # a run of one owner vectorises
            k, end = owners[start], start + uint64(1)
            while end < width and owners[end] == k:
                end += uint64(1)
            if k >= 0:
                box = boxes[k]
                for at in range(start, end):
                    stray[at] = slack(box, across[at] * depths[at], down[at] * depths[at], depths[at]) < 0
            start = end
        for column in range(width):
            k, read = owners[column], depths[column] > 0
            stray[column] = read & (((k >= 0) & stray[column]) | (k < CLUTTERED))
            ids[column], cluttered[column] = (k + 1) * (read & (k >= 0)), read & (k == CLUTTERED)
        for column in range(width):
            if stray[column]:
                best, most, z = -1, float32(0), depths[column]
                for other in range(len(boxes)):
                    room = slack(boxes[other], across[column] * z, down[column] * z, z)
                    best, most = other if room > most else best, max(room, most)
                ids[column], cluttered[column] = best + 1, strict & (best < 0)
    return clutter, instances
