import itertools

import numpy as np
import pytest

from clutter_perception.errors import ClutterError
from clutter_perception.frame import CLUTTER, OBJECT, STRUCTURE, to_metres
from clutter_perception.training.rendering import compose, render, render_scene

SMALL = (320, 240)
ROUNDING_M = 0.001  # half a millimetre of depth, along a slanted ray
PLAIN = ("boxes", "household", "floor", "shelf", "spaced")
SCENES = list(itertools.product(PLAIN, range(12)))


def beyond(cuboid, points):
    """How far each point lies outside the cuboid; negative inside."""
    return (abs((points - cuboid.center) @ cuboid.axes) - np.divide(cuboid.size, 2)).max(-1)


def points_of(frame):
    return frame.camera.back_project(to_metres(frame.depth))


@pytest.mark.parametrize(("layout", "seed"), SCENES)
def test_annotations_are_exact(layout, seed):
    frame = render_scene(seed, layout=layout, size=SMALL, noise=False)
    points = points_of(frame)
    assert set(np.unique(frame.instances)) - {0} == {cuboid.id for cuboid in frame.cuboids}
    assert np.array_equal(frame.instances > 0, frame.regions == OBJECT)
    for cuboid in frame.cuboids:
        distances = beyond(cuboid, points[frame.instances == cuboid.id])
        assert distances.max() < ROUNDING_M
        if layout in ("boxes", "floor"):
            assert distances.min() > -ROUNDING_M
        assert beyond(cuboid, points[frame.instances != cuboid.id]).min() > -0.003
        upness = np.array(frame.up) @ cuboid.axes
        assert upness[2] == pytest.approx(abs(upness).max())
        assert cuboid.size[0] >= cuboid.size[1]


@pytest.mark.parametrize(("layout", "seed"), SCENES)
def test_objects_do_not_interpenetrate(layout, seed):
    cuboids = render_scene(seed, layout=layout, size=SMALL, noise=False).cuboids
    lattice = np.array(list(itertools.product(np.linspace(-0.5, 0.5, 7), repeat=3)))
    for one, other in itertools.permutations(cuboids, 2):
        assert beyond(other, one.center + (lattice * one.size) @ one.axes.T).min() > -0.003


@pytest.mark.parametrize("seed", range(12))
def test_boxes_are_all_seen_beside_clutter(seed):
    description = compose(seed, layout="boxes")
    frame = render(description)
    assert 3 <= len(frame.cuboids) == len(description.objects) <= 8
    assert set(np.unique(frame.regions)) >= {STRUCTURE, OBJECT, CLUTTER}


def test_only_the_noise_follows_the_noise_seed():
    first, again, later = (render_scene(3, size=SMALL, noise_seed=noise_seed) for noise_seed in (0, 0, 1))
    assert np.array_equal(first.rgb, again.rgb) and np.array_equal(first.depth, again.depth)
    assert not np.array_equal(first.rgb, later.rgb) and not np.array_equal(first.depth, later.depth)
    assert first.cuboids == later.cuboids and np.array_equal(first.instances, later.instances)
    assert first.cuboids != render_scene(4, size=SMALL).cuboids


@pytest.mark.parametrize(
    ("size", "focal", "pitch", "roll"),
    [((512, 424), 365, 30, 0), ((1280, 720), 1070, 90, 0), ((641, 479), 525, 45, 90)],
)
def test_options_are_honoured(size, focal, pitch, roll):
    frame = render_scene(1, layout="boxes", size=size, focal=focal, pitch=pitch, roll=roll)
    assert frame.rgb.shape == (*size[::-1], 3) and frame.rgb.dtype == np.uint8
    assert frame.depth.shape == size[::-1] and frame.depth.dtype == np.uint16
    assert frame.camera.fx == frame.camera.fy == focal
    pitch, roll = np.radians([pitch, roll])
    expected = -np.cos(pitch) * np.sin(roll), -np.cos(pitch) * np.cos(roll), -np.sin(pitch)
    assert frame.up == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [{"layout": "garden"}, {"sensor": "sonar"}, {"size": (0, 5)}, {"focal": 0}, {"pitch": -40}, {"roll": np.nan}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ClutterError):
        render_scene(0, **options)


def test_a_moved_camera_sees_the_same_world():
    description = compose(2, layout="boxes", size=SMALL)
    pose = description.pose.copy()
    pose[:3, 3] += (0.03, -0.02, 0.05)
    cuboids = render(description, pose).cuboids
    assert len(cuboids) >= 3
    for cuboid in cuboids:
        assert pose[:3] @ (*cuboid.center, 1) == pytest.approx(description.objects[cuboid.id][0])


def test_boxes_can_be_taken_and_added():
    description = compose(2, layout="boxes", size=SMALL, pitch=60)
    before = render(description).cuboids
    assert render(description.without(before[0].id)).cuboids == before[1:]
    added = render(description.with_box((0, 0, 0.3), (0.05, 0.08, 0.06))).cuboids[-1]
    assert added.id == before[-1].id + 1 and added.size == pytest.approx((0.08, 0.05, 0.06))


def test_a_hidden_object_has_no_cuboid():
    description = compose(2, layout="boxes", size=SMALL)
    center, _ = description.objects[1]
    frame = render(description.with_box(center, (0.01, 0.01, 0.01)))
    assert [cuboid.id for cuboid in frame.cuboids] == list(description.objects)
