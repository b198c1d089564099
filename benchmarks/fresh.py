"""Measurements that need a process of their own: memory, start-up and the command line."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

_KB_PER_MB = 1024


def _run(arguments: Sequence[Any], **environment: str) -> tuple[float, float, str]:
    """Python's seconds by the clock, seconds of processor time, and output."""
    clock, before = time.perf_counter(), os.times()
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], env=os.environ | environment, capture_output=True, text=True
    )
    after = os.times()
    if done.returncode:
        raise SystemExit(done.stderr)
    spent = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - clock, spent, done.stdout


def probe(job: dict[str, Any], cold: bool = False) -> tuple[float, float]:
    """Seconds from the start of a process to its first result, and its peak megabytes over the job's frames."""
    with tempfile.TemporaryDirectory() as cache:
        started = time.time()
        _, _, output = _run(["-m", __name__, json.dumps(job)], **({"NUMBA_CACHE_DIR": cache} if cold else {}))
    first, peak_mb = json.loads(output.splitlines()[-1])
    return first - started, peak_mb


def command(*arguments: Any) -> tuple[float, float]:
    """A command's seconds by the clock and of processor time."""
    return _run(["-m", "clutter_perception", *arguments])[:2]


def _probed(folder: str, depth_scale: float, names: list[str], model: str | None, baseline: str | None) -> list[float]:
    """Imports only what its method needs, since that is part of what is measured."""
    from clutter_perception.io.dataset import Dataset

    detect: Callable[[Any], Any]
    if baseline:
        from . import baseline as peer

        def detect(frame: Any) -> Any:
            return peer.detect(frame.depth, frame.camera, peer.TUNINGS[baseline])
    else:
        from clutter_perception import Detector

        from .timing import detecting

        detect = detecting(Detector(model))
    dataset, times = Dataset(folder, depth_scale), []
    for name in names:
        detect(dataset.load(name, annotations=False))
        times.append(time.time())
    # Not getrusage: its peak starts at the parent's.
    peak_kb = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return [times[0], int(peak_kb) / _KB_PER_MB]


if __name__ == "__main__":
    print(json.dumps(_probed(**json.loads(sys.argv[1]))))
