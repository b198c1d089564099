"""The paper's seven cuboid features, for a true box and for boxes that are wrong in a known way."""

import numpy as np
import pytest
from handmade import TABLE, View, block
from scipy.spatial.transform import Rotation

from clutter_perception.geometry.boxes import Boxes
from clutter_perception.hypotheses.enclosing import SAMPLES, sample_points
from clutter_perception.unaries.cuboid_features import PAPER_NAMES, describe_cuboids, describe_shape

LOW, HIGH = np.array([-0.1, -0.05, 0]), np.array([0.1, 0.05, 0.2])


@pytest.fixture(scope="module")
def view():
    return View([TABLE, block(LOW, HIGH)])


def features(view, box, colours=None):
    patches = {
        "cells": view.surfaces.patches.cells,
        "structure": view.patch_block == 0,
        "clutter": 0 * view.patch_block,
    }
    samples = sample_points(view.groups(), view.surfaces.points, view.surfaces.patches.centre)
    if colours is not None:
        samples[0, 6:] = colours
    boxes = Boxes.concatenate([box]).transformed(view.to_world.inverse())
    return {name: column[0] for name, column in describe_cuboids(view.surfaces, patches, boxes, samples).items()}


def test_the_true_box_is_full_consistent_and_tight(view):
    found = features(view, block(LOW, HIGH))
    assert set(PAPER_NAMES) - set(found) == {"plausibility"}
    assert found["occupancy"] == 1 and found["colour_consistency"] < 1 and found["normal_consistency"] < 0.02
    assert found["tightness"] > 0.9 and found["on_faces"] > 0.95
    assert found["size"] == pytest.approx(0.3 / 1.5)


def test_occupancy_leaves_out_what_is_seen_to_be_empty(view):
    assert features(view, block(LOW, HIGH + np.array([0, 0, 0.2])))["occupancy"] == pytest.approx(0.5, abs=0.06)


def test_tightness_is_the_share_of_its_faces_that_the_points_span(view):
    assert features(view, block(LOW - np.array([0, 0, 0.2]), HIGH))["tightness"] == pytest.approx(2 / 3, abs=0.08)


def test_normal_consistency_is_one_less_the_cosine_to_the_nearest_axis(view):
    turned = Rotation.align_vectors([[1, 0, 0]], [[1, 1, 1]])[0].as_matrix()  # no axis is nearer than 38 degrees
    assert 0.2 < features(view, Boxes.of(turned, (0, 0, 0.1), 0.1))["normal_consistency"] < 0.4


def test_colour_consistency_is_the_deviation_within_three_colours(view):
    colours = np.zeros((3, SAMPLES))
    colours[0] = 80 * (3 * np.arange(SAMPLES) // SAMPLES)
    assert features(view, block(LOW, HIGH), colours)["colour_consistency"] == 0
    colours[1] = 6 * (-1) ** (np.arange(SAMPLES) // 4)
    assert features(view, block(LOW, HIGH), colours)["colour_consistency"] == pytest.approx(6 / 3)


def test_support_counts_what_lies_just_outside_the_box(view):
    upper = block(LOW + np.array([0, 0, 0.1]), HIGH)
    high_over_table = View([TABLE, upper])
    assert features(high_over_table, upper)["support"] < 1e-6
    just_too_low = block(LOW + np.array([0, 0, 0.1]), HIGH - np.array([0, 0, 0.022]))  # its top is past the margin
    patches = high_over_table.surfaces.patches
    own, on_top = high_over_table.patch_block == 1, high_over_table.to_world.transform(patches.centre)[:, 2] > 0.197
    outside_per_inside = patches.cells[own & on_top].sum() / patches.cells[own & ~on_top].sum()
    assert features(high_over_table, just_too_low)["support"] == pytest.approx(outside_per_inside, rel=0.1)


def test_a_box_that_holds_the_table_says_so(view):
    assert features(view, block((-0.9, -0.6, -0.03), (0.9, 0.9, 0.2)))["held_structure"] > 0.5


def test_plausibility_is_judged_on_sizes_and_their_ratios():
    shape = describe_shape(Boxes.concatenate([block((0, 0, 0), (1, 4, 2))]))
    expected = {"long": 4, "short": 1, "tall": 2, "slender": 0.25, "squat": 0.5, "upright": 2, "volume": 8}
    assert {name: column[0] for name, column in shape.items()} == expected
