"""Fits trees with scikit-learn, and turns them into the arrays that the detector walks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestRegressor

from ..model.trees import Ensemble

_BINS = 63
_FOREST_ROWS = 20_000  # drawn for each tree
_ADAPTING_ROUNDS, _ADAPTING_TREES, _ADAPTING_RATE = 3, 8, 0.08
_LOGISTIC_CURVATURE = 0.1  # typical p (1 - p): it scales a step in log odds

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]  # one output's features, thresholds and leaves
_SURE_LOG_ODDS = 10.0
_BOOSTING = {"max_bins": _BINS, "l2_regularization": 10.0, "early_stopping": False}


@dataclass(frozen=True)
class Learner:
    loss: Literal["log_loss", "squared_error", "absolute_error", "forest"]
    trees: int
    depth: int = 6
    rate: float = 0.15
    leaf_rows: int = 100
    feature_share: float = 0.3  # tried at each split


def fit(learner: Learner, rows: np.ndarray, target: np.ndarray, seed: int) -> Arrays:
    """One output, from (N, F) rows."""
    if np.ptp(target) == 0:
        constant = (2 * target[0] - 1) * _SURE_LOG_ODDS if learner.loss == "log_loss" else target[0]
        return _export([], learner, constant)
    shared = {
        "max_depth": learner.depth,
        "max_features": learner.feature_share,
        "random_state": seed,
        "min_samples_leaf": min(learner.leaf_rows, max(len(rows) // 50, 1)),
    }
    if learner.loss == "forest":
        forest = RandomForestRegressor(learner.trees, max_samples=min(len(rows), _FOREST_ROWS), **shared)
        trees = [estimator.tree_ for estimator in forest.fit(rows, target).estimators_]
        nodes = [
            (
                t.children_left < 0,
                t.children_left,
                t.children_right,
                t.feature,
                t.threshold,
                t.value.ravel() / len(trees),
            )
            for t in trees
        ]
        return _export(nodes, learner, 0.0)
    kind = HistGradientBoostingClassifier if learner.loss == "log_loss" else HistGradientBoostingRegressor
    booster = kind(
        loss=learner.loss,
        learning_rate=learner.rate,
        max_iter=learner.trees,
        max_leaf_nodes=None,
        **_BOOSTING,
        **shared,
    )
    return _export_boosted(booster.fit(rows, target), learner)


def adapt(base: Ensemble, output: int, rows: np.ndarray, target: np.ndarray, seed: int) -> Arrays:
    """One output of `base`, with further trees that each take a gradient step on the new rows."""
    arrays = (base.feature[output], base.threshold[output], base.leaf[output])
    learner = Learner("squared_error", _ADAPTING_TREES, base.leaf.shape[2].bit_length() - 1)
    for step in range(_ADAPTING_ROUNDS):
        sums = join(base.names, [arrays], base.logistic).sums(np.ascontiguousarray(rows.T))[0]
        predicted = expit(sums) if base.logistic else sums
        curvature = _LOGISTIC_CURVATURE if base.logistic else 1.0
        booster = HistGradientBoostingRegressor(
            learning_rate=_ADAPTING_RATE,
            max_iter=learner.trees,
            max_depth=learner.depth,
            max_features=learner.feature_share,
            random_state=seed + step,
            **_BOOSTING,
        ).fit(rows, (target - predicted) / curvature)
        feature, threshold, leaf = map(np.concatenate, zip(arrays, _export_boosted(booster, learner), strict=True))
        arrays = feature, threshold, leaf
    return arrays


def join(names: tuple[str, ...], outputs: list[Arrays], logistic: bool) -> Ensemble:
    feature, threshold, leaf = map(np.stack, zip(*outputs, strict=True))
    return Ensemble(names, feature, threshold, leaf, logistic)


def _export_boosted(booster: Any, learner: Learner) -> Arrays:
    # scikit-learn has no public view of these trees. A test holds the export to its predictions.
    fields = ("is_leaf", "left", "right", "feature_idx", "num_threshold", "value")
    nodes = [tuple(predictor.nodes[name] for name in fields) for (predictor,) in booster._predictors]
    return _export(nodes, learner, float(np.ravel(booster._baseline_prediction)[0]))


def _export(trees: Sequence[tuple[np.ndarray, ...]], learner: Learner, constant: float) -> Arrays:
    """Fill each tree out to a complete one: below an early leaf, every path ends in its value."""
    shape = (learner.trees, 2**learner.depth)
    feature, threshold, leaf = np.zeros(shape, np.uint16), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for index, (is_leaf, left, right, split, limit, value) in enumerate(trees):
        level = np.zeros(1, np.int64)
        for _ in range(learner.depth):
            ended, slots = is_leaf[level].astype(bool), slice(len(level), 2 * len(level))
            rounded = limit[level].astype(np.float32)
            feature[index, slots] = np.where(ended, 0, split[level])
            threshold[index, slots] = np.where(rounded > limit[level], np.nextafter(rounded, -np.inf), rounded)
            level = np.where(ended, level, [left[level], right[level]]).T.ravel()
        leaf[index] = value[level]
    leaf[0] += constant
    return feature, threshold, leaf
