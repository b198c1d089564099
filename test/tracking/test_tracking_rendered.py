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

RATE, FRAMES = 30, 30
SETTLING_FRAMES = 10  # by then an object is published, and its box stands still


@pytest.mark.parametrize("seed", [1, 4])
def test_a_static_scene_with_fresh_noise_is_steady(seed):
    description = compose(seed, layout="boxes", size=(640, 480), sensor="kinect")
    detector, tracker, shown, first = Detector(), Tracker(), defaultdict(list), {}
    for number in range(FRAMES):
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
        start = first[history[0].id]
        assert start <= SETTLING_FRAMES and len(history) == FRAMES - start
        settled = history[SETTLING_FRAMES:]
        turns = Rotation.from_quat([cuboid.orientation for cuboid in settled])
        assert np.std([cuboid.center + cuboid.size for cuboid in settled], axis=0).max() < 0.001
        assert np.degrees((turns[0].inv() * turns).magnitude()).max() < 1
