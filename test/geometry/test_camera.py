import numpy as np
import pytest

from clutter_perception import Camera, ClutterError


@pytest.mark.parametrize(
    "lens",
    [{}, {"distortion": (-0.2, 0.05, 0.001, -0.002, 0)}, {"distortion": (0.05, -0.01, 0, 0), "fisheye": True}],
)
def test_projection_undoes_back_projection(lens):
    camera = Camera(130, 128, 81, 58, **lens)
    points = camera.back_project(np.random.default_rng(0).uniform(0.3, 8, (120, 160)))
    pixels = camera.project(points.reshape(-1, 3)).reshape(120, 160, 2)
    assert np.abs(pixels - np.indices((120, 160))[::-1].transpose(1, 2, 0)).max() < 0.02


@pytest.mark.parametrize(
    "values", [(0, 500, 1, 1), (500, -1, 1, 1), (500, 500, np.nan, 1), (500, 500, 1, 1, (0.1, 0.2))]
)
def test_a_bad_calibration_is_refused(values):
    with pytest.raises(ClutterError):
        Camera(*values)


def centered(width, height, **options):
    return Camera(500, 500, 0.51 * width, 0.48 * height, **options)


@pytest.mark.parametrize(
    ("calibrated", "shape"),
    [((320, 240), (480, 640)), ((640, 480), (480, 848)), ((1280, 720), (480, 640)), ((1032, 772), (386, 516))],
)
def test_intrinsics_for_another_resolution_are_refused_unless_the_image_is_a_crop(calibrated, shape):
    with pytest.raises(ClutterError, match=f"middle of a {calibrated[0]}x{calibrated[1]} image"):
        centered(*calibrated).check_resolution(shape)
    assert centered(*calibrated, cropped=True).check_resolution(shape) is None


@pytest.mark.parametrize("shape", [(480, 640), (400, 400), (300, 640), (1, 1)])
def test_a_whole_image_and_an_odd_crop_pass(shape):
    assert centered(640, 480).check_resolution(shape) is None


def test_a_scaled_camera_sees_the_same_view():
    camera = Camera(50, 52, 30, 25)
    blocks = camera.rays((48, 64)).reshape(2, 16, 3, 32, 2).mean(axis=(2, 4))
    assert np.allclose(camera.scaled(1 / 2, 1 / 3).rays((16, 32)), blocks, atol=1e-6)
