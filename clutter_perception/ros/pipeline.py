"""From one capture to one result. It imports no ROS: poses come from a look-up function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..detector import Detector
from ..frame import Frame
from ..geometry.cuboid import Cuboid
from ..messages.frames import frame_from_messages
from ..messages.pairing import NANOSECONDS
from ..scene import Scene
from ..tracking import Tracker
from .captures import Capture
from .settings import NodeSettings
from .workspace import within_workspace, without_exclusions

LookUp = Callable[[str, str, int, float], np.ndarray]  # target, source, stamp in nanoseconds, time-out in seconds


@dataclass(frozen=True, eq=False)
class Result:
    capture: Capture
    frame: Frame  # with no depth inside the exclusion boxes
    scene: Scene  # in the optical frame
    frame_id: str  # where cuboids are published
    pose: np.ndarray  # 4x4 from the optical frame to there

    @cached_property
    def cuboids(self) -> list[Cuboid]:
        """In `frame_id`."""
        if self.frame_id == self.capture.frame_id:
            return self.scene.cuboids
        rotation, origin = self.pose[:3, :3], self.pose[:3, 3]
        return [
            Cuboid.from_axes(cuboid.id, cuboid.kind, cuboid.score, rotation @ cuboid.center + origin,
                             np.array(cuboid.size), rotation @ cuboid.axes)
            for cuboid in self.scene.cuboids
        ]  # fmt: skip


class Pipeline:
    def __init__(self, look_up: LookUp) -> None:
        self._look_up = look_up
        self._tracker = Tracker()
        self._tracked_with: object = None

    def process(self, capture: Capture, detector: Detector, settings: NodeSettings) -> Result:
        """Raises ClutterError for a frame that cannot be used."""
        frame = frame_from_messages(
            capture.color, capture.depth, capture.info, capture.rectified, "", settings.input.check_frame_ids
        )
        target, camera, pose, up = settings.target_frame, frame.camera, np.eye(4), None
        if target:
            pose = self._look_up(target, capture.frame_id, capture.taken_ns, settings.tf.timeout)
            up = tuple(pose[2, :3].tolist()) if settings.tf.gravity and target != capture.frame_id else None
        depth = without_exclusions(frame.depth, camera, settings.exclusions, pose)
        if detector.config != (config := settings.config):
            detector.config = config
        scene = detector.detect(frame.rgb, depth, camera, up)
        # Boxes that are kept for hidden objects must not outlive the settings that found them.
        tracked_with = (target or capture.frame_id, detector, config, settings.exclusions, settings.tracking)
        if tracked_with != self._tracked_with:
            self._tracker.reset()
            self._tracked_with = tracked_with
        if settings.tracking:
            seconds, at_once = capture.taken_ns / NANOSECONDS, not settings.continuous
            scene = self._tracker.update(scene, depth, camera, seconds, pose if target else None, at_once)
        scene = within_workspace(scene, depth, camera, settings.workspace, settings.exclusions, pose)
        return Result(capture, replace(frame, depth=depth), scene, target or capture.frame_id, pose)
