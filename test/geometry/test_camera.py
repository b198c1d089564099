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
