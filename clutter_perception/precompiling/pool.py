"""Hands the kernels that the cache lacks to worker processes.

They are plain child processes. multiprocessing's would run the user's script again, and outlive a killed parent.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

import joblib
from numba.core.dispatcher import Dispatcher

from ..kernel_cache import is_stored, sole_compiler, store
from .signatures import Call, recorded_calls

_MOST_WORKERS = 6  # each takes about 300 MB


@cache
def precompile(*features: str) -> None:
    """Fill the cache for some of the features in `signatures.json`. What fails here is compiled when it is called."""
    calls = recorded_calls(*features)
    if _missing(calls):
        logging.getLogger(__package__).warning("Compiling for this machine, once: this takes up to a minute")
        with sole_compiler(), suppress(OSError, EOFError):
            compile_calls(_missing(calls))


def _missing(calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.signature not in call.kernel.overloads and not is_stored(call.file_name)]


def compile_calls(calls: list[Call]) -> None:
    if not sys.executable or getattr(sys, "frozen", False):  # there is no Python to start
        return
    waiting = sorted(calls, key=lambda call: _code_size(call.kernel))  # the largest first, so that all end together
    with ExitStack() as stack:
        idle = [stack.enter_context(_worker()) for _ in range(min(len(calls), joblib.cpu_count(), _MOST_WORKERS))]
        busy: list[Any] = []
        while waiting or busy:
            while waiting and idle:
                busy.append(idle.pop())
                busy[-1].send(waiting.pop().to_json())
            done: Any = wait(busy)[0]
            store(*done.recv())
            busy.remove(done)
            idle.append(done)


def _code_size(kernel: Any) -> int:
    """Of its bytecode and that of the kernels that it calls."""
    reached = [kernel.py_func]
    for function in reached:
        named = (function.__globals__.get(name) for name in function.__code__.co_names)
        reached += {each.py_func for each in named if isinstance(each, Dispatcher)}.difference(reached)
    return sum(len(function.__code__.co_code) for function in reached)


@contextmanager
def _worker() -> Iterator[Connection]:
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.worker", str(theirs.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            cwd=os.sep,  # the working directory may hold another copy of the package
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
    with ours, process:
        try:
            yield ours
        finally:
            process.kill()
