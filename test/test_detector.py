import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from clutter_perception import Camera, ClutterError, Config, Detector
from clutter_perception.evaluation.metrics import summarise, tally_frame
from clutter_perception.frame import to_metres
from clutter_perception.geometry.cuboid import to_boxes
from clutter_perception.training.rendering import compose, render, render_scene

VGA = Camera(525, 525, 319.5, 239.5)


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def frame():
    return render_scene(7, layout="boxes", sensor="clean", size=(640, 480))


def detect(detector, frame, **options):
    return detector.detect(frame.rgb, frame.depth, frame.camera, **options)


def objects(scene):
    return [cuboid for cuboid in scene.cuboids if cuboid.kind == "object"]


def overlaps(truth, found):
    return to_boxes(truth).iou(to_boxes(found))


def assert_well_formed(scene, depth, camera, config=None):
    limits, metres = (config or Config()).depth, to_metres(depth)
    read, points = (metres >= limits.min) & (metres <= limits.max), camera.back_project(metres)
    assert scene.clutter.dtype == bool and scene.instances.dtype == np.uint16
    assert np.array_equal(scene.clutter.astype(int) + (scene.instances > 0), read)
    assert set(np.unique(scene.instances)) <= {0, *(cuboid.id for cuboid in scene.cuboids)}
    for cuboid in scene.cuboids:
        assert cuboid.holds(points[scene.instances == cuboid.id]).all()
        assert 0 <= cuboid.score <= 1 and cuboid.size[0] >= cuboid.size[1] > 0 and cuboid.size[2] > 0
        along = np.array(scene.up) @ cuboid.axes
        assert along[2] >= np.abs(along).max() - 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_every_reading_is_owned_or_clutter(detector, seed):
    frame = render_scene(seed)
    assert_well_formed(detect(detector, frame), frame.depth, frame.camera)


