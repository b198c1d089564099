"""One frame's CRF as plain arrays: the paper's energy, linear in its seven weights."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Labelling:
    active: np.ndarray  # (K,) bool, the paper's c
    explained: np.ndarray  # (J,) bool, the paper's m: true means not clutter


@dataclass(frozen=True)
class Problem:
    """K cuboid hypotheses and J regions. Every pairwise cost is non-negative.

    The (K, K) arrays are symmetric with a zero diagonal, and each pair counts once.
    """

    cuboid: np.ndarray  # (K,) cost of an active cuboid, eq. 5
    mdl: np.ndarray  # (K,) its description length
    obstruction: np.ndarray  # (K, K) cost of both being active, eq. 7
    intersection: np.ndarray  # (K, K) likewise, eq. 8
    conflict: np.ndarray  # (K, K) bool: never both active
    appearance: np.ndarray  # (J,) cost of a region not being clutter
    neighbours: np.ndarray  # (E, 2) int64 regions, each pair once
    smoothness: np.ndarray  # (E,) cost of their labels differing, eq. 9
    member: np.ndarray  # (J, K) bool: the region lies in the cuboid
    needs_cuboid: bool  # whether a region that is not clutter must lie in an active cuboid: the supplement's (8)
    occlusion: np.ndarray  # (J, K) cost of an active cuboid in front of a clutter region, eq. 12

    def terms(self, labelling: Labelling) -> np.ndarray:
        """(7,) unweighted costs, in the order of `WEIGHT_NAMES`. The energy is their product with the weights."""
        c, m = labelling.active.astype(float), labelling.explained.astype(float)
        differ = m[self.neighbours[:, 0]] != m[self.neighbours[:, 1]]
        return np.array(
            [
                self.cuboid @ c,
                self.mdl @ c,
                c @ self.obstruction @ c / 2,
                c @ self.intersection @ c / 2,
                self.appearance @ m,
                self.smoothness @ differ,
                (1 - m) @ self.occlusion @ c,
            ]
        )

    def allows(self, labelling: Labelling) -> bool:
        """Whether the hard constraints hold."""
        uncovered = labelling.explained & ~self.member[:, labelling.active].any(axis=1)
        clash = self.conflict[np.ix_(labelling.active, labelling.active)].any()
        return not (clash or (self.needs_cuboid and uncovered.any()))
