import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry.axes import room_axes, up_candidates
from clutter_perception.geometry.planes import refine_normal


def test_the_rooms_axes_are_found_among_stray_faces():
    rng = np.random.default_rng(0)
    for _ in range(30):
        truth = Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
        normals = np.vstack([np.repeat(truth, 6, axis=0) + rng.normal(0, 0.01, (18, 3)), rng.normal(size=(10, 3))])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        weight = np.r_[np.full(18, 0.05), np.full(10, 0.01)]
        candidates, _ = up_candidates(normals, rng.uniform(1, 3, (28, 3)), weight, np.ones(28), np.zeros((0, 3)))
        assert (candidates @ truth[2]).max() > np.cos(np.radians(1.5))
        axes, _ = room_axes(truth[2], normals, weight)
        assert np.abs(axes @ truth.T).max(axis=1).min() > np.cos(np.radians(1.5))


def test_a_refined_normal_is_the_direction_of_least_spread():
    rng = np.random.default_rng(1)
    for _ in range(30):
        frame = Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
        points = rng.normal(0, (0.2, 0.1, 0.001), (500, 3)) @ frame + (0, 0, 1)
        products = (points.T @ points)[np.triu_indices(3)]
        normal = frame[2] + 0.3 * frame[0]
        refine_normal(np.r_[len(points), points.sum(axis=0), products], normal)
        assert normal @ frame[2] > np.cos(np.radians(0.3))
