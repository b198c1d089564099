"""Finds a CRF's best labelling: eq. 13."""

import threading

import numpy as np

from ..config import CrfConfig
from ..scene import SolverStatus
from .energy import unary_costs, weigh
from .factors import factorise
from .greedy import choose_greedily
from .milp import Program
from .problem import Labelling, Problem
from .reduction import reduce_energy

ROUNDING_THRESHOLD = 0.499  # relaxed labels above it are on; a little under a half, since halves are common


class _PerThread(threading.local):
    """A SCIP instance takes longer to make than to use, so each thread keeps one."""

    def __init__(self) -> None:
        self.program = Program()


_per_thread = _PerThread()


def scip_calls() -> int:
    """How many problems this thread has given to SCIP. The reduction settles many without it."""
    return _per_thread.program.calls


def solve(
    problem: Problem,
    weights: np.ndarray,
    config: CrfConfig,
    extra_cuboid: np.ndarray | None = None,
    extra_region: np.ndarray | None = None,
) -> tuple[Labelling, SolverStatus]:
    """A feasible labelling, and how good it is known to be.

    The seven weights are non-negative. The (K,) and (J,) extras are further costs of labels that are on.
    """
    count = len(problem.cuboid)
    costs = unary_costs(problem, weights, extra_cuboid, extra_region)
    if config.inference == "greedy":
        return choose_greedily(problem, costs[:count], costs[count:]), "approximate"
    energy = weigh(problem, weights, costs)
    if config.inference == "lp":
        values, status = _per_thread.program.minimise(energy, factorise(energy), config, np.zeros(len(costs), bool))
        costs = ROUNDING_THRESHOLD - values
        rounded = choose_greedily(problem, costs[:count], costs[count:])
        return rounded, "time_limit" if status == "time_limit" else "approximate"

    reduction = reduce_energy(energy)
    labels, status = reduction.incumbent, "optimal"
    if len(labels):
        values, status = _per_thread.program.minimise(reduction.energy, reduction.factors, config, labels)
        labels = values > ROUNDING_THRESHOLD
    return reduction.expand(labels, problem.member), status
