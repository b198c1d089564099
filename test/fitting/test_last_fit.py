"""The last fit, given exact blocks and a completion that is right or wrong in a known way."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from handmade import TABLE, View, block
from scipy.spatial.transform import Rotation

from clutter_perception.fitting.last_fit import measure
from clutter_perception.fitting.points import Pixels
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.hypotheses.completion import SIDES, move_sides
from clutter_perception.hypotheses.enclosing import fit_boxes, sample_points
from clutter_perception.hypotheses.objects import Hypotheses

BRICK = block((-0.06, -0.03, 0), (0.06, 0.03, 0.09))


def seen_boxes(view):
    samples = sample_points(view.groups(), view.surfaces.points, view.surfaces.patches.centre)
    return fit_boxes(view.surfaces, view.room.axes, view.groups(), samples)


def measured(view, as_slab=False, seen=None, **moves):
    """The world extents of all blocks but the table, after a completion that moves the named sides."""
    seen, groups = seen or seen_boxes(view), view.groups()
    completed = move_sides(seen, np.array([[moves.get(side, 0.0)] * len(seen) for side in SIDES]))
    objects = Hypotheses(groups, {"on_faces": np.ones(len(seen))}, seen, completed)
    pixels = Pixels(view.metres, view.rays, view.layout.columns, view.layout.rows)
    # The table is the only support, either as a level face or as a slab.
    room, slabs = replace(view.room, supports=view.room.supports[: 1 - as_slab]), view.boxes[: int(as_slab)]
    owner = (view.cell_block - 1).astype(np.int16)
    return view.extent(measure(objects, slabs, owner, view.surfaces.grid, pixels, room)[: len(seen)])


def truth(*blocks):
    return np.stack(Boxes.concatenate(blocks).bounds, axis=1)


@pytest.mark.parametrize("degrees", [20, 65])
def test_the_first_box_lies_along_its_own_faces_and_not_the_rooms(degrees):
    turned = Boxes.of(Rotation.from_euler("z", degrees, degrees=True).as_matrix(), BRICK.center, BRICK.half)
    view = View([TABLE, turned, block((-0.9, 0.25, 0), (0.9, 0.3, 1))], pitch=40, yaw=0)
    assert seen_boxes(view)[:1].iou(view.boxes[1:2]) > 0.75


def test_noise_does_not_swell_a_plain_box():
    rng = np.random.default_rng(0)
    view = View([TABLE, BRICK], disturb=lambda metres: metres + (metres > 0) * rng.normal(0, 0.0015, metres.shape))
    assert measured(view) == pytest.approx(truth(BRICK), abs=0.002)


@pytest.mark.parametrize("yaw", [25, 60])
def test_a_plain_box_is_measured_to_a_millimetre_or_two(yaw):
    assert measured(View([TABLE, BRICK], yaw=yaw)) == pytest.approx(truth(BRICK), abs=0.002)


@pytest.mark.parametrize("side", ["front", "back", "inner", "outer", "top"])
def test_completion_into_space_that_is_seen_to_be_empty_is_taken_back(side):
    assert measured(View([TABLE, BRICK]), **{side: 0.05}) == pytest.approx(truth(BRICK), abs=0.002)


@pytest.mark.parametrize("bottom", [0.0, 0.06, 0.2])
def test_a_top_seen_from_above_neither_floats_nor_sinks(bottom):
    assert measured(View([TABLE, BRICK], pitch=90), bottom=bottom) == pytest.approx(truth(BRICK), abs=0.006)


def test_a_box_rests_on_the_box_under_it():
    base, top = block((-0.1, -0.08, 0), (0.1, 0.08, 0.05)), block((-0.03, -0.02, 0.05), (0.03, 0.02, 0.12))
    assert measured(View([TABLE, base, top]), bottom=0.04) == pytest.approx(truth(base, top), abs=0.003)


def test_a_side_that_a_neighbour_hides_keeps_its_completion():
    screen = block((-0.25, -0.12, 0), (0, -0.1, 0.25))
    view = View([TABLE, block((-0.1, -0.03, 0), (0.1, 0.03, 0.09)), screen], pitch=30, yaw=0)
    plain, completed = measured(view)[0], measured(view, inner=0.05, outer=0.05)[0]
    assert completed[0, 0] == pytest.approx(plain[0, 0] - 0.05, abs=0.008)
    assert completed[1, 0] == pytest.approx(0.1, abs=0.002)


def test_a_box_does_not_swell_into_the_holes_around_it():
    whole = View([TABLE, BRICK])
    around = (cv2.dilate(np.uint8(whole.block == 1), np.ones((121, 121), np.uint8)) > 0) & (whole.block == 0)
    view = View([TABLE, BRICK], disturb=lambda metres: metres * ~around)
    assert measured(view, outer=0.05, inner=0.05, top=0.05)[0, 1] == pytest.approx(truth(BRICK)[0, 1], abs=0.003)


def test_a_box_does_not_sink_into_a_slab_that_is_too_grazing_to_be_a_level_face():
    assert measured(View([TABLE, BRICK], pitch=8), as_slab=True, bottom=0.1)[0, 0, 2] == pytest.approx(0, abs=0.002)


def test_a_tilted_box_that_would_sink_into_the_table_is_stood_up():
    rng = np.random.default_rng(0)
    bumps = cv2.resize(rng.uniform(-0.012, 0.012, (60, 80)), (640, 480))
    on_brick = View([TABLE, BRICK]).block == 1
    view = View([TABLE, BRICK], disturb=lambda metres: metres + on_brick * bumps)
    tilted = Boxes.of(Rotation.from_euler("y", 30, degrees=True).as_matrix(), BRICK.center, (0.08, 0.04, 0.075))
    extent = measured(view, seen=Boxes.concatenate([tilted]).transformed(view.to_world.inverse()))
    assert extent[0, :, 2] == pytest.approx([0, 0.09], abs=0.012)
