"""What each ensemble learns from one frame. In order, the lessons also take the frame through the detector."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit

from ..config import Config
from ..features import Table, compact
from ..frame import CLUTTER, OBJECT, STRUCTURE, UNLABELLED
from ..geometry.axes import pose_features
from ..geometry.overlap import MATCH_IOU, iou_matrix
from ..hypotheses.affinity import describe_pairs, open_borders
from ..hypotheses.completion import moves_to, offsets_to, scales
from ..hypotheses.context import describe_context, kinds_of
from ..hypotheses.cuboid_features import describe_shape
from ..hypotheses.objects import box_groups, complete_boxes, group_patches, keep_best
from ..hypotheses.refinement import describe_chosen
from ..model.trees import Ensemble
from ..surfaces.borders import LENGTH
from ..surfaces.patch_features import describe_patches
from ..surfaces.room import directions_of_up, estimate_up, find_room
from .samples import Sample

Trees = Mapping[str, Ensemble]

_UP_COSINE, _EXACT_UP_COSINE = np.cos(np.radians((6, 1.5)))  # annotated boxes lean a little; rendered ones do not
_FULL_CELLS = 120  # a patch of this size is always worth a row
_MEASURABLE_M, _WORKING_PITCH_SINE = 1.4, np.sin(np.radians(24))
_LEVEL_COSINE = 0.9
_PURE_SHARE = 0.7
_COMPLETABLE_PURITY, _COMPLETABLE_OVERLAP = 0.6, 0.15
_REFINABLE_IOU, _ELIGIBLE_MERIT = 0.25, 0.15
# The box overlap that a perfect mask stands for, where an object has no box.
_MERIT_OF_DRAWN, _MERIT_OF_GUESSED = 0.9, 0.6
_MATCH_SOFTNESS = 0.07  # in IoU
_FULL_BORDER_CELLS, _FULL_GROUP_CELLS = 12, 300
_LEAST_GROUP_WORTH, _EXACT_GROUP_WORTH, _LEAST_BOX_WORTH, _WRONG_SHAPE_WORTH = 0.2, 0.3, 0.15, 0.05
_WORTH_PER_OVERLAP = 1.5
_NO_OBJECT_OVERLAP, _CLUTTERED_GROUP = 0.3, 0.3


class Rows(NamedTuple):
    table: Table
    targets: np.ndarray  # (O, N)
    worth: np.ndarray  # (N,) in proportion to which rows are drawn, from 0 to 1


Lesson = Callable[[Sample, Trees, Config], Rows | None]


def up(sample: Sample, trees: Trees, config: Config) -> Rows | None:
    """Each frame twice: as it is, and as if the camera had rolled."""
    if sample.labels.up is None:
        return None
    candidates, table = directions_of_up(sample.surfaces.faces)
    roll = np.random.default_rng(sample.seed).uniform(-95, 95) * (not sample.rendered)
    rolled = table | pose_features(Rotation.from_euler("z", roll, degrees=True).apply(candidates))
    is_up = np.tile(candidates @ sample.labels.up > (_EXACT_UP_COSINE if sample.rendered else _UP_COSINE), 2)
    return Rows({name: np.r_[table[name], rolled[name]] for name in table}, is_up[None], np.ones(len(is_up)))


def kinds(sample: Sample, trees: Trees, config: Config) -> Rows:
    surfaces, known = sample.surfaces, sample.labels.up
    estimate = estimate_up(surfaces.faces, trees["up"])
    sample.room = find_room(surfaces, estimate if known is None or estimate @ known > _UP_COSINE else known)
    sample.shelve_patches(compact(describe_patches(surfaces, sample.room)))
    return _kind_rows(sample, sample.patches)


def _kind_rows(sample: Sample, table: Table) -> Rows:
    cells = sample.labels.kinds[:, STRUCTURE:]
    kind = STRUCTURE + cells.argmax(axis=1)
    worth = np.minimum(cells.sum(axis=1) / _FULL_CELLS, 1)
    table_top = (kind == OBJECT) & (sample.patches["face_normal_up"] > _LEVEL_COSINE)
    worth *= ~(((kind == CLUTTER) | table_top) & _measurable(sample, sample.patches["depth"]))
    return Rows(table, np.array([kind == STRUCTURE, kind == CLUTTER]), worth)


def _measurable(sample: Sample, depth: np.ndarray) -> np.ndarray:
    """Where room labels are ignored: they call a cup clutter and a table an object even at arm's length."""
    return np.asarray(
        (depth < _MEASURABLE_M) & sample.labels.by_class & (-sample.room.axes[2, 2] > _WORKING_PITCH_SINE)
    )


