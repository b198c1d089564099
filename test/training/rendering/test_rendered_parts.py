import numpy as np
import pytest

from clutter_perception.geometry.camera import Camera
from clutter_perception.training.rendering.materials import MATERIAL_COLUMNS
from clutter_perception.training.rendering.parts import BALL, BLOCK, FACET, ROD, cone, part
from clutter_perception.training.rendering.raycast import NOTHING, cast
from clutter_perception.training.rendering.view import View, look_at

MATERIAL = np.zeros(MATERIAL_COLUMNS)
ABOVE = View(Camera(5000, 5000, 80, 80), (161, 161), look_at((0, 0, 0), 10.0, np.pi / 2))  # 2 mm to a pixel


@pytest.mark.parametrize(
    ("shape", "area", "top"),
    [(BLOCK, 4, 0.1), (BALL, np.pi, 0.1), (ROD, np.pi, 0.1), (cone(0.5, 1, 0.9), np.pi, -0.1), (FACET, 2, 0)],
)
def test_shapes_have_their_outline_and_height(shape, area, top):
    hits = cast(part(shape, (0.2, 0.2, 0.2), (0, 0, 0), MATERIAL), ABOVE)
    assert (hits.part != NOTHING).sum() == pytest.approx(area * 50**2, rel=0.04)
    assert hits.depth[81, 79] == pytest.approx(10 - top, abs=0.001)


def test_a_floor_that_passes_behind_the_camera_fills_the_view_below_the_horizon():
    view = View(Camera(100, 100, 80, 60), (160, 120), look_at((0, 0, 1), 1.0, 0.0))
    hits = cast(part(BLOCK, (100, 100, 2), (0, 0, -1), MATERIAL), view)
    assert (hits.part[:61] == NOTHING).all()
    assert np.allclose(hits.depth[65:], 100 / np.arange(5, 60)[:, None])
