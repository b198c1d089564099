"""version1.npz is the bundled model of release 0.1.0. The figures are what that release found with it."""

from pathlib import Path

import numpy as np
import pytest

from clutter_perception import Detector
from clutter_perception.evaluation.metrics import summarise, tally_frame
from clutter_perception.model.store import load_model
from clutter_perception.training.rendering import render_scene

FILE = Path(__file__).with_name("version1.npz")
RELEASED = {
    "boxes": {"recall@0.4": 0.981, "precision@0.4": 1.0, "objects_found": 0.796, "overlap_f": 0.878},
    "household": {"recall@0.4": 0.806, "precision@0.4": 0.865, "objects_found": 0.641, "overlap_f": 0.816},
}


def test_it_loads_whole():
    model = load_model(FILE)
    assert model.network is None and model.origin["recipe"]["rendered"] == 2600
    with np.load(FILE) as stored:
        for key in set(stored) - {"header"}:
            name, part = key.split(".")
            assert np.array_equal(getattr(model.predictors[name], part), stored[key])


@pytest.mark.parametrize("layout", RELEASED)
def test_it_finds_objects_no_worse(layout):
    detector, frames = Detector(FILE), [render_scene(seed, layout=layout, sensor="kinect") for seed in range(12)]
    figures = summarise([tally_frame(f, detector.detect(f.rgb, f.depth, f.camera)) for f in frames])
    # One object may come out otherwise, since the trees split on values that another processor rounds otherwise.
    assert all(figures[name] > released - 0.025 for name, released in RELEASED[layout].items()), figures
