"""What a planner asks about an object: what it rests on and bears, how much of it was seen, and whether it is round."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..frame import to_metres
from ..geometry.boxes import Boxes
from ..geometry.camera import Camera
from ..geometry.cuboid import to_boxes
from ..geometry.noise import margin
from ..scene import Scene
from .cylinders import Cylinder, find_cylinders
from .space import cells_of, owner_image

_COLUMNS = 240  # of the coarse image that the work is done on, at most twice over
_READINGS = 96  # of each object
_PROBES = np.array(list(itertools.product(np.linspace(-0.8, 0.8, 5), repeat=3)))  # in a cuboid, in half sizes
_LEVEL_COSINE = 0.8
_LEAST_SHARE = 0.1  # of an object that lies over another, for it to rest there
_MOST_SHARE = 0.8
_RAISED_M = 0.006
_EDGE_CELLS = 2


@dataclass(frozen=True)
class ObjectFacts:
    rests_on: tuple[int, ...]  # ids of objects and structure, the main support first
    bears: tuple[int, ...]  # ids of the objects that rest on it or lie in it
    seen: float  # from 0 to 1: the share of its outline that nothing hides
    cut_off: bool  # the image's edge cuts it, so it may be larger than its cuboid
    cylinder: Cylinder | None  # if it is round, like a can or a bottle


def describe_objects(scene: Scene, depth: np.ndarray, camera: Camera) -> dict[int, ObjectFacts]:
    """The facts of each object, by id. `depth` is the image that gave the scene."""
    objects = np.flatnonzero([cuboid.kind == "object" for cuboid in scene.cuboids])
    if not len(objects):
        return {}
    boxes, (stride, metres, owners, readings, read) = to_boxes(scene.cuboids), _sample(scene, depth, camera, objects)
    probes = boxes.center[objects, None] + (_PROBES * boxes.half[objects, None]) @ boxes.axes[objects]
    readings[~read] = probes[~read][:, np.linspace(0, len(_PROBES) - 1, _READINGS).astype(int)]

    in_view, probed = cells_of(probes, camera, metres.shape, stride)
    own = in_view & (owners.take(probed) == objects[:, None])
    covered = ~own & (~in_view | ((metres.take(probed) > 0) & (metres.take(probed) < probes[..., 2] - _RAISED_M)))
    seen = own.sum(axis=1) / np.maximum((own | covered).sum(axis=1), 1)
    cut_off = np.isin(objects, _on_the_edge(owners, metres > 0)) | (~read & ~in_view.all(axis=1))

    shares = _support_shares(boxes, objects, readings, np.array(scene.up) / np.linalg.norm(scene.up))
    cylinders = find_cylinders(boxes[objects], readings)
    ids = np.array([cuboid.id for cuboid in scene.cuboids])
    return {
        int(ids[index]): ObjectFacts(
            tuple(ids[np.argsort(-shares[row], kind="stable")[: np.count_nonzero(shares[row])]].tolist()),
            tuple(ids[objects[shares[:, index] > 0]].tolist()),
            round(float(seen[row]), 2),
            bool(cut_off[row]),
            cylinders[row] if read[row] else None,
        )
        for row, index in enumerate(objects)
    }


def cylinders_among(scene: Scene, depth: np.ndarray, camera: Camera, ids: Collection[int]) -> dict[int, Cylinder]:
    """Which of these objects `describe_objects` would call cylinders, by id, for less work."""
    objects = np.flatnonzero([cuboid.id in ids for cuboid in scene.cuboids])
    cuboids, sample = [scene.cuboids[index] for index in objects], _sample(scene, depth, camera, objects)
    found = zip(cuboids, find_cylinders(to_boxes(cuboids), sample.readings), sample.read, strict=True)
    return {cuboid.id: cylinder for cuboid, cylinder, read in found if cylinder and read}


class _Sample(NamedTuple):
    stride: int  # of the two coarse images
    metres: np.ndarray
    owners: np.ndarray  # indices of cuboids
    readings: np.ndarray  # (K, _READINGS, 3) points on each object
    read: np.ndarray  # (K,) whether it has any


def _sample(scene: Scene, depth: np.ndarray, camera: Camera, objects: np.ndarray) -> _Sample:
    stride = max(1, depth.shape[1] // _COLUMNS)
    cells = np.s_[::stride, ::stride]
    metres = to_metres(depth[cells])
    owners = np.where(metres > 0, owner_image(scene, scene.instances[cells]), -1)
    pixels, read = _own_pixels(owners, objects, len(scene.cuboids))
    x, y = (ray[cells][pixels] for ray in camera.rays(depth.shape))
    return _Sample(stride, metres, owners, np.stack([x, y, np.ones_like(x)], axis=2) * metres[pixels][..., None], read)


def _own_pixels(owners: np.ndarray, objects: np.ndarray, count: int) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """(K, _READINGS) rows and columns spread over each object, and (K,) whether it has any."""
    is_object = np.zeros(count + 1, bool)
    is_object[objects] = True
    pixels = np.flatnonzero(is_object.take(owners))
    pixels = pixels[np.argsort(owners.take(pixels), kind="stable")]
    start, end = (np.searchsorted(owners.take(pixels), objects, side) for side in ("left", "right"))
    spread = (
        np.arange(_READINGS) + np.arange(_READINGS) * 0.618 % 1
    ) / _READINGS  # uneven, so as not to follow columns
    chosen = np.append(pixels, 0)[start[:, None] + (spread * (end - start)[:, None]).astype(int)]
    return np.unravel_index(chosen, owners.shape), end > start


def _on_the_edge(owners: np.ndarray, read: np.ndarray) -> np.ndarray:
    """The owners along the image's sides. The empty band that aligning depth leaves does not count as image."""
    found = []
    for axis, image in ((1, owners), (0, owners.T)):
        lines, band = np.flatnonzero(read.any(axis=axis)), len(image) // 8
        first, last = (min(lines[0], band), max(lines[-1], len(image) - 1 - band)) if len(lines) else (0, 0)
        found += [image[first : first + _EDGE_CELLS].ravel(), image[last + 1 - _EDGE_CELLS : last + 1].ravel()]
    return np.concatenate(found)


