"""Feasible labellings without search: the greedy baseline, and the rounding of a relaxation."""

import numpy as np

from .problem import Labelling, Problem


def choose_greedily(problem: Problem, cuboid_cost: np.ndarray, region_cost: np.ndarray) -> Labelling:
    """Cuboids by ascending cost while it is negative, skipping conflicts; then the negative regions that may be on."""
    active = np.zeros(len(cuboid_cost), bool)
    for k in np.argsort(cuboid_cost, kind="stable")[: np.count_nonzero(cuboid_cost < 0)]:
        active[k] = not (problem.conflict[k] & active).any()
    allowed = problem.member[:, active].any(axis=1) | (not problem.needs_cuboid)
    return Labelling(active, (region_cost < 0) & allowed)
