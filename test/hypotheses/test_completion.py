import numpy as np
import pytest
from handmade import block

from clutter_perception.geometry.boxes import Boxes
from clutter_perception.hypotheses.completion import SIDES, complete, is_graspable, move_sides, moves_to, offsets_to

SEEN = Boxes.concatenate([block((0, 0, 0.05), (0.1, 0.2, 0.3))])
DESCRIBED = {"scale": np.array([0.2]), "support_gap": np.array([0.05]), "tilt": np.array([0.0])}


def bounds(boxes):
    return np.concatenate(boxes.bounds, axis=1)[0]


def test_each_side_moves_outward_by_its_own_amount():
    moves = np.array([[1], [2], [3], [4], [5], [6]]) / 100
    assert bounds(move_sides(SEEN, moves)) == pytest.approx([-0.01, -0.03, 0, 0.12, 0.24, 0.36])


def test_a_box_is_never_turned_inside_out():
    assert (move_sides(SEEN, np.full((6, 1), -1.0)).size > 0).all()


def test_offsets_of_zero_rest_an_upright_box_on_its_support_and_leave_a_tilted_one():
    zero = np.zeros((len(SIDES), 1))
    assert bounds(complete(SEEN, zero, DESCRIBED)) == pytest.approx([0, 0, 0, 0.1, 0.2, 0.3])
    assert bounds(complete(SEEN, zero, DESCRIBED | {"tilt": np.array([0.3])})) == pytest.approx(bounds(SEEN))


def test_the_offsets_that_training_teaches_complete_a_box_to_its_target():
    target = Boxes.concatenate([block((-0.02, 0.01, -0.1), (0.3, 0.25, 0.31))])
    assert moves_to(SEEN, target)[:, 0] == pytest.approx([0.02, 0.2, -0.01, 0.05, 0.15, 0.01])
    assert bounds(complete(SEEN, offsets_to(SEEN, target, DESCRIBED), DESCRIBED)) == pytest.approx(bounds(target))


def test_a_carton_is_a_thing_to_pick_at_arms_length_and_furniture_across_a_room():
    centres, halves = np.array([[0, 0, 1], [0, 0, 3], [0, 0, 3], [0, 0, 1]]), np.array([[0.2], [0.2], [0.05], [0.5]])
    assert is_graspable(Boxes.of(np.eye(3), centres, halves)).tolist() == [True, False, True, False]
