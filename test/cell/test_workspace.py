import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clutter_perception import Camera, ClutterError, Cuboid, Scene
from clutter_perception.cell import Workspace


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_exclusions_blank_exactly_the_points_inside_them(seed):
    rng, camera, pose = np.random.default_rng(seed), Camera(20, 20, 16, 12), np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.normal(size=3)
    depth = rng.uniform(0.2, 3, (24, 32)).astype(np.float32)
    world = camera.back_project(depth) @ pose[:3, :3].T + pose[:3, 3]
    bounds = np.stack([world[5, 5], world[20, 9]])[:, None] + rng.uniform(0.1, 0.8, (2, 2, 3)) * [[-1], [1]]
    inside = ((world[:, :, None] > bounds[:, 0]) & (world[:, :, None] < bounds[:, 1])).all(-1).any(-1)
    assert np.array_equal(Workspace(exclusions=bounds).excluded(depth, camera, pose), inside)


def test_an_object_around_the_robot_becomes_clutter_and_one_outside_the_workspace_goes():
    camera, depth = Camera(1, 1, 1, 0), np.ones((1, 3), np.float32)  # three points, at x = -1, 0 and 1
    cuboids = [Cuboid(id, "object", 1.0, (id - 2.0, 0.0, 1.2), (0.4,) * 3, (0.0, 0.0, 0.0, 1.0)) for id in (1, 2, 3)]
    scene = Scene(cuboids, np.zeros((1, 3), bool), np.array([[1, 2, 3]], np.uint16))
    workspace, robot = (-0.5, -1.0, 0.0, 0.9, 1.0, 2.0), (-0.1, -0.1, 1.1, 0.1, 0.1, 1.3)
    kept = Workspace(workspace, robot).crop(scene, depth, camera)
    assert kept.cuboids == cuboids[2:]
    assert kept.instances.tolist() == [[0, 0, 3]] and kept.clutter.tolist() == [[False, True, False]]


def test_cuboids_come_in_the_fixed_frame_and_a_pose_that_scales_is_refused():
    cuboid = Cuboid(7, "object", 0.5, (1.0, 0.0, 2.0), (0.1, 0.2, 0.3), (0.0, 0.0, 0.0, 1.0))
    scene = Scene([cuboid], np.zeros((1, 1), bool), np.zeros((1, 1), np.uint16))
    pose = np.array([[0, -1, 0, 5], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    (moved,) = scene.cuboids_in(pose)
    assert (moved.id, moved.center, moved.size) == (7, (5, 1, 2), cuboid.size) and np.allclose(moved.axes, pose[:3, :3])
    with pytest.raises(ClutterError, match="scales"):
        scene.cuboids_in(np.diag([1000, 1000, 1000, 1]))
