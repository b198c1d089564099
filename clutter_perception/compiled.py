"""The one way that this package compiles a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning: they mark missing depth.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}

# Casts for kernels, where they give plain machine numbers. Unsigned indices spare numba its wrap-around checks,
# float32 doubles the width of vectorised loops, and a cast constant keeps numba from compiling a callee for each value.
float32 = cast(Callable[[Any], float], np.float32)
int32, int64, uint32, uint64 = (cast(Callable[[Any], int], kind) for kind in (np.int32, np.int64, np.uint32, np.uint64))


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
