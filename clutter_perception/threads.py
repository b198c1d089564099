"""How many threads a detection uses, and the second thread that takes steps which do not depend on each other."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import cv2
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")

_limits = ContextVar("limits", default=(1, 1))  # threads, and cores
_second: ContextVar[ThreadPoolExecutor] = ContextVar("second")
_detections: set[ThreadPoolExecutor] = set()  # that are running now, each by its second thread
os.register_at_fork(after_in_child=_detections.clear)


@lru_cache(maxsize=1)
def limit_threads(threads: int) -> None:
    """Cap the libraries' pools. This is for the whole process, as they are."""
    cv2.setNumThreads(threads)
    threadpool_limits(1, user_api="blas")  # no product here is large enough to gain, and idle BLAS threads spin


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    """Within this, the calling thread may hand work to others."""
    limit_threads(threads)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ThreadPoolExecutor(1, "beside") as second:  # a lasting thread would be missing after a fork
        limits, before = _limits.set((threads, cores)), _second.set(second)
        _detections.add(second)
        try:
            yield
        finally:
            _detections.discard(second)
            _limits.reset(limits)
            _second.reset(before)


def allowed_threads() -> int:
    """Detections that run at once share the cores: threads that wait for a core only slow each other."""
    threads, cores = _limits.get()
    return max(1, min(threads, cores // max(1, len(_detections))))


def beside(function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Start a call on the second thread, if there is one. Call what this returns, once, for the result.

    It pays for calls of 0.2 ms or more that spend their time in kernels, since those release the interpreter lock.
    """
    if allowed_threads() == 1:
        return lambda: function(*arguments)
    started = _second.get().submit(function, *arguments)
    return lambda: function(*arguments) if started.cancel() else started.result()  # no core was free for it


def in_halves(function: Callable[..., None], count: int, *arguments: Any) -> Callable[[], None]:
    """Start `function(*arguments, first, end)` on each half of `count` rows. Call what this returns to finish both."""
    early, late = beside(function, *arguments, 0, count // 2), beside(function, *arguments, count // 2, count)

    def finish() -> None:
        late()  # the second thread has not reached this one, unless it has had time for both
        early()

    return finish
