"""What each predictor should have answered for one frame. Each function is named after its stage."""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit

from .. import stages
from ..analysis import Analysis
from ..features import Table
from ..frame import CLUTTER, OBJECT, STRUCTURE, UNLABELLED
from ..geometry.axes import pose_features
from ..geometry.boxes import MATCH_IOU, Boxes
from ..hypotheses.affinity import open_borders
from ..hypotheses.completion import moves_to, offsets_to
from ..hypotheses.objects import Hypotheses
from ..model.model import Model
from ..surfaces.borders import LENGTH
from ..surfaces.room import LEVEL_COSINE
from ..unaries.cuboid_features import describe_shape
from .labels import Labels
from .samples import Sample

_UP_COSINE, _EXACT_UP_COSINE = np.cos(np.radians((6, 1.5)))  # annotated boxes lean a little; rendered ones do not
_FULL_CELLS = 120  # a patch of this size is always worth a row
_MEASURABLE_M, _WORKING_PITCH_SINE = 1.4, np.sin(np.radians(24))
_PURE_SHARE = 0.7
_COMPLETABLE_PURITY, _COMPLETABLE_OVERLAP = 0.6, 0.15
_REFINABLE_IOU, _ELIGIBLE_MERIT = 0.25, 0.15
# The box overlap that a perfect mask stands for, where an object has no box.
_MERIT_OF_DRAWN, _MERIT_OF_GUESSED = 0.9, 0.6
_FOUND_IOU = 0.62  # in the image
_MATCH_SOFTNESS = 0.07  # in IoU
_FULL_BORDER_CELLS, _FULL_GROUP_CELLS = 12, 300
_LEAST_GROUP_WORTH, _EXACT_GROUP_WORTH, _LEAST_BOX_WORTH, _WRONG_SHAPE_WORTH = 0.2, 0.3, 0.15, 0.05
_WORTH_PER_OVERLAP = 1.5
_NO_OBJECT_OVERLAP, _CLUTTERED_GROUP = 0.3, 0.3


class Rows(NamedTuple):
    table: Table
    targets: np.ndarray  # (O, N)
    worth: np.ndarray  # (N,) in proportion to which rows are drawn, from 0 to 1


class Case(NamedTuple):
    """A sample just before a stage's predictor is asked."""

    sample: Sample
    analysis: Analysis
    features: Table  # what the stage would ask about
    model: Model  # the predictors of the earlier stages

    @property
    def labels(self) -> Labels:
        return self.sample.labels

    @property
    def rendered(self) -> bool:
        return self.sample.frame.rendered


Target = Callable[[Case], Rows | None]


def up(case: Case) -> Rows | None:
    """Each frame twice: as it is, and as if the camera had rolled."""
    if case.labels.up is None:
        return None
    directions, table = case.analysis.directions, case.features
    roll = np.random.default_rng(case.sample.frame.seed).uniform(-95, 95) * (not case.rendered)
    rolled = table | pose_features(Rotation.from_euler("z", roll, degrees=True).apply(directions))
    is_up = np.tile(directions @ case.labels.up > (_EXACT_UP_COSINE if case.rendered else _UP_COSINE), 2)
    return Rows({name: np.r_[table[name], rolled[name]] for name in table}, is_up[None], np.ones(len(is_up)))


def correct_up(analysis: Analysis, labels: Labels) -> None:
    """A frame that lies on its side would teach the later stages nothing."""
    if labels.up is not None and analysis.up @ labels.up <= _UP_COSINE:
        analysis.up = labels.up


def kinds(case: Case) -> Rows:
    cells = case.labels.kinds[:, STRUCTURE:]
    kind = STRUCTURE + cells.argmax(axis=1)
    worth = np.minimum(cells.sum(axis=1) / _FULL_CELLS, 1)
    table_top = (kind == OBJECT) & (case.features["face_normal_up"] > LEVEL_COSINE)
    worth *= ~(((kind == CLUTTER) | table_top) & _measurable(case, case.features["depth"]))
    return Rows(case.features, np.array([kind == STRUCTURE, kind == CLUTTER]), worth)


def _measurable(case: Case, depth: np.ndarray) -> np.ndarray:
    """Where room labels are ignored: they call a cup clutter and a table an object even at arm's length."""
    looks_down = -case.analysis.room.axes[2, 2] > _WORKING_PITCH_SINE
    return np.asarray((depth < _MEASURABLE_M) & case.labels.by_class & looks_down)


def affinity(case: Case) -> Rows:
    surfaces, labels = case.analysis.surfaces, case.labels
    edges = open_borders(surfaces, case.analysis.patches)
    pairs, kind, instance = surfaces.patches.pairs[edges], labels.kinds.argmax(axis=1), labels.instances.argmax(axis=1)
    thing = np.select([kind == OBJECT, kind == CLUTTER], [instance, -1 - labels.classes], np.nan)[pairs]
    pure = (labels.kinds.max(axis=1) > _PURE_SHARE * surfaces.patches.cells) & (kind != UNLABELLED)
    known = pure[pairs].all(axis=1) & (kind[pairs] != STRUCTURE).any(axis=1)
    # Chairs in a row are one blob where only their class is annotated.
    trust = 1.0 if labels.exact else 0.5 if len(labels.boxes) else 0.25
    worth = known * trust * np.minimum(surfaces.patches.borders[edges, LENGTH] / _FULL_BORDER_CELLS, 1)
    return Rows(case.features, (thing[:, 0] == thing[:, 1])[None], worth)


