"""The detection curve and the reliability curve as PNG files."""

import io
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from ..geometry.boxes import MATCH_IOU
from ..io.files import write_bytes
from .tally import TOPS

Curves = Mapping[str, Mapping[str, list[float]]]

_PANELS = {"all": "All annotated boxes"} | {f"top{top}": f"The {top} most salient" for top in TOPS}
_DOTS_PER_INCH = 110


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH)
    write_bytes(path, picture.getvalue())


def _detection(methods: Mapping[str, Curves]) -> Figure:
    figure = Figure(figsize=(8, 6.5))
    for axes, (panel, title) in zip(figure.subplots(2, 2).flat, _PANELS.items(), strict=True):
        for label, curves in methods.items():
            axes.plot(curves["detection"]["iou"], curves["detection"][panel], label=label)
        axes.axvline(MATCH_IOU, color="grey", linestyle=":")
        axes.set(title=title, xlabel="IoU threshold", ylabel="Detection rate")
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.08, top=0.95, hspace=0.35, wspace=0.22)
    figure.axes[0].legend(fontsize="small")
    return figure


def _reliability(curves: Curves) -> Figure:
    figure = Figure(figsize=(5, 5))
    axes, bins = figure.subplots(), curves["reliability"]
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot(bins["score"], bins["matched"], marker="o", clip_on=False)
    for score, matched, count in zip(bins["score"], bins["matched"], bins["count"], strict=True):
        axes.annotate(str(count), (score, matched), xytext=(5, -12), textcoords="offset points", fontsize="small")
    axes.set(title="Reliability, with cuboids per bin", xlabel="Score", ylabel=f"Share matched at IoU {MATCH_IOU}")
    return figure


def write_plots(folder: Path, methods: Mapping[str, Curves]) -> None:
    """detection.png compares the methods, as the paper's Figure 4 does; reliability.png shows the first."""
    _save(_detection(methods), folder / "detection.png")
    _save(_reliability(next(iter(methods.values()))), folder / "reliability.png")
