import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from numba import types

from clutter_perception import kernel_cache
from clutter_perception.precompiling import pool
from clutter_perception.precompiling.signatures import RECORDED, Call
from clutter_perception.surfaces.slic import is_jump

# With no guard for `__main__`. It prints how many kernels it had to compile itself.
SCRIPT = """
import numpy as np
from numba import typeof
from clutter_perception.precompiling.pool import compile_calls
from clutter_perception.precompiling.signatures import Call
from clutter_perception.surfaces.normals import estimate_normals

print("started")
wall = np.ones((8, 8), np.float32), np.array([9.0, 9.0, 3.5, 3.5])
compile_calls([Call(estimate_normals, tuple(map(typeof, wall)))])
assert np.allclose(estimate_normals(*wall)[:, 4, 4], (0, 0, -1))
print(len(estimate_normals.stats.cache_misses))
"""


@pytest.mark.parametrize("writable", [True, False])
def test_a_worker_compiles_for_a_plain_script(tmp_path, writable):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str((tmp_path if writable else script) / "cache")}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["started", "0"], "")
    assert len(list(tmp_path.rglob("*.kernel"))) == writable


def test_a_call_that_no_longer_fits_its_kernel_is_tried_once(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    outdated = Call(is_jump, (types.float32,))
    pool.compile_calls([outdated])
    assert kernel_cache.is_stored(outdated.file_name)
    assert is_jump._cache.load_overload(outdated.signature, is_jump.targetctx) is None


@pytest.mark.parametrize("python", ["/bin/false", "/no/such/python"])
def test_workers_that_fail_are_no_error(tmp_path, monkeypatch, python):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sys, "executable", python)
    monkeypatch.setattr(pool, "recorded_calls", lambda *_: [Call(is_jump, (types.int8, types.int8))])
    pool.precompile(python)
    assert not list(tmp_path.rglob("*.kernel"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_program(tmp_path, number):
    def running(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    # A shell's background job ignores SIGINT, and its children inherit that.
    interruptible = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{interruptible}; import clutter_perception; clutter_perception.Detector()"]
    with psutil.Popen(command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, stderr=subprocess.PIPE) as program:
        assert b"Compiling" in program.stderr.readline()
        while not (workers := program.children()):
            assert running(program)
            time.sleep(0.05)
        program.send_signal(number)
    deadline = time.monotonic() + 30
    while any(map(running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_recorded_signatures_are_todays(tmp_path):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    recorder, today = Path(__file__).parent / "runtime" / "record_signatures.py", tmp_path / "today.json"
    subprocess.run([sys.executable, recorder, today], check=True)
    assert json.loads(today.read_text()) == json.loads(RECORDED.read_text()), "run `make signatures`"
