"""What one frame contributes to the figures."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from ..frame import CLUTTER, METRES_PER_MM, OBJECT, STRUCTURE, UNLABELLED, Frame, to_metres
from ..geometry.boxes import MATCH_IOU, Boxes
from ..geometry.cuboid import Cuboid, to_boxes
from ..scene import Scene, SolverStatus
from .counting import count_pixels, held_samples, outline_fill, owner_image

TOPS = (1, 2, 3)
MAX_SLAB_M = 0.5  # a thicker structure cuboid is no wall or floor, and owns nothing
MIN_INSTANCE_F = 0.75
TABLE_SHARE = 0.25  # an object cuboid that owns this much of the support is the table itself
MIN_JUDGED_SHARE = 0.5
_BOX_STEP_PX, OUTLINE_STEP_PX = 4, 2
_NO_READING = CLUTTER + 1  # a further region code
_LABELLED = slice(STRUCTURE, _NO_READING)
_CUBE_TURNS = Rotation.create_group("O").as_matrix()


@dataclass(frozen=True, eq=False)
class Overlaps:
    """One frame's detected objects, best score first, against its annotated ones."""

    iou: np.ndarray  # (D, A)
    scores: np.ndarray  # (D,)
    judged: np.ndarray  # (D,) bool: it lies where the annotation can tell that it is wrong
    by_salience: np.ndarray  # (A,) annotated boxes, the largest in the image first

    def matches(self, threshold: float) -> np.ndarray:
        """(D,) the annotated box that each detection takes, in turn, or -1."""
        left, taken = self.iou.copy(), np.full(len(self.iou), -1)
        for row in np.flatnonzero((left >= threshold).any(1)):
            if left[row, best := left[row].argmax()] >= threshold:
                taken[row], left[:, best] = best, -1
        return taken


@dataclass(eq=False)
class Tally:
    samples: dict[str, list[float]] = field(default_factory=dict)  # per figure: values to pool over frames
    pixels: dict[str, np.ndarray] = field(default_factory=dict)  # per task: pixels right, said and real
    overlaps: Overlaps | None = None
    solver: SolverStatus | None = None  # unknown for results read from files
    seconds: dict[str, float] = field(default_factory=dict)

    def add_share(self, figure: str, part: float, whole: float) -> None:
        if whole:
            self.samples[figure] = [float(part / whole)]