def wholeness(case: Case) -> Rows:
    overlap = case.labels.overlaps(case.analysis.groups)[1]
    worth = case.features["cells"] / _FULL_GROUP_CELLS + _LEAST_GROUP_WORTH + _EXACT_GROUP_WORTH * case.labels.exact
    return Rows(case.features, overlap[None], np.minimum(worth, 1))


def completion(case: Case) -> Rows | None:
    hypotheses, boxes = case.analysis.hypotheses, case.labels.boxes
    if not len(boxes):
        return None
    instance, overlap, purity = case.labels.overlaps(hypotheses.groups)
    usable = (instance < len(boxes)) & (purity > _COMPLETABLE_PURITY) & (overlap > _COMPLETABLE_OVERLAP)
    offsets = offsets_to(hypotheses.seen, boxes[instance.clip(max=len(boxes) - 1)], case.features)
    worth = overlap**3 / 2 if case.rendered else np.minimum(_WORTH_PER_OVERLAP * overlap, 1)
    return Rows(case.features, offsets, usable * worth)


def plausibility(case: Case) -> Rows:
    """Annotated shapes against those of groups that are no object."""
    real, hypotheses = case.labels.boxes, case.analysis.hypotheses
    wrong = hypotheses.seen[case.labels.overlaps(hypotheses.groups)[1] < _NO_OBJECT_OVERLAP]
    is_real = np.arange(len(real) + len(wrong)) < len(real)
    shapes = describe_shape(Boxes.concatenate([real, wrong]))
    return Rows(shapes, is_real[None], np.where(is_real, 1, _WRONG_SHAPE_WORTH))


def merit(case: Case) -> Rows | None:
    if not (case.labels.exact or len(case.labels.boxes)):
        return None
    table = case.features
    worth = np.minimum(_LEAST_BOX_WORTH + _WORTH_PER_OVERLAP * table["wholeness"], 1)
    worth *= ~((table["mean_clutter"] > _CLUTTERED_GROUP) & _measurable(case, table["mean_depth"]))
    return Rows(table, true_merit(case.analysis.hypotheses, case.labels)[None], worth)


def true_merit(hypotheses: Hypotheses, labels: Labels) -> np.ndarray:
    """From 0 to 1. An object without a box is no negative example: its mask stands in."""
    instance, in_image, _ = labels.overlaps(hypotheses.groups)
    in_space, boxed = labels.best_iou(hypotheses.boxes), instance < len(labels.boxes)
    if labels.exact:
        # Half an object is worth little. It is found once it is mostly covered, and beyond that, exactness counts.
        found = expit((in_image - _FOUND_IOU) / _MATCH_SOFTNESS)
        return np.asarray((found + in_image**3) / 2 * np.where(boxed, (in_space + 3) / 4, _MERIT_OF_DRAWN))
    # Furniture is never fitted exactly, so what counts is whether it is matched.
    overlap = np.maximum(in_space, ~boxed * _MERIT_OF_GUESSED * in_image)
    return np.asarray(expit((overlap - MATCH_IOU) / _MATCH_SOFTNESS))


def refinement(case: Case) -> Rows | None:
    """From every hypothesis that the CRF might have chosen, and that is near an annotated cuboid."""
    hypotheses, boxes = case.analysis.hypotheses, case.labels.boxes
    if not len(boxes):
        return None
    overlaps = hypotheses.boxes.iou(boxes)
    near = np.flatnonzero((overlaps.max(axis=1) > _REFINABLE_IOU) & (hypotheses.table["merit"] > _ELIGIBLE_MERIT))
    other = _had_chosen(case.analysis, near)
    chosen = other.chosen
    offsets = moves_to(chosen.boxes, boxes[overlaps[near].argmax(axis=1)]) / chosen.boxes.diagonal
    worth = chosen.table["merit"] / 2 if case.rendered else np.ones(len(near))
    return Rows(stages.completed_features(other), offsets, worth)


def score(case: Case) -> Rows | None:
    """Whether each chosen cuboid is a match, where the annotation can tell. Its good rivals teach that too."""
    hypotheses, labels = case.analysis.hypotheses, case.labels
    if not len(labels.boxes):
        return None
    chosen = case.analysis.labelling.active[: len(hypotheses)]
    worth = np.where(chosen, 1, hypotheses.table["merit"].clip(0, 1) / (1 + 3 * case.rendered))
    other = _had_chosen(case.analysis, np.arange(len(hypotheses)))
    features = stages.completed_features(other)
    stages.refine_boxes(other, features, case.model.predictors["refinement"](features))
    matched = labels.best_iou(other.chosen.boxes) >= MATCH_IOU
    told = matched | labels.judged(other.chosen.boxes, other.surfaces.patches.centre)
    return Rows(other.chosen.table | {"chosen": chosen}, matched[None], told * worth)


def _had_chosen(analysis: Analysis, indices: np.ndarray) -> Analysis:
    """A copy in which the CRF chose these hypotheses."""
    other = copy(analysis)
    other.chosen = analysis.hypotheses.subset(indices)
    return other
