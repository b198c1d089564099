"""What one frame says about each track's surface points, and about the detections."""

from collections.abc import Sequence

import numpy as np

from ..geometry.boxes import Boxes
from ..geometry.noise import surface_tolerance
from .track import Look, Track
from .view import View

_VISIBLE_SHARE = 0.1  # of a track's points; with fewer the track is hidden
_WHOLE_SHARE = 0.9


class Evidence:
    """Arrays have a row for each track, and a column for each detection."""

    def __init__(self, tracks: Sequence[Track], view: View) -> None:
        self._tracks, self._view = tracks, view
        self.boxes = Boxes.concatenate(track.box for track in tracks)
        self.shown = np.array([track.shown for track in tracks], bool)
        self.is_object = np.array([track.kind == "object" for track in tracks], bool)
        self.same_kind = self.is_object[:, None] == view.is_object
        self.distances = np.linalg.norm(self.boxes.center - view.free_space.position, axis=1)
        self._looseness = np.where(self.is_object, 1, 2)  # over a slab's width, a small error of pose adds up
        self._judge_points()
        self._judge_detections()

    def look(self, index: int, label: int) -> Look:
        """What a track needs to know about the detection that continues it."""
        own, samples = slice(*self._starts[index : index + 2]), slice(*self._sample_starts[label : label + 2])
        return Look(
            labels=self._labels[own],
            empty=self._empty[own],
            foreign=self._foreign[index, samples],
            new_share=1 - self.held[index, label] - self.foreign[index, label],
            lost_share=self.recall[index, self._view.is_object].sum() - self.recall[index, label],
            empty_share=self.empty_share[index],
            distance=self.distances[index],
        )

    def surface_share(self, index: int, label: int) -> float:
        """How much of a detection is this track's own surface, and not just something inside its box."""
        track, points = self._tracks[index], self._view.detections[label].points
        own = track.points[self._labels[slice(*self._starts[index : index + 2])] == label]
        gaps = np.linalg.norm(points[::4, None] - own, axis=2).min(axis=1, initial=np.inf)
        return float(np.mean(gaps < 2 * track.spacing))

    def _judge_points(self) -> None:
        tracks, view = self._tracks, self._view
        totals = np.array([len(track.points) for track in tracks], np.intp)
        self._starts, owner = np.append(0, np.cumsum(totals)), np.repeat(np.arange(len(tracks)), totals)
        cells, z = view.free_space.locate(np.concatenate([np.zeros((0, 3)), *(track.points for track in tracks)]))
        depth, labels, in_view = view.depth.take(cells), view.labels.take(cells), view.in_view.take(cells)
        behind = (depth - z) / (surface_tolerance(z) * self._looseness[owner])
        present = (np.abs(behind) <= 1) & view.in_range.take(cells)
        self._empty, self._labels = view.free_space.is_empty(cells, z), np.where(present, labels.astype(np.intp), -1)

        def count(chosen: np.ndarray) -> np.ndarray:
            return np.bincount(owner[chosen], minlength=len(tracks))

        columns = view.no_cuboid + 1
        on_label = np.bincount((owner * columns + labels)[present], minlength=len(tracks) * columns)
        found, empty = count(present), count(self._empty)
        self.recall = on_label.reshape(-1, columns)[:, :-1] / np.maximum(found, 1)[:, None]
        self.visible = found + empty > _VISIBLE_SHARE * totals
        self.empty_share = empty / np.maximum(found + empty, 1)
        # A thin object's support lies within the tolerance of its surface, but all of it a little behind.
        sunk = count(present & (behind > 0.5) & np.append(~view.is_object, False)[labels]) * self.is_object
        self.gone = self.visible & (empty + sunk > found - sunk)
        # On a support without readings, an object has gone when its own have, unless the camera has come too near.
        dark = np.array([track.on_dark_support for track in tracks], bool)
        if dark.any() and view.depth.any():
            last, nearest = np.array([track.distance for track in tracks]), view.depth[view.depth > 0].min()
            in_range = (self.distances > last - surface_tolerance(last)) | (count(z < nearest) == 0)
            self.gone |= dark & in_range & ~self.visible & (count(in_view & (depth == 0)) > _WHOLE_SHARE * totals)
        # Only a look at the whole of an object, and not from close by, can tell that the detector disagrees with it.
        whole = (count(in_view) > _WHOLE_SHARE * totals) & (2 * self.distances > [track.farthest for track in tracks])
        self.fair = self.visible & (whole | ~self.is_object)

    def _judge_detections(self) -> None:
        view = self._view
        self._sample_starts = np.append(0, np.cumsum(view.counts))
        depths = view.free_space.to_optical.transform(view.points)[:, 2]
        inside = np.zeros((len(self.boxes), len(depths)), bool)
        tolerance = surface_tolerance(depths) * self._looseness[self.visible, None]
        inside[self.visible] = self.boxes[self.visible].outside(view.points) <= tolerance
        objects, structures = (inside[self.shown & kind].any(axis=0) for kind in (self.is_object, ~self.is_object))
        self._foreign = np.where(self.is_object[:, None], objects, structures) & ~inside
        self.held, self.foreign = self._shares(inside), self._shares(self._foreign)

    def _shares(self, chosen: np.ndarray) -> np.ndarray:
        counts, starts = self._view.counts, self._sample_starts[:-1]
        shares = np.zeros((len(chosen), len(counts)))
        if counts.any():
            sums = np.add.reduceat(chosen, starts[counts > 0], axis=1, dtype=np.int32)
            shares[:, counts > 0] = sums / counts[counts > 0]
        return shares
