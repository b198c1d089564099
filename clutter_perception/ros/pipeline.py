"""From one capture to one result. It imports no ROS: poses come from a look-up function."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ..cell import Workspace, detect_ignoring, obstacle_points
from ..cell.ignoring import without_readings
from ..cell.robot import body_pixels
from ..detector import Detector
from ..errors import ClutterError
from ..frame import Frame, metres_per_unit
from ..geometry.boxes import Boxes
from ..geometry.cuboid import Cuboid, to_boxes, to_cuboids
from ..geometry.pose import Pose
from ..grasping import Cylinder, Grasp, ObjectFacts, describe_objects, plan_grasps
from ..grasping.shapes import ShapeMemory
from ..messages.frames import FrameDecoder
from ..messages.pairing import NANOSECONDS
from ..scene import Scene
from ..tracking import Tracker
from .captures import Capture
from .self_filter import LookUp, SelfFilter
from .settings import NodeSettings

_AT_THE_LENS_M = 0.001
_FIRST_TF_PATIENCE_S = 1.0


@dataclass(frozen=True, eq=False)
class Result:
    capture: Capture
    frame: Frame  # with no depth on the robot or inside the exclusion boxes
    scene: Scene  # in the optical frame
    fixed_frame: str  # empty for none
    pose: Pose  # from the optical frame to `frame_id`
    settings: NodeSettings
    cylinders: dict[int, Cylinder] = field(default_factory=dict)  # by id

    @property
    def frame_id(self) -> str:
        """Where cuboids are published."""
        return self.fixed_frame or self.capture.frame_id

    @cached_property
    def cuboids(self) -> list[Cuboid]:
        """In `frame_id`."""
        return self.scene.cuboids_in(self.pose) if self.fixed_frame else self.scene.cuboids

    @cached_property
    def facts(self) -> dict[int, ObjectFacts]:
        return describe_objects(self.scene, self.frame.depth, self.frame.camera)

    @cached_property
    def grasps(self) -> list[Grasp]:
        """In the optical frame."""
        return plan_grasps(self.scene, self.frame.depth, self.frame.camera, self.settings.gripper)

    def age_ns(self, cuboid: Cuboid) -> int:
        """How long before this frame the cuboid was last seen."""
        now = self.capture.taken_ns / NANOSECONDS
        return round((now - self.scene.last_seen.get(cuboid.id, now)) * NANOSECONDS)

    def obstacles(self) -> np.ndarray:
        """(N, 3) in the optical frame."""
        points = obstacle_points(self.scene, self.frame.depth, self.frame.camera, self.settings.unknown_height)
        exclusions = Workspace(exclusions=self.settings.exclusions).exclusions
        return points[(exclusions.outside(self.pose.transform(points)) > 0).all(axis=0)] if len(exclusions) else points


@dataclass(frozen=True, eq=False)
class Prepared:
    """A frame that has its pose and its masks."""

    capture: Capture
    frame: Frame
    detect: Callable[[], Scene]  # any thread may call it, beside those of other frames
    fixed_frame: str
    pose: Pose
    settings: NodeSettings
    ignored: np.ndarray  # (H, W) bool: on the robot, or inside an exclusion box
    new_links: list[Boxes]  # in the fixed frame; until now they may have been taken for objects
    world: object  # the tracker starts afresh when this changes


class Pipeline:
    """One thread may `prepare` a frame while another `track`s the one before."""

    def __init__(self, look_up: LookUp, robot: SelfFilter | None = None) -> None:
        self._look_up, self._robot = look_up, robot or SelfFilter(look_up)
        self._decoder, self._tracker = FrameDecoder(self._between_cameras), Tracker()
        self._shapes = ShapeMemory()
        self._camera_frames = ("", "")  # the last two between which TF was asked
        self._new_links: list[Boxes] = []
        self._clears = 0
        self._world: object = None
        self.fixed_frame = ""  # that of the last frame

    def clear(self) -> None:
        """Forget the world before the next frame. Any thread may call this."""
        self._clears += 1

    def process(self, capture: Capture, detector: Detector, settings: NodeSettings) -> Result:
        return self.track(self.prepare(capture, detector, settings))

    def prepare(self, capture: Capture, detector: Detector, settings: NodeSettings) -> Prepared:
        """Raises ClutterError for a frame that cannot be used."""
        frame = self._decoder.decode(capture, settings.input.depth_options)
        self.fixed_frame = target = self._choose_fixed_frame(settings)
        pose = Pose()
        if target:
            pose = self._look_up(target, capture.frame_id, capture.taken_ns, settings.tf.timeout)
            if settings.tf.gravity and target != capture.frame_id:
                frame = replace(frame, up=tuple(pose.inverse().rotate((0.0, 0.0, 1.0)).tolist()))
        world = (target or capture.frame_id, settings.tracking, self._clears)
        ignored = Workspace(settings.workspace, settings.exclusions).excluded(frame.depth, frame.camera, pose)
        if settings.robot.filter:
            ignored |= self._robot_pixels(capture, frame, pose, settings)
        detector = copy(detector)  # the frame before may still be at work with other settings
        detector.config = settings.config
        detect = partial(detect_ignoring, detector, frame, ignored)
        new_links, self._new_links = self._new_links, []
        return Prepared(capture, frame, detect, target, pose, settings, ignored, new_links, world)

    def track(self, prepared: Prepared) -> Result:
        capture, frame, settings = prepared.capture, prepared.frame, prepared.settings
        target, pose, camera = prepared.fixed_frame, prepared.pose, frame.camera
        if prepared.world != self._world:
            self._world = prepared.world
            self._tracker.reset()
            self._shapes.clear()
        for links in prepared.new_links:
            self._forget_objects_at(links)
        scene = prepared.detect()
        if settings.tracking:
            self._note_grasps(target)
            seconds, at_once = capture.taken_ns / NANOSECONDS, not settings.continuous
            depth = _covered(frame.depth, prepared.ignored)
            scene = self._tracker.update(scene, depth, camera, seconds, pose if target else None, at_once)
            scene = scene.without([cuboid.id for cuboid in scene.cuboids if not _has_allowed_size(cuboid, settings)])
        frame = replace(frame, depth=without_readings(frame.depth, prepared.ignored))
        scene = Workspace(settings.workspace, settings.exclusions).crop(scene, frame.depth, camera, pose)
        if not settings.tracking:  # an id then says nothing about earlier frames
            self._shapes.clear()
        return Result(capture, frame, scene, target, pose, settings, self._shapes.update(scene, frame.depth, camera))

    def _between_cameras(self, color_frame: str, depth_frame: str) -> Pose | None:
        """Only the first look-up waits, since a Kinect v1's transform never comes."""
        first, self._camera_frames = self._camera_frames != (color_frame, depth_frame), (color_frame, depth_frame)
        if color_frame and depth_frame and color_frame != depth_frame:
            with suppress(ClutterError):
                return self._look_up(color_frame, depth_frame, 0, _FIRST_TF_PATIENCE_S if first else 0.0)
        return None

    def _choose_fixed_frame(self, settings: NodeSettings) -> str:
        if settings.target_frame or not settings.tf.robot_root:
            return settings.target_frame
        if (body := self._robot.body) is None:
            raise ClutterError("MoveIt needs a fixed frame: set target_frame, or publish a valid robot_description")
        return body.root

    def _robot_pixels(self, capture: Capture, frame: Frame, pose: Pose, settings: NodeSettings) -> np.ndarray:
        hulls, new_links = self._robot.hulls(capture.frame_id, capture.taken_ns, settings.tf.timeout)
        if len(new_links):
            self._new_links.append(new_links.transformed(pose).padded(settings.robot.padding))
        if not len(hulls.boxes):
            return np.zeros(frame.depth.shape, bool)
        return body_pixels(hulls.padded(settings.robot.padding), frame.depth, frame.camera)

    def _forget_objects_at(self, links: Boxes) -> None:
        objects = [cuboid for cuboid in self._tracker.cuboids if cuboid.kind == "object"]
        overlapping = to_boxes(objects).shared_volume(links).sum(axis=1) > 0
        self._tracker.forget([cuboid.id for cuboid, hit in zip(objects, overlapping, strict=True) if hit])

    def _note_grasps(self, target: str) -> None:
        held = {int(each.id) for each in self._robot.held if each.id.isdecimal()}
        self._tracker.hold(held)
        while self._robot.releases:
            id, frame, box = self._robot.releases.popleft()
            if frame == target and id not in held:
                self._tracker.place(to_cuboids([(id, "object", 1.0)], box[None].upright((0.0, 0.0, 1.0)))[0])


def _covered(depth: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """For the tracker, ignored pixels hide whatever lies along their rays."""
    if not ignored.any():
        return depth
    return np.where(ignored, depth.dtype.type(_AT_THE_LENS_M / metres_per_unit(depth)), depth)


def _has_allowed_size(cuboid: Cuboid, settings: NodeSettings) -> bool:
    """The detector obeys these limits, but a remembered box may be from before they were set."""
    return cuboid.kind != "object" or settings.objects.min_size <= max(cuboid.size) <= settings.objects.max_size
