import numpy as np
import pytest

from clutter_perception import Camera
from clutter_perception.geometry.cuboid import to_boxes
from clutter_perception.grasping.shapes import ShapeMemory

BOTTLE = [(0, 0), (0.035, 0), (0.035, 0.13), (0.013, 0.17), (0.013, 0.2), (0, 0.2)]


def supports(seen):
    return {id: (facts.rests_on, facts.bears) for id, facts in seen.facts().items()}


def test_a_stack_rests_on_the_table_and_its_neighbour_on_nothing_else(stage):
    sizes, places = (
        [(0.12, 0.1, 0.04), (0.08, 0.07, 0.03), (0.04, 0.04, 0.05), (0.05, 0.1, 0.09)],
        [(0, 0, 0), (0, 0, 0.04), (0, 0, 0.07), (0.085, 0, 0)],
    )
    seen = stage.look(*map(stage.box, sizes, places))
    assert supports(seen) == {1: ((5,), (2,)), 2: ((1,), (3,)), 3: ((2,), ()), 4: ((5,), ())}


def test_a_bridge_rests_on_both_its_piers(stage):
    piers = [stage.box((0.05, 0.1, 0.05), (x, 0, 0)) for x in (-0.06, 0.06)]
    facts = stage.look(*piers, stage.box((0.16, 0.04, 0.02), (0, 0, 0.05))).facts()
    assert set(facts[3].rests_on) == {1, 2} and facts[1].bears == facts[2].bears == (3,)


def test_what_lies_in_a_bowl_rests_on_the_bowl(stage):
    seen = stage.look(stage.bowl(0.07, 0.05), stage.box((0.04, 0.04, 0.03), (0, 0, 0.004)), pitch=85)
    assert supports(seen) == {1: ((3,), (2,)), 2: ((1,), ())}


def test_a_wall_bears_nothing(stage):
    assert supports(stage.look(stage.box((0.05,) * 3), stage.wall((0.01, 0.3, 0.1), (0.03, 0, 0)))) == {1: ((3,), ())}


def test_the_share_seen_falls_with_what_is_hidden(stage):
    facts = stage.look(stage.box((0.16, 0.06, 0.02)), stage.box((0.09, 0.09, 0.02), (0.04, 0, 0.02)), pitch=90).facts()
    assert facts[1].seen == pytest.approx(0.47, abs=0.15) and facts[2].seen == 1
    assert not facts[1].cut_off


@pytest.mark.parametrize("band", [0, 20])
def test_the_edge_of_the_readings_cuts_an_object_off(stage, band):
    seen = stage.look(stage.box((0.1, 0.05, 0.04), (-0.24 + 0.002 * band, 0, 0)), stage.box((0.05,) * 3), pitch=90)
    seen.depth[:, :band] = 0
    facts = seen.facts()
    assert facts[1].cut_off and not facts[2].cut_off


@pytest.mark.parametrize("pitch", [25, 50, 70])
@pytest.mark.parametrize(
    ("shape", "axis", "radius", "height"),
    [("can", 2, 0.033, 0.12), ("lying", 0, 0.033, 0.12), ("bottle", 2, 0.035, 0.2), ("tin", 2, 0.045, 0.03)],
)
def test_cans_and_bottles_are_cylinders(stage, pitch, shape, axis, radius, height):
    body = stage.lathe(BOTTLE, (0.1, 0, 0)) if shape == "bottle" else stage.can(radius, height, lying=shape == "lying")
    seen = stage.look(body, pitch=pitch, noise_mm=1)
    cylinder = seen.facts()[1].cylinder
    assert (cylinder.radius, cylinder.height) == pytest.approx((radius, height), abs=0.001)
    direction = (seen.pose @ cylinder.pose_in(to_boxes(seen.scene.cuboids)[0])).rotation[:, 2]
    assert abs(direction[axis]) > 0.999


@pytest.mark.parametrize("pitch", [25, 55, 90])
def test_boxes_and_balls_are_not_cylinders(stage, pitch):
    for body in (
        stage.box((0.06, 0.06, 0.12), yaw=0.5),
        stage.box((0.05,) * 3),
        stage.box((0.12, 0.04, 0.04)),
        stage.ball(0.04),
    ):
        assert stage.look(body, pitch=pitch, noise_mm=1).facts()[1].cylinder is None


def test_a_cylinder_stays_one_while_it_is_hidden(stage):
    seen, memory, camera = stage.look(stage.can(0.033, 0.12)), ShapeMemory(), Camera(400, 400, 159.5, 119.5)
    first = memory.update(seen.scene, seen.depth, camera)
    assert list(first) == [1] and memory.update(seen.scene, np.zeros_like(seen.depth), camera) == first
    memory.clear()
    assert memory.update(seen.scene, np.zeros_like(seen.depth), camera) == {}
