from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.geometry.camera import Camera
from clutter_perception.training.rendering import degrade_depth, render_scene
from clutter_perception.training.rendering.artefacts import Artefacts
from clutter_perception.training.rendering.sensor import Sensor
from clutter_perception.training.rendering.sensor_kinds import SENSOR_SHARES, with_only_ripple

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


@pytest.mark.parametrize("millimetres", [1, 3])
def test_noise_mm_gives_that_much_correlated_noise_and_no_other_flaw(millimetres):
    frame = render_scene(1, layout="tote", size=(640, 480), focal=525, pitch=80, noise_mm=millimetres)
    errors = frame.depth - 1000 * frame.true_depth
    assert frame.depth.all() and abs(errors).max() < 6 * millimetres
    assert errors.std() == pytest.approx(millimetres, rel=0.1)
    assert np.corrcoef(errors[:, :-2].ravel(), errors[:, 2:].ravel())[0, 1] > 0.8


@pytest.mark.parametrize("kind", SENSOR_SHARES)
def test_every_kind_of_sensor_measures_most_of_a_scene_well(kind):
    for seed in range(4):
        frame = render_scene(seed, layout="pile", size=(320, 240), pitch=70, sensor=kind)
        read = frame.depth > 0
        assert read.all() if kind == "inpainted" else read.mean() > 0.15
        assert 0.1 < np.median(abs(frame.depth - 1000 * frame.true_depth)[read]) < 6


def step_after(artefacts):
    """The middle row of a near square before a far wall."""
    metres = np.full((240, 320), 1.0, np.float32)
    metres[:, 100:200] = 0.8
    sensor = replace(with_only_ripple(clean_sensor(), 0), artefacts=artefacts)
    return sensor.read_depth(metres, CAMERA, np.random.default_rng(0))[120]


def test_artefacts_move_fatten_blur_and_clear_edges():
    assert np.flatnonzero(step_after(Artefacts()) == 800)[[0, -1]].tolist() == [100, 199]
    assert np.flatnonzero(step_after(Artefacts(offset_px=(4, 0))) == 800)[[0, -1]].tolist() == [104, 203]
    assert np.flatnonzero(step_after(Artefacts(fattening_px=2)) == 800)[[0, -1]].tolist() == [98, 201]
    assert set(np.flatnonzero(step_after(Artefacts(flying=1.0)) % 200)) == {99, 100, 199, 200}
    gaps = np.flatnonzero(step_after(Artefacts(edge_gap_px=2)) == 0)
    assert len(gaps) and np.minimum(abs(gaps - 100), abs(gaps - 200)).max() < 6
    assert step_after(Artefacts(edge_gap_px=2, inpainted=True)).min() >= 800