def hard_depths():
    rng = np.random.default_rng(0)
    yield np.full((480, 640), 1500, np.uint16)
    yield rng.integers(0, 9000, (480, 640), np.uint16)
    yield np.uint16(800 + 500 * ((np.indices((480, 640)) // 9).sum(axis=0) % 2))
    yield rng.choice(np.float32([np.nan, np.inf, -np.inf, -1, 0, 1e30, 1, 1, 2]), (480, 640))
    yield np.uint16(1000 * (rng.random((480, 640)) < 0.0012))
    for shape in ((1, 1), (1, 900), (700, 2), (9, 12)):
        yield rng.integers(900, 1000, shape, np.uint16)


@pytest.mark.parametrize("depth", list(hard_depths()))
def test_odd_frames_give_a_well_formed_scene(detector, depth):
    rgb = np.random.default_rng(0).integers(0, 256, (*depth.shape, 3), np.uint8)
    assert_well_formed(detector.detect(rgb, depth, VGA), depth, VGA)


def test_the_result_depends_on_the_input_alone(detector, frame):
    first = detect(detector, frame)
    detect(detector, render_scene(1))
    bgr_view, big_endian = frame.rgb[..., ::-1].copy()[..., ::-1], frame.depth.astype(">u2")
    for again in (
        detect(detector, frame),
        detect(Detector(config=Config(threads=1)), frame),
        detector.detect(bgr_view, np.asfortranarray(big_endian), frame.camera),
        detector.detect(frame.rgb, np.where(frame.depth, to_metres(frame.depth), np.nan).astype(float), frame.camera),
    ):
        assert again.cuboids == first.cuboids and np.array_equal(again.instances, first.instances)


def test_nothing_compiles_after_the_start(detector):
    def compiled():
        modules = [module for name, module in list(sys.modules.items()) if name.startswith("clutter_perception")]
        return {(f, len(f.signatures)) for m in modules for f in vars(m).values() if isinstance(f, Dispatcher)}

    frames = [render_scene(seed) for seed in range(8)]
    before = compiled()
    for frame in frames:
        detect(detector, frame, up=frame.up)
        detect(detector, frame)
    assert compiled() == before


@pytest.mark.parametrize(
    "view",
    [
        {"pitch": 40, "roll": 0, "size": (640, 480), "focal": 525},
        {"pitch": 90, "size": (512, 424), "focal": 365},
        {"pitch": 50, "roll": 90, "size": (1280, 720), "focal": 1070},
    ],
)
def test_boxes_are_measured_from_any_pose(detector, view):
    frames = [render_scene(seed, layout="boxes", sensor="clean", **view) for seed in range(12)]
    figures = summarise([tally_frame(frame, detect(detector, frame)) for frame in frames])
    assert figures["recall@0.4"] > 0.85 and figures["cuboids_right"] > 0.85 and figures["clutter_f"] > 0.7
    assert figures["center_error_mm"] < 2 and figures["size_error_mm"] < 4 and figures["angle_error_deg"] < 1


def test_a_plain_box_on_the_floor_gets_a_tight_box(detector):
    scene = compose(5, layout="floor", sensor="clean", pitch=30, roll=0)
    for number in scene.objects:
        scene = scene.without(number)
    frame = render(scene.with_box((0, 0, 0.25), (0.5, 0.4, 0.5), 0.4))
    assert overlaps(frame.cuboids, objects(detect(detector, frame))).max() > 0.9


def test_tilted_objects_get_tilted_cuboids(detector):
    best = []
    for seed in range(30):
        frame = render_scene(seed, layout="household", sensor="clean")
        tilted = [cuboid for cuboid in frame.cuboids if cuboid.axes[:, 2] @ frame.up < 0.95]
        best += overlaps(tilted, objects(detect(detector, frame))).max(axis=1, initial=0).tolist()
    assert len(best) > 10 and np.median(best) > 0.7


def test_a_distorted_image_gives_the_same_boxes(detector, frame):
    lens = replace(frame.camera, distortion=(0.2, 0.05, 0.002, -0.003))
    x, y = lens.rays(frame.depth.shape)
    maps = x * np.float32(lens.fx) + np.float32(lens.cx), y * np.float32(lens.fy) + np.float32(lens.cy)
    rgb, depth = (cv2.remap(image, *maps, cv2.INTER_NEAREST) for image in (frame.rgb, frame.depth))
    scene = detector.detect(rgb, depth, lens)
    assert_well_formed(scene, depth, lens)
    assert np.median(overlaps(frame.cuboids, objects(scene)).max(axis=1)) > 0.9


def test_a_given_up_is_used(detector, frame):
    scene = detect(detector, frame, up=(2, 0, 0))
    assert np.allclose(scene.up, (1, 0, 0))
    assert_well_formed(scene, frame.depth, frame.camera)


def test_an_object_refused_for_its_size_becomes_clutter(detector, frame):
    usual = detect(detector, frame)
    scene = detect(Detector(config=Config().updated({"objects.min_size": 5.0})), frame)
    assert objects(usual) and not objects(scene)
    assert scene.clutter[np.isin(usual.instances, [cuboid.id for cuboid in objects(usual)])].mean() > 0.95


def test_readings_outside_the_depth_range_are_neither(frame):
    config = Config().updated({"depth.max": float(np.median(frame.depth)) / 1000 + 0.0005})
    assert_well_formed(detect(Detector(config=config), frame), frame.depth, frame.camera, config)


def test_bad_input_is_refused_with_the_cause(detector, frame):
    for rgb, depth, up, cause in (
        (frame.rgb, frame.depth[:100], None, "not aligned"),
        (frame.rgb, 0 * frame.depth, None, "no reading"),
        (frame.rgb / 255, frame.depth, None, "uint8"),
        (frame.rgb, frame.depth.astype(np.uint8), None, "uint16"),
        (frame.rgb, frame.depth, (0, 0, 0), "up must"),
        (frame.rgb, np.float32(frame.depth), None, "millimetres"),
        (np.zeros((4097, 4097, 3), np.uint8), np.zeros((4097, 4097), np.uint16), None, "pixels"),
    ):
        with pytest.raises(ClutterError, match=cause):
            detector.detect(rgb, depth, frame.camera, up)
