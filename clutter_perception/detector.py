"""The method, from one frame to its scene."""

import time
from collections.abc import Sequence
from os import PathLike

import numpy as np

from .compiled import watch_for_compiling
from .config import Config
from .crf.inference import Solver
from .crf.potentials import build_crf
from .errors import ClutterError
from .frame import check_depth_unit, check_images, to_metres
from .geometry.camera import Camera
from .hypotheses.context import classify, describe_context
from .hypotheses.objects import propose_objects
from .hypotheses.refinement import describe_chosen, refine
from .hypotheses.structure import propose_slabs
from .model.model import Model
from .model.store import load_model
from .result import assemble, featureless_scene
from .scene import Scene
from .surfaces.grid import resample
from .surfaces.patch_features import describe_patches
from .surfaces.room import estimate_up, find_room
from .surfaces.segmentation import find_surfaces
from .threads import limit_threads

_LEAST_CELLS = 16  # with fewer readings there is no surface to speak of


class Detector:
    """Finds cuboids and clutter. One thread at a time may use a detector."""

    def __init__(self, model: str | PathLike[str] | Model | None = None, config: Config | None = None) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        self.config = config or Config()
        self._solver = Solver()
        self.warm_up()

    def detect(self, rgb: np.ndarray, depth: np.ndarray, camera: Camera, up: Sequence[float] | None = None) -> Scene:
        """`rgb` is (H, W, 3) uint8. `depth` is aligned to it, in uint16 millimetres or float metres.

        `up` points against gravity in the optical frame. Without it, the frame itself tells.
        """
        model, config, clock = self.model, self.config, _Stopwatch()
        check_images(rgb, depth)
        check_depth_unit(depth, depth.dtype.name)
        given_up = None if up is None else _unit(up)
        limit_threads(config.threads)
        metres = to_metres(depth)
        grid, lab = resample(rgb, metres, camera, config.depth.min, config.depth.max)
        if np.count_nonzero(grid.nearness) < _LEAST_CELLS:
            return featureless_scene(metres, config.depth, given_up)

        surfaces = find_surfaces(grid, lab)
        room = find_room(surfaces, estimate_up(surfaces.faces, model.up) if given_up is None else given_up)
        clock.lap("surfaces")
        guess = classify(describe_patches(surfaces, room), model.kinds)
        clock.lap("descriptors")
        objects, same = propose_objects(surfaces, room, guess, model, config.hypotheses)
        clock.lap("hypotheses")
        patches = classify(describe_context(surfaces, guess, same, objects), model.context)
        slabs = propose_slabs(surfaces, room.axes, patches["structure"])
        crf = build_crf(surfaces.patches, patches, objects, slabs, config.crf)
        clock.lap("potentials")
        labelling, status = self._solver.solve(crf.problem, model.weights, config.crf)
        clock.lap("inference")
        active = np.flatnonzero(labelling.active[: len(objects.boxes)])
        chosen = refine(describe_chosen(surfaces, room, guess, objects, active), model.refinement, config.hypotheses)
        cuboids, clutter, instances = assemble(
            metres, camera, surfaces, room, patches, chosen, slabs, crf, labelling, model.score, config
        )
        clock.lap("result")
        lightness = float(lab[0].mean())
        return Scene(cuboids, clutter, instances, tuple(room.axes[2].tolist()), status, clock.laps, lightness)

    def warm_up(self) -> None:
        """Load or compile the loops now, not on the first frame. This also checks the model's feature names."""
        config, self.config = self.config, Config(threads=self.config.threads)
        try:
            with watch_for_compiling():
                self.detect(*_box_on_table())
        finally:
            self.config = config


class _Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now


def _unit(up: Sequence[float]) -> np.ndarray:
    vector = np.asarray(up, np.float64)
    if vector.shape != (3,) or not 0 < np.linalg.norm(vector) < np.inf:
        raise ClutterError(f"up must be three finite numbers, not all zero: {up}")
    return vector / np.linalg.norm(vector)


def _box_on_table() -> tuple[np.ndarray, np.ndarray, Camera]:
    rgb, depth = np.full((192, 256, 3), 200, np.uint8), np.full((192, 256), 900, np.uint16)
    rgb[70:110, 100:150], depth[70:110, 100:150] = (200, 40, 40), 800
    return rgb, depth, Camera(210, 210, 127.5, 95.5)
