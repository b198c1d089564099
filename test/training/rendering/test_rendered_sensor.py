from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.geometry.camera import Camera
from clutter_perception.training.rendering import degrade_depth
from clutter_perception.training.rendering.sensor import Sensor

CAMERA = Camera(525, 525, 159.5, 119.5)


def clean_sensor(**changes):
    return replace(Sensor.random(np.random.default_rng(0), "clean"), **changes)


def test_noise_grows_with_the_square_of_depth():
    rng = np.random.default_rng(0)
    sensor = clean_sensor(step=1e-5, white=0.001)
    near, far = (sensor.read_depth(np.full((240, 320), z, np.float32), CAMERA, rng) for z in (1.0, 3.0))
    assert near.mean() == pytest.approx(1000, abs=1) and 0.5 < near.std() < 3
    assert far.std() / near.std() == pytest.approx(9, rel=0.3)


@pytest.mark.parametrize(("baseline", "shadow"), [(0.08, slice(80, 100)), (-0.08, slice(200, 220))])
def test_a_shadow_is_as_wide_as_the_step_in_disparity(baseline, shadow):
    metres = np.full((240, 320), 2.0, np.float32)
    metres[:, 100:200] = 1.0
    depth = clean_sensor(baseline_m=baseline, jitter_px=0.0).read_depth(metres, CAMERA, np.random.default_rng(0))
    assert not depth[:, shadow].any()
    assert ((depth == 0).sum(1) <= 22).all()


@pytest.mark.parametrize("seed", range(20))
def test_degraded_depth_stays_near_its_input(seed):
    depth = np.tile(np.linspace(900, 1100, 317).astype(np.uint16), (203, 1))
    depth[50:90, 50:90] = 0
    original = depth.copy()
    degraded = degrade_depth(depth, CAMERA, np.random.default_rng(seed))
    assert np.array_equal(depth, original)
    assert np.array_equal(degraded, degrade_depth(depth, CAMERA, np.random.default_rng(seed)))
    assert degraded.dtype == np.uint16 and not degraded[58:82, 58:82].any()
    both = (degraded > 0) & (depth > 0)
    errors = abs(degraded[both] - depth[both].astype(float))
    assert both.mean() > 0.3 and 0.2 < errors.mean() < 5 and errors.max() < 25
