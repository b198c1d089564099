import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestRegressor

from clutter_perception.training.trees import Learner, adapt, fit, join

NAMES = ("a", "b", "c", "d")


@pytest.fixture
def rows():
    return np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32).round(1)


@pytest.mark.parametrize(
    ("loss", "kind"),
    [("log_loss", HistGradientBoostingClassifier), ("absolute_error", HistGradientBoostingRegressor),
     ("forest", RandomForestRegressor)],
)  # fmt: skip
def test_the_arrays_predict_what_scikit_learn_does(rows, loss, kind, monkeypatch):
    fitted, real_fit = [], kind.fit
    monkeypatch.setattr(kind, "fit", lambda self, *data: fitted.append(self) or real_fit(self, *data))
    target = np.float32(rows[:, 0] * rows[:, 1] > 0.2) + (loss == "absolute_error") * rows[:, 2]
    ensemble = join(NAMES, [fit(Learner(loss, 12, depth=4), rows, target, 0)], loss == "log_loss")
    expected = fitted[0].predict_proba(rows)[:, 1] if loss == "log_loss" else fitted[0].predict(rows)
    assert np.allclose(ensemble(dict(zip(NAMES, rows.T, strict=True)))[0], expected, atol=1e-5)


def test_adapting_learns_the_new_rule_and_keeps_the_old_trees(rows):
    table, old, new = dict(zip(NAMES, rows.T, strict=True)), np.float32(rows[:, 0] > 0), np.float32(rows[:, 0] > 0.8)
    base = join(NAMES, [fit(Learner("log_loss", 12, depth=3), rows, old, 0)], True)
    adapted = join(NAMES, [adapt(base, 0, rows, new, 0)], True)
    assert np.array_equal(adapted.leaf[:, :12], base.leaf)
    assert np.mean((base(table) > 0.5) != new) > 0.2 > 0.05 > np.mean((adapted(table) > 0.5) != new)
