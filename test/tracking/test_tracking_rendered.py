"""The tracker behind the real detector."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clutter_perception import Detector
from clutter_perception.frame import to_metres
from clutter_perception.geometry.cuboid import to_boxes
from clutter_perception.tracking import Tracker
from clutter_perception.training.rendering import compose, render

RATE = 30
LATEST_FIRST_FRAME = 10  # an object that the detector misses at first is published by then


@pytest.mark.parametrize(("seed", "frames"), [(1, 300), (4, 300), (5, 60), (9, 60), (18, 70), (196, 200)])
def test_a_static_scene_with_fresh_noise_is_steady(seed, frames):
    description = compose(seed, layout="boxes", size=(640, 480), sensor="kinect")
    detector, tracker, shown, first = Detector(), Tracker(), defaultdict(list), {}
    for number in range(frames):
        frame = render(description, noise_seed=number)
        detected = detector.detect(frame.rgb, frame.depth, frame.camera)
        scene = tracker.update(detected, frame.depth, frame.camera, number / RATE)
        for cuboid in scene.cuboids:
            shown[cuboid.id].append(cuboid)
            first.setdefault(cuboid.id, number)

    points = frame.camera.back_project(to_metres(frame.depth))
    assert np.array_equal(
        scene.clutter.astype(int) + (scene.instances > 0), detected.clutter | (detected.instances > 0)
    )
    assert all(cuboid.holds(points[scene.instances == cuboid.id]).all() for cuboid in scene.cuboids)
    histories = list(shown.values())
    overlaps = to_boxes([each[0] for each in histories]).iou(to_boxes(frame.cuboids))
    found = [history for history, best in zip(histories, overlaps.max(1), strict=True) if best > 0.5]
    assert len(found) >= len(frame.cuboids) / 2
    for history in found:
        turns = Rotation.from_quat([cuboid.orientation for cuboid in history])
        assert first[history[0].id] <= LATEST_FIRST_FRAME
        assert len(history) == frames - first[history[0].id]
        assert np.std([cuboid.center + cuboid.size for cuboid in history], axis=0).max() < 0.001
        assert np.degrees((turns[0].inv() * turns).magnitude()).max() < 1
