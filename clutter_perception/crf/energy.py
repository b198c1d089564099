"""A weighted CRF as one quadratic function of binary labels: the cuboids' first, then the regions'."""

from typing import NamedTuple

import numpy as np

from ..errors import ClutterError
from .problem import Problem


class Energy(NamedTuple):
    """`offset + unary @ x + x @ pair @ x / 2` over N = K + J labels. No pair cost of a region is positive."""

    offset: np.ndarray  # (1,) so that kernels can add to it
    unary: np.ndarray  # (N,)
    pair: np.ndarray  # (N, N) symmetric, with a zero diagonal
    conflict: np.ndarray  # (K, K) bool: never both on
    needy: np.ndarray  # (J,) bool: the region can be on only if one of its covers is
    cover: np.ndarray  # (J, K) bool, all false for a region that is not needy

    def value(self, labels: np.ndarray) -> float:
        """The energy of (N,) labels."""
        on = np.flatnonzero(labels)
        return float(self.offset[0] + self.unary[on].sum() + self.pair[on][:, on].sum() / 2)

    def select(self, keep: np.ndarray) -> "Energy":
        """A copy with the (N,) bool labels alone, the others being off."""
        kept = np.flatnonzero(keep)
        cuboids, regions = kept[kept < len(self.conflict)], np.flatnonzero(keep[len(self.conflict) :])
        return Energy(
            self.offset.copy(),
            self.unary[kept],
            self.pair.take(kept, 0).take(kept, 1),
            self.conflict.take(cuboids, 0).take(cuboids, 1),
            self.needy[regions],
            self.cover.take(regions, 0).take(cuboids, 1),
        )


def unary_costs(
    problem: Problem,
    weights: np.ndarray,
    extra_cuboid: np.ndarray | None = None,
    extra_region: np.ndarray | None = None,
) -> np.ndarray:
    """(N,) weighted cuboid, MDL and appearance costs, plus any extras."""
    cuboid, mdl, _, _, appearance, _, _ = np.asarray(weights, float)
    costs = np.concatenate([cuboid * problem.cuboid + mdl * problem.mdl, appearance * problem.appearance], dtype=float)
    if extra_cuboid is not None:
        costs[: len(problem.cuboid)] += extra_cuboid
    if extra_region is not None:
        costs[len(problem.cuboid) :] += extra_region
    return costs


def weigh(problem: Problem, weights: np.ndarray, costs: np.ndarray) -> Energy:
    """The energy with these (N,) unary costs, and the problem's pairwise terms under non-negative weights."""
    _, _, obstruction, intersection, _, smoothness, occlusion = np.asarray(weights, float)
    regions, count = problem.member.shape
    unary = costs.copy()
    pair = np.zeros((count + regions, count + regions))
    pair[:count, :count] = (obstruction * problem.obstruction + intersection * problem.intersection) * ~problem.conflict
    # (1 - m) c = c - m c
    pair[count:, :count] = -occlusion * problem.occlusion
    pair[:count, count:] = pair[count:, :count].T
    unary[:count] -= pair[count:, :count].sum(axis=0)
    # |m - n| = m + n - 2 m n
    ends, bonds = problem.neighbours + count, smoothness * problem.smoothness
    pair[ends[:, 0], ends[:, 1]] = pair[ends[:, 1], ends[:, 0]] = -2 * bonds
    unary += np.bincount(ends.ravel(), bonds.repeat(2), len(unary))

    # The reduction is exact only for such costs, and would go wrong without a sign.
    if np.min(weights) < 0 or not np.isfinite(unary.sum() + pair[:count, :count].sum()):
        raise ClutterError(
            f"the CRF needs finite costs and non-negative weights; the weights are {list(map(float, weights))}"
        )

    needy = np.full(regions, problem.needs_cuboid)
    cover = np.ascontiguousarray(problem.member & problem.needs_cuboid)
    return Energy(np.zeros(1), unary, pair, problem.conflict.copy(), needy, cover)
