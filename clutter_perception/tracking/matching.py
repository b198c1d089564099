"""Which detection continues which track."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..geometry.boxes import CENTER, HALF
from ..geometry.overlap import iou_matrix

_PADDING_M = 0.01  # lets thin boxes overlap
_LEAST_AFFINITY = 0.25
_ALIKE_RATIO = 0.7  # of each side to its counterpart, for two boxes to be taken for one object elsewhere
_LEAP_M = 0.3  # the farthest that such an object is followed in one step


def alike(tracked: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """(tracks, detections): whether two boxes have about the same size, however they lie."""
    first, second = np.sort(tracked[:, HALF])[:, None] + _PADDING_M, np.sort(detected[:, HALF]) + _PADDING_M
    return np.asarray((np.minimum(first, second) >= _ALIKE_RATIO * np.maximum(first, second)).all(2))


def overlap(tracked: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """(tracks, detections): affinity by shared volume."""
    tracked, detected = tracked.copy(), detected.copy()
    tracked[:, HALF] += _PADDING_M
    detected[:, HALF] += _PADDING_M
    return iou_matrix(tracked, detected)


def nearness(tracked: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """(tracks, detections): a weak affinity for boxes within a leap of each other."""
    leaps = np.linalg.norm(tracked[:, None, CENTER] - detected[:, CENTER], axis=2) / _LEAP_M
    return np.where(leaps < 1, _LEAST_AFFINITY * (2 - leaps), 0)


def match(affinity: np.ndarray, leaping: np.ndarray, shown: np.ndarray) -> dict[int, int]:
    """Track to detection. Shown tracks choose first, so that no newcomer takes their place; leaps come last."""
    matches: dict[int, int] = {}
    for table, choosing in ((affinity, shown), (affinity, ~shown), (leaping, shown), (leaping, ~shown)):
        if len(matches) == min(affinity.shape):
            break
        open_pairs = np.where((table >= _LEAST_AFFINITY) & choosing[:, None], table, 0)
        open_pairs[list(matches)] = 0
        open_pairs[:, list(matches.values())] = 0
        pairs = zip(*linear_sum_assignment(open_pairs, maximize=True), strict=True)
        matches.update((int(track), int(detection)) for track, detection in pairs if open_pairs[track, detection])
    return matches
