"""Making a frame's annotated cuboids and its instance image agree."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..frame import Frame, to_metres
from ..geometry.cuboid import Cuboid
from .cuboid_files import MAX_ID, NO_ID

_SAMPLE_STEP_PX = 4
_MIN_HELD_SHARE = 0.5  # of an instance's points, for a cuboid to take its number


def _numbers_by_overlap(cuboids: list[Cuboid], frame: Frame, instances: np.ndarray) -> dict[int, int]:
    """For object cuboids without an id: position in the list to the number of the instance that they hold."""
    sample = np.s_[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX]
    metres, instances = to_metres(frame.depth[sample]), instances[sample]
    points = np.dstack([*(ray[sample] * metres for ray in frame.camera.rays(frame.depth.shape)), metres])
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
