"""Every reading is in the obstacle cloud, MoveIt gets every box, and nothing unseen is shown as fresh or free.

The real detector node and the real bridge go through seeded random sequences of events.
"""

import functools
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("moveit_msgs.srv", reason="moveit_msgs and its services are not installed")

from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from moveit_rig import MoveIt
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rig import COMPILE_PATIENCE_S, OPTICAL, FakeCamera, points, stamp_of
from scipy.spatial import cKDTree
from std_msgs.msg import String

from clutter_perception.frame import to_metres
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.pose import Pose
from clutter_perception.ros.box_messages import detected_box
from clutter_perception.ros.inputs import OWN_TOPICS
from clutter_perception.ros.latched import latched
from clutter_perception.ros.node import DetectorNode
from clutter_perception.ros.outputs import TOPICS
from clutter_perception.training.rendering import compose, render
from clutter_perception.training.rendering.view import look_at

SIZE = (0.1, 0.08, 0.07)
SLOTS = [(x, y, SIZE[2] / 2) for x in (-0.2, 0.0, 0.2) for y in (-0.1, 0.12)]
CARRIED = (0.0, 0.12, 0.3)  # in view, and in front of no slot
BASE = np.array([0.0, 0.8, 0.0])  # the robot's, in the table's frame
CAMERA = look_at(np.zeros(3), 1.0, np.radians(55))
EVENTS = ["arrive", "arrive", "leave", "hide", "blind", "grasp", "grasp", "pause", "restart_bridge", "restart_detector"]


@functools.cache
def frame_of(centers):
    scene = compose(2, layout="boxes", size=(320, 240), focal=262.5, pitch=55.0, roll=0.0, sensor="clean")
    scene = replace(scene, bodies=scene.bodies[:1], view=replace(scene.view, pose=CAMERA))
    return render(functools.reduce(lambda scene, center: scene.with_box(center, SIZE, 0.3), centers, scene))


def box_round(center):
    return Boxes.of(np.eye(3), center, (0.08, 0.075, 0.045))


class Story:
    def __init__(self, cell, continuous):
        self.cell, self.continuous, self.moveit = cell, continuous, MoveIt(cell.node("moveit"))
        self.present, self.hidden, self.known = {SLOTS[0], SLOTS[3]}, set(), set()
        self.hand, self.paused = np.array(CARRIED), False
        self.inbox = {"detections": {}, "octomap_points": {}}
        for topic, qos in ("detections", 10), ("octomap_points", qos_profile_sensor_data):
            name, inbox = f"clutter_perception/{topic}", self.inbox[topic]
            cell.user.create_subscription(TOPICS[topic][0], name, lambda m, i=inbox: i.update({stamp_of(m): m}), qos)
        self.camera = FakeCamera(SimpleNamespace(node=cell.user), None, *OWN_TOPICS)
        self.detector, self.bridge = self.start_detector(), cell.start_bridge(self.look_up)

    def look_up(self, target, source, *_):
        to_table = {"base": Pose(translation=BASE), "hand": Pose(translation=self.hand), OPTICAL: CAMERA}
        return to_table[target].inverse() @ to_table[source]

    def start_detector(self):
        given = [Parameter("target_frame", value="base"), Parameter("continuous", value=self.continuous)]
        return self.cell.add(DetectorNode(self.look_up, namespace=self.cell.namespace, parameter_overrides=given))

    def frame(self):
        frame = frame_of((*sorted(self.present), *[CARRIED] * len(self.moveit.held)))
        seen = CAMERA.transform(frame.camera.back_project(to_metres(frame.depth)))
        covered = [box_round(slot).padded(0.02).outside(seen) < 0 for slot in self.hidden]
        return replace(frame, depth=np.where(np.any(covered, axis=0), np.uint16(60), frame.depth))

    def show(self, frame, before=None):
        """Send a frame until it is answered. `before` is another, which is sent ahead of it each time."""
        sent, call = set(), None

        def answered():
            nonlocal call
            if not self.continuous and (call is None or call.done()):
                call = self.cell.detect_call()
            if before:
                self.refused.add(self.camera.send(frame=before))
            self.cell.idle(0.03)
            sent.add(self.camera.send(frame=frame))
            self.cell.idle(0.07)
            return sent.intersection(*self.inbox.values())

        self.cell.until(answered, COMPILE_PATIENCE_S)
        stamp = max(sent.intersection(*self.inbox.values()))
        return (inbox[stamp] for inbox in self.inbox.values())

    def check(self):
        frame, frozen, since = self.frame(), len(self.moveit.heard), time.time_ns()
        readings = frame.camera.back_project(to_metres(frame.depth))[frame.depth > 0]
        readings = readings[(box_round(CARRIED).padded(0.04).outside(CAMERA.transform(readings)) > 0)]
        self.known = self.present - self.hidden | self.known & self.hidden
        expected, latest = self.known, []

        def published_right():
            detections, cloud = self.show(frame)
            gaps = cKDTree(points(cloud)[0]).query(readings)[0]
            assert (gaps < 0.035 * np.maximum(readings[:, 2], 1)).all()
            latest[:] = detections.detections
            boxes = Boxes.concatenate(map(detected_box, latest))
            holding = boxes.outside(np.array([*SLOTS, CARRIED]) - BASE) < 0
            for slot in self.hidden:
                assert all(stamp_of(latest[k]) < since for k in np.flatnonzero(holding[:, SLOTS.index(slot)]))
            return holding.any(axis=0).tolist() == [place in expected for place in (*SLOTS, CARRIED)]

        def moveit_has_them():
            holding = (self.moveit.solids.outside(np.array([*SLOTS, CARRIED, (0.1, 0, -0.005)]) - BASE) < 0).any(axis=0)
            return holding.tolist() == [*(place in expected for place in (*SLOTS, CARRIED)), True]

        self.cell.until(published_right)
        if self.paused:
            assert len(self.moveit.heard) == frozen
        else:
            self.cell.until(lambda: moveit_has_them() or (published_right() and moveit_has_them()))

    def arrive(self, slot):
        self.present.add(slot)
        self.hidden.discard(slot)

    def leave(self, slot):
        self.present.discard(slot)
        self.hidden.discard(slot)

    def hide(self, _):
        self.hidden = set() if self.hidden else set(sorted(self.present)[:1])

    def blind(self, _):
        frame, self.refused = self.frame(), set()
        self.show(frame, before=replace(frame, depth=np.zeros_like(frame.depth)))
        assert not any(self.refused.intersection(inbox) for inbox in self.inbox.values())

    def grasp(self, slot):
        """Pick a box and put a like one in its place, or let go of the one that is held."""
        if self.paused:
            return
        if self.moveit.held:
            self.moveit.held = []  # as when a user takes the placed object out of the scene
            self.hand = np.array([5.0, 0, 0])
        elif visible := sorted(self.known - self.hidden):
            assert self.cell.pause(True).success
            index = self.moveit.solids.outside(visible[0] - BASE).argmin()
            item = self.moveit.world.pop([id for id in self.moveit.world if id != "wall"][index])
            held = CollisionObject(id=item.id, primitives=item.primitives)
            held.pose.orientation, self.hand = item.pose.orientation, np.array(CARRIED)
            self.moveit.held = [AttachedCollisionObject(link_name="hand", object=held)]
            self.cell.pause(False)
            self.present.remove(visible[0])
            self.arrive(slot)

    def pause(self, _):
        self.paused = not self.paused
        assert self.cell.pause(self.paused).success

    def restart_bridge(self, _):
        self.cell.stop(self.bridge)
        self.bridge, self.paused = self.cell.start_bridge(self.look_up), False

    def restart_detector(self, _):
        self.cell.stop(self.detector)
        self.detector, self.known = self.start_detector(), set()


