import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clutter_perception import Camera
from clutter_perception.geometry.pose import Pose
from clutter_perception.geometry.registration import register_depth

SHAPE = (120, 160)
LENSES = [{}, {"distortion": (0.2, -0.5, 0.002, -0.001, 0.1)}, {"distortion": (0.05, 0, 0, 0), "fisheye": True}]


def seen(camera, shape, pose):
    """The depth of a plate at 0.6 m before a slanted wall, from a camera at `pose`."""
    rays, origin = pose.rotate(camera.back_project(np.ones(shape))), pose.translation
    normal = np.array([0.2, 0.3, 1.0])
    wall, plate = (1.5 - origin @ normal) / (rays @ normal), (0.6 - origin[2]) / rays[..., 2]
    on_plate = (np.abs(origin + rays * plate[..., None])[..., :2] < 0.1).all(axis=-1)
    return np.where(on_plate, plate, wall).astype(np.float32)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.sampled_from(LENSES), st.sampled_from([0.5, 1, 2]), st.sampled_from([0, 90]))
def test_registered_depth_is_what_the_other_camera_sees(seed, lens, zoom, roll):
    rng, target = np.random.default_rng(seed), Camera(150, 152, 78, 61, **lens)
    source, shape = Camera(110, 110, 99.5, 99.5, (0.03, 0, 0, 0)).scaled(zoom, zoom), (int(200 * zoom),) * 2
    turn = Rotation.from_euler("xyz", rng.uniform(-2, 2, 3) + np.array([0, 0, roll]), degrees=True)
    pose = Pose(turn.as_matrix(), rng.uniform(-0.03, 0.03, 3))
    got, true = register_depth(seen(source, shape, pose), source, pose, target, SHAPE), seen(target, SHAPE, Pose())
    plate = (true < 0.7).astype(np.uint8)
    outline, shadow = (cv2.morphologyEx(plate, cv2.MORPH_GRADIENT, np.ones((n, n))) > 0 for n in (7, 19))
    assert np.allclose(got[(got > 0) & ~outline], true[(got > 0) & ~outline], atol=0.02)
    assert np.median(np.abs(got - true)) < 0.005
    assert (got[~shadow] > 0).mean() > 0.995


def test_the_same_camera_changes_nothing():
    camera = Camera(150, 150, 80, 60)
    depth = seen(camera, SHAPE, Pose()) * (np.random.default_rng(0).random(SHAPE) < 0.8)
    assert np.array_equal(register_depth(depth, camera, Pose(), camera, SHAPE), depth)


def test_the_nearer_reading_hides_the_farther_and_a_shadow_stays_empty():
    camera, rows = Camera(10, 10, 3.5, 0.5), np.array([[2, 2, 1, 2, 2, 2, 2, 2]] * 2, np.float32)
    got = register_depth(rows, camera, Pose(translation=np.array([0.2, 0, 0])), camera, rows.shape)
    assert got.tolist() == [[0, 2, 2, 0, 1, 2, 2, 2]] * 2


@pytest.mark.parametrize("reading", [1e-30, 1e30])
@pytest.mark.parametrize("turn", [0, 90, 180])
def test_absurd_readings_and_poses_give_no_impossible_depth(reading, turn):
    camera, pose = Camera(150, 150, 80, 60), Rotation.from_euler("y", turn, degrees=True).as_matrix()
    depth = np.full(SHAPE, reading, np.float32)
    got = register_depth(depth, camera, Pose(pose, np.array([0.03, 0, -0.01])), camera, SHAPE)
    assert np.isfinite(got).all() and got.any() == (reading > 1 and turn == 0)