def affinity(sample: Sample, trees: Trees, config: Config) -> Rows:
    surfaces, labels = sample.surfaces, sample.labels
    sample.guess = kinds_of(sample.patches, trees["kinds"])
    edges = open_borders(surfaces, sample.patches)
    pairs, kind, instance = surfaces.patches.pairs[edges], labels.kinds.argmax(axis=1), labels.instances.argmax(axis=1)
    thing = np.select([kind == OBJECT, kind == CLUTTER], [instance, -1 - labels.classes], np.nan)[pairs]
    pure = (labels.kinds.max(axis=1) > _PURE_SHARE * surfaces.patches.cells) & (kind != UNLABELLED)
    known = pure[pairs].all(axis=1) & (kind[pairs] != STRUCTURE).any(axis=1)
    # Chairs in a row are one blob where only their class is annotated.
    trust = 1.0 if labels.exact or len(labels.boxes) else 0.5
    worth = known * trust * np.minimum(surfaces.patches.borders[edges, LENGTH] / _FULL_BORDER_CELLS, 1)
    same = (thing[:, 0] == thing[:, 1])[None]
    return Rows(describe_pairs(surfaces, sample.patches, edges), same, worth * (2 if labels.exact else 1) / 2)


def wholeness(sample: Sample, trees: Trees, config: Config) -> Rows:
    sample.groups, table, sample.same = group_patches(
        sample.surfaces, sample.room, sample.patches, trees["affinity"], config.hypotheses
    )
    sample.group_table = compact(table)
    overlap = sample.labels.overlaps(sample.groups)[1]
    worth = table["cells"] / _FULL_GROUP_CELLS + _LEAST_GROUP_WORTH + _EXACT_GROUP_WORTH * sample.labels.exact
    return Rows(table, overlap[None], np.minimum(worth, 1))


def completion(sample: Sample, trees: Trees, config: Config) -> Rows | None:
    sample.objects = objects = box_groups(sample.surfaces, sample.room, sample.patches, sample.groups,
                                          sample.group_table, trees["wholeness"], config.hypotheses)  # fmt: skip
    del sample.groups, sample.group_table
    boxes = sample.labels.boxes
    if not len(boxes):
        return None
    instance, overlap, purity = sample.labels.overlaps(objects.groups)
    usable = (instance < len(boxes)) & (purity > _COMPLETABLE_PURITY) & (overlap > _COMPLETABLE_OVERLAP)
    offsets = offsets_to(objects.seen, boxes[instance.clip(max=len(boxes) - 1)], objects.table)
    return Rows(
        objects.table,
        offsets,
        usable * (overlap**3 / 2 if sample.rendered else np.minimum(_WORTH_PER_OVERLAP * overlap, 1)),
    )


def plausibility(sample: Sample, trees: Trees, config: Config) -> Rows:
    """Annotated shapes against those of groups that are no object."""
    real, wrong = (
        sample.labels.boxes,
        sample.objects.seen[sample.labels.overlaps(sample.objects.groups)[1] < _NO_OBJECT_OVERLAP],
    )
    is_real = np.arange(len(real) + len(wrong)) < len(real)
    return Rows(describe_shape(np.concatenate([real, wrong])), is_real[None], np.where(is_real, 1, _WRONG_SHAPE_WORTH))


def merit(sample: Sample, trees: Trees, config: Config) -> Rows | None:
    objects = complete_boxes(
        sample.surfaces, sample.patches, sample.objects, trees["completion"], trees["plausibility"], config.hypotheses
    )
    sample.objects = replace(objects, table=compact(objects.table))
    if not (sample.labels.exact or len(sample.labels.boxes)):
        return None
    worth = np.minimum(_LEAST_BOX_WORTH + _WORTH_PER_OVERLAP * objects.table["wholeness"], 1)
    worth *= ~((objects.table["mean_clutter"] > _CLUTTERED_GROUP) & _measurable(sample, objects.table["mean_depth"]))
    return Rows(objects.table, true_merit(sample)[None], worth)


def true_merit(sample: Sample) -> np.ndarray:
    """From 0 to 1. An object without one is no negative example: its mask stands in."""
    labels = sample.labels
    instance, in_image, _ = labels.overlaps(sample.objects.groups)
    in_space, boxed = labels.best_iou(sample.objects.boxes), instance < len(labels.boxes)
    if labels.exact:
        return in_image**3 * np.where(boxed, (in_space + 2) / 3, _MERIT_OF_DRAWN)  # half an object is worth little
    # Furniture is never fitted exactly, so what counts is whether it is matched.
    return np.asarray(
        expit((np.maximum(in_space, ~boxed * _MERIT_OF_GUESSED * in_image) - MATCH_IOU) / _MATCH_SOFTNESS)
    )


def context(sample: Sample, trees: Trees, config: Config) -> Rows:
    sample.objects = keep_best(sample.surfaces, sample.objects, trees["merit"], config.hypotheses)
    return _kind_rows(sample, describe_context(sample.surfaces, sample.patches, sample.same, sample.objects))


def refinement(sample: Sample, trees: Trees, config: Config) -> Rows | None:
    """From every hypothesis that the CRF might choose, and that is near an annotated cuboid."""
    objects, boxes = sample.objects, sample.labels.boxes
    if not len(boxes):
        return None
    overlaps = iou_matrix(objects.boxes, boxes)
    near = np.flatnonzero((overlaps.max(axis=1) > _REFINABLE_IOU) & (objects.table["merit"] > _ELIGIBLE_MERIT))
    chosen = describe_chosen(sample.surfaces, sample.room, sample.patches, objects, near)
    offsets = moves_to(chosen.boxes, boxes[overlaps[near].argmax(axis=1)]) / scales(chosen.boxes)
    return Rows(chosen.table, offsets, chosen.table["merit"] / 2 if sample.rendered else np.ones(len(near)))
