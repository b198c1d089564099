"""Turn each frame's detections into steady cuboids with lasting ids.

Every way in which the detector has divided the scene is kept as a track. The depth image says whether a track's
surface is still there. Of the tracks that claim one surface, the one that was detected most often is published.
"""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..errors import ClutterError
from ..fitting.ownership import CLUTTERED, UNCLAIMED
from ..geometry.boxes import MATCH_IOU, Boxes
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid, Kind, to_boxes, to_cuboids
from ..geometry.pose_argument import PoseLike, to_pose
from ..scene import Scene
from .association import associate, associate_unplaced, rivals_for
from .evidence import Evidence
from .ids import next_free_id
from .motion import Motion, MotionSensor
from .painting import paint
from .track import State, Track
from .view import Detection, View

MAX_TRACKS = 256
_NOMINAL_PERIOD_S = 1 / 30  # passes between frames whose stamps stand still
_LONE_FRAME_S = 1.0  # after a longer gap, a frame cannot wait for others to confirm it
_GLITCH_S = 0.12  # a box outlasts a glitch of depth or pose this long
_REFITS, _URGENT_NOVELTY = 4, 5.0  # boxes a frame; and beyond this none waits, as after a leap of the camera
_OUTDOING_RATIO = 1.5  # of the hits of a published rival


