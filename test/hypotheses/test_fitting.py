import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry.overlap import iou_matrix
from clutter_perception.hypotheses.completion import SIDES, _adjoining, scales
from clutter_perception.hypotheses.fitting import SAMPLES, _fit

AXES = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


def near_faces(box, rng):
    """Samples of a box's top and front, with a millimetre of noise."""
    face, offsets = rng.choice([1, 2], SAMPLES, p=(0.3, 0.7)), rng.uniform(-1, 1, (SAMPLES, 3))
    side = -np.sign(box[face] @ box[3])
    offsets[np.arange(SAMPLES), face] = side
    points = box[3] + (offsets * box[4]) @ box[:3] + rng.normal(0, 0.001, (SAMPLES, 3))
    return np.hstack([points, side[:, None] * box[face], np.zeros((SAMPLES, 3))]).T.astype(np.float32, order="C")


def test_a_leaning_box_is_fitted_with_its_tilt():
    rng = np.random.default_rng(0)
    for _ in range(40):
        turn = Rotation.from_euler("xz", [rng.uniform(15, 40), rng.uniform(-40, 40)], degrees=True).as_matrix()
        box = np.vstack([turn.T @ AXES, (0, 0.4, 0.9), rng.uniform(0.03, 0.1, 3)])
        fitted = _fit(near_faces(box, rng)[None], AXES, box[None, 2].copy())
        assert iou_matrix(fitted, box[None])[0, 0] > 0.75


def test_matter_counts_for_the_side_that_it_lies_beyond():
    box = np.vstack([AXES, (0, 0, 1), (0.1, 0.1, 0.1)])[None]
    for index in range(len(SIDES)):
        outwards = AXES[index // 2] * (1 if index % 2 else -1)
        centres = box[0, 3] + np.array([[0.0], [0.15], [2.0]]) * outwards  # within, just beyond, and far off
        found = _adjoining(box, scales(box), centres.T.astype(np.float32, order="C"), np.ones(3, np.float32))
        assert np.flatnonzero(found).tolist() == [index]
        assert np.isclose(found.sum(), 1 / scales(box)[0] ** 2)
