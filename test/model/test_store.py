import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from clutter_perception import ClutterError, Detector
from clutter_perception.io.model_files import save_model
from clutter_perception.model.model import OUTPUTS
from clutter_perception.model.store import BUNDLED, VERSION, load_model


def rewritten(path, header=None, **changes):
    with np.load(BUNDLED) as stored:
        arrays = dict(stored)
    arrays["header"] = np.frombuffer(
        json.dumps(json.loads(arrays["header"].tobytes()) | (header or {})).encode(), np.uint8
    )
    np.savez(path, **arrays | changes)
    return path


def test_a_saved_model_opens_whole(tmp_path):
    model = load_model()
    save_model(model, tmp_path / "mödel")
    again = load_model(tmp_path / "mödel")
    assert again.origin == model.origin and np.array_equal(again.weights, model.weights)
    for name in OUTPUTS:
        first, second = model.predictors[name], again.predictors[name]
        assert (first.names, first.logistic) == (second.names, second.logistic)
        assert all(
            np.array_equal(getattr(first, part), getattr(second, part)) for part in ("feature", "threshold", "leaf")
        )


def test_the_bundled_model_is_under_ten_megabytes():
    assert BUNDLED.stat().st_size < 10e6


def test_a_damaged_file_is_refused(tmp_path):
    data, rng = BUNDLED.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(1000, len(data) - 5000, 8).tolist():
        for damaged in (data[:at], data[:at] + bytes(400) + data[at + 400 :]):
            (tmp_path / "model.npz").write_bytes(damaged)
            with pytest.raises(ClutterError, match="damaged"):
                load_model(tmp_path / "model.npz")


def test_foreign_newer_and_missing_files_are_refused_with_the_reason(tmp_path):
    np.savez(tmp_path / "other.npz", x=np.zeros(3))
    reasons = {
        tmp_path / "other.npz": "not a clutter_perception model",
        tmp_path / "absent.npz": "No such file",
        rewritten(tmp_path / "newer.npz", {"version": VERSION + 1}): f"format version {VERSION + 1}",
        rewritten(tmp_path / "wild.npz", **{"up.feature": load_model().predictors["up"].feature + 999}): "malformed",
    }
    for path, reason in reasons.items():
        with pytest.raises(ClutterError, match=reason):
            load_model(path)


def test_loading_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    (tmp_path / "model.pkl").write_bytes(pickle.dumps(Trap()))
    for path in (tmp_path / "model.pkl", rewritten(tmp_path / "model.npz", **{"up.leaf": np.array([Trap()])})):
        with pytest.raises(ClutterError):
            load_model(path)
    assert not (tmp_path / "ran").exists()


def test_a_model_with_other_feature_names_is_refused():
    model = load_model()
    merit = replace(model.predictors["merit"], names=("shininess", *model.predictors["merit"].names[1:]))
    with pytest.raises(ClutterError, match="shininess"):
        Detector(replace(model, predictors={**model.predictors, "merit": merit}))
