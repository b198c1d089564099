"""A good feasible labelling, found quickly: the reduction's upper bound, and the answer if SCIP finds no better."""

import numpy as np

from ..compiled import kernel
from .energy import Energy

PASSES = 3  # at most, of trying to flip each cuboid


def find_incumbent(energy: Energy, beliefs: np.ndarray) -> np.ndarray:
    """(N,) bool: the labels believed to cost less than nothing, made feasible, then improved by flipping cuboids."""
    order = np.argsort(beliefs[: len(energy.conflict)], kind="stable")
    return _descend(*energy[1:], beliefs, order)


@kernel
def _flip(
    pair: np.ndarray, cover: np.ndarray, labels: np.ndarray, costs: np.ndarray, covers_on: np.ndarray, label: int
) -> float:
    """Flip a label and return the change in energy. `costs` holds what each label costs beside those that are on."""
    sign = -1 if labels[label] else 1
    labels[label] = not labels[label]
    for other in range(len(costs)):
        costs[other] += sign * pair[label, other]
    if label < cover.shape[1]:
        for j in range(len(cover)):
            covers_on[j] += sign * cover[j, label]
    return sign * costs[label]


@kernel
def _descend(
    unary: np.ndarray,
    pair: np.ndarray,
    conflict: np.ndarray,
    needy: np.ndarray,
    cover: np.ndarray,
    beliefs: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:
    count, size = len(conflict), len(unary)
    labels, costs, covers_on = np.zeros(size, np.bool_), unary.copy(), np.zeros(len(cover))
    for k in order:
        wanted = beliefs[k] < 0
        for other in range(count):
            wanted &= not (labels[other] and conflict[k, other])
        if wanted:
            _flip(pair, cover, labels, costs, covers_on, k)
    for j in range(len(cover)):
        if beliefs[count + j] < 0 and (covers_on[j] > 0 or not needy[j]):
            _flip(pair, cover, labels, costs, covers_on, count + j)

    before = np.zeros(size, np.bool_)
    for _ in range(PASSES):
        improved = False
        for k in order:
            for label in range(size):
                before[label] = labels[label]
            change = _flip(pair, cover, labels, costs, covers_on, k)
            for other in range(count):
                if labels[other] and conflict[k, other]:
                    change += _flip(pair, cover, labels, costs, covers_on, other)
            for j in range(len(cover)):
                if labels[count + j] != (costs[count + j] < 0 and (covers_on[j] > 0 or not needy[j])):
                    change += _flip(pair, cover, labels, costs, covers_on, count + j)
            improved |= change < 0
            for label in range(size):
                if change >= 0 and labels[label] != before[label]:
                    _flip(pair, cover, labels, costs, covers_on, label)
        if not improved:
            break
    return labels
