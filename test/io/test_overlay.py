import numpy as np
import pytest

from clutter_perception import Camera, Cuboid, Scene
from clutter_perception.grasping import Grasp, Gripper
from clutter_perception.io.overlay import cuboid_color, draw_grasps, draw_overlay, grasp_color

GREY = np.full((240, 320, 3), 100, np.uint8)
NOTHING = np.zeros((240, 320), np.uint16)
CAMERA = Camera(260, 260, 159.5, 119.5)


def box(center, size=(0.4, 0.4, 0.4), kind="object"):
    return Cuboid(65535, kind, 0.9, center, size, (0, 0, 0, 1))


def drawn(cuboid, camera=CAMERA):
    return draw_overlay(GREY, Scene([cuboid], NOTHING > 0, NOTHING), camera)


def test_clutter_is_orange_an_object_is_tinted_and_the_rest_is_untouched():
    cuboid, instances, clutter = box((0, 0, 1)), NOTHING.copy(), NOTHING > 0
    instances[110:130, 150:170], clutter[:10, :10] = cuboid.id, True
    image = draw_overlay(GREY, Scene([cuboid], clutter, instances), CAMERA)
    assert image[5, 5, 0] > image[5, 5, 1] > image[5, 5, 2]
    assert image[120, 160] == pytest.approx(60 + 0.4 * np.array(cuboid_color(cuboid)), abs=1)
    assert (image[200:] == 100).all() and (GREY == 100).all()


@pytest.mark.parametrize("camera", [CAMERA, Camera(260, 260, 159.5, 119.5, (-0.2, 0.05, 0, 0, 0))])
def test_edges_lie_where_the_camera_sees_them(camera):
    cuboid = box((0.2, 0, 1))
    column, row = np.rint(camera.project(np.array([[0.4, 0, 0.8]]))[0]).astype(int)
    assert tuple(drawn(cuboid, camera)[row, column]) == cuboid_color(cuboid)


@pytest.mark.parametrize("center", [(0, 0, -1), (9, 0, 1)])
def test_a_cuboid_out_of_view_draws_nothing(center):
    assert np.array_equal(drawn(box(center), Camera(260, 260, 159.5, 119.5, (-0.2, 0, 0, 0, 0))), GREY)


def test_a_cuboid_that_reaches_behind_the_camera_is_not_mirrored_into_the_sky():
    changed = (drawn(box((0, 1, 1), (2, 0.05, 8))) != GREY).any(2)
    assert changed[160:].any() and not changed[:120].any()


def test_structure_is_a_faint_tint_with_no_lines():
    instances = NOTHING.copy()
    instances[60:] = 65535
    image = draw_overlay(GREY, Scene([box((0, 0, 1), kind="structure")], NOTHING > 0, instances), CAMERA)
    assert (image[:60] == 100).all() and (image[60:190] == image[60, 0]).all()
    assert 0 < np.abs(image[60, 0] - 100.0).max() < 30


def test_only_the_best_grasp_on_an_object_is_drawn():
    image, grasps = GREY.copy(), [Grasp(1, 0.9, (x, 0, 0.52), (0, 0, 0, 1), 0.08) for x in (0.1, -0.1)]
    draw_grasps(image, grasps, Gripper(), CAMERA)
    assert tuple(image[140, 210]) == tuple(image[100, 210]) == grasp_color(0) and (image[:, :160] == 100).all()
