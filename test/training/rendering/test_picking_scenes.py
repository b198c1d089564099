import functools
import itertools

import cv2
import numpy as np
import pytest
from scipy.spatial import cKDTree

from clutter_perception.errors import ClutterError
from clutter_perception.frame import CLUTTER, OBJECT, STRUCTURE, UNLABELLED, to_metres
from clutter_perception.geometry.pose import Pose
from clutter_perception.training.rendering import compose, render, render_scene
from clutter_perception.training.rendering.picking import catalogue
from clutter_perception.training.rendering.picking.finishes import Finishes
from clutter_perception.training.rendering.picking.layouts import LAYOUT_SHARES
from clutter_perception.training.rendering.picking.raster import PARALLEL_M, parallel_projection, rasterise

SMALL = (320, 240)
SCENES = list(itertools.product(LAYOUT_SHARES, range(8)))


@functools.cache
def scene(layout, seed):
    return compose(seed, layout=layout, size=SMALL)


def world_points(description, frame):
    return Pose.from_matrix(description.pose).transform(frame.camera.back_project(frame.true_depth))


@pytest.mark.parametrize(("layout", "seed"), SCENES)
def test_cuboids_hold_their_pixels_and_are_tight(layout, seed):
    description = scene(layout, seed)
    frame = render(description)
    points = frame.camera.back_project(frame.true_depth)
    assert set(np.unique(frame.instances)) - {0} == {cuboid.id for cuboid in frame.cuboids}
    assert np.array_equal(frame.instances > 0, frame.regions == OBJECT)
    meshes = {body.id: body.mesh for body in description.bodies}
    for cuboid in frame.cuboids:
        half = np.divide(cuboid.size, 2)
        assert (abs((points[frame.instances == cuboid.id] - cuboid.center) @ cuboid.axes) < half + 1e-4).all()
        vertices = (description.view.to_optical(meshes[cuboid.id].vertices) - cuboid.center) @ cuboid.axes
        assert vertices.max(0) == pytest.approx(half) and vertices.min(0) == pytest.approx(-half)


@pytest.mark.parametrize(("layout", "seed"), SCENES)
def test_no_object_floats(layout, seed):
    description, rng = scene(layout, seed), np.random.default_rng(0)
    for index, body in enumerate(description.bodies):
        if body.region == OBJECT and body.mesh.bounds[0, 2] > 0.003:
            near = [other for other in description.bodies[:index] if other.box.shared_volume(body.box.padded(0.01))]
            others = np.concatenate([other.mesh.surface_points(rng, 8000) for other in near])
            gaps, _ = cKDTree(others).query(description.surface_points(body.id), distance_upper_bound=0.02)
            assert gaps.min() < 0.007


def height_map(mesh, sign):
    """The mesh's highest (1) or lowest (-1) point over each cell of 2 mm."""
    depth = np.full((700, 700), 2 * PARALLEL_M, np.float32)
    pixels = parallel_projection(mesh.vertices * (1, 1, sign), 0.002, 350)
    rasterise(pixels, mesh.faces, depth, np.empty(depth.shape, np.int32))
    return sign * (PARALLEL_M - depth)


@pytest.mark.parametrize(("layout", "seed"), SCENES)
def test_each_object_lies_above_the_earlier_ones(layout, seed):
    top = np.zeros((700, 700), np.float32)
    for body in scene(layout, seed).bodies:
        if body.region == OBJECT and body.mesh.bounds[0, 2] > -0.1:  # not the room's furniture
            assert body.mesh.bounds[0, 2] > -1e-4
            assert cv2.erode(top - height_map(body.mesh, -1), np.ones((4, 4), np.uint8)).max() < 0.004
            top = np.maximum(top, height_map(body.mesh, 1))


@pytest.mark.parametrize("seed", range(6))
def test_an_empty_tote_is_structure_with_its_floor_at_the_first_support(seed):
    description = compose(seed, layout="tote", size=SMALL, pitch=90, count=0)
    frame = render(description)
    points = world_points(description, frame)
    middle = abs(points[..., :2]).max(-1) < 0.06
    assert (frame.regions[middle] == STRUCTURE).all()
    assert np.median(points[middle, 2]) == pytest.approx(description.supports[0], abs=0.0006)
    assert description.bodies[0].mesh.bounds[0, 2] <= description.supports[1] < 0


