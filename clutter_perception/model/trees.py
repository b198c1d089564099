"""One evaluator for forests and boosted trees, stored as complete binary trees."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from ..compiled import kernel, uint32, uint64
from ..errors import ClutterError
from ..features import Table, stacked
from ..threads import beside

_SHARED_WALKS = 20_000  # of rows through trees: fewer are not worth a second thread
_DENSE_NODES = 16  # the first four levels


@dataclass(frozen=True, eq=False)
class Ensemble:
    """O outputs, each the sum of T trees of depth D. Node n has children 2n and 2n + 1; the root is node 1."""

    names: tuple[str, ...]
    feature: np.ndarray  # (O, T, 2**D) uint16 index into names
    threshold: np.ndarray  # (O, T, 2**D) float32: a greater value goes right
    leaf: np.ndarray  # (O, T, 2**D) float32
    logistic: bool  # the sums are log odds

    def columns(self, table: Table) -> np.ndarray:
        try:
            return stacked(table, self.names)
        except KeyError as error:
            raise ClutterError(f"the model needs the feature {error}, which this version does not compute") from None

    def sums(self, columns: np.ndarray) -> np.ndarray:
        """(F, N) float32 features to (O, N) sums."""
        (outputs, trees, _), arrays = self.leaf.shape, (self.feature, self.threshold, self.leaf, columns)
        walk_half = partial(_walk, *arrays, trees // 2, trees)  # always in halves, so that all sums round alike
        later_half = beside(walk_half) if outputs * trees * columns.shape[1] > _SHARED_WALKS else walk_half
        return np.asarray(_walk(*arrays, 0, trees // 2) + later_half())

    def __call__(self, table: Table) -> np.ndarray:
        """(O, N) predictions."""
        sums = self.sums(self.columns(table))
        return expit(sums) if self.logistic else sums


@kernel
def _walk(
    feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray, columns: np.ndarray, first: int, end: int
) -> np.ndarray:
    """The sums of some of the trees. With rows innermost, the walk is free of branches."""
    (outputs, _, width), rows, values = leaf.shape, uint32(columns.shape[1]), columns.ravel()
    sums = np.zeros((outputs, columns.shape[1]), np.float32)
    node, start = np.empty(rows, np.uint32), np.empty(width, np.uint32)
    for output in range(outputs):
        total = sums[output]
        for tree in range(first, end):
            limit, value = threshold[output, tree], leaf[output, tree]
            for n in range(width):
                start[n] = feature[output, tree, n] * rows
            for row in range(rows):
                node[row] = 1
            reached = 1
            # Near the root it is quicker to put every row to every node, which vectorises. A pass descends two levels.
            while 4 * reached <= min(width, _DENSE_NODES):
                for n in range(reached, 2 * reached):
                    a, b, c = uint64(start[n]), uint64(start[2 * n]), uint64(start[2 * n + 1])
                    s, t, u, here = limit[n], limit[2 * n], limit[2 * n + 1], uint32(n)
                    for row in range(uint64(rows)):
                        x, y, z, old = values[a + row] > s, values[b + row] > t, values[c + row] > u, node[row]
                        node[row] = uint32(4 * here + (2 + z if x else 0 + y)) if old == here else old
                reached *= 4
            while reached < width:
                for row in range(rows):
                    n = node[row]
                    node[row] = n + n + uint32(values[start[n] + uint32(row)] > limit[n])
                reached *= 2
            for row in range(rows):
                total[row] += value[node[row] - uint32(width)]
    return sums
