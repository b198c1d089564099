"""Turn each frame's detections into steady cuboids with lasting ids.

A detector's boxes waver even where nothing moves, so the depth image decides what happened to an object: at rest,
moved, hidden or gone (see `anchors`). The detections only say where its box is.
"""

import numpy as np

from ..errors import ClutterError
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid
from ..scene import Scene
from . import matching
from .anchors import Evidence
from .glimpse import Glimpse, shows_more
from .ids import next_free_id
from .track import CONFIRMING_HITS, Track
from .view import View, boxes_of

MAX_TRACKS = 512
_NOMINAL_PERIOD_S = 1 / 30  # passes between frames whose stamps stand still
_LONE_FRAME_S = 1.0  # after a longer gap, a frame cannot wait for others to confirm it
_SWEEPING_STEP = 0.002  # metres or radians a frame, above which the camera moves
_TWIN_OVERLAP = 0.4  # the boxes of two objects overlap less

# Shares of a track's anchors.
_VISIBLE_SHARE = 0.15  # intact or vacated; with less, the object is hidden
_WHOLE_SHARE = 0.75  # intact; with less, the detector sees only a part
_RESTING_SHARE = 0.5  # intact, to show that the camera has not moved
_HEIR_SHARE = 0.2  # intact on a label, to take over its pixels
# Shares of a detection's anchors.
_FITTING_SHARE = 0.9  # held by the box that it continues
_EXPLAINED_SHARE = 0.6  # held by shown boxes, which makes it a split or a merger of them


