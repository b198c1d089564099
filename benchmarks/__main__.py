"""Prints the benchmarks as Markdown tables."""

import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import click
import numpy as np

from clutter_perception import ClutterError, Config, Detector
from clutter_perception.evaluation.report import markdown_table
from clutter_perception.io.dataset import CAMERA_FILE, Dataset

from . import fresh
from .frames import SIZES, resized, worst_frames
from .timing import MS_PER_SECOND, Method, Record, Selection, detecting, in_turn, time_block

PARTS = ("speed", "memory", "sizes", "worst", "startup", "commands")
_SAMPLE_FRAMES = 40  # for the parts that need no tail of the distribution
_REPEATS = 10


def _show(title: str, columns: list[str], rows: dict[str, list[Any]], decimals: int = 2) -> None:
    click.echo(markdown_table(title, columns, rows.items(), decimals))


def _spread(selection: Selection, count: int) -> Selection:
    """At most so many frames, evenly."""
    every = [(index, name) for index, (_, names) in enumerate(selection) for name in names]
    taken = [every[at] for at in np.linspace(0, len(every) - 1, min(count, len(every))).astype(int)]
    return [(selection[index][0], [name for _, name in group]) for index, group in groupby(taken, itemgetter(0))]


@dataclass
class Benchmarks:
    selection: Selection
    model: str | None
    baseline: str | None
    rounds: int

    def __post_init__(self) -> None:
        self.dataset, self.names = self.selection[0]  # for the parts that start processes

    def detector(self, config: Config | None = None) -> Method:
        return detecting(Detector(self.model, config))

    def job(self, names: Sequence[str], baseline: str | None = None) -> dict[str, Any]:
        place = {"folder": str(self.dataset.folder), "depth_scale": self.dataset.depth_scale}
        return place | {"names": names, "model": self.model, "baseline": baseline}

    def median_ms(self, selection: Selection) -> float:
        return in_turn(_spread(selection, _SAMPLE_FRAMES), {"": self.detector()})[""].median

    def speed(self) -> None:
        methods = {"Detector": self.detector(), "Detector, one thread": self.detector(Config(threads=1))}
        if self.baseline:
            from . import baseline  # Open3D is needed for this alone

            baseline.seed()
            tuning = baseline.TUNINGS[self.baseline]
            methods[f"Open3D baseline ({self.baseline})"] = lambda frame: baseline.detect(
                frame.depth, frame.camera, tuning
            )
        records = in_turn([*self.selection] * self.rounds, methods)
        ours = records["Detector"]
        rows = {
            name: [
                *np.percentile(record.ms, [50, 99, 100]),
                np.percentile(record.ms, 99) / record.median,
                record.median / ours.median,
            ]
            for name, record in records.items()
        }
        columns = ["median ms", "99th percentile ms", "worst ms", "99th / median", "x detector"]
        _show("Time per frame", columns, rows)
        counts = [len(ours.ms), len(ours.ms) - len(ours.proved), len(ours.proved), sum(ours.proved)]
        columns = ["detections", "settled by the reduction", "SCIP called", "SCIP proved the gap"]
        _show("Inference", columns, {"Detector": counts}, decimals=0)
        stages = {stage: list(np.percentile(ms, [50, 99])) for stage, ms in ours.stage_ms.items()}
        _show("Stages", ["median ms", "99th percentile ms"], stages)

    def memory(self) -> None:
        rows = {"Detector": [fresh.probe(self.job(self.names))[1]]}
        if self.baseline:
            rows["Open3D baseline"] = [fresh.probe(self.job(self.names, self.baseline))[1]]
        _show("Memory, each in its own process", ["peak MB"], rows)

    def sizes(self) -> None:
        sizes = {f"{width}x{height}": (width, height) for width, height in SIZES}
        methods = dict.fromkeys(sizes, self.detector())
        records = in_turn(
            _spread(self.selection, _SAMPLE_FRAMES), methods, lambda name, frame: resized(frame, sizes[name])
        )
        vga = next(iter(records.values())).median
        _show("Image size", ["median ms", "x VGA"], {name: [r.median, r.median / vga] for name, r in records.items()})

    def worst(self) -> None:
        detect, rows, usual = self.detector(), {}, self.median_ms(self.selection)
        for frame in worst_frames():
            time_block(record := Record(), detect, [frame] * _REPEATS)
            rows[frame.name] = [record.median, record.median / usual]
        _show("Worst frames", ["median ms", "x usual"], rows)

    def startup(self) -> None:
        self.detector()  # fills the compiled cache
        job = self.job(self.names[:1])
        rows = {
            "`--help`": [fresh.command("--help")[0]],
            "First result": [fresh.probe(job)[0]],
            "First result ever, with compiling": [fresh.probe(job, cold=True)[0]],
        }
        _show("Start-up", ["seconds"], rows)

    def _linked(self, folder: Path, names: Sequence[str]) -> Path:
        """Some of the frames as a dataset of their own."""
        for path in self.dataset.files(names):
            link = folder / (CAMERA_FILE if path == self.dataset.camera_file else path.relative_to(self.dataset.folder))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path.resolve())
        return folder

    def commands(self) -> None:
        """A run on one frame is subtracted from a run on all, which leaves out starting and plotting."""
        if len(self.names) < 2:
            raise ClutterError("timing the commands takes at least two frames")
        rows, usual = {}, self.median_ms(self.selection[:1])
        with tempfile.TemporaryDirectory() as scratch:
            one, every = (
                self._linked(Path(scratch, "one"), self.names[:1]),
                self._linked(Path(scratch, "all"), self.names),
            )
            shared = ["--out", Path(scratch, "out"), "--depth-scale", self.dataset.depth_scale]
            shared += ["--model", self.model] if self.model else []
            for name in ("detect", "evaluate"):
                _, fixed, whole = (np.array(fresh.command(name, folder, *shared)) for folder in (one, one, every))
                clock, processor = whole - fixed
                ms = MS_PER_SECOND * clock / (len(self.names) - 1)
                rows[f"`{name}`"] = [ms, ms / usual, processor / clock, fixed[0]]
        _show("Commands on a folder", ["ms per frame", "x API", "cores busy", "fixed seconds"], rows)


