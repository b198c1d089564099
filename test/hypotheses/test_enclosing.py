import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry.boxes import Boxes
from clutter_perception.hypotheses.box_features import _adjoining
from clutter_perception.hypotheses.completion import SIDES
from clutter_perception.hypotheses.enclosing import SAMPLES, enclose_samples

AXES = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


def near_faces(box, rng):
    """Samples of a box's top and front, with a millimetre of noise."""
    face, offsets = rng.choice([1, 2], SAMPLES, p=(0.3, 0.7)), rng.uniform(-1, 1, (SAMPLES, 3))
    side = -np.sign(box.axes[face] @ box.center)
    offsets[np.arange(SAMPLES), face] = side
    points = box.center + (offsets * box.half) @ box.axes + rng.normal(0, 0.001, (SAMPLES, 3))
    return np.hstack([points, side[:, None] * box.axes[face], np.zeros((SAMPLES, 3))]).T.astype(np.float32, order="C")


def test_a_leaning_box_is_fitted_with_its_tilt():
    rng = np.random.default_rng(0)
    for _ in range(40):
        turn = Rotation.from_euler("xz", [rng.uniform(15, 40), rng.uniform(-40, 40)], degrees=True).as_matrix()
        box = Boxes.of(turn.T @ AXES, (0, 0.4, 0.9), rng.uniform(0.03, 0.1, 3))
        fitted = enclose_samples(near_faces(box, rng)[None], AXES, box.axes[None, 2].copy())
        assert fitted[0].iou(box) > 0.75


def test_matter_counts_for_the_side_that_it_lies_beyond():
    box = Boxes.of(AXES, [(0, 0, 1)], 0.1)
    for index in range(len(SIDES)):
        outwards = AXES[index // 2] * (1 if index % 2 else -1)
        centres = box.center + np.array([[0.0], [0.15], [2.0]]) * outwards  # within, just beyond, and far off
        found = _adjoining(
            box.single_precision, box.diagonal, centres.T.astype(np.float32, order="C"), np.ones(3, np.float32)
        )
        assert np.flatnonzero(found).tolist() == [index]
        assert np.isclose(found.sum(), 1 / box.diagonal[0] ** 2)
