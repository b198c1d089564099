"""From frames' tallies to figures and curves: `summarise([tally_frame(frame, scene), ...])`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.boxes import MATCH_IOU
from .tally import TOPS, Overlaps, Tally, tally_frame

__all__ = ["Tally", "curves", "summarise", "tally_frame"]

REPORTED_IOUS = (0.25, MATCH_IOU)
CURVE_IOUS = tuple(step / 20 for step in range(1, 20))
RELIABILITY_BINS = 10


def _mean(values: Any) -> float:
    return float(np.mean(values)) if len(values) else 0.0


def _overlaps(tallies: Sequence[Tally]) -> list[Overlaps]:
    return [tally.overlaps for tally in tallies if tally.overlaps is not None]


def _recalls(frames: list[Overlaps], threshold: float) -> dict[str, float]:
    """The detection rate over all annotated boxes, and over each frame's most salient ones."""
    taken = [set(frame.matches(threshold).tolist()) for frame in frames]
    found = [[box in boxes for box in frame.by_salience.tolist()] for frame, boxes in zip(frames, taken, strict=True)]
    tops = {"all": None} | {f"top{top}": top for top in TOPS}
    return {name: _mean([hit for hits in found for hit in hits[:top]]) for name, top in tops.items()}


def _ranked(frames: list[Overlaps], threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The scores of the detections that can be judged, best first, and whether each is a match."""
    hits = np.concatenate([frame.matches(threshold) >= 0 for frame in frames])
    counted = hits | np.concatenate([frame.judged for frame in frames])
    scores = np.concatenate([frame.scores for frame in frames])[counted]
    order = np.argsort(-scores, kind="stable")
    return scores[order], hits[counted][order]


def _reliability(scores: np.ndarray, hits: np.ndarray) -> dict[str, list[float]]:
    """Per occupied bin of scores: the mean score, the share of matches and the count."""
    bins = np.minimum(scores * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    members = [bins == index for index in np.unique(bins)]
    return {
        "score": [_mean(scores[member]) for member in members],
        "matched": [_mean(hits[member]) for member in members],
        "count": [int(member.sum()) for member in members],
    }


def _detection_figures(frames: list[Overlaps]) -> dict[str, float]:
    figures, annotated = {}, sum(len(frame.by_salience) for frame in frames)
    for threshold in REPORTED_IOUS:
        _, hits = _ranked(frames, threshold)
        precision = np.cumsum(hits) / (1 + np.arange(len(hits)))
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        figures[f"recall@{threshold}"] = hits.sum() / max(annotated, 1)
        figures[f"precision@{threshold}"] = _mean(hits)
        figures[f"ap@{threshold}"] = envelope @ hits / max(annotated, 1)
    recalls = _recalls(frames, MATCH_IOU)
    figures |= {f"recall@{MATCH_IOU}_top{top}": recalls[f"top{top}"] for top in TOPS}
    bins = _reliability(*_ranked(frames, MATCH_IOU))
    if bins["count"]:
        figures["calibration_error"] = np.average(
            np.abs(np.subtract(bins["score"], bins["matched"])), weights=bins["count"]
        )
    return figures


def _pooled_figures(tallies: Sequence[Tally]) -> dict[str, float]:
    pooled: dict[str, list[float]] = defaultdict(list)
    figures = {}
    for tally in tallies:
        for name, values in tally.samples.items():
            pooled[name] += values
    for name, values in pooled.items():
        if "_error_" not in name:
            figures[name] = _mean(values)
        elif values:
            figures[name], figures[f"{name}_p90"] = np.percentile(values, [50, 90])
    return figures


def _pixel_figures(tallies: Sequence[Tally]) -> dict[str, float]:
    figures = {}
    for task in sorted({task for tally in tallies for task in tally.pixels}):
        right, said, real = np.sum([tally.pixels[task] for tally in tallies if task in tally.pixels], axis=0)
        if real:
            figures[f"{task}_precision"], figures[f"{task}_recall"] = right / max(said, 1), right / real
            figures[f"{task}_f"] = 2 * right / (said + real)
    return figures


def summarise(tallies: Sequence[Tally]) -> dict[str, float]:
    """Every figure that the frames' annotations allow, unrounded."""
    figures = _detection_figures(frames) if (frames := _overlaps(tallies)) else {}
    figures |= _pooled_figures(tallies) | _pixel_figures(tallies)
    if statuses := Counter(tally.solver for tally in tallies if tally.solver):
        figures |= {f"solver_{status}": statuses[status] / statuses.total() for status in ("optimal", *statuses)}
    return {"frames": len(tallies)} | {name: float(value) for name, value in figures.items()}


def curves(tallies: Sequence[Tally]) -> dict[str, dict[str, list[float]]]:
    """The detection rate over IoU thresholds (the paper's Figure 4) and the reliability curve; none without boxes."""
    if not (frames := _overlaps(tallies)):
        return {}
    recalls = [_recalls(frames, threshold) for threshold in CURVE_IOUS]
    detection = {"iou": list(CURVE_IOUS)} | {name: [point[name] for point in recalls] for name in recalls[0]}
    return {"detection": detection, "reliability": _reliability(*_ranked(frames, MATCH_IOU))}
