"""A process that compiles kernels and never runs one, which lets it leave out much of numba's work."""

import gc
import os
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any

import numba
from numba.core import codegen
from numba.core.caching import NullCache
from numba.core.compiler import Flags
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from ..kernel_cache import KernelCache, pack
from .signatures import Call


class _Library(codegen.JITCodeLibrary):
    """numba optimises each callee and makes machine code of it, and then does both again within every caller.

    Here that is done only for a kernel that Python calls.
    """

    _called_from_python = False

    def add_ir_module(self, ir_module: Any) -> None:
        self._called_from_python |= ir_module.name == "wrapper"
        super().add_ir_module(ir_module)

    def _optimize_final_module(self) -> None:
        if self._called_from_python:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._called_from_python:
            super()._finalize_final_module()
        else:
            self._finalized = True


def _compile_as_callee(kernel: Any, signature: Any, compile: Any = Dispatcher.compile) -> Any:
    if isinstance(kernel._cache, KernelCache):
        kernel._cache, kernel.targetoptions["no_cpython_wrapper"] = NullCache(), True
    return compile(kernel, signature)


def _inherited(flags: Any) -> tuple[Any, ...]:
    """numba compiles `np.empty` or `max` anew for a caller whose flags differ at all. Only these reach the callee."""
    return flags.nrt, flags.fastmath, flags.error_model, flags.forceinline


def _trim_numba() -> None:
    gc.disable()  # the compiler keeps most of what it makes
    context: Any = cpu_target.target_context
    context.refresh()
    rtsys.initialize(context)
    for owner, name, replacement in (
        (context.codegen(), "_library_class", _Library),
        (context.codegen(), "set_env", lambda *_: None),
        (type(context), "create_cfunc_wrapper", lambda *_: None),
        (Dispatcher, "compile", _compile_as_callee),
        (Flags, "__eq__", lambda one, other: isinstance(other, Flags) and _inherited(one) == _inherited(other)),
        (Flags, "__hash__", lambda _: 0),
    ):
        setattr(owner, name, replacement)


def compile_call(call: Call) -> tuple[str, bytes]:
    """The name and content of a file for the cache. An empty one leaves the kernel to be compiled when it is called."""
    function, options = call.kernel.py_func, call.kernel.targetoptions | {"no_cpython_wrapper": False}
    name, kernel = KernelCache(function).file_name(call.signature), numba.jit(**options)(function)
    try:
        kernel.compile(call.signature)
        return name, pack(kernel.overloads[call.signature])
    except Exception:  # the parent then meets the fault itself, and reports it
        return name, b""


def _end_with_parent() -> None:
    sys.stdin.buffer.read()  # it holds the other end, and never writes
    os._exit(0)


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _trim_numba()
    parent = Connection(int(sys.argv[1]))
    while True:
        parent.send(compile_call(Call.from_json(parent.recv())))


if __name__ == "__main__":
    main()
