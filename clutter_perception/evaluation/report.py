"""The files that an evaluation leaves."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..io.files import blaming, write_json
from .metrics import Tally, curves, summarise

DECIMALS = 3


def rounded(figures: dict[str, float]) -> dict[str, float]:
    return {name: round(value, DECIMALS) for name, value in figures.items()}


def markdown_table(
    title: str, columns: Sequence[str], rows: Iterable[tuple[str, Iterable[float | None]]], decimals: int = DECIMALS
) -> str:
    lines = [["", *columns], ["---", *["---:"] * len(columns)]]
    lines += [[label, *("n/a" if value is None else f"{value:.{decimals}f}" for value in row)] for label, row in rows]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def write_report(folder: Path, tallies: Sequence[Tally]) -> dict[str, float]:
    """Write figures.json and, where boxes are annotated, curves.json and the plots. Returns the figures."""
    figures = rounded(summarise(tallies))
    write_json(folder / "figures.json", figures)
    if points := curves(tallies):
        from .plots import write_plots  # matplotlib is slow to load

        write_json(folder / "curves.json", points)
        write_plots(folder, {"Detections": points})
    else:  # an earlier run's would pass for this one's
        for name in ("curves.json", "detection.png", "reliability.png"):
            with blaming(folder / name):
                (folder / name).unlink(missing_ok=True)
    return figures
