"""A lower bound on an energy, and the cuboids that it settles.

The bound shares each unary cost out among the factors that hold its label, and minimises each factor alone. Any shares
give a bound; passing messages raises it. A choice that lifts it over the energy of a known labelling is in no optimum.
"""

import numpy as np

from ..compiled import kernel
from .energy import Energy
from .factors import CLIQUE, COVER, LINK, Factors
from .persistency import FREE, OFF, ON

ROUNDING_MARGIN = 1e-9  # of the sum of all costs' sizes


def share_costs(energy: Energy, factors: Factors, sweeps: int) -> tuple[np.ndarray, np.ndarray]:
    """A share for each entry of `factors.labels`, and (N,) estimates of what each label costs in a good labelling."""
    order = np.argsort(factors.labels, kind="stable")
    degrees = np.bincount(factors.labels, minlength=len(energy.unary))
    owners = np.repeat(np.arange(len(factors.kinds)), np.diff(factors.starts))
    return _pass_messages(energy.unary, *factors[:3], order, owners[order], degrees, sweeps)


def probe(energy: Energy, factors: Factors, shares: np.ndarray, ceiling: float) -> np.ndarray:
    """(N,) ON or OFF for the labels that have this value wherever the energy is at most `ceiling`, else FREE."""
    residue = energy.unary - np.bincount(factors.labels, shares, len(energy.unary))
    scale = np.abs(shares).sum() + np.abs(factors.strengths).sum() + abs(ceiling)
    allowance = ceiling - energy.offset[0] - np.minimum(residue, 0).sum() + ROUNDING_MARGIN * scale
    return _probe(energy.conflict, *factors, shares, len(energy.unary), allowance)


@kernel
def _pass_messages(
    unary: np.ndarray,
    kinds: np.ndarray,
    strengths: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    owners: np.ndarray,
    degrees: np.ndarray,
    sweeps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Min-sum diffusion: each label in turn makes all its factors agree on what it costs."""
    shares, messages, beliefs = np.zeros(len(slots)), np.zeros(len(slots)), np.zeros(len(unary))
    for _ in range(sweeps):
        end = len(slots)
        for label in range(len(unary) - 1, -1, -1):
            begin, belief = end - degrees[label], unary[label]
            for entry in range(begin, end):
                slot, factor = slots[entry], owners[entry]
                first = starts[factor]
                if kinds[factor] == LINK:
                    partner = shares[2 * first + 1 - slot]
                    message = min(0.0, partner + strengths[factor]) - min(0.0, partner)
                else:
                    cheapest = np.inf
                    for other in range(first + (kinds[factor] == COVER), starts[factor + 1]):
                        cheapest = min(cheapest, shares[other] if other != slot else np.inf)
                    if kinds[factor] == CLIQUE:
                        message = max(0.0, -cheapest)
                    elif slot == first:
                        message = max(0.0, cheapest)
                    else:
                        message = min(0.0, shares[first]) - min(0.0, shares[first] + max(0.0, cheapest))
                messages[entry] = message
                belief += message
            for entry in range(begin, end):
                shares[slots[entry]] = belief / degrees[label] - messages[entry]
            beliefs[label], end = belief, begin
    return shares, beliefs


@kernel
def _floor(
    kinds: np.ndarray,
    strengths: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
    forced: np.ndarray,
) -> float:
    """The sum of the factors' minima, given (N,) states."""
    total = 0.0
    for factor in range(len(kinds)):
        first = starts[factor]
        # The first label of a cover or a link is weighed against the rest; a clique has no such head.
        taken, gains, cheapest, any_on = 0.0, 0.0, np.inf, False
        for slot in range(first + (kinds[factor] != CLIQUE), starts[factor + 1]):
            if forced[labels[slot]] == ON:
                taken, any_on = taken + shares[slot], True
            elif forced[labels[slot]] == FREE:
                gains, cheapest = gains + min(0.0, shares[slot]), min(cheapest, shares[slot])
        if kinds[factor] == CLIQUE:
            total += taken if any_on else min(0.0, cheapest)
            continue
        head_off = taken + gains
        if kinds[factor] == COVER:
            head_on = head_off + (0.0 if any_on else max(0.0, cheapest))
        else:
            head_on = taken + strengths[factor] if any_on else min(0.0, cheapest + strengths[factor])
        head_on += shares[first]
        head = forced[labels[first]]
        total += min(head_on, head_off) if head == FREE else head_on if head == ON else head_off
    return total


@kernel
def _probe(
    conflict: np.ndarray,
    kinds: np.ndarray,
    strengths: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
    size: int,
    allowance: float,
) -> np.ndarray:
    verdict, forced = np.empty(size, np.int8), np.empty(size, np.int8)
    for label in range(size):
        verdict[label] = FREE
    for value in (ON, OFF):
        for k in range(len(conflict)):
            if verdict[k] != FREE:
                continue
            for label in range(size):
                evicted = value == ON and label < len(conflict) and conflict[k, label]
                forced[label] = OFF if evicted else verdict[label]
            forced[k] = value
            if _floor(kinds, strengths, starts, labels, shares, forced) > allowance:
                verdict[k] = ON + OFF - value
    return verdict
