"""The study's tables, in Markdown, and its plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..io.files import write_json, write_text
from .metrics import Tally, curves, summarise
from .plots import write_plots
from .report import markdown_table, rounded
from .study import GREEDY_THRESHOLDS, greedy_name
from .tally import TOPS

Figures = Mapping[str, Mapping[str, float]]

_DETECTION = ("recall@0.4", "precision@0.4", "ap@0.4")
_CLUTTER = ("clutter_precision", "clutter_recall", "clutter_f")
_OVERALL = (*_DETECTION, "clutter_f", "cuboids_per_frame")
_MS_PER_SECOND = 1000


def _best_greedy(figures: Figures, figure: str) -> str:
    return max(map(greedy_name, GREEDY_THRESHOLDS), key=lambda variant: figures[variant].get(figure, 0))


def tables(figures: Figures, gap: float) -> str:
    def compare(title: str, columns: Sequence[str], rows: Mapping[str, str]) -> str:
        return markdown_table(
            title, columns, [(label, map(figures[variant].get, columns)) for label, variant in rows.items()]
        )

    tasks = {f"Top {top}": f"foreground_top{top}" for top in TOPS} | {"All objects": "foreground"}
    foreground = [
        (label, [figures["full"].get(f"{task}_{side}") for side in ("precision", "recall")])
        for label, task in tasks.items()
    ]
    tuned = {figure: _best_greedy(figures, figure) for figure in ("ap@0.4", "clutter_f")}
    greedy = {f"Greedy, tuned for {figure} (mdl weight {name.split()[-1]})": name for figure, name in tuned.items()}
    return "\n".join(
        [
            f"# Studies on {figures['full']['frames']} cross-validated frames\n",
            compare(
                "Table 1: inference",
                ("inference_ms", "inference_ms_mean", "solver_optimal", *_DETECTION),
                {f"MILP, gap {gap:g}": "full", "MILP, gap 0.1": "large gap", "LP relaxation": "lp"},
            ),
            compare(
                "Table 2: cuboid detection",
                _DETECTION,
                {"Cuboid unary": "unary", "With pairwise terms": "pairwise", "Full model": "full"},
            ),
            compare(
                "Table 3: clutter",
                _CLUTTER,
                {"Superpixel unary": "unary", "With smoothness": "pairwise", "Full model": "full"},
            ),
            markdown_table("Table 4: foreground", ("precision", "recall"), foreground),
            compare("Weights", _OVERALL, {"Piecewise start": "piecewise", "Structured SVM": "full"}),
            compare("Joint against greedy choice", _OVERALL, greedy | {"Full CRF": "full"}),
            compare("Recipe", _OVERALL, {"The paper's": "paper", "Ours": "full"}),
        ]
    )


def _figures(tallies: Sequence[Tally]) -> dict[str, float]:
    times = _MS_PER_SECOND * np.array([tally.seconds.get("inference", 0.0) for tally in tallies])
    return summarise(tallies) | {"inference_ms": float(np.median(times)), "inference_ms_mean": float(times.mean())}


def write_study(folder: Path, tallies: Mapping[str, Sequence[Tally]], gap: float) -> str:
    """Write study.md, study.json with every figure of every variant, and the plots. Returns the tables."""
    figures = {variant: _figures(frames) for variant, frames in tallies.items()}
    write_json(folder / "study.json", {variant: rounded(values) for variant, values in figures.items()})
    page = text = tables(figures, gap)
    plotted = {
        "Full model": "full",
        "With pairwise terms": "pairwise",
        "Cuboid unary": "unary",
        "Greedy": _best_greedy(figures, "ap@0.4"),
        "The paper's recipe": "paper",
    }
    if curves(tallies["full"]):
        write_plots(folder, {label: curves(tallies[variant]) for label, variant in plotted.items()})
        page += "\n## Figure 4: detection rate\n\n![](detection.png)\n\n## Reliability\n\n![](reliability.png)\n"
    write_text(folder / "study.md", page)
    return text
