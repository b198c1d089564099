"""Holes and near things on a hand-built table, seen from above at 1 m."""

import numpy as np
import pytest

from clutter_perception import Camera, ClutterError, Config, Cuboid
from clutter_perception.fitting.unknown import find_unknown
from clutter_perception.frame import readings_within, to_metres

CAMERA, SHAPE = Camera(525, 525, 319.5, 239.5), (480, 640)
PATCH, CORE = np.s_[200:280, 300:360], np.s_[205:275, 305:355]


def table(width=3.0):
    return Cuboid(1, "structure", 1.0, (0.0, 0.0, 1.01), (width, 3.0, 0.02), (0.0, 0.0, 0.0, 1.0))


def unknown_in(depth, support=None, transparent=None):
    instances = (to_metres(depth) > 0).astype(np.uint16)
    return find_unknown(depth, CAMERA, [support or table()], instances, Config().depth, transparent)


@pytest.mark.parametrize(("plain", "odd"), [(1000, 0), (1000, 65535), (1000, 80), (1.0, np.nan), (1.0, -np.inf)])
def test_a_hole_in_the_table_or_a_thing_too_near_is_unknown(plain, odd):
    depth = np.full(SHAPE, plain, np.uint16 if isinstance(plain, int) else np.float32)
    depth[PATCH] = odd
    unknown = unknown_in(depth)
    assert unknown[CORE].all() and unknown.sum() < 1.2 * unknown[PATCH].size


def test_a_hole_that_reaches_in_from_a_corner_is_unknown():
    depth = np.full(SHAPE, 1000, np.uint16)
    depth[:200, :250] = 0
    assert unknown_in(depth)[:195, :245].all()


def test_shadows_speckles_and_border_bands_are_not_unknown():
    depth = np.full(SHAPE, 1000, np.uint16)
    depth[PATCH] = 600
    depth[200:280, 300 - round(525 * 0.075 * (1 / 0.6 - 1)) : 300] = 0
    depth[np.random.default_rng(0).random(SHAPE) < 0.1] = 0
    depth[:, :60] = depth[:30] = 0
    assert not unknown_in(depth).any()


def test_a_lattice_of_one_pixel_gaps_is_not_unknown():
    depth = np.full(SHAPE, 1000, np.uint16)
    depth[102:300:4, 100:500] = 0
    assert not unknown_in(depth).any()


def test_a_lattice_that_beats_against_the_sampling_is_not_unknown():
    depth = np.full(SHAPE, 1000, np.uint16)
    depth[np.arange(0, 479, 4.08).astype(int)] = depth[:, np.arange(0, 639, 4.08).astype(int)] = 0
    assert not unknown_in(depth).any()


@pytest.mark.parametrize(("measured_rows", "known"), [(8, False), (80, True)])
def test_holes_in_a_far_wall_count_only_if_enough_of_it_is_measured(measured_rows, known):
    depth, instances = np.zeros(SHAPE, np.uint16), np.zeros(SHAPE, np.uint16)
    depth[240:], instances[240:] = 1000, 1
    depth[:measured_rows], instances[:measured_rows] = 5000, 2
    near = Cuboid(1, "structure", 1.0, (0.0, 0.5, 1.01), (3.0, 1.0, 0.02), (0.0, 0.0, 0.0, 1.0))
    far = Cuboid(2, "structure", 1.0, (0.0, 0.0, 5.01), (9.0, 9.0, 0.02), (0.0, 0.0, 0.0, 1.0))
    assert (find_unknown(depth, CAMERA, [near, far], instances, Config().depth)[100:230] == known).all()


def test_a_table_that_a_black_mat_nearly_covers_is_still_a_known_support():
    depth = np.full(SHAPE, 1000, np.uint16)
    depth[12:-12, 12:-12] = 0
    assert unknown_in(depth)[20:-20, 20:-20].all()


def test_the_void_beyond_the_table_is_not_unknown_though_its_slab_overshoots():
    depth = np.zeros(SHAPE, np.uint16)
    depth[:, 200:440] = 1000
    assert not unknown_in(depth, table(width=0.7)).any()


def test_the_gap_between_a_table_and_stray_readings_far_beyond_it_is_not_unknown():
    depth = np.full(SHAPE, 4000, np.uint16)
    depth[20:-20, 20:-20], depth[140:340, 200:440] = 0, 1000
    assert not unknown_in(depth).any()


def test_glass_that_depth_sees_through_is_found_by_colour():
    transparent = np.zeros((120, 160), np.float32)
    transparent[50:70, 75:90] = 0.9
    unknown = unknown_in(np.full(SHAPE, 1000, np.uint16), transparent=transparent)
    assert unknown[CORE].all() and unknown.sum() < 1.2 * unknown[PATCH].size


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 1), (3, 5)])
def test_any_image_size_is_served(shape):
    assert unknown_in(np.full(shape, 1000, np.uint16)).shape == shape


@pytest.mark.parametrize(("value", "cause"), [(0, "covered"), (65535, "covered"), (50, "0.05 m"), (20000, "20 m")])
def test_a_blind_frame_is_refused_with_its_cause(value, cause):
    depth = np.full(SHAPE, value, np.uint16)
    depth[0, :20] = 1000
    with pytest.raises(ClutterError, match=f"no reading.*{cause}"):
        readings_within(to_metres(depth), 0.1, 12)
    depth[PATCH] = 1000
    readings_within(to_metres(depth), 0.1, 12)
