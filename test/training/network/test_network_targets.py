"""The network's training data. None of this needs PyTorch."""

from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.cues.inputs import NORMAL, geometry_input
from clutter_perception.frame import CLUTTER, OBJECT, STRUCTURE, Frame
from clutter_perception.geometry.camera import Camera
from clutter_perception.model.network import VOTE_CELLS
from clutter_perception.training.network.crops import HEIGHT, WIDTH, cut, paste
from clutter_perception.training.network.examples import LAST_OBJECT, to_example
from clutter_perception.training.network.targets import make_targets
from clutter_perception.training.rendering import RenderedFrame

BOUNDARY, SUPPORT, TRANSPARENT = range(3)


@pytest.fixture
def frame():
    """From above: a box, a box without readings beside it, and a patch of clutter."""
    instances = np.zeros((HEIGHT, WIDTH), np.uint16)
    instances[40:80, 40:80], instances[40:80, 80:120] = 1, 2
    regions = np.where(instances, OBJECT, STRUCTURE).astype(np.uint8)
    regions[110:140, 150:200] = CLUTTER
    depth = np.array([1000, 900, 0], np.uint16)[instances]
    rgb = np.dstack([np.uint8(100 * instances)] * 3)
    frame = Frame("top", rgb, depth, Camera(200, 200, 111.5, 79.5), None, regions, instances, up=(0, 0, -1))
    return RenderedFrame(**vars(frame), true_depth=depth / 1000, unmeasurable=instances == 2)


def targets_of(frame):
    return make_targets(to_example(frame), np.random.default_rng(0))


def test_each_map_marks_what_its_name_says(frame):
    targets = targets_of(frame)
    table, box, glass, clutter, contact = (5, 5), (30, 30), (30, 50), (62, 88), (30, 40)
    assert [targets.kinds[:, v, u].tolist() for v, u in (table, box, clutter)] == np.eye(3).tolist()
    assert [targets.binary[:, v, u].tolist() for v, u in (table, box, glass)] == [[0, 1, 0], [0, 0, 0], [0, 0, 1]]
    assert targets.binary[BOUNDARY][contact] > 0.5
    assert targets.weights[1 + BOUNDARY][contact] > targets.weights[1 + BOUNDARY][box] > 0
    assert targets.weights[1 + BOUNDARY][clutter] == 0


def test_points_vote_for_the_middle_of_their_object(frame):
    targets = targets_of(frame)
    rows, columns = np.divmod(targets.points, WIDTH // 4)
    voted = 4 * np.c_[columns, rows] + 2 + VOTE_CELLS * targets.votes[:, :2]
    assert np.unique(voted.round(2), axis=0).tolist() == [[60, 60], [100, 60]]
    assert VOTE_CELLS * np.exp(targets.votes[:, 2]) == pytest.approx(40 / np.sqrt(np.pi), rel=0.02)


@pytest.mark.parametrize(("scale", "box", "clutter"), [(1, [1, 1, 0], [0, 1, 1]), (3, [0, 1, 0], [0, 0, 1])])
def test_labels_of_rooms_leave_the_kind_open_at_arms_length(frame, scale, box, clutter):
    kinds = targets_of(Frame("room", frame.rgb, frame.depth * scale, frame.camera, regions=frame.regions)).kinds
    assert kinds[:, 30, 30].tolist() == box and kinds[:, 62, 88].tolist() == clutter


@pytest.mark.parametrize("seed", range(8))
def test_a_crop_keeps_its_labels_on_its_colour_and_its_planes_level(frame, seed):
    crop = cut(to_example(frame), np.random.default_rng(seed))
    segments = crop.labels[..., 0].astype(int)
    assert np.mean(abs(crop.rgb[..., 0] - 100 * (segments - 3).clip(0)) < 50) > 0.98
    assert np.median(geometry_input(crop.inverse_depth, crop.lens)[NORMAL][2][segments == 1]) == pytest.approx(-2)


def test_a_pasted_object_stands_in_front_with_a_number_of_its_own(frame):
    donor = to_example(replace(frame, instances=frame.instances % 2, depth=3 * frame.depth))
    scene = to_example(replace(frame, depth=np.full_like(frame.depth, 500)))
    pasted = paste(scene, donor, np.random.default_rng(0))
    np.testing.assert_array_equal(pasted.labels[..., 0] > LAST_OBJECT, frame.instances == 1)
    assert (pasted.inverse_depth > 0.999 * scene.inverse_depth).all()
