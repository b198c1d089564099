"""Where the planner's boxes come from: the detector, the Open3D baseline, or the truth."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clutter_perception import Config, Cuboid, Detector, Scene
from clutter_perception.fitting.ownership import UNCLAIMED, own_pixels
from clutter_perception.fitting.unknown import find_unknown
from clutter_perception.frame import to_metres
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.cuboid import to_boxes, to_cuboids
from clutter_perception.training.rendering import RenderedFrame

from .cell import Cell

Method = Callable[[Cell, RenderedFrame], Scene]
METHODS = ("detector", "baseline", "truth")


def make_method(name: str, model: str | None) -> Method:
    """All are told which way is up, as a robot's own transforms would tell them."""
    if name == "detector":
        detector = Detector(model, Config(threads=1))
        return lambda _, frame: detector.detect(frame.rgb, frame.depth, frame.camera, frame.up)
    return _baseline if name == "baseline" else _truth


def _baseline(_: Cell, frame: RenderedFrame) -> Scene:
    from .. import baseline  # Open3D is needed for this alone

    baseline.seed()
    cuboids = baseline.detect(frame.depth, frame.camera, baseline.TUNINGS["table"])
    return _scene(frame, cuboids, np.full(frame.depth.shape, UNCLAIMED, np.int16))


def _truth(cell: Cell, frame: RenderedFrame) -> Scene:
    """The true boxes and labels, on the same noisy depth."""
    to_optical = cell.description.view.pose.inverse()
    slabs = Boxes.concatenate(body.box.transformed(to_optical) for body in cell.structure)
    labels = [(number + 1, "structure", 1.0) for number in range(len(slabs))]
    unclaimed = np.full(frame.depth.shape, UNCLAIMED, np.int16)
    proposed = _scene(frame, cuboids := to_cuboids(labels, slabs), unclaimed).instances.astype(np.int16) - 1
    for cuboid in frame.cuboids:
        proposed[frame.instances == cuboid.id] = len(cuboids)
        cuboids.append(replace(cuboid, id=len(cuboids) + 1))
    return _scene(frame, cuboids, np.where(proposed < 0, unclaimed, proposed))


def _scene(frame: RenderedFrame, cuboids: list[Cuboid], proposed: np.ndarray) -> Scene:
    clutter, instances = own_pixels(
        proposed, to_boxes(cuboids), to_metres(frame.depth), frame.camera.rays(proposed.shape)
    )
    unknown = find_unknown(frame.depth, frame.camera, cuboids, instances, Config().depth)
    return Scene(cuboids, clutter, instances, frame.up, unknown=unknown)
