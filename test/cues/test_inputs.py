import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clutter_perception.cues.inputs import DISTANCE, MEASURED, NORMAL, RELIEF, colour_input, geometry_input

LENS = np.array([120.0, 110.0, 50.0, 35.0])
INNER = np.s_[..., 25:-25, 25:-25]


def plane(normal, distance=1.0):
    v, u = np.indices((80, 100))
    rays = np.dstack([(u - LENS[2]) / LENS[0], (v - LENS[3]) / LENS[1], np.ones(u.shape)])
    return (rays @ normal / -distance).astype(np.float32)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(0.2, 5))
def test_a_plane_has_its_normal_and_no_relief(x, y, distance):
    normal = np.array([x, y, -1]) / np.hypot(np.hypot(x, y), 1)
    geometry = geometry_input(plane(normal, distance), LENS)[INNER]
    assert abs(geometry[NORMAL].T / 2 - normal).max() < 1e-3
    assert abs(geometry[RELIEF]).max() < 1e-3


def test_only_the_distance_tells_the_size_of_a_scene():
    inverse_depth = plane([0, 0, -1])
    inverse_depth[36:44, 46:54] *= 1.05
    near, far = geometry_input(inverse_depth, LENS), geometry_input(inverse_depth / 3, LENS)
    assert (near[RELIEF][:, 36, 46] > 0.5).all()
    np.testing.assert_allclose(near[:DISTANCE], far[:DISTANCE], atol=1e-3)
    assert (far[DISTANCE] > near[DISTANCE]).all()


@pytest.mark.parametrize("missing", [0.3, 1.0])
def test_holes_are_zero_and_leave_their_surroundings_flat(missing):
    holes = np.random.default_rng(0).random((80, 100)) < missing
    geometry = geometry_input(plane([0, 0, -1]) * ~holes, LENS)
    assert not geometry[:, holes].any()
    np.testing.assert_array_equal(geometry[MEASURED], ~holes)
    assert abs(geometry[:2]).max() < 1e-3 and abs(geometry[RELIEF]).max() < 1e-3


def test_colour_is_normalised_as_for_imagenet():
    colour = colour_input(np.array([[[255, 0, 104]]], np.uint8))
    np.testing.assert_allclose(colour.ravel(), [2.25, -2.04, 0], atol=0.01)
