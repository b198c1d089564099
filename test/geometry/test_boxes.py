import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.cuboid import to_boxes, to_cuboids
from clutter_perception.geometry.pose import Pose


def random_boxes(seed, count=6):
    rng = np.random.default_rng(seed)
    axes = Rotation.random(count, random_state=seed).as_matrix()
    return Boxes.of(axes, rng.uniform(-0.3, 0.3, (count, 3)) + np.array([0, 0, 2]), rng.uniform(0.05, 0.5, (count, 3)))


def random_pose(seed):
    return Pose(Rotation.random(random_state=seed).as_matrix(), np.random.default_rng(seed).normal(size=3))


def test_a_known_box():
    box = Boxes.from_bounds(np.eye(3), (0, 0, 1), (1, 2, 3))
    assert (box.volume, box.diagonal, box.center.tolist()) == (4, 3, [0.5, 1, 2])
    assert box.outside([[0.5, 1, 2], [1.25, 1, 2]]).tolist() == [-0.5, 0.25]
    assert box.reach((0.6, 0.8, 0)) == pytest.approx(1.1)
    assert box.reach(np.eye(3)).tolist() == [0.5, 1, 1]
    assert box.iou(Boxes.from_bounds(np.eye(3), (0.5, 0, 1), (1.5, 2, 3))) == pytest.approx(1 / 3)


def test_a_box_holds_points_within_a_centimetre_and_a_hundredth_of_their_depth():
    box = Boxes.from_bounds(np.eye(3), (-1, -1, -1), (0, 1, 3))
    points = np.array([[0.029, 0, 2], [0.031, 0, 2], [0.019, 0, 1], [0.021, 0, 1], [0, 0, 0]])
    assert box.holds(points).tolist() == [True, False, True, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_a_pose_moves_boxes_and_points_alike(seed):
    boxes, pose, points = random_boxes(seed), random_pose(seed), np.random.default_rng(seed).normal(size=(4, 5, 3))
    moved = boxes.transformed(pose)
    assert np.allclose(moved.outside(pose.transform(points)), boxes.outside(points))
    assert np.allclose(moved.corners, pose.transform(boxes.corners))
    assert np.allclose(moved.iou(moved), boxes.iou(boxes), atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_poses_compose_and_invert_as_their_matrices_do(seed):
    a, b = random_pose(seed), random_pose(seed + 10)
    assert np.allclose((a @ b.inverse()).matrix, a.matrix @ np.linalg.inv(b.matrix))
    assert np.allclose(Pose.from_quaternion(a.quaternion, a.translation).matrix, Pose.from_matrix(a.matrix).matrix)


@pytest.mark.parametrize("seed", range(5))
def test_other_forms_describe_the_same_boxes(seed):
    boxes, up = random_boxes(seed), random_pose(seed).rotation[2]
    upright = boxes.upright(up)
    assert np.allclose(np.linalg.det(upright.axes), 1)
    assert (upright.axes[:, 2] @ up >= np.abs(boxes.axes @ up).max(axis=1) - 1e-9).all()
    assert (upright.half[:, 0] >= upright.half[:, 1]).all()
    through_cuboids = to_boxes(to_cuboids([(1, "object", 1.0)] * len(boxes), upright))
    for same in (upright, through_cuboids, Boxes.from_bounds(boxes.axes, *boxes.bounds), Boxes.concatenate(boxes)):
        assert np.allclose(np.diag(same.iou(boxes)), 1, atol=1e-6)


def test_one_box_and_no_boxes():
    boxes, none = random_boxes(0), Boxes.concatenate([])
    assert boxes[2].corners.shape == (8, 3)
    assert boxes[2].upright((0, 0, 1)).axes.shape == (3, 3)
    assert boxes[2].iou(boxes).shape == boxes[::-1].iou(boxes[2]).shape == (6,)
    assert none.iou(boxes).shape == (0, 6)
    assert none.upright((0, 0, 1)).holds(np.ones((4, 3))).shape == (0, 4)
    assert len(Boxes.concatenate([none, boxes[1], boxes[[0, 3]]])) == 3
    assert np.allclose(boxes[::2].single_precision["half"], boxes.half[::2])
