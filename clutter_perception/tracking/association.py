"""Which detection continues which track, and which tracks compete for one surface."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..geometry.boxes import MATCH_IOU
from ..geometry.noise import MARGIN_M
from .evidence import Evidence
from .view import View

_SAME_SURFACE = 0.6  # about the intersection over union of a track's seen surface and a detection's
_SHOWN_BONUS = 0.15
_ALIKE_RATIO = 0.7  # of each side to its counterpart, for two boxes to be taken for one object elsewhere
_LEAP_M = 0.3  # the farthest that such an object is followed in one step


def associate(evidence: Evidence, view: View) -> tuple[dict[int, int], set[int]]:
    """Track to detection, and the tracks that were found by their size alone, and so have moved."""
    # Surface that no other track holds may just have come into view, so it hardly counts against a match.
    unheld = 1 - evidence.held - evidence.foreign
    precision = evidence.held / (evidence.held + evidence.foreign + unheld / 4)
    overlap = evidence.recall * precision * ~evidence.gone[:, None]
    matches = _best_pairs((overlap >= _SAME_SURFACE) * (overlap + _SHOWN_BONUS * evidence.shown[:, None]), evidence, {})
    if len(matches) == len(view.detections):
        return matches, set()
    iou = evidence.boxes.padded(MARGIN_M).iou(view.boxes.padded(MARGIN_M))
    unseen = ~evidence.visible[:, None] | (view.counts == 0)
    matches = _best_pairs(iou * (iou >= MATCH_IOU) * unseen, evidence, matches)
    with_leaps = _best_pairs(_leaps(evidence, view, iou) * evidence.gone[:, None], evidence, matches)
    return with_leaps, with_leaps.keys() - matches.keys()


def associate_unplaced(evidence: Evidence, view: View) -> tuple[dict[int, int], set[int]]:
    """The same for a camera that moves without poses: everything has moved."""
    iou = evidence.boxes.padded(MARGIN_M).iou(view.boxes.padded(MARGIN_M))
    matches = _best_pairs(iou * (2 * iou >= MATCH_IOU) * (1 + evidence.shown[:, None]), evidence, {})
    matches = _best_pairs(_leaps(evidence, view, iou) * evidence.shown[:, None], evidence, matches)
    return matches, set(matches)


def _leaps(evidence: Evidence, view: View, iou: np.ndarray) -> np.ndarray:
    """Affinity by like size and proximity, or by overlap."""
    ratios = (np.sort(evidence.boxes.half)[:, None] + MARGIN_M) / (np.sort(view.boxes.half) + MARGIN_M)
    alike = (np.minimum(ratios, 1 / ratios) >= _ALIKE_RATIO).all(axis=2)
    distances = np.linalg.norm(evidence.boxes.center[:, None] - view.boxes.center, axis=2)
    proximity = np.maximum(1 - distances / _LEAP_M, 0)
    return np.asarray((proximity * alike + iou * (iou >= MATCH_IOU)) * (1 + evidence.shown[:, None]))


def rivals_for(label: int, among: np.ndarray, evidence: Evidence, is_object: bool) -> list[int]:
    """Those of these tracks whose surface a detection is: it merges them, or is a part or a second fit of one."""
    recall, held = evidence.recall[:, label], evidence.held[:, label]
    # What lies on a table is within its slab's tolerance, and still no part of it.
    may_hold = (held > 0.5) & (recall > 0) & (evidence.is_object | (not is_object))
    candidates = np.flatnonzero(((recall > 0.5) | may_hold) & among & evidence.visible & ~evidence.gone).tolist()
    return [index for index in candidates if recall[index] > 0.5 or evidence.surface_share(index, label) > 0.5]


def _best_pairs(affinity: np.ndarray, evidence: Evidence, taken: dict[int, int]) -> dict[int, int]:
    affinity = affinity * evidence.same_kind
    affinity[list(taken)] = affinity[:, list(taken.values())] = 0
    pairs = zip(*linear_sum_assignment(affinity, maximize=True), strict=True)
    return taken | {int(track): int(label) for track, label in pairs if affinity[track, label] > 0}
