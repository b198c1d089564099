"""One evaluator for forests and boosted trees, stored as complete binary trees."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..compiled import kernel, uint32
from ..errors import ClutterError
from ..features import Table, stacked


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
        return _walk(self.feature, self.threshold, self.leaf, columns)

    def __call__(self, table: Table) -> np.ndarray:
        """(O, N) predictions."""
        sums = self.sums(self.columns(table))
        return expit(sums) if self.logistic else sums


@kernel
def _walk(feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray, columns: np.ndarray) -> np.ndarray:
    outputs, trees, width = leaf.shape
    rows = uint32(columns.shape[1])
    values = columns.ravel()
    sums = np.zeros((outputs, columns.shape[1]), np.float32)
    # Rows innermost keep the walk free of branches.
    node, start = np.empty(rows, np.uint32), np.empty(width, np.uint32)
    for output in range(outputs):
        total = sums[output]
        for tree in range(trees):
            limit, value = threshold[output, tree], leaf[output, tree]
            for n in range(width):
                start[n] = feature[output, tree, n] * rows
            for row in range(rows):
                node[row] = 2 + (values[start[1] + uint32(row)] > limit[1])
            reached = 2
            while reached < width:
                for row in range(rows):
                    n = node[row]
                    node[row] = n + n + uint32(values[start[n] + uint32(row)] > limit[n])
                reached *= 2
            for row in range(rows):
                total[row] += value[node[row] - uint32(width)]
    return sums
