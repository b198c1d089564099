"""The tracker on ray-cast boxes before a wall, with detections that go wrong in chosen ways."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clutter_perception.errors import ClutterError
from clutter_perception.geometry.camera import Camera
from clutter_perception.geometry.cuboid import Cuboid, to_boxes, to_cuboids
from clutter_perception.geometry.pose import Pose
from clutter_perception.scene import Scene
from clutter_perception.tracking import Tracker
from clutter_perception.tracking.ids import MAX_ID, next_free_id
from clutter_perception.tracking.tracker import MAX_TRACKS

SHAPE, RATE = (90, 120), 30
SLACK_M = 0.008  # a detection owns the points this close to it
UP = (0.0, 0.0, -1.0)  # the camera looks down on a table 1 m away


def box(x, y, size=(0.14, 0.1, 0.08), yaw=0.0, lift=0.0, kind="object"):
    turn = Rotation.from_euler("z", yaw, degrees=True) * Rotation.from_euler("x", 180, degrees=True)
    return Cuboid(0, kind, 0.9, (x, y, 1 - lift - size[2] / 2), size, tuple(turn.as_quat()))


TABLE = box(0, 0, (6, 3, 0.02), lift=-0.02, kind="structure")
LEFT, RIGHT = box(-0.07, 0), box(0.1, 0, (0.1, 0.1, 0.06))
ARM = box(-0.06, 0, (0.5, 0.15, 0.05), lift=0.25)


def transformed(cuboid, pose):
    return to_cuboids([(cuboid.id, cuboid.kind, cuboid.score)], to_boxes([cuboid]).transformed(pose))[0]


def at(x=0.0, y=0.0, z=0.0, turn=None):
    return Pose(np.eye(3) if turn is None else turn.as_matrix(), np.array([x, y, z], float))


def degrees_between(first, second):
    return np.degrees(Rotation.from_matrix(first.axes.T @ second.axes).magnitude())


class Rig:
    """Every step checks the scene's invariant."""

    def __init__(self, camera=None):
        self.tracker, self.frame, self.random = Tracker(), 0, np.random.default_rng(0)
        self.camera = camera or Camera(130, 130, 59.5, 44.5)

    def depth_of(self, cuboids):
        rays, depth = self.camera.back_project(np.ones(SHAPE)), np.full(SHAPE, np.inf)
        for cuboid in cuboids:
            axes, half = cuboid.axes, np.divide(cuboid.size, 2)
            ends = (cuboid.center @ axes + np.array([-half, half])[:, None, None]) / (rays @ axes)
            near, far = ends.min(0).max(-1), ends.max(0).min(-1)
            depth = np.where(near < far, np.minimum(depth, near), depth)
        return (depth + self.random.normal(0, 0.0015, SHAPE)).astype(np.float32)

    def step(self, real, detected=None, camera_pose=None, posed=True, blind=None, **options):
        """The table is always there. Returns the shown objects by id, in the table's frame."""
        pose = camera_pose or Pose()
        real, detected = (
            [transformed(cuboid, pose.inverse()) for cuboid in [TABLE, *group]]
            for group in (real, real if detected is None else detected)
        )
        depth = np.nan_to_num(self.depth_of(real), posinf=0)
        if blind is not None:
            depth[blind] = 0
        points, instances = self.camera.back_project(depth), np.zeros(SHAPE, np.uint16)
        detected = [
            replace(cuboid, id=int(id)) for cuboid, id in zip(detected, self.random.permutation(20) + 1, strict=False)
        ]
        for cuboid in detected:
            instances[
                (np.abs((points - cuboid.center) @ cuboid.axes) < np.divide(cuboid.size, 2) + SLACK_M).all(-1)
            ] = cuboid.id
        raw = Scene(detected, (depth > 0) & (instances == 0), instances, UP)
        given = camera_pose.matrix if camera_pose and posed else None
        self.scene = scene = self.tracker.update(raw, depth, self.camera, 100 + self.frame / RATE, given, **options)
        self.frame += 1
        assert np.array_equal(scene.clutter.astype(int) + (scene.instances > 0), depth > 0)
        assert set(np.unique(scene.instances)) <= {0, *(cuboid.id for cuboid in scene.cuboids)}
        assert all(cuboid.holds(points[scene.instances == cuboid.id]).all() for cuboid in scene.cuboids)
        return {cuboid.id: transformed(cuboid, pose) for cuboid in scene.cuboids if cuboid.kind == "object"}

    def run(self, count, *arguments, **options):
        return [self.step(*arguments, **options) for _ in range(count)][-1]

    def pixel_of(self, cuboid):
        return tuple(self.camera.project(np.array([cuboid.center]))[0, ::-1].round().astype(int))

    def wavering(self, cuboid, yaw=0.5):
        """With noise, and with its axes named at random."""
        quarters, size = self.random.integers(4), cuboid.size + self.random.normal(0, 0.002, 3)
        turn = Rotation.from_euler("z", 90 * quarters + self.random.uniform(-yaw, yaw), degrees=True).as_matrix()
        center = cuboid.center + self.random.normal(0, 0.0015, 3)
        return Cuboid.from_axes(0, "object", 0.9, center, size[[1, 0, 2]] if quarters % 2 else size, cuboid.axes @ turn)


