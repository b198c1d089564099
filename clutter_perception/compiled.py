"""The one way that this package compiles a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from .kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning: they mark missing depth.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
_KERNEL_OPTIONS: dict[str, Any] = _OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}

# Casts for kernels, where they give plain machine numbers. Unsigned indices spare numba its wrap-around checks,
# float32 doubles the width of vectorised loops, and a cast constant keeps numba from compiling a callee for each value.
float32 = cast(Callable[[Any], float], np.float32)
int32, int64, uint32, uint64 = (cast(Callable[[Any], int], kind) for kind in (np.int32, np.int64, np.uint32, np.uint64))


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The result runs without the interpreter lock."""
    compiled = numba.njit(**_KERNEL_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def formula(function: Function) -> Function:
    """A plain Python function that kernels can call too, so that NumPy code and kernels share one definition."""
    return register_jitable(**_OPTIONS)(function)
