"""Each term of the energy, on cases small enough to work out by hand."""

import math

import numpy as np
import pytest
from handmade import block

from clutter_perception.crf import terms
from clutter_perception.crf.pairs import pair_terms
from clutter_perception.crf.relations import (
    APART,
    BUILT_FROM,
    HOLDS,
    IN_FRONT,
    cells_by_relation,
    find_regions,
    relate,
    release_contents,
)
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.hypotheses.groups import groups_by_label
from clutter_perception.surfaces.borders import BORDER_SUMS, LENGTH
from clutter_perception.surfaces.regions import Regions


def table(**columns):
    return {name: np.array(values, float) for name, values in columns.items()}


def test_eq_5_rewards_merit_and_large_whole_objects_and_relaxes_slabs():
    objects = table(
        merit=[0.14, 0.78, 0.78],
        graspable=[0] * 3,
        size=[1, 0, 2],
        scale=[1] * 3,
        outline_structure=[0] * 3,
        mean_depth=[3] * 3,
    )
    costs = terms.cuboid_unary(objects, np.array([0.5, 0.9]))
    assert costs == pytest.approx([0, -3.2, -3.2 - 30 * 0.5**2, 0, -0.1 * math.log(9)])


def test_a_small_thing_alone_within_reach_needs_less_merit():
    alone, touching, heap, far = terms.cuboid_unary(
        table(
            merit=[0.1] * 4,
            graspable=[1] * 4,
            size=[0] * 4,
            scale=[0.1, 0.1, 0.2, 0.1],
            outline_structure=[1, 0.5, 1, 1],
            mean_depth=[1, 1, 1, 3],
        ),
        np.zeros(0),
    )
    assert (alone, touching, heap, far) == pytest.approx((0.75 - 1.4, 0.75, 0.75, 0.75))


def test_a_plain_box_and_a_slab_have_short_descriptions():
    objects = table(recessed=[0, 0.5, 0], on_faces=[1, 1, 0], own_held=[1, 1, 1])
    assert terms.description_length(objects, 1) == pytest.approx([0.1, 1 - 0.9 / 4, 1, 0.1])


def test_eq_7_takes_the_larger_hidden_share_but_lets_objects_hide_slabs():
    hidden = np.array([[0, 10, 20], [100, 0, 0], [900, 900, 0]], float)
    assert terms.view_obstruction(np.array([100.0, 200, 1000]), hidden, 2).tolist() == [[0, 0.5, 0.2], [0.5, 0, 0]]


def test_eq_8_measures_against_the_smaller_object_and_never_against_a_slab():
    shared = np.array([[0, 1, 0.5], [1, 0, 0.5]])
    assert terms.intersection(np.array([4.0, 2, 1]), shared).tolist() == [[0, 0.5, 0.125], [0.5, 0, 0.25]]


def test_the_superpixel_unary_is_log_odds_by_area():
    even = math.log(0.25 / 0.75)
    costs = terms.superpixel_unary(np.array([0.25, 0.5, 0.0]), np.array([500, 1000, 250]))
    assert costs == pytest.approx([0, -2 * even, (math.log(0.03 / 0.97) - even) / 2])


def test_eq_9_sums_the_borders_between_regions_by_their_likeness():
    pairs, borders = np.array([[0, 1], [0, 2], [1, 2]]), np.zeros((3, BORDER_SUMS))
    borders[:, LENGTH] = 7, 50, 100
    colour = np.array([[50.0, 0, 0], [50, 9, 12], [50, 0, 0]])
    neighbours, costs = terms.smoothness(
        Regions(None, None, None, None, colour, pairs, borders), np.array([0, 0, 1]), 2
    )
    assert neighbours.tolist() == [[0, 1]] and costs == pytest.approx([(50 + 100 / math.e) / 500])


def test_eqs_11_and_12_go_by_most_of_a_region():
    relation = np.uint8([[BUILT_FROM, HOLDS, APART, IN_FRONT], [APART, HOLDS, HOLDS, IN_FRONT]])
    related = cells_by_relation(relation, np.array([0, 0, 1, 1]), 2, np.array([100.0, 50, 20, 500]))
    member = terms.membership(related)
    assert member.tolist() == [[True, False], [False, False]]
    costs = terms.occlusion(related, member, table(merit=[0.8], on_faces=[0.5], graspable=[0]))
    assert costs == pytest.approx(np.array([[0.2 * 100 / 500, 0], [0.1, 0.01]]))
    to_pick = terms.occlusion(related, member, table(merit=[0.8], on_faces=[0.5], graspable=[1]))
    assert to_pick[0, 0] == pytest.approx(1.5 * 0.8 * 100 / 500)


def test_a_box_is_built_from_holds_hides_or_misses_a_patch():
    centres = np.array([[5, 0, 1], [0, 0, 1.21], [0, 0, 1.1], [0, 0, 2], [0, 0, 0.5], [1, 0, 2]], float)
    box, built = Boxes.concatenate([block((-0.1, -0.1, 1), (0.1, 0.1, 1.2))]), np.array([0, -1, -1, -1, -1, -1])
    relation = relate(box, groups_by_label(built, 1), centres, np.arange(6) != 2)
    assert relation.tolist() == [[BUILT_FROM, HOLDS, APART, IN_FRONT, APART, APART]]


def test_a_bowl_does_not_hold_what_lies_in_it():
    relation = np.uint8([[BUILT_FROM, HOLDS, HOLDS, HOLDS]])
    release_contents(relation, np.array([1, 1, 2, 0]), np.full(4, 10.0))
    assert relation.tolist() == [[BUILT_FROM, HOLDS, APART, HOLDS]]


def test_regions_end_where_the_likelier_label_or_the_best_cuboid_changes():
    relation = np.uint8([[BUILT_FROM] * 5, [APART, APART, APART, BUILT_FROM, BUILT_FROM]])
    chain = np.c_[np.arange(4), np.arange(1, 5)]
    region, count = find_regions(chain, np.array([1.0, -1, -2, -1, -1]), relation, np.array([1, 0]))
    assert (region.tolist(), count) == ([0, 1, 1, 2, 2], 3)


@pytest.mark.parametrize(
    ("second", "built_from", "objects", "conflict", "intersection"),
    [
        (block((0.8, 0, 1), (1.8, 1, 2)), [3], 2, False, 0.2),  # they overlap a little
        (block((0.5, 0, 1), (1.5, 1, 2)), [3], 2, True, 0),  # they overlap too much
        (block((5, 0, 1), (6, 1, 2)), [0, 1], 2, True, 0),  # they are built from the same cells
        (block((0, 0, 1), (0.5, 0.5, 1.5)), [0], 2, True, 0),  # one is a part of the other
        (block((0, 0, 1), (0.5, 0.5, 1.5)), [3], 2, False, 1),  # a chair under a table
        (block((0.2, 0, 1), (9, 9, 2)), [3], 1, False, 0.08),  # a slab
        (block((5, 0, 1), (6, 1, 2)), [0, 1], 1, True, 0),  # a slab that has most of the object's cells
    ],
)
def test_when_two_cuboids_conflict(second, built_from, objects, conflict, intersection):
    relation = np.full((2, 4), APART, np.uint8)
    relation[0, :3] = relation[1, built_from] = BUILT_FROM
    pairs = pair_terms(Boxes.concatenate([block((0, 0, 1), (1, 1, 2)), second]), objects, relation, np.ones(4))
    assert pairs.conflict.tolist() == [[False, conflict], [conflict, False]]
    assert pairs.intersection == pytest.approx(np.array([[0, intersection], [intersection, 0]]))
