"""What the network should say about a crop, and how much each cell counts."""

from typing import NamedTuple

import cv2
import numpy as np

from ...model.network import EMBEDDING_STRIDE, KINDS, MAP_STRIDE, VOTE_CELLS
from .examples import (
    ANY_KIND,
    CLUTTER_SEGMENT,
    FIRST_OBJECT,
    MAY_BE_CLUTTER,
    MAY_BE_OBJECT,
    MAY_BE_STRUCTURE,
    NO_SUPPORT,
    SUPPORT,
    TRANSPARENT,
    Example,
)

POINTS = 160  # the cells of a crop at which the embedding is judged
_USUAL_AREA = 400  # cells of the maps; smaller objects count more for each cell
_INEXACT_WEIGHT = 0.4
_CONTACT_WEIGHT = 2.5  # outlines between two objects are rare, and the hardest to see
_SQUARE = np.ones((3, 3), np.uint8)


class Targets(NamedTuple):
    """h and w are those of the maps."""

    kinds: np.ndarray  # (3, h, w) 1 for each kind that the cell may be
    binary: np.ndarray  # (3, h, w) boundary, support, transparent
    weights: np.ndarray  # (4, h, w) of the kinds, and of each binary map
    points: np.ndarray  # (POINTS,) flat indices into the embedding
    segments: np.ndarray  # (POINTS,)
    votes: np.ndarray  # (POINTS, 3) the offset to the segment's centre, and its log radius
    trust: np.ndarray  # () the weight of the points


def make_targets(crop: Example, rng: np.random.Generator) -> Targets:
    segments, flags = (np.ascontiguousarray(crop.labels[::MAP_STRIDE, ::MAP_STRIDE, k]) for k in range(2))
    areas = np.bincount(segments.ravel(), minlength=256)
    emphasis = np.sqrt(_USUAL_AREA / areas.clip(1)).clip(1, 2.5 if crop.exact else 1).astype(np.float32)
    emphasis[:FIRST_OBJECT] = 1
    labelled = (flags & ANY_KIND) > 0
    weight = cv2.dilate(cv2.LUT(segments, emphasis), _SQUARE) * labelled

    boundary, contact, unknown = _outlines(np.ascontiguousarray(crop.labels[..., 0]))
    outline_weight = weight * ~unknown * np.where(contact, np.float32(_CONTACT_WEIGHT), np.float32(1))
    # Inside clutter, there are outlines that the labels do not show.
    outline_weight *= ((flags & MAY_BE_CLUTTER) == 0) | (boundary > 0)
    outline_weight *= 1 if crop.exact else _INEXACT_WEIGHT
    return Targets(
        np.array([(flags >> bit) & 1 for bit in range(len(KINDS))], np.float32),
        np.array([boundary, (flags & SUPPORT) > 0, (flags & TRANSPARENT) > 0], np.float32),
        np.array([weight, outline_weight, (flags & (SUPPORT | NO_SUPPORT)) > 0, weight], np.float32),
        *_points(crop, rng),
    )


def _outlines(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At the maps' size: the outlines from 0 to 1, where they part two things, and where a side is unlabelled."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    lowest, highest = cv2.erode(segments, cross), cv2.dilate(segments, cross)
    edge = lowest != highest

    def shrunk(mask: np.ndarray) -> np.ndarray:
        scale = 1 / MAP_STRIDE
        return cv2.resize(mask.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    return np.minimum(1.6 * shrunk(edge), 1), shrunk(edge & (lowest > CLUTTER_SEGMENT)) > 0, shrunk(lowest == 0) > 0


def _points(crop: Example, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Cells of objects, drawn so that a small object gets nearly as many as a large one."""
    middle = EMBEDDING_STRIDE // 2
    labels = crop.labels[middle::EMBEDDING_STRIDE, middle::EMBEDDING_STRIDE]
    segments, kinds = labels[..., 0].ravel(), labels[..., 1].ravel() & (ANY_KIND ^ MAY_BE_STRUCTURE)
    cells = np.flatnonzero((segments >= FIRST_OBJECT) & (kinds == MAY_BE_OBJECT))
    if not len(cells):
        nothing = np.zeros(POINTS, np.int64)
        return nothing, nothing, np.zeros((POINTS, 3), np.float32), np.zeros((), np.float32)
    owners, scale = segments[cells].astype(np.int64), EMBEDDING_STRIDE / VOTE_CELLS
    areas = np.bincount(owners)[owners]
    offsets = [np.bincount(owners, x)[owners] / areas - x for x in np.divmod(cells, labels.shape[1])[::-1]]
    votes = np.column_stack([scale * offsets[0], scale * offsets[1], np.log(scale * np.sqrt((areas + 2) / np.pi))])
    chances = areas**-0.6
    drawn = rng.choice(len(cells), POINTS, p=chances / chances.sum())
    trust = (1 if crop.exact else _INEXACT_WEIGHT) * min(len(np.unique(owners)) / 5, 1.5) ** 0.5
    return cells[drawn], owners[drawn], votes[drawn].astype(np.float32), np.array(trust, np.float32)
