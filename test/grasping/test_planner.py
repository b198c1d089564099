import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from clutter_perception import Camera, ClutterError
from clutter_perception.frame import OBJECT
from clutter_perception.grasping import Gripper, plan_grasps


def tilt(seen, grasp):
    return math.degrees(math.acos(min(1, -seen.in_world(grasp).rotation[2, 2])))


def ring(stage, half, height):
    """Four walls about the origin."""
    return [
        *(stage.wall((0.006, 2 * half, height), (side * half, 0, 0)) for side in (-1, 1)),
        *(stage.wall((2 * half, 0.006, height), (0, side * half, 0)) for side in (-1, 1)),
    ]


@pytest.mark.parametrize("pitch", [35, 60, 90])
@pytest.mark.parametrize("yaw", [0, 0.6, math.pi / 2])
def test_a_box_is_taken_from_above_across_its_narrow_side(stage, pitch, yaw):
    seen = stage.look(stage.box((0.12, 0.05, 0.06), yaw=yaw), pitch=pitch)
    grasps = seen.plan()
    hand = seen.in_world(grasps[0])
    assert grasps[0].object_id == 1 and tilt(seen, grasps[0]) < 1
    assert abs(hand.rotation[:, 1] @ (-math.sin(yaw), math.cos(yaw), 0)) > 0.97
    assert np.linalg.norm(hand.translation[:2]) < 0.01 and 0.003 < hand.translation[2] < 0.048
    assert 0.06 < grasps[0].opening <= 0.085
    assert [grasp.score for grasp in grasps] == sorted((grasp.score for grasp in grasps), reverse=True)
    assert all(0 < grasp.score <= 1 and not seen.strikes(grasp) for grasp in grasps)


@pytest.mark.parametrize("pitch", [50, 90])
def test_a_box_wider_than_the_opening_needs_a_wider_gripper(stage, pitch):
    seen = stage.look(stage.box((0.1, 0.1, 0.1)), pitch=pitch)
    assert seen.plan() == []
    assert seen.plan(Gripper(max_opening=0.14, palm_length=0.16))[0].opening > 0.105


@pytest.mark.parametrize("pitch", [35, 60, 90])
def test_a_can_or_ball_wider_than_the_opening_has_no_grasp(stage, pitch):
    for body in (stage.can(0.055, 0.12), stage.can(0.075, 0.05), stage.ball(0.06), stage.box((0.2, 0.12, 0.04), yaw=1)):
        assert stage.look(body, pitch=pitch, noise_mm=1).plan() == []


def test_a_wide_bowl_is_taken_by_its_rim(stage):
    seen = stage.look(stage.bowl(0.06, 0.07))
    best = seen.plan()[0]
    assert np.linalg.norm(seen.in_world(best).translation[:2]) == pytest.approx(0.058, abs=0.012)
    assert not seen.strikes(best)


def test_a_wide_thing_is_taken_by_its_narrow_part(stage):
    seen = stage.look(stage.paddle())
    hand = seen.in_world(seen.plan()[0])
    assert 0.04 < hand.translation[0] < 0.07 and abs(hand.rotation[1, 1]) > 0.95


def test_a_pencil_is_taken_and_a_sheet_is_not(stage):
    seen = stage.look(
        stage.can(0.005, 0.15, lying=True, at=(-0.07, 0.05, 0)), stage.box((0.05, 0.05, 0.001), (0, -0.05, 0))
    )
    grasps = seen.plan()
    assert {grasp.object_id for grasp in grasps} == {1} and not seen.strikes(grasps[0])


def test_the_top_of_a_stack_comes_first(stage):
    seen = stage.look(stage.box((0.18, 0.04, 0.04)), stage.box((0.04, 0.04, 0.03), (0.06, 0, 0.04)))
    assert list(dict.fromkeys(grasp.object_id for grasp in seen.plan())) == [2, 1]


@pytest.mark.parametrize("labelled", [True, False])
def test_fingers_keep_clear_of_neighbours_even_if_those_are_clutter(stage, labelled):
    seen = stage.look(
        stage.box((0.04, 0.06, 0.04)), *(stage.box((0.06, 0.1, 0.05), (x, 0, 0)) for x in (-0.053, 0.053))
    )
    seen.scene = seen.scene if labelled else seen.scene.without([2, 3])
    grasps = [grasp for grasp in seen.plan() if grasp.object_id == 1]
    assert not any(map(seen.strikes, grasps))
    seen = stage.look(stage.box((0.04, 0.06, 0.04)), stage.box((0.06, 0.05, 0.04), (0.06, 0, 0)))
    seen.scene = seen.scene if labelled else seen.scene.without([2])
    best = next(grasp for grasp in seen.plan() if grasp.object_id == 1)
    assert abs(seen.in_world(best).rotation[1, 1]) > 0.95 and not seen.strikes(best)


def test_the_gripper_leans_away_from_a_wall_as_far_as_it_may(stage):
    seen = stage.look(
        stage.box((0.03, 0.04, 0.03), (0.03, 0, 0)), stage.wall((0.006, 0.4, 0.2), (0.049, 0, 0)), pitch=90
    )
    wide = Gripper(palm_width=0.07)
    grasps = seen.plan(wide)
    assert grasps and all(5 < tilt(seen, grasp) <= 45 and not seen.strikes(grasp, wide) for grasp in grasps)
    assert seen.plan(replace(wide, max_tilt=0)) == []


def test_a_tote_s_wall_is_not_taken_even_if_it_was_detected_as_an_object(stage):
    first, *others = ring(stage, 0.15, 0.1)
    alone = stage.look(replace(first, region=OBJECT), pitch=85)
    assert alone.plan()
    seen = stage.look(replace(first, region=OBJECT), stage.box((0.1, 0.04, 0.1)), *others, pitch=85)
    assert {grasp.object_id for grasp in seen.plan()} == {2}