@pytest.mark.parametrize("seed", range(4))
def test_the_promise_holds_through_random_events(cell, seed):
    rng, story = np.random.default_rng(seed), Story(cell, continuous=seed % 2 == 0)
    story.check()
    for event in rng.permutation(EVENTS):
        print(event)
        getattr(story, event)(SLOTS[rng.integers(len(SLOTS))])
        story.check()


def test_on_demand_a_cloud_comes_often_enough_to_fill_or_clear_an_octomaps_cell(cell):
    story, stamps = Story(cell, continuous=False), []
    name = "clutter_perception/octomap_points"
    cell.user.create_subscription(TOPICS["octomap_points"][0], name, lambda cloud: stamps.append(stamp_of(cloud)), 20)
    story.check()
    cell.until(lambda: stamps and stamps.count(stamps[-1]) >= 9)
    cell.idle()
    assert stamps.count(stamps[-1]) == 9


def test_the_robots_description_gives_the_fixed_frame_and_takes_its_body_out_of_the_scene(cell):
    story = Story(cell, continuous=True)
    story.check()
    shape = '<collision><origin rpy="0 0 0.3"/><geometry><box size="{} {} {}"/></geometry></collision>'.format(*SIZE)
    joint = '<joint name="j" type="floating"><parent link="base"/><child link="hand"/></joint>'
    urdf = f'<robot name="r"><link name="base"/><link name="hand">{shape}</link>{joint}</robot>'
    story.hand = np.array(SLOTS[3])  # this box turns out to be the robot's hand
    cell.user.create_publisher(String, "robot_description", latched()).publish(String(data=urdf))
    story.detector.set_parameters([Parameter("tf.robot_root", value=True), Parameter("target_frame", value="")])

    def hand_is_gone():
        detections, cloud = story.show(story.frame())
        assert detections.header.frame_id == "base"
        on_hand = box_round(np.add(SLOTS[3], (0, 0, 0.02))).outside(CAMERA.transform(points(cloud)[0])) < 0
        in_moveit = (story.moveit.solids.outside(np.array([SLOTS[0], SLOTS[3]]) - BASE) < 0).any(axis=0)
        return not on_hand.any() and in_moveit.tolist() == [True, False]

    cell.until(hand_is_gone)