def test_the_mix_has_every_layout_and_label():
    frames = [render_scene(seed, size=(160, 120)) for seed in range(60)]
    layouts = [frame.name.split("-")[0] for frame in frames]
    assert set(layouts) > set(LAYOUT_SHARES)
    assert 0.55 < np.isin(layouts, list(LAYOUT_SHARES)).mean() < 0.85
    picking = [frame for frame, layout in zip(frames, layouts, strict=True) if layout in LAYOUT_SHARES]
    assert set(np.unique([frame.regions for frame in picking])) == {UNLABELLED, STRUCTURE, OBJECT, CLUTTER}


def test_glass_and_black_things_are_objects_that_depth_misses():
    frames = [render_scene(seed, layout="pile", size=SMALL, sensor="kinect") for seed in range(16)]
    marked = np.array([frame.unmeasurable for frame in frames])
    wrong = np.array([abs(to_metres(frame.depth) - frame.true_depth) > 0.01 for frame in frames])
    regions = np.array([frame.regions for frame in frames])
    assert marked.sum() > 1000 and (regions[marked] != STRUCTURE).all()
    assert wrong[marked].mean() > 0.7 and wrong[~marked].mean() < 0.3


def test_training_never_draws_a_held_out_shape(monkeypatch):
    def forbidden(_):
        raise AssertionError("held out")

    assert not set(catalogue.HELD_OUT) & {*catalogue.GOODS, *catalogue.ODDMENTS, *catalogue.PACKABLE}
    monkeypatch.setattr(catalogue, "HELD_OUT", (forbidden,))
    assert compose(0, layout="pile", count=10).objects
    with pytest.raises(AssertionError, match="held out"):
        compose(0, shapes="held_out", count=1)


@pytest.mark.parametrize("family", [*catalogue.GOODS, *catalogue.ODDMENTS, *catalogue.HELD_OUT])
def test_every_shape_is_of_a_size_to_pick(family):
    for seed in range(10):
        mesh = family(Finishes(np.random.default_rng(seed)))
        assert np.isfinite(mesh.texture).all() and 0.02 < np.ptp(mesh.vertices, axis=0).max() < 0.45


def test_photos_change_only_the_colours():
    photos = [np.full((40, 60, 3), (255, 0, 0), np.uint8)]
    plain, pictured = (
        [render_scene(seed, layout="pile", size=SMALL, noise=False, photos=given) for seed in range(3)]
        for given in (None, photos)
    )
    assert all(
        np.array_equal(a.depth, b.depth) and a.cuboids == b.cuboids for a, b in zip(plain, pictured, strict=True)
    )
    assert not all(np.array_equal(a.rgb, b.rgb) for a, b in zip(plain, pictured, strict=True))


def test_objects_can_be_taken_and_added():
    description = compose(1, layout="table", size=SMALL, pitch=80, count=3)
    first = render(description).cuboids[0]
    assert first.id not in render(description.without(first.id)).instances
    added = render(description.with_box((0, 0, 0.15), (0.05, 0.08, 0.06))).cuboids[-1]
    assert added.id == max(description.objects) + 1 and added.size == pytest.approx((0.08, 0.05, 0.06))


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (641, 9)])
def test_any_image_size_renders(size):
    for seed in range(8):
        frame = render_scene(seed, layout="picking", size=size)
        assert frame.depth.shape == frame.rgb.shape[:2] == size[::-1]


@pytest.mark.parametrize(
    "options",
    [
        {"shapes": "new"},
        {"shapes": "held_out", "layout": "boxes"},
        {"count": -1},
        {"noise_mm": np.nan},
        {"noise_mm": 1, "sensor": "tof"},
        {"layout": "tote", "pitch": -10},
        {"layout": "tote", "photos": [np.zeros((9, 9), np.uint8)]},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ClutterError):
        compose(0, **options)
