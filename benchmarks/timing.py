"""Timing several methods on the same frames."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from clutter_perception import Detector, Scene
from clutter_perception.crf.inference import scip_calls
from clutter_perception.frame import Frame
from clutter_perception.io.dataset import Dataset

Method = Callable[[Frame], Any]
Selection = Sequence[tuple[Dataset, Sequence[str]]]  # the names of some frames of each dataset

MS_PER_SECOND = 1000
_BLOCK_FRAMES = 20
_SETTLE_S = 0.3  # a library's idle threads spin for a while, and would slow whoever comes next


@dataclass
class Record:
    ms: list[float] = field(default_factory=list)
    stage_ms: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    proved: list[bool] = field(default_factory=list)  # for each frame on which SCIP was called

    def time(self, method: Method, frame: Frame) -> None:
        calls, start = scip_calls(), time.perf_counter()
        result = method(frame)
        self.ms.append(MS_PER_SECOND * (time.perf_counter() - start))
        if isinstance(result, Scene):
            if scip_calls() > calls:
                self.proved.append(result.solver == "optimal")
            for stage, seconds in result.seconds.items():
                self.stage_ms[stage].append(MS_PER_SECOND * seconds)

    @property
    def median(self) -> float:
        return float(np.median(self.ms))


def detecting(detector: Detector) -> Method:
    return lambda frame: detector.detect(frame.rgb, frame.depth, frame.camera)


def time_block(record: Record, method: Method, frames: Sequence[Frame]) -> None:
    time.sleep(_SETTLE_S)
    method(frames[-1])  # wakes the threads and the processor, as a running camera would have
    for frame in frames:
        record.time(method, frame)


def in_turn(
    selection: Selection, methods: Mapping[str, Method], prepare: Callable[[str, Frame], Frame] = lambda _, frame: frame
) -> dict[str, Record]:
    """The methods take turns on blocks of frames, so that a busy spell of the machine falls on all alike.

    A block is from one camera. `prepare` gives a method, by name, its own version of a frame. Neither that nor loading
    is timed.
    """
    records = {name: Record() for name in methods}
    blocks = [
        (dataset, names[start : start + _BLOCK_FRAMES])
        for dataset, names in selection
        for start in range(0, len(names), _BLOCK_FRAMES)
    ]
    for dataset, names in tqdm(blocks, unit="block", leave=False, disable=None):
        frames = [dataset.load(name, annotations=False) for name in names]
        for name, method in methods.items():
            time_block(records[name], method, [prepare(name, frame) for frame in frames])
    return records