class Tracker:
    """Not thread-safe. One per camera."""

    def __init__(self) -> None:
        self._last_id = 0
        self._held: set[int] = set()
        self.reset()

    def reset(self) -> None:
        """Forget all that has been seen, as when the fixed frame changes. Ids count on."""
        self._tracks: list[Track] = []
        self._placed: list[Cuboid] = []
        self._stamp: float | None = None
        self._posed = False
        self._sensor, self._motion = MotionSensor(), Motion.RESTING

    @staticmethod
    def warm_up() -> None:
        """Compile or load the kernels, so that the first frame does not wait for them."""
        cuboid = Cuboid(1, "object", 1.0, (0.0, 0.0, 1.0), (1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0))
        depth = np.ones((2, 2), np.float32)
        Tracker().update(Scene([cuboid], depth == 0, depth.astype(np.uint16)), depth, Camera(2, 2, 0.5, 0.5), 0.0)

    @property
    def cuboids(self) -> list[Cuboid]:
        """What is published, in the fixed frame."""
        shown = self._shown()
        return to_cuboids(_labels(shown), Boxes.concatenate(track.box for track in shown))

    def forget(self, ids: Collection[int]) -> None:
        self._tracks = [track for track in self._tracks if track.id not in ids]

    def hold(self, ids: Collection[int]) -> None:
        """The robot now holds these objects and no others. They leave the world, and no other gets their ids."""
        self._held = set(ids)
        self.forget(self._held)

    def place(self, cuboid: Cuboid) -> None:
        """The robot has put an object down here, in the fixed frame. It is published from the next frame on."""
        self._placed = [*(other for other in self._placed if other.id != cuboid.id), cuboid][-MAX_TRACKS:]

    def update(
        self,
        scene: Scene,
        depth: np.ndarray,
        camera: Camera,
        stamp_seconds: float,
        pose: PoseLike = None,
        at_once: bool = False,
    ) -> Scene:
        """The steady scene, in the optical frame. `pose` leads from there to a fixed frame, as a 4x4 matrix or a Pose.

        With `at_once`, and on a first frame, every detection is published without waiting for others to confirm it.
        """
        if depth.shape != scene.instances.shape:
            raise ClutterError(f"depth of shape {depth.shape} is not that of the scene, {scene.instances.shape}")
        if not math.isfinite(stamp_seconds):
            raise ClutterError(f"a stamp must be a finite number of seconds, not {stamp_seconds}")
        view = View(scene, depth, camera, to_pose(pose), stamp_seconds)
        self._add_placed(view)
        elapsed = self._advance(stamp_seconds, pose is not None)
        self._motion = self._sensor.update(view, pose is not None, elapsed)
        at_once |= elapsed > _LONE_FRAME_S
        evidence = Evidence(self._tracks, view)
        matches, moved = (associate_unplaced if self._motion is Motion.UNPLACED else associate)(evidence, view)
        rivals = {label: self._rivals(label, evidence, view, matches) for label in range(len(view.detections))}
        self._continue(evidence, view, matches, moved, at_once)
        self._set_states(evidence, view, matches, math.inf if at_once else elapsed)
        track_of = {label: self._tracks[index] for index, label in matches.items()}
        for detection in view.detections:
            if detection.label not in track_of:
                track_of[detection.label] = Track(detection, view)
                self._tracks.append(track_of[detection.label])
        for label, track in sorted(track_of.items()):
            self._contest(track, label, rivals[label], evidence, at_once or self._motion is Motion.UNPLACED)
        result = self._result(view, track_of, rivals)
        self._prune()
        return result

    def _add_placed(self, view: View) -> None:
        for cuboid in self._placed:
            self.forget([cuboid.id])
            track = Track(Detection(-1, cuboid.kind, cuboid.score, to_boxes([cuboid])[0], np.zeros((0, 3))), view)
            track.id, track.state, track.last_seen = cuboid.id, State.HIDDEN, self._stamp or 0.0
            self._tracks.append(track)
        self._placed = []

    def _advance(self, stamp: float, posed: bool) -> float:
        """Move the clock on, and return by how much: infinite on a first frame, and when time has jumped back."""
        elapsed = math.inf if self._stamp is None else stamp - self._stamp or _NOMINAL_PERIOD_S
        if self._stamp is not None and (posed != self._posed or (elapsed < 0 and not posed)):
            self.reset()
            elapsed = math.inf
        for track in self._tracks if elapsed < 0 else []:
            track.last_seen += elapsed - _NOMINAL_PERIOD_S
        self._stamp, self._posed = stamp, posed
        return elapsed if elapsed > 0 else math.inf

    def _rivals(self, label: int, evidence: Evidence, view: View, matches: dict[int, int]) -> list[int]:
        others = evidence.shown & (evidence.recall[:, label] > 0)
        others[[index for index, matched in matches.items() if matched == label]] = False
        return rivals_for(label, others, evidence, bool(view.is_object[label])) if others.any() else []

    def _continue(
        self, evidence: Evidence, view: View, matches: dict[int, int], moved: set[int], at_once: bool
    ) -> None:
        """Boxes take turns at learning from a moving camera, so that the time per frame stays bounded."""
        due = []
        for index, label in matches.items():
            track, detection = self._tracks[index], view.detections[label]
            look = None if index in moved else evidence.look(index, label)
            if (novelty := track.hit(detection, view, look, at_once)) and look:
                due.append((novelty, track, detection, look))
        for rank, (novelty, track, detection, look) in enumerate(sorted(due, key=lambda each: -each[0])):
            if rank < _REFITS or novelty > _URGENT_NOVELTY:
                track.learn(detection, view, look)

    def _set_states(self, evidence: Evidence, view: View, matches: dict[int, int], elapsed: float) -> None:
        for index, track in enumerate(self._tracks):
            detected = index in matches
            empty = not detected and (evidence.gone[index] or track.state is State.GONE)
            track.idle_frames = 0 if detected else track.idle_frames + 1
            track.empty_s = track.empty_s + elapsed if empty else 0.0
            if detected:
                state = State.SEEN
            elif track.empty_s > _GLITCH_S or track.state is State.GONE or self._motion is Motion.UNPLACED:
                state = State.GONE
            elif empty or not evidence.visible[index]:
                state = State.HIDDEN
            else:
                if evidence.fair[index]:
                    track.miss()
                state = State.CANDIDATE if track.refuted else State.SEEN
            if state is State.SEEN:
                track.last_seen = view.stamp
            if track.state is not State.CANDIDATE:
                track.state = state

    def _contest(self, track: Track, label: int, indices: list[int], evidence: Evidence, at_once: bool) -> None:
        """Publish a detected track once it is confirmed and has outdone the published ones that explain its surface."""
        if track.shown and not indices:
            return
        # Where every detection is published, no detection replaces another.
        indices = [i for i in indices if self._tracks[i].shown and not (at_once and self._tracks[i].idle_frames == 0)]
        if evidence.held[indices, label].sum() < 0.5:
            indices = [index for index in indices if track.shown and evidence.same_kind[index, label]]
        rivals = [self._tracks[index] for index in indices]
        if rivals:
            outdone = track.confirmed and all(track.hits > _OUTDOING_RATIO * rival.hits + 1 for rival in rivals)
            wins = (at_once or outdone) and evidence.fair[indices].all()
        else:  # a moving camera has no time to wait for what comes into view
            wins = at_once or track.confirmed or (self._motion is not Motion.RESTING and track.plausible)
        if not wins:
            return
        for rival in rivals:
            rival.state = State.CANDIDATE
        if not track.shown:
            track.id, track.state = self._id_for(track, rivals), State.SEEN

    def _id_for(self, track: Track, replaced: list[Track]) -> int:
        """An id stays with its place, whichever way the detector comes to see what is there."""
        in_use = self._held | {other.id for other in self._tracks if other.state is not State.CANDIDATE}
        if track.id and track.id not in in_use:
            return track.id
        withdrawn = [other for other in self._tracks if other.id and other.id not in in_use]
        overlaps = Boxes.concatenate(other.box for other in withdrawn).iou(track.box)
        for index in np.argsort(-overlaps):
            if 2 * overlaps[index] > MATCH_IOU or withdrawn[index] in replaced:
                return withdrawn[index].id
        self._last_id = next_free_id(self._last_id, self._held | {other.id for other in self._tracks})
        return self._last_id

    def _result(self, view: View, track_of: dict[int, Track], rivals: dict[int, list[int]]) -> Scene:
        shown = self._shown()
        position = {track: index for index, track in enumerate(shown)}
        # A new object lies within its table's margin, and must be clutter until it is published.
        owners = [
            position.get(track_of[label], UNCLAIMED if rivals[label] or not is_object else CLUTTERED)
            for label, is_object in enumerate(view.is_object)
        ]
        seen = [index for index, track in enumerate(shown) if track.state is State.SEEN and track.kind == "object"]
        boxes = Boxes.concatenate(track.box for track in shown).transformed(view.free_space.to_optical)
        missed = sorted(set(seen) - set(owners))
        clutter, instances = paint(view, boxes, [track.id for track in shown], owners, missed)
        cuboids, last_seen = to_cuboids(_labels(shown), boxes), {track.id: track.last_seen for track in shown}
        return replace(view.scene, cuboids=cuboids, clutter=clutter, instances=instances, last_seen=last_seen)

    def _prune(self) -> None:
        """Beyond the limit, candidates go first, and then what was seen longest ago."""
        self._tracks = [
            track for track in self._tracks if track.shown or (track.empty_s <= _LONE_FRAME_S and not track.abandoned)
        ]
        if len(self._tracks) > MAX_TRACKS:
            self._tracks = sorted(self._tracks, key=lambda track: (not track.shown, -track.last_seen))[:MAX_TRACKS]

    def _shown(self) -> list[Track]:
        return sorted((track for track in self._tracks if track.shown), key=lambda track: track.id)


def _labels(tracks: list[Track]) -> list[tuple[int, Kind, float]]:
    return [(track.id, track.kind, track.score) for track in tracks]
