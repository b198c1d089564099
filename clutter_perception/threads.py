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

_allowed = ContextVar("allowed", default=1)
_second: ContextVar[ThreadPoolExecutor] = ContextVar("second")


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
        allowed, before = _allowed.set(min(threads, cores)), _second.set(second)
        try:
            yield
        finally:
            _allowed.reset(allowed)
            _second.reset(before)


def allowed_threads() -> int:
    return _allowed.get()


def beside(function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Start a call on the second thread, if there is one. Call what this returns, once, for the result.

    It pays for calls of 0.2 ms or more that spend their time in kernels, since those release the interpreter lock.
    """
    if allowed_threads() == 1:
        return lambda: function(*arguments)
    started = _second.get().submit(function, *arguments)
    return lambda: function(*arguments) if started.cancel() else started.result()  # no core was free for it
