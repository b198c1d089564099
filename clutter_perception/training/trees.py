"""Fits trees with LightGBM, and turns them into the arrays that the detector walks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import lightgbm
import numpy as np

from ..model.trees import Ensemble

_OBJECTIVES = {"log_loss": "binary", "squared_error": "l2", "absolute_error": "quantile", "forest": "l2"}
_FOREST_ROWS = 20_000  # drawn for each tree
_ADAPTING_TREES, _ADAPTING_RATE = 24, 0.08
_COMMON = {
    "max_bin": 63,
    "bin_construct_sample_cnt": 30_000,
    "use_missing": False,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Learner:
    loss: Literal["log_loss", "squared_error", "absolute_error", "forest"]
    trees: int
    depth: int = 6
    rate: float = 0.15
    leaf_rows: int = 100
    feature_share: float = 0.3  # tried in each tree, or in a forest at each split
    quantile: float = 0.5  # that an absolute error aims at


def fit(learner: Learner, names: Sequence[str], rows: np.ndarray, targets: np.ndarray, seed: int) -> Ensemble:
    """From (N, F) rows and (O, N) targets."""
    # A tree of LightGBM's forests that finds no split says 0, so they are fitted to the deviations from the mean.
    means = targets.mean(axis=1, keepdims=True) * (learner.loss == "forest")
    trees = export(boost(learner, rows, targets - means, seed), learner, names)
    trees.leaf[:, 0] += means
    return trees


def branch(gate: str, off: Ensemble, on: Ensemble) -> Ensemble:
    """Two ensembles of one shape as one, a level deeper: each tree's root asks the true-or-false feature `gate`."""
    levels = [slice(2**level, 2 ** (level + 1)) for level in range(off.leaf.shape[2].bit_length() - 1)]

    def joined(root: float, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        top = np.full((*first.shape[:2], 2), root, first.dtype)
        return np.dstack([top, *(side[..., level] for level in levels for side in (first, second))])

    feature, threshold = (
        joined(off.names.index(gate), off.feature, on.feature),
        joined(0.5, off.threshold, on.threshold),
    )
    return Ensemble(off.names, feature, threshold, np.dstack([off.leaf, on.leaf]), off.logistic)


def adapt(base: Ensemble, rows: np.ndarray, targets: np.ndarray, seed: int) -> Ensemble:
    """`base`, with further trees that are boosted on the new rows."""
    depth = base.leaf.shape[2].bit_length() - 1
    learner = Learner("log_loss" if base.logistic else "squared_error", _ADAPTING_TREES, depth, _ADAPTING_RATE, 20, 1.0)
    more = export(boost(learner, rows, targets, seed, base.sums(np.ascontiguousarray(rows.T))), learner, base.names)
    feature, threshold, leaf = (
        np.hstack([getattr(base, part), getattr(more, part)]) for part in ("feature", "threshold", "leaf")
    )
    return Ensemble(base.names, feature, threshold, leaf, base.logistic)


def boost(
    learner: Learner, rows: np.ndarray, targets: np.ndarray, seed: int, start: np.ndarray | None = None
) -> list[lightgbm.Booster]:
    """One booster for each output. It adds to the (O, N) sums `start`, if those are given."""
    settings: dict[str, Any] = _COMMON | {
        "objective": _OBJECTIVES[learner.loss],
        "alpha": learner.quantile,
        "max_depth": learner.depth,
        "num_leaves": 2**learner.depth,
        "min_data_in_leaf": min(learner.leaf_rows, max(len(rows) // 50, 1)),
    }
    if learner.loss == "forest":
        settings |= {"boosting": "rf", "feature_fraction_bynode": learner.feature_share, "bagging_freq": 1}
        settings |= {"bagging_fraction": min(_FOREST_ROWS / len(rows), 1 - 1 / np.e)}
    else:
        settings |= {"learning_rate": learner.rate, "feature_fraction": learner.feature_share, "lambda_l2": 10.0}
    targets = np.ascontiguousarray(targets)  # LightGBM warns of any other layout
    data, boosters = lightgbm.Dataset(rows, targets[0], params=settings).construct(), []
    for output, target in enumerate(targets):
        data.set_label(target).set_init_score(None if start is None else start[output])
        boosters.append(lightgbm.train(settings | {"seed": (seed + output) % 2**31}, data, learner.trees))
    return boosters


def export(boosters: Sequence[lightgbm.Booster], learner: Learner, names: Sequence[str]) -> Ensemble:
    """Fill each tree out to a complete one: below an early leaf, every path ends in its value."""
    shape = (len(boosters), learner.trees, 2**learner.depth)
    feature, threshold, leaf = np.zeros(shape, np.uint16), np.zeros(shape), np.zeros(shape, np.float32)
    for output, booster in enumerate(boosters):
        trees = booster.dump_model()["tree_info"]
        for index, tree in enumerate(trees):
            level = [tree["tree_structure"]]
            for _ in range(learner.depth):
                slots = slice(len(level), 2 * len(level))
                feature[output, index, slots] = [node.get("split_feature", 0) for node in level]
                threshold[output, index, slots] = [node.get("threshold", 0.0) for node in level]
                level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
            leaf[output, index] = [node["leaf_value"] for node in level]
        leaf[output] /= len(trees) if learner.loss == "forest" else 1
    # Rounded down, a threshold parts float32 features exactly as it did.
    rounded = threshold.clip(-1e38, 1e38).astype(np.float32)
    rounded = np.where(rounded > threshold, np.nextafter(rounded, -np.inf), rounded)
    return Ensemble(tuple(names), feature, rounded, leaf, learner.loss == "log_loss")
