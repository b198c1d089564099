from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from clutter_perception.cues.maps import Maps
from clutter_perception.cues.segments import find_fragments, find_segments

SHAPE = (48, 64)


def ideal_maps(truth):
    """What a perfect network says about an image of instances."""
    square = np.ones((3, 3), np.uint8)
    boundary = cv2.GaussianBlur(np.float32(cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, square) > 0), (3, 3), 0.7)
    centre, radius = np.zeros((2, *truth.shape), np.float32), np.ones(truth.shape, np.float32)
    for number in np.unique(truth)[1:]:
        mask = truth == number
        centre[:, mask] = np.argwhere(mask).mean(axis=0)[::-1, None]
        radius[mask] = np.sqrt(mask.sum() / np.pi)
    identity = np.float32([2 * (truth % 5 == k) for k in range(5)])
    thing, zero = np.float32(truth > 0), np.zeros(truth.shape, np.float32)
    return Maps(1 - thing, thing, zero, boundary, zero, zero, centre, radius, identity)


def segments_of(maps):
    return find_segments(maps, *find_fragments(maps))


def painted(*rectangles):
    truth = np.zeros(SHAPE, np.uint8)
    for number, rectangle in enumerate(rectangles, 1):
        truth[rectangle] = number
    return truth


def assert_found(maps, truth):
    instances = segments_of(maps).instances
    assert instances.max() == truth.max()
    assert not instances[truth == 0].any()
    for number in range(1, truth.max() + 1):
        found, true = instances == np.bincount(instances[truth == number]).argmax(), truth == number
        assert (found & true).sum() / (found | true).sum() > 0.85


def test_flush_objects_that_look_alike_are_split():
    truth = painted(np.s_[10:30, 10:30], np.s_[10:30, 30:50])
    maps = ideal_maps(truth)
    assert_found(replace(maps, identity=0 * maps.identity), truth)


def test_an_object_that_another_cuts_in_two_is_one():
    truth = painted(np.s_[18:30, 5:60], np.s_[4:44, 26:38])
    assert_found(ideal_maps(truth), truth)


def test_a_faint_line_across_an_object_cuts_fragments_but_not_the_object():
    truth = painted(np.s_[10:40, 10:50])
    maps = ideal_maps(truth)
    maps.boundary[10:40, 30] = np.maximum(maps.boundary[10:40, 30], 0.4)
    fragments = segments_of(maps).fragments
    assert fragments[25, 20] != fragments[25, 40]
    assert_found(maps, truth)


def test_an_object_that_is_all_outline_is_found():
    truth = painted(np.s_[20:22, 10:50])
    assert_found(ideal_maps(truth), truth)


def test_clutter_has_no_confidence():
    truth = painted(np.s_[5:20, 5:20], np.s_[25:45, 30:60])
    maps = replace(ideal_maps(truth), object=np.float32(truth == 1), clutter=np.float32(truth == 2))
    segments = segments_of(maps)
    assert segments.confidence[segments.instances[[10, 30, 0], [10, 40, 0]]] == pytest.approx([1, 0, 0])


def test_bare_structure_is_one_fragment_and_no_instance():
    segments = segments_of(ideal_maps(painted()))
    assert not segments.fragments.any() and not segments.instances.any() and len(segments.confidence) == 1


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 2**31), st.integers(1, 90), st.integers(1, 90), st.sampled_from([0, 1, 3]))
def test_any_maps_give_connected_fragments_and_instances_numbered_without_gaps(seed, height, width, smoothness):
    noise = np.random.default_rng(seed).normal(size=(10, height, width))
    noise = np.float32(ndimage.gaussian_filter(noise, (0, smoothness, smoothness)) * (1 + 4 * smoothness))
    structure, boundary = 1 / (1 + np.exp(noise[:2]))
    zero = 0 * structure
    segments = segments_of(
        Maps(structure, 1 - structure, zero, boundary, zero, zero, 9 * noise[2:4], np.exp(noise[4]), noise[5:])
    )
    boxes = ndimage.find_objects(segments.fragments + 1)
    assert segments.fragments.min() == 0 and len(boxes) == len(segments.instance_of)
    assert all(ndimage.label(segments.fragments[box] == k)[1] == 1 for k, box in enumerate(boxes))
    assert {0, *segments.instance_of} == set(range(len(segments.confidence)))
    assert ((segments.confidence >= 0) & (segments.confidence <= 1)).all()
