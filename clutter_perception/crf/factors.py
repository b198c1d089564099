"""An energy's constraints and products as short lists of labels: what the lower bound and the MILP both work on."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from .energy import Energy

CLIQUE = 0  # cuboids of which at most one is on
COVER = 1  # a region, then the cuboids of which it needs one
LINK = 2  # two labels, the lower first, that cost something when both are on


class Factors(NamedTuple):
    """F lists of labels, one after the other."""

    kinds: np.ndarray  # (F,)
    strengths: np.ndarray  # (F,) a link's cost
    starts: np.ndarray  # (F + 1,) where each list starts in `labels`
    labels: np.ndarray


def factorise(energy: Energy) -> Factors:
    """Every conflict lies in some clique, and every clique is maximal."""
    return Factors(*_list_factors(energy.pair, _cliques(energy.conflict), energy.needy, energy.cover))


@kernel
def _cliques(conflict: np.ndarray) -> np.ndarray:
    """(C, K) bool. Each conflict that no clique states yet seeds another."""
    count = len(conflict)
    cliques = np.empty((count * count // 2, count), np.bool_)
    stated, fits = np.zeros((count, count), np.bool_), np.empty(count, np.bool_)
    total = 0
    for seed in range(count):
        for partner in range(seed):
            if not conflict[seed, partner] or stated[seed, partner]:
                continue
            for k in range(count):
                fits[k], cliques[total, k] = conflict[seed, k], k == seed
            for step in range(count):
                joiner = (partner + step) % count
                if fits[joiner]:
                    cliques[total, joiner] = True
                    for k in range(count):
                        fits[k] &= conflict[joiner, k]
            for member in range(count):
                if cliques[total, member]:
                    for k in range(count):
                        stated[member, k] |= cliques[total, k]
            total += 1
    return cliques[:total]


@kernel
def _list_factors(
    pair: np.ndarray, cliques: np.ndarray, needy: np.ndarray, cover: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    count = cover.shape[1]
    most = len(cliques) + len(cover) + pair.size // 2
    kinds, strengths, starts = np.empty(most, np.int64), np.empty(most), np.empty(most + 1, np.int64)
    labels = np.empty(cliques.size + cover.size + len(cover) + pair.size + 1, np.int64)
    total = end = starts[0] = 0
    for row in range(len(cliques) + len(cover)):
        j = row - len(cliques)
        if j >= 0 and not needy[j]:
            continue
        labels[end] = count + j
        end += j >= 0
        for k in range(count):
            labels[end] = k
            end += cover[j, k] if j >= 0 else cliques[row, k]
        kinds[total], strengths[total], starts[total + 1] = COVER if j >= 0 else CLIQUE, 0.0, end
        total += 1
    for first in range(len(pair)):
        for second in range(first + 1, len(pair)):
            if pair[first, second] != 0:
                labels[end], labels[end + 1] = first, second
                end += 2
                kinds[total], strengths[total], starts[total + 1] = LINK, pair[first, second], end
                total += 1
    return kinds[:total], strengths[:total], starts[: total + 1], labels[:end]