def test_a_static_scene_is_steady_through_noise_splits_merges_and_misses():
    rig, shown = Rig(), []
    faults = [
        [box(0.005, 0, (0.29, 0.1, 0.08))],
        [box(-0.105, 0, (0.07, 0.1, 0.08)), box(-0.035, 0, (0.07, 0.1, 0.08)), RIGHT],
        [RIGHT],
        [],
    ]
    for frame in range(300):
        detected = [rig.wavering(LEFT), rig.wavering(RIGHT, yaw=45)]
        shown.append(rig.step([LEFT, RIGHT], faults[frame // 7 % 4] if frame % 7 == 6 else detected))
        assert [cuboid.id for cuboid in rig.scene.cuboids] == [1, 2, 3]
        assert [rig.scene.instances[rig.pixel_of(cuboid)] for cuboid in (LEFT, RIGHT)] == [2, 3]
    for id, real in (2, LEFT), (3, RIGHT):
        boxes = [objects[id] for objects in shown[10:]]
        assert np.std([each.center + each.size for each in boxes], axis=0).max() < 0.001
        assert max(degrees_between(each, boxes[0]) for each in boxes) < 1
        assert np.allclose(boxes[-1].center, real.center, atol=0.005)


def test_a_wrong_first_box_is_corrected():
    rig = Rig()
    rig.step([LEFT], [box(-0.06, 0, (0.17, 0.12, 0.08), yaw=15)])
    (shown,) = rig.run(10, [LEFT]).values()
    assert np.allclose(shown.corners, LEFT.corners, atol=0.002)


def test_an_object_that_is_often_missed_settles_by_its_tenth_frame():
    rig = Rig()
    rig.step([LEFT], [box(-0.06, 0, (0.17, 0.12, 0.08), yaw=15)])
    shown = [rig.step([LEFT], [LEFT] if frame % 2 == 0 else [])[2] for frame in range(1, 30)]
    assert all(np.allclose(each.corners, LEFT.corners, atol=0.002) for each in shown[8:])


def test_another_fit_of_an_unchanged_view_does_not_move_the_box():
    rig = Rig()
    first = rig.step([LEFT], [box(-0.065, 0, (0.15, 0.1, 0.08), yaw=2)])
    for _ in range(80):
        assert rig.step([LEFT], [rig.wavering(LEFT)]) == first


def test_a_run_of_the_detectors_rarer_fit_does_not_replace_its_usual_one():
    rig, tall = Rig(), box(-0.07, 0, (0.14, 0.1, 0.14))
    first = rig.step([LEFT], [box(-0.067, 0)])
    for frame in range(90):
        assert rig.step([LEFT], [tall if frame % 8 == 3 or frame > 75 else LEFT]) == first


def test_a_merger_in_the_first_frame_is_undone():
    rig = Rig()
    rig.step([LEFT, RIGHT], [box(0.005, 0, (0.29, 0.1, 0.08))])
    left, right = rig.run(10, [LEFT, RIGHT]).values()
    assert np.allclose([left.corners, right.corners], [LEFT.corners, RIGHT.corners], atol=0.002)


@pytest.mark.parametrize("self_filtered", [False, True])
def test_a_box_grows_when_more_of_its_object_comes_into_view(self_filtered):
    rig, long = Rig(), box(0, 0, (0.4, 0.1, 0.08))
    cover, part = box(0.135, 0, (0.1, 0.2, 0.02), lift=0.4), box(-0.035, 0, (0.33, 0.1, 0.08))
    rig.step([long, cover], [part], blind=rig.depth_of([cover]) < 1 if self_filtered else None)
    (shown,) = rig.run(10, [long]).values()
    assert np.allclose(shown.corners, long.corners, atol=0.002)


def test_a_new_obstacle_is_clutter_until_it_is_a_cuboid():
    rig = Rig()
    rig.step([LEFT])
    for _ in range(2):
        assert list(rig.step([LEFT, RIGHT])) == [2]
        assert rig.scene.clutter[rig.pixel_of(RIGHT)]
    assert list(rig.step([LEFT, RIGHT])) == [2, 3]


def test_clutter_within_the_tables_margin_stays_clutter():
    rig = Rig()
    depth = rig.depth_of([TABLE])
    cable = np.zeros(SHAPE, bool)
    for stamp in range(3):
        scene = Scene([replace(TABLE, id=1)], cable, (~cable).astype(np.uint16))
        assert np.array_equal(rig.tracker.update(scene, depth, rig.camera, stamp / RATE).clutter, cable)
        cable[40 - 20 * stamp : 45] = True


def test_a_kind_changes_only_when_detections_agree_each_time():
    rig, slab = Rig(), replace(LEFT, kind="structure")
    rig.step([LEFT], [slab])
    assert not rig.run(2, [LEFT])
    assert list(rig.run(5, [LEFT])) == [2]
    assert list(rig.step([LEFT], [slab])) == [2]


def test_a_false_detection_of_one_frame_never_shows():
    rig = Rig()
    for frame in range(40):
        assert list(rig.step([LEFT, RIGHT], [LEFT, RIGHT] if frame % 5 == 4 else [LEFT])) == [2]


@pytest.mark.parametrize("on_demand", [True, False])
def test_a_lone_frame_is_shown_as_it_is(on_demand):
    rig, nudged = Rig(), box(-0.067, 0)
    rig.step([LEFT, box(0, 0.2, (0.05, 0.05, 0.2))])
    rig.frame += 0 if on_demand else 200 * RATE
    shown = rig.step([nudged, RIGHT], at_once=on_demand)
    assert list(shown) == [2, 4]
    assert np.allclose(shown[2].center, nudged.center)


@pytest.mark.parametrize("height", [0.08, 0.01])
def test_a_removed_object_is_gone_within_half_a_second(height):
    rig = Rig()
    assert list(rig.run(20, [box(-0.07, 0, (0.14, 0.1, height)), RIGHT])) == [2, 3]
    assert list(rig.run(RATE // 2, [RIGHT])) == [3]


@pytest.mark.parametrize("self_filtered", [False, True])
def test_a_hidden_object_keeps_its_id_and_box(self_filtered):
    rig = Rig()
    before = rig.run(12, [LEFT])[2]
    for y in [*np.linspace(0.2, 0, 15), *[0] * 4 * RATE, *np.linspace(0, -0.2, 15)]:
        arm = replace(ARM, center=(ARM.center[0], y, ARM.center[2]))
        low, high = max(-0.05, (y + 0.075) * 1.3) if y < 0 else -0.05, min(0.05, (y - 0.075) * 1.3) if y >= 0 else 0.05
        part = [box(-0.07, (low + high) / 2, (0.14, high - low, 0.08))] if high - low > 0.02 else []
        blind = rig.depth_of([arm]) < 1 if self_filtered else None
        shown = rig.step([LEFT, arm], part if self_filtered else [*part, arm], blind=blind)
        assert np.allclose(shown[2].corners, before.corners, atol=0.005)
    assert list(rig.run(15, [LEFT])) == [2]


@pytest.mark.parametrize(("step", "lag"), [(0.001, 0.015), (0.02, 0.021), (0.15, 0.001)])
def test_a_moving_object_is_followed(step, lag):
    rig = Rig()
    rig.run(20, [box(-0.2, 0)])
    for x in np.arange(-0.2, 0.25, step)[:60]:
        shown = rig.step([box(x, 0)])
        assert list(shown) == [2]
        assert abs(shown[2].center[0] - x) < lag


def test_a_nudge_is_followed_within_half_a_second():
    rig, nudged = Rig(), box(-0.065, 0, yaw=3)
    rig.run(20, [LEFT])
    assert np.allclose(rig.run(RATE // 2, [nudged])[2].corners, nudged.corners, atol=0.001)


def test_axes_do_not_flip_while_an_object_turns():
    rig = Rig()
    for yaw in range(0, 360, 10):
        real = box(0, 0, (0.2, 0.08, 0.08), yaw)
        shown = rig.step([real], [rig.wavering(real) if yaw else real])[2]
        assert degrees_between(shown, real) < 25


def test_the_z_axis_points_up_after_an_object_has_rolled_over():
    rig, lifted = Rig(), box(0, 0, (0.2, 0.15, 0.06), lift=0.1)
    for roll in range(0, 181, 15):
        turn = Rotation.from_euler("x", roll, degrees=True)
        real = replace(lifted, orientation=tuple((turn * Rotation.from_quat(lifted.orientation)).as_quat()))
        named = turn * Rotation.from_euler("x", 180 - 90 * round(roll / 90), degrees=True)
        size = (0.2, 0.06, 0.15) if round(roll / 90) == 1 else real.size
        shown = rig.step([real], [replace(real, size=size, orientation=tuple(named.as_quat()))])
        assert shown[2].axes[:, 2] @ UP > 0.49


def test_a_lasting_merger_replaces_its_parts():
    rig, merged = Rig(), box(0.005, 0, (0.29, 0.1, 0.08))
    rig.run(20, [LEFT, RIGHT])
    (shown,) = rig.run(2 * RATE, [LEFT, RIGHT], [merged]).values()
    assert np.allclose(shown.corners, merged.corners, atol=0.002)
    assert list(rig.run(2 * RATE, [LEFT, RIGHT])) == [2, 3]


@pytest.mark.parametrize("lens", [(), (-0.2, 0.05, 0, 0, 0)])
def test_with_poses_boxes_stand_still_and_outlast_leaving_the_view(lens):
    rig = Rig(Camera(130, 130, 59.5, 44.5, lens))
    for shift in [*np.linspace(0, 0.8, 15), *np.linspace(0.8, 0, 15)]:
        pose = at(shift, turn=Rotation.from_euler("z", shift))
        shown = rig.step([LEFT, RIGHT], [LEFT, RIGHT] if shift < 0.45 else [], camera_pose=pose)
        assert list(shown) == [2, 3]
        assert np.allclose(shown[2].corners, LEFT.corners, atol=1e-6)


def test_without_poses_a_moving_camera_leaves_no_box_behind():
    rig = Rig()
    rig.run(5, [LEFT])
    assert not rig.step([LEFT], [], camera_pose=at(1, z=0.3), posed=False)


def test_time_that_jumps_back_starts_afresh_and_time_that_stands_still_passes():
    rig = Rig()
    rig.run(10, [LEFT])
    rig.frame = 0
    assert list(rig.step([RIGHT])) == [4]
    for _ in range(15):
        rig.frame = 0
        shown = rig.step([])
    assert not shown


def test_frames_without_readings_or_cuboids():
    rig, nothing = Rig(), np.zeros(SHAPE, np.uint16)
    for stamp in 0, 0.1:
        scene = rig.tracker.update(Scene([], nothing > 0, nothing), nothing, rig.camera, stamp)
        assert not (scene.cuboids or scene.clutter.any() or scene.instances.any())
    with pytest.raises(ClutterError, match="finite 4x4"):
        rig.tracker.update(scene, nothing, rig.camera, 1, np.full((4, 4), np.nan))
    with pytest.raises(ClutterError, match="stamp"):
        rig.tracker.update(scene, nothing, rig.camera, np.nan)
    with pytest.raises(ClutterError, match="shape"):
        rig.tracker.update(scene, nothing[1:], rig.camera, 1)


def test_ids_wrap_round_to_free_ones():
    assert next_free_id(MAX_ID - 1, {1}) == MAX_ID
    assert next_free_id(MAX_ID, {1, 2, 4}) == 3


def test_a_box_out_of_view_stays_for_hours_and_says_when_it_was_seen():
    rig = Rig()
    rig.run(3, [LEFT], camera_pose=at())
    for _ in range(20):
        rig.frame += 600 * RATE
        assert list(rig.step([LEFT], [], camera_pose=at(2))) == [2]
    assert rig.scene.last_seen[2] == 100 + 2 / RATE
    assert np.allclose(rig.tracker.cuboids[1].corners, LEFT.corners)
    rig.frame += 600 * RATE
    assert not rig.step([], camera_pose=at())


def test_with_poses_a_stamp_that_jumps_back_drops_nothing():
    rig = Rig()
    rig.run(20, [LEFT], camera_pose=at())
    rig.frame = 0
    assert list(rig.step([LEFT], [], camera_pose=at(2))) == [2] and rig.scene.last_seen[2] < 100


@pytest.mark.parametrize("at_once", [False, True])
def test_a_box_on_a_black_mat_goes_when_it_is_removed_and_not_when_it_is_covered(at_once):
    rig = Rig()
    mat, own = rig.depth_of([box(-0.07, 0, (0.4, 0.4, 0.001))]) < 2, rig.depth_of([LEFT]) < 2
    rig.run(5, [LEFT], blind=mat & ~own, at_once=at_once)
    assert 2 in rig.run(10, [LEFT, ARM], [], blind=mat & (rig.depth_of([ARM]) > 2), at_once=at_once)
    assert not rig.run(1 if at_once else 5, [], blind=mat, at_once=at_once)


@pytest.mark.parametrize("at_once", [False, True])
def test_a_box_survives_the_camera_coming_down_on_it(at_once):
    rig, real = Rig(), box(0, 0, (0.3, 0.2, 0.15))
    for height in [*np.linspace(0.85, 0.1, 25), *[0.1] * 150]:
        top = box(0, 0, (min(0.3, 0.92 * height), min(0.2, 0.69 * height), 0.01), lift=0.14, kind="structure")
        shown = rig.step([real], [real if height > 0.3 else top], at(z=0.85 - height), at_once=at_once)
        assert np.allclose(shown[2].corners, real.corners, atol=0.005)


@pytest.mark.parametrize("guessed", [0.06, 0.3])
def test_new_views_correct_a_hidden_side_that_was_guessed_too_short_or_too_long(guessed):
    """From the side, the detector cannot tell the length. If it guesses long, it does so from everywhere."""
    rig, real = Rig(), box(0, 0, (0.16, 0.1, 0.1))
    for degrees in [88] * 10 + [*np.linspace(88, -32, 25)]:
        pose = at(z=0.95) @ at(turn=Rotation.from_euler("y", degrees, degrees=True)) @ at(z=-0.7)
        length = guessed if degrees > 85 else max(guessed, 0.16)
        shown = rig.step([real], [box(length / 2 - 0.08, 0, (length, 0.1, 0.09), lift=0.01)], pose)
    (found,) = shown.values()
    assert np.abs(found.corners - real.corners).max() < 0.025


def test_a_held_id_passes_to_no_other_and_comes_back_where_the_object_is_put_down():
    rig = Rig()
    rig.run(5, [LEFT], camera_pose=at())
    rig.tracker.hold([2, 3])
    assert list(rig.run(5, [LEFT], camera_pose=at())) == [4]
    rig.tracker.hold([])
    rig.tracker.place(replace(box(2, 0), id=2))
    assert rig.run(5, [LEFT], camera_pose=at())[2].center == pytest.approx(box(2, 0).center)
    assert list(rig.run(5, [box(2.004, 0)], camera_pose=at(2))) == [2, 4]
    assert list(rig.run(10, [], camera_pose=at(2))) == [4]


def test_memory_is_bounded_and_keeps_the_newest():
    rig = Rig()
    for step in range(MAX_TRACKS // 6):
        shown = rig.step(
            [], [box(5 * step + 0.1 * k, 0, (0.05,) * 3, lift=-1) for k in range(8)], at(5 * step), at_once=True
        )
    assert len(rig.tracker.cuboids) == MAX_TRACKS
    assert min(cuboid.center[0] for cuboid in shown.values()) > 0
