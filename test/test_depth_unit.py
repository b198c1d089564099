import numpy as np
import pytest

from clutter_perception.errors import ClutterError
from clutter_perception.frame import check_depth_unit


def slope(near, far, noise=0.001):
    """Metres, with noise that grows with the square of the depth."""
    metres = 1 / np.linspace(1 / far, 1 / near, 240)[:, None] + np.linspace(0, 0.01, 320)
    return metres + np.random.default_rng(0).normal(size=metres.shape) * noise * metres**2


def counted(metres, scale):
    return np.rint(metres * scale).astype(np.uint16)


def before_background(value):
    metres = np.full((240, 320), value, np.float32)
    metres[100:120, 100:140] = 0.8
    return metres


@pytest.mark.parametrize(
    "depth",
    [
        *(np.full((48, 64), reading) for reading in (np.float32(0.07), np.float32(30), np.float32(np.inf))),
        *(np.full((48, 64), reading, np.uint16) for reading in (0, 70, 5000)),
        counted(slope(0.5, 1.2), 1000),
        counted(slope(4.5, 9), 1000),
        counted(slope(4.5, 9, noise=0), 1000),
        slope(5, 12, noise=0.0001).astype(np.float32),
        *map(before_background, (100, 1000, 65504, 1e10)),
        np.full((48, 64), 1e10, np.float32),
    ],
)
def test_near_far_simulated_and_missing_depth_passes(depth):
    assert check_depth_unit(depth, "") is None


@pytest.mark.parametrize(
    ("depth", "sign"),
    [
        ((slope(0.5, 1.2) * 1000).astype(np.float32), "median reading of 7"),
        ((slope(0.5, 1.2) * 100).astype(np.float32), "median reading of 7"),
        (counted(slope(1.5, 4), 1), "median reading of 0.002"),
        (counted(slope(0.5, 1.2), 10000), "nothing nearer than 5"),
        (counted(slope(0.25, 0.5), 1000) * 10, "steps of 10"),
        (counted(slope(0.5, 1.2), 1000) * 5, "steps of 5"),
    ],
)
def test_depth_in_another_unit_is_refused(depth, sign):
    depth[:, :200] = 0
    with pytest.raises(ClutterError, match=f"wrong unit.*{sign}"):
        check_depth_unit(depth, "")
