"""The method, from one frame to its scene."""

import time
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import numpy as np

from . import stages
from .analysis import Analysis, Images, Prediction, Stage, Step
from .config import Config
from .errors import ClutterError
from .frame import check_depth_unit, check_images
from .geometry.camera import Camera
from .model.model import Model
from .model.store import load_model
from .precompiling import precompile
from .scene import Scene
from .threads import using_threads

_HEAP_BYTES = 24 << 20

# Khan et al., CVPR 2015. Detection runs these in order, and so does training, which fits each predictor on the way.
STAGES: tuple[Stage, ...] = (
    # Section 4: superpixels and planar faces, and the room that they lie in.
    Step("surfaces", "surfaces", stages.segment),
    Prediction("up", "surfaces", stages.direction_features, stages.choose_up),
    Step("room", "surfaces", stages.orient_room),
    # Section 3.3: from its descriptors, a first guess at whether each patch is structure, an object or clutter.
    Prediction("kinds", "descriptors", stages.patch_features, stages.guess_kinds),
    # Section 4: cuboid hypotheses. Patches are grouped, and the best groups get a box that covers their hidden parts.
    Prediction("affinity", "hypotheses", stages.border_features, stages.group_patches),
    Prediction("wholeness", "hypotheses", stages.group_features, stages.box_best_groups),
    Prediction("completion", "hypotheses", stages.hypothesis_features, stages.complete_boxes),
    # Section 3.2.1: the cuboid features, and from them the cuboid unary.
    Prediction("plausibility", "hypotheses", stages.shape_features, stages.add_cuboid_features),
    Prediction("merit", "hypotheses", stages.hypothesis_features, stages.keep_best_hypotheses),
    # Section 3.3: the superpixel unary. The scene-bounding cuboids are grown from it.
    Prediction("context", "potentials", stages.context_features, stages.settle_kinds),
    Step("slabs", "potentials", stages.find_slabs),
    # Sections 3 and 5: the CRF, and its best labelling by a MILP.
    Step("potentials", "potentials", stages.build_potentials),
    Step("inference", "inference", stages.infer),
    # Beyond the paper: the chosen cuboids are refined, scored and measured, and given their pixels.
    Prediction("refinement", "result", stages.completed_features, stages.refine_boxes),
    Prediction("score", "result", stages.chosen_features, stages.score_objects),
    Step("scene", "result", stages.fit_scene),
)


class Detector:
    """Finds cuboids and clutter. One thread at a time may use a detector."""

    def __init__(self, model: str | PathLike[str] | Model | None = None, config: Config | None = None) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        self.config = config or Config()
        self.warm_up()

    def detect(self, rgb: np.ndarray, depth: np.ndarray, camera: Camera, up: Sequence[float] | None = None) -> Scene:
        """`rgb` is (H, W, 3) uint8. `depth` is aligned to it, in uint16 millimetres or float metres.

        `up` points against gravity in the optical frame. Without it, the frame itself tells.
        """
        started, seconds = time.perf_counter(), dict.fromkeys((stage.timer for stage in STAGES), 0.0)
        check_images(rgb, depth)
        camera.check_resolution(depth.shape)
        check_depth_unit(depth, depth.dtype.name)
        analysis = Analysis(Images.of(rgb, depth, camera, self.config.depth), self.config, _unit(up))
        try:
            with using_threads(self.config.threads):
                for stage in STAGES:
                    stage.run(analysis, self.model)
                    seconds[stage.timer] += time.perf_counter() - started - sum(seconds.values())
        except stages.FeaturelessError:
            return _all_clutter(analysis)
        return replace(analysis.scene, seconds=seconds)

    def warm_up(self) -> None:
        """Load or compile the loops now, not on the first frame. This also checks the model's feature names."""
        precompile("detector")
        # Once glibc has freed a block this large, it keeps a frame's memory for the next, which saves page faults.
        np.empty(_HEAP_BYTES, np.uint8)
        config, self.config = self.config, Config(threads=self.config.threads)
        try:
            self.detect(*_box_on_table())
        finally:
            self.config = config


def _all_clutter(analysis: Analysis) -> Scene:
    metres, up = analysis.images.metres, analysis.given_up
    return Scene([], metres > 0, np.zeros(metres.shape, np.uint16), Scene.up if up is None else tuple(up.tolist()))


def _unit(up: Sequence[float] | None) -> np.ndarray | None:
    if up is None:
        return None
    vector = np.asarray(up, np.float64)
    if vector.shape != (3,) or not 0 < np.linalg.norm(vector) < np.inf:
        raise ClutterError(f"up must be three finite numbers, not all zero: {up}")
    return vector / np.linalg.norm(vector)


def _box_on_table() -> tuple[np.ndarray, np.ndarray, Camera]:
    rgb, depth = np.full((192, 256, 3), 200, np.uint8), np.full((192, 256), 900, np.uint16)
    rgb[70:110, 100:150], depth[70:110, 100:150] = (200, 40, 40), 800
    return rgb, depth, Camera(210, 210, 127.5, 95.5)