class _Scoring:
    """An owner is 1 + an index into `boxes`, or 0 for none. `objects` and `slabs` are arrays of owners."""

    def __init__(self, frame: Frame, scene: Scene) -> None:
        self.tally = Tally(solver=scene.solver if scene.seconds else None, seconds=scene.seconds)
        self.metres, self.rays = to_metres(frame.depth), frame.camera.rays(frame.depth.shape)
        cuboids = sorted(scene.cuboids, key=lambda cuboid: -cuboid.score)
        self.boxes, self.scores = to_boxes(cuboids), np.array([cuboid.score for cuboid in cuboids])
        is_object = np.array([cuboid.kind == "object" for cuboid in cuboids], bool)
        self.objects = 1 + np.flatnonzero(is_object)
        self.slabs = 1 + np.flatnonzero(~is_object & (self.boxes.size.min(1) <= MAX_SLAB_M))

        owner_of_id = np.zeros(np.iinfo(np.uint16).max + 1, np.int32)
        owner_of_id[[cuboid.id for cuboid in cuboids]] = 1 + np.arange(len(cuboids))
        self.owners = owner_image(scene.instances, owner_of_id, self.boxes.records, self.rays, self.metres)
        self.instances = np.zeros(self.metres.shape, np.uint16)
        if frame.instances is not None:  # renumbered from 1 without gaps, to keep the table small
            present = np.bincount(frame.instances.ravel())[1:] > 0
            self.instances = np.append(0, np.cumsum(present)).astype(np.uint16).take(frame.instances)
        labels = frame.regions if frame.regions is not None else np.where(self.instances, OBJECT, UNLABELLED)
        self.regions = labels.astype(np.uint8)
        self.regions[self.metres == 0] = _NO_READING
        self.table = np.zeros((int(self.instances.max()) + 1, len(cuboids) + 1, _NO_READING + 1, 2), np.int64)
        count_pixels(self.instances, self.owners, self.regions, scene.clutter.view(np.uint8), self.table)
        self.counts = self.table.sum(0)  # by owner, region and whether called clutter

    def unexplained(self) -> None:
        measured = self.counts[:, :_NO_READING].sum(1)
        plain, both = measured[np.append(self.objects, self.slabs)].sum(0)
        self.tally.add_share("pixels_unexplained", measured[:, 0].sum() - plain + both, measured.sum())

    def task(self, name: str, said: np.ndarray, code: int) -> None:
        self.tally.pixels[name] = np.array([said[code], said[_LABELLED].sum(), self.counts[:, code].sum()])

    def drop_table(self) -> None:
        """A table seen from close by may be reported as either kind."""
        if (support := self.counts[:, STRUCTURE].sum(1)).any():
            self.objects = self.objects[support[self.objects] < TABLE_SHARE * support.sum()]

    def tabletop(self) -> None:
        pairs = self.table.sum((2, 3))
        real, claimed, shared = pairs[1:].sum(1), pairs[:, self.objects].sum(0), pairs[1:, self.objects]
        f = 2 * shared / np.maximum(np.add.outer(real, claimed), 1)
        rows, columns = linear_sum_assignment(f, maximize=True)
        good = f[rows, columns] >= MIN_INSTANCE_F
        self.tally.add_share("overlap_f", 2 * shared[rows, columns].sum(), real.sum() + claimed.sum())
        self.tally.samples["objects_found"] = (np.arange(len(real)) < good.sum()).tolist()
        self.tally.samples["cuboids_right"] = (np.arange(len(claimed)) < good.sum()).tolist()
        self.tally.samples["box_fill"] = [
            outline_fill(
                self.boxes.records[owner - 1], self.instances == row + 1, self.rays, self.metres, OUTLINE_STEP_PX
            )
            for row, owner in zip(rows[good], self.objects[columns[good]], strict=True)
        ]
        everything = self.counts.sum((0, 2))
        warned = self.counts[..., 1].sum(0) + self.counts[self.objects, :, 0].sum(0)
        things = [OBJECT, CLUTTER]
        self.tally.add_share("object_pixels_missed", (everything - warned)[things].sum(), everything[things].sum())
        self.tally.add_share("table_pixels_flagged", warned[STRUCTURE], everything[STRUCTURE])

    def detection(self, annotated: list[Cuboid], with_foreground: bool) -> None:
        truth, found = (
            to_boxes([cuboid for cuboid in annotated if cuboid.kind == "object"]),
            self.boxes[self.objects - 1],
        )
        regions, owners = (image[::_BOX_STEP_PX, ::_BOX_STEP_PX].ravel() for image in (self.regions, self.owners))
        in_truth, in_found = (
            held_samples(boxes.records, self.rays, self.metres, _BOX_STEP_PX) for boxes in (truth, found)
        )
        # Not every object has a box, so a detection is wrong only on structure or on an annotated object.
        known = (regions == STRUCTURE) | (in_truth.any(0) & (regions != CLUTTER))
        judged = (in_found & known).sum(1) >= MIN_JUDGED_SHARE * in_found.sum(1)
        by_salience = np.argsort(-in_truth.sum(1), kind="stable")
        overlaps = self.tally.overlaps = Overlaps(found.iou(truth), self.scores[self.objects - 1], judged, by_salience)
        taken = overlaps.matches(MATCH_IOU)
        self.tally.samples["best_iou"] = overlaps.iou.max(0, initial=0).tolist()
        self._errors(found[taken >= 0], truth[taken[taken >= 0]])
        if with_foreground:
            self._salient_foreground(in_truth[by_salience[: max(TOPS)]] & (regions == OBJECT), owners, regions)

    def _errors(self, found: Boxes, truth: Boxes) -> None:
        shift = np.linalg.norm(found.center - truth.center, axis=1)
        stretch = np.abs(np.sort(found.size) - np.sort(truth.size)).max(1)
        trace = np.einsum("nik,njk,sji->ns", found.axes, truth.axes, _CUBE_TURNS).max(1)
        self.tally.samples["center_error_mm"] = (shift / METRES_PER_MM).tolist()
        self.tally.samples["size_error_mm"] = (stretch / METRES_PER_MM).tolist()
        self.tally.samples["angle_error_deg"] = np.degrees(np.arccos(np.minimum((trace - 1) / 2, 1))).tolist()

    def _salient_foreground(self, objects: np.ndarray, owners: np.ndarray, regions: np.ndarray) -> None:
        """The paper's Table 4. Each salient object is answered by the one cuboid that owns most of its pixels."""
        eligible = np.isin(owners, self.objects) & (regions != UNLABELLED)
        answers = [np.bincount(owners[pixels & eligible], minlength=1).argmax() for pixels in objects]
        for top in TOPS:
            real, said = objects[:top].any(0), eligible & np.isin(owners, answers[:top])
            self.tally.pixels[f"foreground_top{top}"] = np.array([(real & said).sum(), said.sum(), real.sum()])


def tally_frame(frame: Frame, scene: Scene) -> Tally:
    """Score a scene against whichever annotations its frame has."""
    scoring = _Scoring(frame, scene)
    scoring.unexplained()
    if frame.instances is not None:
        scoring.drop_table()
        scoring.tabletop()
    scoring.tally.samples["cuboids_per_frame"] = [len(scoring.objects)]
    # Where instances are annotated, the view is close, and a table may be an object or structure.
    whole_room = frame.regions is not None and frame.instances is None
    if frame.cuboids is not None:
        scoring.detection(frame.cuboids, with_foreground=whole_room)
    if frame.regions is not None:
        scoring.task("clutter", scoring.counts[..., 1].sum(0), CLUTTER)
    if whole_room:
        scoring.task("foreground", scoring.counts[scoring.objects].sum((0, 2)), OBJECT)
        scoring.task("structure", scoring.counts[scoring.slabs].sum((0, 2)), STRUCTURE)
    return scoring.tally
