"""Shrinks an energy without changing its minimum, so that SCIP sees only the labels that are really in doubt."""

from dataclasses import dataclass

import numpy as np

from .bounds import probe, share_costs
from .energy import Energy
from .factors import Factors, factorise
from .incumbent import find_incumbent
from .persistency import FREE, ON, simplify
from .problem import Labelling

MAX_ROUNDS = 8  # of bounding; later ones settle too little to pay
QUICK_SWEEPS = 20  # of message passing in a round
THOROUGH_SWEEPS = 80  # the same, once quick rounds stall
SMALL_PROBLEM = 30  # factors: SCIP solves so few sooner than further rounds would


@dataclass(frozen=True)
class Reduction:
    """What is left of an energy, and how to get back."""

    energy: Energy  # over the labels in doubt; its offset holds the rest
    factors: Factors
    incumbent: np.ndarray  # a good feasible labelling of `energy`
    origins: np.ndarray  # the full energy's index of each of its labels
    settled_on: np.ndarray  # (N,) bool
    follows: np.ndarray  # (N,) bool: regions that are on whenever they are covered

    def expand(self, labels: np.ndarray, member: np.ndarray) -> Labelling:
        """The full labelling for a feasible one of `energy`. It costs no more, so an optimum gives an optimum."""
        full, count = self.settled_on.copy(), member.shape[1]
        full[self.origins] = labels
        active = full[:count]
        return Labelling(active, full[count:] | (self.follows[count:] & member[:, active].any(axis=1)))


def reduce_energy(energy: Energy) -> Reduction:
    """Apply local rules and bounds in turn until they settle no more. This uses up `energy`."""
    size = len(energy.unary)
    origins, settled_on, follows = np.arange(size), np.zeros(size, bool), np.zeros(size, bool)
    verdict, ceiling, sweeps = np.full(size, FREE, np.int8), np.inf, QUICK_SWEEPS
    for _ in range(MAX_ROUNDS):
        state, followers = simplify(energy, verdict)
        settled_on[origins[state == ON]] = follows[origins[followers]] = True
        energy, origins = energy.select(state == FREE), origins[state == FREE]
        factors = factorise(energy)
        shares, beliefs = share_costs(energy, factors, sweeps)
        incumbent = find_incumbent(energy, beliefs)
        ceiling = min(ceiling, energy.value(incumbent))
        verdict = probe(energy, factors, shares, ceiling)
        if (verdict == FREE).all():
            if sweeps == THOROUGH_SWEEPS or len(factors.kinds) <= SMALL_PROBLEM:
                break
            sweeps = THOROUGH_SWEEPS
    return Reduction(energy, factors, incumbent, origins, settled_on, follows)
