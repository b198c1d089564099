"""Making a frame's annotated cuboids agree with its depth and its instance image."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..errors import ClutterError
from ..frame import Frame, to_metres
from ..geometry.cuboid import Cuboid, to_boxes
from .cuboid_files import MAX_ID, NO_ID

_SAMPLE_STEP_PX = 4
_SAMPLE = np.s_[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX]
_MIN_HELD_SHARE = 0.5  # of an instance's points, for a cuboid to take its number
# How many times farther, or nearer, than the surface in front of it a cuboid's centre may be if it holds no reading.
_MOST_RATIO, _MOST_TYPICAL_RATIO = 8.0, 2.5


def _sampled_points(frame: Frame) -> np.ndarray:
    metres = to_metres(frame.depth[_SAMPLE])
    return np.dstack([*(ray[_SAMPLE] * metres for ray in frame.camera.rays(frame.depth.shape)), metres])


def check_lengths(cuboids: list[Cuboid], frame: Frame) -> None:
    """Refuse object cuboids that are in another unit than metres, or in another frame than the camera's."""
    boxes, points = to_boxes([cuboid for cuboid in cuboids if cuboid.kind == "object"]), _sampled_points(frame)
    points = points[points[..., 2] > 0][::_SAMPLE_STEP_PX]
    if not len(boxes) or not len(points):
        return
    advice = "lengths must be in metres, in the optical frame: x right, y down, z forward"
    for box in boxes[boxes.outside(np.zeros(3)) < 0]:
        if box.holds(points).mean() > 0.99:
            raise ClutterError(
                f"an object of size {box.size.round(3).tolist()} holds the camera and all it sees; {advice}"
            )
    # A wrong unit moves a centre along its line of sight, so the reading nearest to that line is the object's.
    ranges, distances = np.linalg.norm(points, axis=1), np.linalg.norm(boxes.center, axis=1).clip(1e-9)
    measured = ranges[(boxes.center @ (points.T / ranges)).argmax(axis=1)]
    ratios = np.maximum(distances / measured, measured / distances)
    behind = boxes.center[:, 2] <= 0
    suspects = np.flatnonzero((ratios > _MOST_TYPICAL_RATIO) | behind)
    empty = [index for index in suspects if not boxes[index].holds(points).any()]
    far_out = [index for index in empty if distances[index] > _MOST_RATIO * measured[index]]
    if far_out or (len(empty) == len(boxes) and (len(boxes) > 1 or ratios[0] > _MOST_RATIO or behind[0])):
        index = (far_out or empty)[0]
        raise ClutterError(
            f"the cuboid at {boxes.center[index].round(3).tolist()} is {distances[index]:.3g} m away and holds no "
            f"reading, where depth measures {measured[index]:.3g} m; {advice}"
        )


def _numbers_by_overlap(cuboids: list[Cuboid], frame: Frame, instances: np.ndarray) -> dict[int, int]:
    """For object cuboids without an id: position in the list to the number of the instance that they hold."""
    points, instances = _sampled_points(frame), instances[_SAMPLE]
    free = (instances > 0) & (points[..., 2] > 0) & ~np.isin(instances, [cuboid.id for cuboid in cuboids])
    numbers, index, sizes = np.unique(instances[free], return_inverse=True, return_counts=True)
    waiting = [i for i, cuboid in enumerate(cuboids) if cuboid.id == NO_ID and cuboid.kind == "object"]
    held = np.zeros((len(waiting), len(numbers)))
    for row, i in enumerate(waiting):
        held[row] = np.bincount(index[cuboids[i].holds(points[free])], minlength=len(numbers))
    held[held < _MIN_HELD_SHARE * sizes] = 0
    return {waiting[row]: int(numbers[k]) for row, k in zip(*linear_sum_assignment(-held), strict=True) if held[row, k]}


def _with_ids(cuboids: list[Cuboid], known: dict[int, int], instances: np.ndarray | None) -> list[Cuboid]:
    taken = {cuboid.id for cuboid in cuboids} | set(
        () if instances is None else np.unique(instances[instances > 0]).tolist()
    )
    fresh = (number for number in itertools.count(1) if number not in taken)
    return [replace(cuboid, id=cuboid.id or known.get(i) or next(fresh)) for i, cuboid in enumerate(cuboids)]


def with_cuboids(frame: Frame, cuboids: list[Cuboid], corrected_result: bool) -> Frame:
    """Give every cuboid an id, which is its number in `instances` if it is there; leave only objects in that image.

    People correct a result's JSON and not its image. So there a pixel stays with a cuboid only if that still exists
    and holds it, and object cuboids take the free pixels that they hold.
    """
    if frame.instances is None:
        return replace(frame, cuboids=_with_ids(cuboids, {}, None))
    instances = frame.instances
    if corrected_result:
        points = frame.camera.back_project(to_metres(frame.depth))
        cuboids = _with_ids(cuboids, {}, instances)
        instances = np.zeros(instances.shape, np.uint16)
        for cuboid in cuboids:
            claimed = frame.instances == cuboid.id
            instances[claimed] = cuboid.id * cuboid.holds(points[claimed])
        for cuboid in sorted(cuboids, key=lambda cuboid: (cuboid.kind == "object", np.prod(cuboid.size))):
            free = instances == 0
            instances[free] = cuboid.id * cuboid.holds(points[free])
    else:
        cuboids = _with_ids(cuboids, _numbers_by_overlap(cuboids, frame, instances), instances)
    is_object = np.ones(MAX_ID + 1, bool)
    is_object[[cuboid.id for cuboid in cuboids if cuboid.kind == "structure"]] = False
    return replace(frame, cuboids=cuboids, instances=instances * is_object.take(instances))
