"""The per-pixel loops of scoring. `rays` is `Camera.rays`, and boxes are `Boxes.records`."""

import numpy as np

from ..compiled import kernel
from ..geometry.box_kernels import Box, ray_span, slack

_HIDING_M = 0.005  # a point this much nearer than a box hides it


@kernel
def _hold_run(box: Box, ray_x: np.ndarray, ray_y: np.ndarray, metres: np.ndarray, held: np.ndarray) -> None:
    """Whether one box holds each of a run of pixels. A run at a time, since this loop then vectorises."""
    for i in range(len(metres)):
        z = metres[i]
        held[i] = (z > 0) & (slack(box, ray_x[i] * z, ray_y[i] * z, z) >= 0)


@kernel
def owner_image(
    claims: np.ndarray, index_of_id: np.ndarray, boxes: np.ndarray, rays: np.ndarray, metres: np.ndarray
) -> np.ndarray:
    """Per pixel, 1 + the index of the box that claims it, if that box really holds its point; else 0."""
    owners = np.zeros(claims.shape, np.int32)
    for row in range(claims.shape[0]):
        ray_x, ray_y, z, ids, owned = rays[0, row], rays[1, row], metres[row], claims[row], owners[row]
        start = 0
        while start < len(ids):
            end, index = start + 1, index_of_id[ids[start]]
            while end < len(ids) and ids[end] == ids[start]:
                end += 1
            if index > 0:
                _hold_run(boxes[index - 1], ray_x[start:end], ray_y[start:end], z[start:end], owned[start:end])
                owned[start:end] *= index
            start = end
    return owners


@kernel
def count_pixels(
    instances: np.ndarray, owners: np.ndarray, regions: np.ndarray, clutter: np.ndarray, table: np.ndarray
) -> None:
    """Add every pixel to `table[instance, owner, region, clutter]`."""
    for row in range(owners.shape[0]):
        for column in range(owners.shape[1]):
            table[instances[row, column], owners[row, column], regions[row, column], clutter[row, column]] += 1


@kernel
def held_samples(boxes: np.ndarray, rays: np.ndarray, metres: np.ndarray, step: int) -> np.ndarray:
    """(boxes, samples) bool, over every `step`th row and column."""
    ray_x, ray_y = rays[0, ::step, ::step].flatten(), rays[1, ::step, ::step].flatten()
    samples = metres[::step, ::step].flatten()
    held = np.empty((len(boxes), len(samples)), np.bool_)
    for index in range(len(boxes)):
        _hold_run(boxes[index], ray_x, ray_y, samples, held[index])
    return held


@kernel
def outline_fill(box: Box, mask: np.ndarray, rays: np.ndarray, metres: np.ndarray, step: int) -> float:
    """The share of `mask` among the pixels that would show the box if it were solid."""
    shown = filled = 0
    for row in range(0, metres.shape[0], step):
        for column in range(0, metres.shape[1], step):
            enter, leave = ray_span(box, rays[0, row, column], rays[1, row, column], 1.0)
            if enter < leave and metres[row, column] > max(0.0, enter - _HIDING_M):
                shown += 1
                filled += mask[row, column]
    return filled / shown if shown else 0.0
