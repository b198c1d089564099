from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from clutter_perception import Camera, Scene
from clutter_perception.cell import obstacle_points
from clutter_perception.cell.obstacles import MAX_POINTS
from clutter_perception.frame import to_metres
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.cuboid import to_cuboids
from clutter_perception.training.rendering import compose, render
from clutter_perception.training.rendering.view import look_at

CAMERA, SHAPE = Camera(525, 525, 319.5, 239.5), (480, 640)
EMPTY = Scene([], np.zeros(SHAPE, bool), np.zeros(SHAPE, np.uint16))


@pytest.mark.parametrize(("layout", "gap_per_metre"), [("pile", 0.035), ("floor", 0.07)])
def test_every_reading_has_a_point_near_it_in_a_small_cloud(layout, gap_per_metre):
    frame = render(compose(1, layout=layout, size=(640, 480), sensor="kinect"))
    cloud = obstacle_points(EMPTY, frame.depth, frame.camera)
    readings = frame.camera.back_project(to_metres(frame.depth))[frame.depth > 0][::7]
    assert len(cloud) <= MAX_POINTS
    assert (cKDTree(cloud).query(readings)[0] < gap_per_metre * np.maximum(readings[:, 2], 0.5)).all()


def test_noise_fits_the_limit_and_no_reading_gives_no_point():
    noise = np.random.default_rng(0).uniform(0.2, 60, SHAPE).astype(np.float32)
    assert 0 < len(obstacle_points(EMPTY, noise, CAMERA)) <= MAX_POINTS
    assert not len(obstacle_points(EMPTY, np.full(SHAPE, 65535, np.uint16), CAMERA))


@pytest.mark.parametrize("seen_through", [False, True])
@pytest.mark.parametrize("pitch", [30, 55, 89])
def test_a_glass_cannot_be_reached_without_meeting_the_cloud(pitch, seen_through):
    pose = look_at(np.zeros(3), 0.9, np.radians(pitch))
    scene = compose(2, layout="boxes", size=(640, 480), focal=525.0, pitch=55.0, roll=0.0, sensor="clean")
    table = replace(scene, bodies=scene.bodies[:1], view=replace(scene.view, pose=pose))
    bare, full = render(table, noise=False), render(table.with_box((0, 0, 0.1), (0.07, 0.07, 0.2)), noise=False)
    glass = full.instances > 0
    slab = Boxes.of(np.eye(3), [(0, 0, -0.005)], (1, 1, 0.005)).transformed(pose.inverse())
    cuboids = to_cuboids([(1, "structure", 1.0)], slab)
    depth = bare.depth if seen_through else bare.depth * ~glass
    cloud = obstacle_points(replace(EMPTY, cuboids=cuboids, unknown=glass, up=bare.up), depth, bare.camera)
    raised = pose.transform(cloud)[pose.transform(cloud)[:, 2] > 0.01]
    assert (raised.min(0) < (-0.03, -0.03, 0.03)).all() and (raised.max(0) > (0.03, 0.03, 0.19)).all()
    assert np.abs(raised[:, 0]).max() < 0.07 and raised[:, 1].min() > -0.12 and raised[:, 2].max() < 0.26
    without = obstacle_points(replace(EMPTY, unknown=glass), depth, bare.camera, unknown_height=0)
    assert pose.transform(without)[:, 2].max() < 0.01
