import cv2
import numpy as np
import pytest
from handmade import SHAPE, TABLE, View, block

from clutter_perception.hypotheses.slabs import propose_slabs

WALLS = [
    block((-0.21, -0.16, 0), (-0.2, 0.16, 0.12)),
    block((0.2, -0.16, 0), (0.21, 0.16, 0.12)),
    block((-0.2, -0.16, 0), (0.2, -0.15, 0.12)),
    block((-0.2, 0.15, 0), (0.2, 0.16, 0.12)),
]


def slabs_of(view, structure=1.0):
    return propose_slabs(view.surfaces, view.room.axes, np.broadcast_to(structure, view.patch_block.shape))


def rippled(millimetres):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=SHAPE), (0, 0), 6)
    return lambda metres: metres + (metres > 0) * noise / noise.std() * millimetres / 1000


@pytest.mark.parametrize("millimetres", [0, 1, 3])
@pytest.mark.parametrize("pitch", [50, 90])
def test_a_table_is_one_slab_whose_top_lies_on_it(millimetres, pitch):
    view = View([TABLE], pitch, disturb=rippled(millimetres))
    slabs = slabs_of(view)
    assert slabs.score[0] == pytest.approx(1) and slabs.groups.starts[1] > 0.95 * len(view.patch_block)
    assert len(slabs.boxes) == 1 or millimetres == 3  # a trough of the ripples may get its own
    assert view.extent(slabs.boxes)[0, 1, 2] == pytest.approx(0, abs=0.0005 + 0.0005 * millimetres)
    assert view.surfaces.patches.cells[slabs.raised].sum() < 0.01 * view.surfaces.patches.cells.sum()


def test_a_wall_and_a_table_get_a_slab_each_and_an_object_gets_none():
    view = View([TABLE, block((-0.9, 0.25, 0), (0.9, 0.3, 1)), block((-0.05, -0.05, 0), (0.05, 0.05, 0.1))], 35, 0)
    slabs = slabs_of(view, np.where(view.patch_block == 2, 0.3, 0.9))
    table, wall = sorted(view.extent(slabs.boxes), key=lambda extent: extent[1, 2])
    assert (table[1, 2], table[1, 1], wall[0, 1]) == pytest.approx((0, 0.25, 0.25), abs=0.02)
    assert 2 not in view.patch_block[slabs.groups.patches]


@pytest.mark.parametrize(("half", "height"), [(0.03, 0.006), (0.03, 0.02), (0.07, 0.01)])
def test_a_low_thing_is_no_structure_even_where_the_trees_say_so(half, height):
    view = View([TABLE, block((-half, -half, 0), (half, half, height))], 90)
    slabs = slabs_of(view)
    assert len(slabs.boxes) == 1
    assert np.average(slabs.raised, weights=view.surfaces.patches.cells * (view.patch_block == 1)) > 0.9


@pytest.mark.parametrize("pitch", [60, 90])
def test_a_tote_gets_no_lid(pitch):
    view = View([TABLE, *WALLS], pitch)
    slabs = slabs_of(view)
    inside = block((-0.17, -0.12, 0.01), (0.17, 0.12, 0.3)).transformed(view.to_world.inverse())
    assert slabs.boxes.shared_volume(inside).sum() < 0.001 * inside.volume
    assert 5 <= len(slabs.boxes) <= 9


def test_a_thick_rim_seen_from_above_is_no_lid():
    view = View([TABLE, *(wall.padded((0.008, 0.008, 0)) for wall in WALLS)], 90)
    is_rim = view.to_world.transform(view.surfaces.patches.centre)[:, 2] > 0.115
    boxes = slabs_of(view, 1.0 * is_rim).boxes
    assert not boxes.holds(view.to_world.inverse().transform(np.array([[0, 0, 0.115]]))).any()