class Tracker:
    """Not thread-safe. One per camera."""

    def __init__(self) -> None:
        self._last_id = 0
        self.reset()

    def reset(self) -> None:
        """Forget all objects, as when the tracking frame or the detector's settings change. Ids count on."""
        self._tracks: list[Track] = []
        self._stamp: float | None = None
        self._posed = False
        self._pose = np.eye(4)
        self._now = 0.0

    @staticmethod
    def warm_up() -> None:
        """Compile or load the kernels, so that the first frame does not wait for them."""
        cuboid = Cuboid(1, "object", 1.0, (0.0, 0.0, 1.0), (1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0))
        depth = np.ones((2, 2), np.float32)
        scene, tracker = Scene([cuboid], depth == 0, depth.astype(np.uint16)), Tracker()
        for _ in range(2):
            tracker.update(scene, depth, Camera(2, 2, 0.5, 0.5), 0.0)
        shows_more(scene, cuboid.id, depth, Glimpse.of(scene, depth))

    def update(self, scene: Scene, depth: np.ndarray, camera: Camera, stamp_seconds: float,
               pose: np.ndarray | None = None, at_once: bool = False) -> Scene:  # fmt: skip
        """The steady scene, in the optical frame. `pose` is the 4x4 from there to a fixed frame.

        With `at_once`, and on a first frame, every detection is shown as it is, under its lasting id.
        """
        if depth.shape != scene.instances.shape:
            raise ClutterError(f"depth of shape {depth.shape} is not that of the scene, {scene.instances.shape}")
        if pose is not None and (np.shape(pose) != (4, 4) or not np.isfinite(pose).all()):
            raise ClutterError(f"a pose must be a finite 4x4 matrix, not {np.asarray(pose).tolist()}")
        elapsed = self._advance(stamp_seconds, pose is not None)
        at_once |= elapsed > _LONE_FRAME_S
        pose = np.eye(4) if pose is None else np.array(pose, np.float64)
        sweeping, self._pose = np.abs(pose - self._pose).max() > _SWEEPING_STEP, pose
        view = View(scene, depth, camera, pose)
        tracks, evidence = self._tracks, view.evidence(self._tracks)
        matches = self._continue_tracks(view, evidence, at_once, sweeping)
        ended = self._age_unmatched(evidence, matches, elapsed, at_once)
        heirs = self._heirs(evidence, matches)
        for label in sorted(set(range(len(view.detections))) - set(matches.values())):
            matches[len(tracks)] = label
            tracks.append(Track(view.detections[label], self._now))
        self._show_confirmed(view, matches, heirs, at_once)
        result = self._result(view, matches, heirs)
        kept = [track for index, track in enumerate(tracks) if index not in ended]
        self._tracks = sorted(kept, key=lambda track: -track.detected_at)[:MAX_TRACKS]
        return result

    def _advance(self, stamp: float, posed: bool) -> float:
        """Move the clock on, and return by how much: infinite on a first frame."""
        if self._stamp is None or stamp < self._stamp or posed != self._posed:
            self.reset()
            elapsed = np.inf
        else:
            elapsed = stamp - self._stamp or _NOMINAL_PERIOD_S
            self._now += elapsed
        self._stamp, self._posed = stamp, posed
        return elapsed

    def _continue_tracks(self, view: View, evidence: Evidence, at_once: bool, sweeping: bool) -> dict[int, int]:
        """Match tracks with detections, and update their boxes."""
        boxes, held = boxes_of(self._tracks), view.held_shares(self._tracks)
        intact, alike = evidence.intact.sum(1), matching.alike(boxes, view.boxes)
        same_surface = held * evidence.intact[:, :-1] / np.maximum(intact, _VISIBLE_SHARE)[:, None]
        # What stands in front of a hidden object, such as a gripper, must not take its id.
        occluder = (intact + evidence.vacated < _VISIBLE_SHARE)[:, None] & ~alike
        affinity = np.where(occluder, 0, matching.overlap(boxes, view.boxes)) + same_surface
        leaping = matching.nearness(boxes, view.boxes) * alike * (evidence.vacated > intact)[:, None]
        matches = matching.match(affinity, leaping, np.array([track.shown for track in self._tracks], bool))
        for index, label in matches.items():
            track, detection = self._tracks[index], view.detections[label]
            displaced = evidence.vacated[index] + evidence.covered[index, label] * alike[index, label]
            fits = bool(held[index, label] >= _FITTING_SHARE)
            seen_in_part = fits and intact[index] < _WHOLE_SHARE
            moved = track.note_displaced(displaced, self._now)
            # A moving camera sees ever more of a floor or wall, which would be clutter while its slab lagged.
            outgrown = sweeping and detection.kind == track.kind == "structure" and not fits
            if moved or outgrown or (at_once and not seen_in_part):
                track.follow(detection, view.up)
            elif not seen_in_part:
                track.refine(detection, view.up, fits)
            track.hit(detection, self._now, at_once)
        return matches

    def _age_unmatched(self, evidence: Evidence, matches: dict[int, int], elapsed: float, at_once: bool) -> set[int]:
        """Let the tracks without a detection wait or go. Returns those that end."""
        intact, vacated = evidence.intact.sum(1), evidence.vacated
        # Without poses, only objects that are seen to rest show that the camera does too.
        witnesses = [
            track.moved_at for track, share in zip(self._tracks, intact, strict=True) if share > _RESTING_SHARE
        ]
        still_since = -np.inf if self._posed else min(witnesses, default=np.inf)
        ended = set()
        for index, track in enumerate(self._tracks):
            if index in matches:
                continue
            if intact[index] + vacated[index] < _VISIBLE_SHARE:
                lives = track.hide(self._now, still_since)
            elif vacated[index] > intact[index] / 2:
                lives = track.vacate(self._now, at_once)
            else:
                lives = track.miss(self._now, elapsed, at_once)
            if not lives:
                track.shown = False
                ended.add(index)
        return ended

    def _heirs(self, evidence: Evidence, matches: dict[int, int]) -> list[list[int]]:
        """Per label, the shown tracks whose surface it covers: the detector has split, merged or missed them."""
        heirs: list[list[int]] = [[] for _ in range(evidence.intact.shape[1])]
        for index, label in np.argwhere(evidence.intact >= _HEIR_SHARE).tolist():
            track = self._tracks[index]
            # Clutter lies on structures and beside objects, within their margin, and must stay clutter.
            if track.shown and (label < len(heirs) - 1 or (track.kind == "object" and index not in matches)):
                heirs[label].append(index)
        return heirs

    def _show_confirmed(self, view: View, matches: dict[int, int], heirs: list[list[int]], at_once: bool) -> None:
        for index, label in matches.items():
            track = self._tracks[index]
            if track.shown or not (at_once or track.credit >= CONFIRMING_HITS):
                continue
            if at_once or not self._is_explained(track, view, label, heirs[label]):
                track.shown = True
                if not track.id:
                    track.id = self._last_id = next_free_id(self._last_id, {other.id for other in self._tracks})

    def _is_explained(self, newcomer: Track, view: View, label: int, heirs: list[int]) -> bool:
        """Whether its detection is a split, a merger or a second fit of what is shown already."""
        overlaps = matching.overlap(boxes_of(self._tracks), boxes_of([newcomer]))[:, 0]
        rivals = [
            track
            for index, track in enumerate(self._tracks)
            if track.shown and (index in heirs or overlaps[index] >= _TWIN_OVERLAP)
        ]
        return bool(view.held_shares(rivals)[:, label].sum() >= _EXPLAINED_SHARE)

    def _result(self, view: View, matches: dict[int, int], heirs: list[list[int]]) -> Scene:
        tracks = self._tracks
        shown = sorted((index for index, track in enumerate(tracks) if track.shown), key=lambda index: tracks[index].id)
        for index, label in matches.items():
            if tracks[index].shown:
                heirs[label] = [index, *(heir for heir in heirs[label] if heir != index)]
        return view.scene_of([tracks[index] for index in shown], [[shown.index(i) for i in row] for row in heirs])
