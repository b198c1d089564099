"""Where something stands that depth does not measure: glass, black things, and things nearer than the depth range."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..compiled import kernel
from ..config import DepthConfig
from ..frame import to_metres
from ..geometry.box_kernels import ray_span
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid, to_boxes
from ..threads import beside

_COLUMNS = 160  # of the coarse image that the work is done on
_BASELINE_M = 0.09  # between a depth camera's projector and its lens, at most: it sets the width of edge shadows
_DROPOUT_RAD = 0.018  # outlines and speckles lose readings over this angle
_FEWEST_CELLS = 12
_FURNITURE_M = 0.4  # an object this long and wide may be a table
_BORDER_SHARE = 0.13  # aligning depth to colour leaves an empty band of up to this width along the image's sides
_KNOWN_RATIO = 0.3  # of a support's readings to its holes
_BEYOND_RATIO = 1.25  # of a reading's depth to a support's, for it to lie beyond that support's edge
_TRANSPARENT = 0.65
_GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))  # glass gives stray readings between its holes

# A gap in the readings is a shadow, speckle or border band; or leads off the support into the void; or is neither.
_ORDINARY, _OPEN, _ENCLOSED = range(3)


def find_unknown(
    depth: np.ndarray,
    camera: Camera,
    cuboids: Sequence[Cuboid],
    instances: np.ndarray,
    limits: DepthConfig,
    transparent: np.ndarray | None = None,
) -> np.ndarray:
    """(H, W) bool. `depth` is the camera's own image, in which -inf means too near.

    `transparent` is the probability, judged by colour, of glass or a black thing. It spans the image at any size.
    """
    stride = max(1, depth.shape[1] // _COLUMNS)
    cells = np.s_[min(stride, len(depth)) // 2 :: stride, stride // 2 :: stride]
    metres, rays = _sample(depth, cells), np.ascontiguousarray(camera.rays(depth.shape)[:, cells[0], cells[1]])
    glass = (lambda: False) if transparent is None else beside(_glass, transparent, metres.shape)
    supports = [each for each in cuboids if each.kind == "structure" or sorted(each.size)[1] > _FURNITURE_M]
    owners = instances[cells].copy()
    support = _support_depths(supports, owners, rays, metres == 0)
    across = _judge_gaps(metres, support, camera.fx / stride)
    down = _judge_gaps(metres.T.copy(), support.T.copy(), camera.fy / stride).T
    holes = (support > limits.min) & (support <= limits.max) & (np.minimum(across, down) > _ORDINARY)
    holes &= np.maximum(across, down) == _ENCLOSED
    too_near = ((metres > 0) & (metres < limits.min)) | (depth[cells] == -np.inf)
    unknown = cv2.morphologyEx(_without_specks(holes | too_near), cv2.MORPH_CLOSE, _GAP) > 0
    unknown |= glass()
    if not unknown.any():
        return np.zeros(depth.shape, bool)
    measured = {each.id for each in cuboids} - {each.id for each in supports}
    unknown[unknown] = ~np.isin(owners[unknown], list(measured))
    return cv2.resize(unknown.view(np.uint8), depth.shape[::-1], interpolation=cv2.INTER_NEAREST).view(bool)


def _sample(depth: np.ndarray, cells: tuple[slice, slice]) -> np.ndarray:
    """In metres. Registration leaves a lattice of one-pixel gaps, but in a square of four, one is always read."""
    rows, columns = (np.arange(size)[along] for size, along in zip(depth.shape, cells, strict=True))
    metres = to_metres(depth[cells])
    for down, across in ((1, 1), (1, 0), (0, 1)):
        neighbours = depth.take(rows - down, axis=0, mode="clip").take(columns - across, axis=1, mode="clip")
        metres = np.where(metres > 0, metres, to_metres(neighbours))
    return metres


def _glass(transparent: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return _without_specks(cv2.resize(transparent.astype(np.float32), shape[::-1]) > _TRANSPARENT) > 0


def _support_depths(supports: Sequence[Cuboid], owners: np.ndarray, rays: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """For each hole, the depth of the known support behind it, or 0.

    The main support is known. Another is not if it is nearly all holes: a slab through a few stray readings at the
    end of the camera's range says nothing of what is between them.
    """
    measured = [np.count_nonzero(owners == each.id) for each in supports]
    most_holes = np.array([np.inf if count == max(measured) else count / _KNOWN_RATIO for count in measured])
    return _nearest_known(to_boxes(supports).records, most_holes, rays, holes)


@kernel
def _nearest_known(boxes: np.ndarray, most_holes: np.ndarray, rays: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """The holes are put in a row first, so that the loops over them vectorise."""
    flat, across, down, count = holes.ravel(), rays[0].ravel(), rays[1].ravel(), 0
    at, x, y = np.empty(len(flat), np.uint32), np.empty(len(flat), np.float32), np.empty(len(flat), np.float32)
    for cell in range(len(flat)):
        at[count], x[count], y[count] = cell, across[cell], down[cell]
        count += flat[cell]
    hits, nearest, depths = np.empty(count, np.float32), np.zeros(count, np.float32), np.zeros(len(flat), np.float32)
    for k in range(len(boxes)):
        box, met = boxes[k], 0
        for i in range(count):
            enter, leave = ray_span(box, x[i], y[i], 1.0)
            hits[i] = enter if (enter > 0) & (enter <= leave) else 0.0
            met += hits[i] > 0
        for i in range(count if met < most_holes[k] else 0):
            nearest[i] = hits[i] if (hits[i] > 0) & ((hits[i] < nearest[i]) | (nearest[i] == 0)) else nearest[i]
    for i in range(count):
        depths[at[i]] = nearest[i]
    return depths.reshape(holes.shape)


def _without_specks(mask: np.ndarray) -> np.ndarray:
    if not mask.any():
        return mask.view(np.uint8)
    regions = np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.intp)
    return np.asarray((np.bincount(regions.ravel()) >= _FEWEST_CELLS)[regions] & mask).view(np.uint8)


@kernel
def first_hits(boxes: np.ndarray, rays: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """(H, W) float32: the depth at which each asked one of (2, H, W) rays first enters a box, and otherwise 0."""
    depths = np.zeros(asked.shape, np.float32)
    for row in range(asked.shape[0]):
        for column in range(asked.shape[1]):
            for k in range(len(boxes) if asked[row, column] else 0):
                enter, leave = ray_span(boxes[k], rays[0, row, column], rays[1, row, column], 1.0)
                if 0 < enter <= leave and not 0 < depths[row, column] < enter:
                    depths[row, column] = enter
    return depths


@kernel
def _judge_gaps(metres: np.ndarray, support: np.ndarray, focal: float) -> np.ndarray:
    """(H, W) what each run of missing readings along a row is: `_ORDINARY`, `_OPEN` or `_ENCLOSED`."""
    height, width = metres.shape
    gaps = np.zeros((height, width), np.uint8)
    for row in range(height):
        start, supported = 0, True
        for end in range(width + 1):
            if end < width and metres[row, end] == 0:
                supported &= support[row, end] > 0
                continue
            if end > start:
                near, far = np.inf, support[row, (start + end) // 2]
                for column in (start - 1, end):
                    if 0 <= column < width:
                        near, far = min(near, metres[row, column]), max(far, metres[row, column])
                ordinary = focal * (_DROPOUT_RAD + (_BASELINE_M * (1 / near - 1 / far) if near < far else 0.0))
                at_border = start == 0 or end == width
                deepest = support[row, start:end].max()
                leads_off = near == np.inf or (at_border and not supported) or far > _BEYOND_RATIO * deepest
                if end - start > max(ordinary, _BORDER_SHARE * width * at_border):
                    for column in range(start, end):
                        gaps[row, column] = _OPEN if leads_off else _ENCLOSED
            start, supported = end + 1, True
    return gaps
