import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.spatial.transform import Rotation

from clutter_perception.geometry.boxes import Boxes


def random_box(rng):
    axes = Rotation.from_rotvec(rng.normal(size=3)).as_matrix() * rng.choice([-1, 1], (3, 1))
    return Boxes.of(axes, rng.normal(0, 0.4, 3), rng.uniform(0.05, 1, 3))


def volume_by_qhull(a, b):
    planes = np.array(
        [
            [*(s * box.axes[i]), -s * box.axes[i] @ box.center - box.half[i]]
            for box in (a, b)
            for i in range(3)
            for s in (-1, 1)
        ]
    )
    deepest = linprog([0, 0, 0, -1], np.c_[planes[:, :3], np.ones(12)], -planes[:, 3], bounds=(None, None)).x
    return ConvexHull(HalfspaceIntersection(planes, deepest[:3]).intersections).volume if deepest[3] > 1e-6 else 0


def test_shared_volume_equals_the_hull_of_the_half_spaces():
    rng = np.random.default_rng(0)
    for _ in range(150):
        a, b = random_box(rng), random_box(rng)
        assert a.shared_volume(b) == pytest.approx(volume_by_qhull(a, b), abs=1e-6)


def test_boxes_on_one_floor_overlap_by_their_footprints():
    rng = np.random.default_rng(2)
    for _ in range(100):
        a, b = random_box(rng), random_box(rng)
        b.axes[:] = Rotation.from_rotvec([0, 0, rng.uniform(0, 7)]).as_matrix() @ a.axes
        b.center[:] += ((a.center - b.center) @ a.axes[2] - a.half[2] + b.half[2]) * a.axes[2]
        assert a.shared_volume(b) == pytest.approx(volume_by_qhull(a, b), abs=1e-6)


@pytest.mark.parametrize(("shift", "expected"), [(0, 1), (1, 1 / 3), (2, 0), (3, 0)])
def test_boxes_that_share_face_planes(shift, expected):
    rng = np.random.default_rng(1)
    for _ in range(30):
        a = random_box(rng)
        b = a.copy()
        b.center[:] += shift * a.half[0] * a.axes[0]
        assert a.iou(b) == pytest.approx(expected, abs=1e-5)