@click.command(context_settings={"show_default": True})
@click.argument("folders", metavar="DATASET...", nargs=-1, required=True)
@click.option("--baseline", type=click.Choice(["room", "table", "none"]), default="room", help="Open3D's settings.")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS[:2], help="Repeatable.")
@click.option("--all", "everything", is_flag=True, help="Run every part.")
@click.option("--frames", type=click.IntRange(1), help="Use only so many frames, spread over the datasets.")
@click.option("--rounds", type=click.IntRange(1), default=1, help="How often `speed` goes through the frames.")
@click.option("--model", help="A model file, in place of the bundled one.")
@click.option("--depth-scale", default=1000.0, help="Units a metre in integer depth files.")
def main(folders: tuple[str, ...], baseline: str, parts: tuple[str, ...], everything: bool, **given: Any) -> None:
    """Time the detector, and the Open3D plane-and-cluster pipeline in turn with it, on dataset folders.

    The parts `memory`, `startup` and `commands` use only the first.
    """
    try:
        datasets = [Dataset(folder, given["depth_scale"]) for folder in folders]
        selection = _spread([(dataset, dataset.names) for dataset in datasets], given["frames"] or sys.maxsize)
        cores = f"{len(os.sched_getaffinity(0))} {platform.machine()} cores"
        click.echo(f"{sum(len(names) for _, names in selection)} frames; {cores}; Python {platform.python_version()}\n")
        benchmarks = Benchmarks(selection, given["model"], None if baseline == "none" else baseline, given["rounds"])
        for part in PARTS if everything else parts:
            getattr(benchmarks, part)()
    except ClutterError as error:
        raise click.ClickException(str(error)) from error
    except ModuleNotFoundError as error:
        raise click.ClickException(f'{error}: run pip install ".[benchmark]", or give --baseline none') from error


if __name__ == "__main__":
    main()
