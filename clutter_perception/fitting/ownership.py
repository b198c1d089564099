"""Pixel ownership: every pixel with a reading gets one cuboid that holds it, or is clutter."""

import numpy as np

from ..compiled import float32, kernel, uint64
from ..geometry.box_kernels import slack
from ..geometry.boxes import Boxes
from ..geometry.noise import margin, surface_tolerance
from ..threads import in_halves

# An owner is an index into the boxes, or one of these. An unclaimed pixel goes to any box that holds it.
CLUTTERED, UNCLAIMED, UNREAD = -1, -2, -3
_ROUNDING_M = 2e-4  # keeps a point within the margin after float32 and after a result file


def own_pixels(
    proposed: np.ndarray, boxes: Boxes, metres: np.ndarray, rays: np.ndarray, strict: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The clutter mask and the instance image, whose ids count `boxes` from 1.

    `proposed` is each pixel's int16 owner, and `metres` is 0 without a reading. If the proposed box does not hold a
    pixel, it goes to another only if it lies in that one or on its surface: the margin would give a table the feet of
    things. A pixel that goes to none is clutter, unless `strict` is off.
    """
    images = np.empty(metres.shape, bool), np.empty(metres.shape, np.uint16)
    in_halves(_own, len(metres), proposed, boxes.padded(-_ROUNDING_M).single_precision, metres, rays, strict, images)()
    return images


@kernel
def _next_set(flags: np.ndarray, words: np.ndarray, at: int) -> int:
    """The first index from `at` on whose flag is set. `words` are the same bytes, eight at a time."""
    while not flags[at]:
        at += uint64(1) if words[at >> uint64(3)] else uint64(8) - (at & uint64(7))
    return at


@kernel
def _own(
    proposed: np.ndarray,
    boxes: np.ndarray,
    metres: np.ndarray,
    rays: np.ndarray,
    strict: bool,
    images: tuple[np.ndarray, np.ndarray],
    first_row: int,
    end_row: int,
) -> None:
    width, (clutter, instances) = metres.shape[1], images
    stray, changed = np.ones(width // 8 * 8 + 8, np.uint8), np.ones(width // 8 * 8 + 8, np.uint8)  # set past the end
    stray_words, changed_words, one = stray.view(np.uint64), changed.view(np.uint64), uint64(1)
    for row in range(first_row, end_row):
        across, down, depths, ids, cluttered = rays[0, row], rays[1, row], metres[row], instances[row], clutter[row]
        owners, start = proposed[row], uint64(0)
        for column in range(one, uint64(width)):
            changed[column] = owners[column] != owners[column - one]
        while start < width:  # a run of one owner vectorises
            k, end = owners[start], _next_set(changed, changed_words, start + one)
            if k >= 0:
                box = boxes[k]
                for at in range(start, end):
                    stray[at] = slack(box, across[at] * depths[at], down[at] * depths[at], depths[at]) < 0
            start = end
        for column in range(width):
            k, read = owners[column], depths[column] > 0
            stray[column] = read & (((k >= 0) & (stray[column] > 0)) | (k < CLUTTERED))
            ids[column], cluttered[column] = (k + 1) * (read & (k >= 0)), read & (k == CLUTTERED)
        at = _next_set(stray, stray_words, uint64(0))
        while at < width:
            best, z = -1, depths[at]
            most = float32(max(margin(z) - surface_tolerance(z), 0) if owners[at] >= 0 else 0)
            for other in range(len(boxes)):
                room = slack(boxes[other], across[at] * z, down[at] * z, z)
                best, most = other if room > most else best, max(room, most)
            ids[at], cluttered[at] = best + 1, strict & (best < 0)
            at = _next_set(stray, stray_words, at + one)
