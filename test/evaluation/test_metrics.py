"""Figures on a scene small enough to work out by hand: two 16x16 pixel boxes and 8x8 of clutter, before a wall."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clutter_perception import Camera, Cuboid, Scene
from clutter_perception.evaluation.metrics import curves, summarise, tally_frame
from clutter_perception.frame import CLUTTER, OBJECT, STRUCTURE, Frame


def cube(number, x, score=0.9, z=1.1):
    return Cuboid(number, "object", score, (x, 0.0, z), (0.2, 0.2, 0.2), (0, 0, 0, 1))


FIRST, SECOND = cube(1, -0.25), cube(2, 0.25, 0.6)
WALL = Cuboid(3, "structure", 0.9, (0, 0, 2), (4, 4, 0.1), (0, 0, 0, 1))
OWNERS = np.full((60, 80), WALL.id, np.uint16)
OWNERS[22:38, 12:28], OWNERS[22:38, 52:68], OWNERS[:8, :8] = FIRST.id, SECOND.id, 0
DEPTH = np.uint16([1500, 1000, 1000, 2000])[OWNERS]
REGIONS = np.uint8([CLUTTER, OBJECT, OBJECT, STRUCTURE])[OWNERS]
ROOM = Frame("room", np.zeros((60, 80, 3), np.uint8), DEPTH, Camera(80, 80, 39.5, 29.5), [FIRST, SECOND], REGIONS)
TABLE = replace(ROOM, cuboids=None, instances=np.uint16([0, 7, 60000, 0])[OWNERS])


def scene(*cuboids, clutter=OWNERS == 0):
    return Scene(list(cuboids), clutter, OWNERS)


def figures(frame, found):
    return summarise([pickle.loads(pickle.dumps(tally_frame(frame, found)))])


def assert_figures(actual, expected):
    assert {name: actual[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_a_perfect_scene():
    ones = ("recall@0.4", "precision@0.4", "ap@0.4", "best_iou", "clutter_f", "foreground_f", "structure_f")
    expected = dict.fromkeys((*ones, "foreground_top1_f"), 1) | {"pixels_unexplained": 0, "cuboids_per_frame": 2}
    assert_figures(figures(ROOM, scene(FIRST, SECOND, WALL)), expected)
    expected = {"overlap_f": 1, "objects_found": 1, "cuboids_right": 1, "object_pixels_missed": 0}
    assert_figures(figures(TABLE, scene(FIRST, SECOND, WALL)), expected | {"table_pixels_flagged": 0})


def test_a_missed_object():
    expected = {"recall@0.4": 0.5, "precision@0.4": 1, "foreground_recall": 0.5, "pixels_unexplained": 256 / 4800}
    assert_figures(figures(ROOM, scene(FIRST, WALL)), expected | {"foreground_top2_recall": 0.5})
    expected = {"overlap_f": 2 / 3, "objects_found": 0.5, "cuboids_right": 1, "object_pixels_missed": 256 / 576}
    assert_figures(figures(TABLE, scene(FIRST, WALL)), expected)


def test_nothing_detected_and_nothing_annotated():
    assert_figures(figures(ROOM, scene()), {"recall@0.4": 0, "ap@0.4": 0, "foreground_f": 0})
    assert_figures(figures(replace(ROOM, cuboids=[]), scene(FIRST)), {"recall@0.4": 0, "cuboids_per_frame": 1})
    bare = replace(ROOM, cuboids=None, regions=None)
    assert set(figures(bare, scene(FIRST))) == {"frames", "pixels_unexplained", "cuboids_per_frame"}
    assert curves([tally_frame(bare, scene())]) == {}


def test_an_annotated_box_matches_once_and_ranking_decides_average_precision():
    result = figures(ROOM, scene(FIRST, cube(4, -0.25, 0.8), SECOND))
    assert_figures(result, {"recall@0.4": 1, "precision@0.4": 2 / 3, "ap@0.4": (1 + 2 / 3) / 2})
    assert_figures(result, {"calibration_error": (0.1 + 0.8 + 0.4) / 3})


def test_a_box_on_an_unannotated_object_is_not_blamed_but_one_on_the_wall_is():
    partly = replace(ROOM, cuboids=[FIRST])
    assert figures(partly, scene(FIRST, SECOND))["precision@0.4"] == 1
    assert figures(partly, scene(FIRST, cube(4, 0, z=2)))["precision@0.4"] == 0.5


def test_errors_ignore_how_the_axes_are_named():
    turned = Rotation.from_euler("y", 93, degrees=True).as_quat()
    found = replace(FIRST, center=(-0.246, 0.003, 1.1), size=(0.2, 0.21, 0.2), orientation=tuple(turned))
    assert_figures(figures(ROOM, scene(found)), {"center_error_mm": 5, "size_error_mm": 10, "angle_error_deg": 3})


def test_the_detection_curve_drops_at_each_boxs_overlap():
    half_off = cube(2, 0.35)  # a third of the union is shared
    curve = curves([tally_frame(ROOM, scene(FIRST, half_off))])["detection"]
    assert curve["all"] == [1 if iou < 1 / 3 else 0.5 for iou in curve["iou"]]


def test_a_claim_counts_only_where_the_cuboid_holds_the_point():
    assert figures(ROOM, scene(cube(1, -0.25, z=1.5), SECOND))["foreground_recall"] == 0.5
    assert figures(ROOM, scene(replace(WALL, size=(4, 4, 0.6))))["structure_recall"] == 0


def test_pixels_without_a_reading_are_not_scored():
    holed = replace(ROOM, depth=DEPTH * (SECOND.id != OWNERS))
    result = figures(holed, scene(FIRST, WALL, clutter=np.isin(OWNERS, (0, SECOND.id))))
    assert_figures(result, {"clutter_precision": 1, "foreground_recall": 1, "pixels_unexplained": 0})


def test_the_table_may_be_reported_as_an_object():
    result = figures(TABLE, scene(FIRST, SECOND, replace(WALL, kind="object")))
    assert_figures(result, {"cuboids_right": 1, "cuboids_per_frame": 2, "table_pixels_flagged": 0})


def test_a_loose_box_fills_less_of_its_outline():
    tight, loose = (figures(TABLE, scene(replace(FIRST, size=(0.2, tall, 0.2))))["box_fill"] for tall in (0.2, 0.4))
    assert loose == pytest.approx(tight / 2, abs=0.03)


def test_instances_are_scored_without_regions():
    assert_figures(
        figures(replace(TABLE, regions=None), scene(FIRST)), {"objects_found": 0.5, "object_pixels_missed": 0.5}
    )


def test_solver_statuses_are_shares_of_the_frames():
    scenes = [replace(scene(), solver=status, seconds={"inference": 0.001}) for status in ("optimal", "work_limit")]
    assert_figures(
        summarise([tally_frame(ROOM, each) for each in scenes]), {"solver_optimal": 0.5, "solver_work_limit": 0.5}
    )