def test_a_crowd_of_thin_objects_is_no_tote(stage):
    places = (np.array(list(np.ndindex(3, 3, 1))) - (1, 1, 0)) * 0.11
    bars = [stage.box(size, place) for place in places for size in ((0.11, 0.02, 0.05), (0.02, 0.11, 0.05))]
    assert stage.look(*bars, pitch=90).plan()


@pytest.mark.parametrize("finger_length", [0.037, 0.07])
def test_a_tall_box_is_taken_by_its_top_with_short_fingers_too(stage, finger_length):
    seen, gripper = stage.look(stage.box((0.07, 0.04, 0.22))), Gripper(finger_length=finger_length)
    best = seen.plan(gripper)[0]
    assert best.score > 0.3 and not seen.strikes(best, gripper)


def test_a_shaft_too_narrow_for_the_palm_needs_long_fingers(stage):
    seen = stage.look(stage.box((0.03, 0.03, 0.04)), *ring(stage, 0.043, 0.14), pitch=90)
    assert seen.plan() == []
    long = Gripper(finger_length=0.16)
    assert not seen.strikes(seen.plan(long)[0], long)


def test_a_shelf_is_reached_from_the_front_by_a_gripper_that_may_turn_so_far(stage):
    seen = stage.look(stage.box((0.04, 0.05, 0.12)), stage.wall((0.5, 0.4, 0.01), (0, 0.03, 0.17)), pitch=8)
    assert seen.plan() == []
    best = seen.plan(Gripper(max_tilt=90))[0]
    assert tilt(seen, best) > 60 and not seen.strikes(best)


def test_no_finger_goes_into_unknown_space(stage):
    seen = stage.look(stage.box((0.1, 0.04, 0.04)), pitch=90)
    own = seen.scene.instances == 1
    around = (cv2.dilate(own.view(np.uint8), np.ones((61, 61), np.uint8)) > 0) & ~own
    assert seen.plan()
    seen.scene = replace(seen.scene, unknown=around)
    assert seen.plan() == []
    seen.scene, seen.depth = replace(seen.scene, unknown=around & False), seen.depth * ~around
    assert seen.plan() == []


def test_no_finger_goes_into_a_remembered_cuboid_that_the_object_hides(stage):
    seen = stage.look(stage.box((0.14, 0.04, 0.07)), stage.box((0.13, 0.03, 0.042), (0, 0.04, 0)), pitch=35)
    assert not (seen.scene.instances == 2).any()
    grasps = seen.plan()
    assert grasps and not any(map(seen.strikes, grasps))
    seen.scene = seen.scene.without([2])
    assert any(map(seen.strikes, seen.plan()))


def test_no_finger_goes_deep_behind_another_object(stage):
    seen = stage.look(stage.box((0.14, 0.04, 0.06)), stage.box((0.3, 0.1, 0.11), (0, -0.125, 0)), pitch=45)
    assert all(seen.in_world(grasp).translation[2] > 0.03 for grasp in seen.plan())


def test_no_finger_goes_out_of_view(stage):
    seen = stage.look(stage.box((0.04, 0.14, 0.04), (0.245, 0, 0)), pitch=90)
    assert (seen.scene.instances == 1).any() and seen.plan() == []


@pytest.mark.parametrize("seed", range(6))
def test_no_good_grasp_in_a_crowd_strikes_anything(stage, seed):
    rng = np.random.default_rng(seed)
    places = (np.array(list(np.ndindex(3, 3, 1))) - (1, 1, 0)) * 0.085
    boxes = [stage.box(rng.uniform(0.02, (0.06, 0.06, 0.09)), place, rng.uniform(0, 3)) for place in places]
    seen = stage.look(*boxes, *ring(stage, 0.14, 0.1), pitch=rng.uniform(70, 90), noise_mm=1)
    grasps = seen.plan()
    assert len({grasp.object_id for grasp in grasps}) >= 6
    assert not any(seen.strikes(grasp) for grasp in grasps if grasp.score > 0.2)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_either_unit_of_depth_gives_the_same_grasps_and_the_input_is_left_alone(stage):
    seen = stage.look(stage.box((0.1, 0.04, 0.04)))
    seen.depth[:9, :30] = 0
    before, grasps = seen.depth.copy(), seen.plan()
    assert seen.plan() == grasps and np.array_equal(seen.depth, before)
    seen.depth = np.where(before > 0, before / 1000, np.nan)
    assert seen.plan()[0].position == pytest.approx(grasps[0].position, abs=1e-3)


def test_a_scene_without_objects_or_readings_has_no_grasps(stage):
    assert stage.look().plan() == []
    seen = stage.look(stage.box((0.1, 0.04, 0.04)))
    seen.depth[:] = 0
    assert seen.plan() == []


def test_depth_of_another_size_is_refused(stage):
    seen = stage.look(stage.box((0.1, 0.04, 0.04)))
    with pytest.raises(ClutterError, match="not that of the scene"):
        plan_grasps(seen.scene, seen.depth[::2, ::2], Camera(200, 200, 79.5, 59.5), Gripper())


@pytest.mark.parametrize(
    "fields",
    [
        {"max_opening": 85},
        {"max_opening": 0},
        {"finger_length": -0.07},
        {"finger_width": math.nan},
        {"max_tilt": 120},
        {"palm_height": "0.08"},
        {"palm_length": 0.01},
    ],
)
def test_a_senseless_gripper_is_refused_with_the_field_that_is_wrong(fields):
    with pytest.raises(ClutterError, match=next(iter(fields))):
        Gripper(**fields)