def _support_shares(boxes: Boxes, objects: np.ndarray, readings: np.ndarray, up: np.ndarray) -> np.ndarray:
    """(objects, boxes) the share of each object that rests on each cuboid, by plumb lines through its readings."""
    slack = margin(np.abs(boxes.center[objects, 2]))
    heights, reach = boxes.center @ up, boxes.reach(up)
    near = (boxes.diagonal[objects] / 2 + slack)[:, None] > boxes.outside(boxes.center[objects]).T
    near[np.arange(len(objects)), objects] = False
    rows, lower = np.nonzero(near)
    upper, slack = objects[rows], slack[rows, None]
    own_low, own_high = _plumb_spans(boxes[objects], readings, up)
    underside = np.where(own_low <= own_high, np.minimum(own_low, 0), np.nan)[rows]
    low, high = _plumb_spans(boxes[lower], readings[rows], up)
    over = low <= high
    touching = over & (high > underside - slack) & (low < underside + slack)
    on = (touching & (high < -_RAISED_M / 2) & (low < underside - _RAISED_M)).mean(axis=1)

    # What lies in a bowl, or whose cuboid was extended down through its support, is over it as a whole.
    footprint = boxes.volume / reach
    within = (touching.mean(axis=1) > _MOST_SHARE) & (footprint[lower] > 1.3 * footprint[upper])
    on = np.where(within, touching.mean(axis=1), on)
    is_object = np.isin(lower, objects)
    shares = np.zeros(near.shape)
    shares[rows, lower] = on * is_object * (on >= _LEAST_SHARE)
    shares[:, objects] *= shares[:, objects] > shares[:, objects].T

    # Structure bears an object if it is level and its top is at the object's lowest point.
    normals = boxes.axes[np.arange(len(boxes)), boxes.half.argmin(axis=1)]
    lowest = (heights - reach)[upper, None] - readings[rows] @ up
    beneath = (over & (high > lowest - slack) & (high < 0)).mean(axis=1) * (np.abs(normals @ up) > _LEVEL_COSINE)[lower]
    free = 1 - shares.sum(axis=1)[rows]
    shares[rows, lower] += beneath * free * (~is_object & (beneath >= _LEAST_SHARE) & (free > 1 - _MOST_SHARE))
    return shares


def _plumb_spans(boxes: Boxes, points: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(K, N) heights above (K, N, 3) points at which plumb lines enter and leave K boxes. They miss unless in order."""
    pace = 1 / (boxes.axes @ up + 1e-9)[..., None]
    middle = boxes.axes @ (boxes.center[:, None] - points).transpose(0, 2, 1) * pace
    spread = boxes.half[..., None] * np.abs(pace)
    return (middle - spread).max(axis=1), (middle + spread).min(axis=1)
