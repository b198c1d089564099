"""The one way that this package compiles a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning: they mark missing depth.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The result runs without the interpreter lock."""
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function))


@kernel
def _probe() -> None:
    """Cached with the other kernels, so it tells whether they are."""


def is_cached() -> bool:
    """Whether an earlier start has compiled the kernels. Later calls in one process say yes."""
    known = bool(_probe.signatures)  # type: ignore[attr-defined]
    _probe()
    return known or bool(_probe.stats.cache_hits)  # type: ignore[attr-defined]
