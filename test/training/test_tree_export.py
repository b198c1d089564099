import numpy as np
import pytest

from clutter_perception.training.trees import Learner, adapt, boost, export, fit

NAMES = ("a", "b", "c", "d")
ROWS = np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32).round(1)
TABLE = dict(zip(NAMES, ROWS.T, strict=True))


@pytest.mark.parametrize("loss", ["log_loss", "squared_error", "absolute_error", "forest"])
def test_the_arrays_predict_what_lightgbm_does(loss):
    targets = np.float32([ROWS[:, 0] * ROWS[:, 1] > 0.2, ROWS[:, 3] > 0]) + (loss == "absolute_error") * ROWS[:, 2]
    learner = Learner(loss, 12, depth=4, feature_share=0.5)
    boosters = boost(learner, ROWS, targets, 0)
    predicted = export(boosters, learner, NAMES)(TABLE)
    assert np.allclose(predicted, [booster.predict(ROWS) for booster in boosters], atol=1e-5)
    assert np.corrcoef(predicted[1], targets[1])[0, 1] > 0.7


@pytest.mark.parametrize("loss", ["log_loss", "absolute_error", "forest"])
@pytest.mark.parametrize("value", [0, 1])
def test_a_constant_target_is_predicted(loss, value):
    trees = fit(Learner(loss, 5), NAMES, ROWS, np.full((1, len(ROWS)), value, np.float32), 0)
    assert np.allclose(trees(TABLE), value, atol=1e-3)


def test_adapting_learns_the_new_rule_and_keeps_the_old_trees():
    old, new = np.float32([ROWS[:, 0] > 0]), np.float32([ROWS[:, 0] > 0.8])
    base = fit(Learner("log_loss", 12, depth=3, feature_share=1), NAMES, ROWS, old, 0)
    adapted = adapt(base, ROWS, new, 0)
    assert np.array_equal(adapted.leaf[:, :12], base.leaf)
    assert np.mean((base(TABLE) > 0.5) != new) > 0.2 > 0.05 > np.mean((adapted(TABLE) > 0.5) != new)
