"""Compiled kernels on disk.

numba's own cache watches only the file that defines a kernel, although the machine code also holds the constants and
callees of other files. Here a kernel's file is named after all the source that it can have been built from.
"""

import hashlib
import os
import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
import numpy as np
from numba.core import caching, compiler, serialize

PACKAGE = Path(__file__).parent
_SUFFIX = ".kernel"
_RELATIVE_IMPORT = re.compile(rb"^\s*from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _source(module: Path) -> bytes:
    """As it was when first asked for, which is when it was imported: a later edit must not name this run's code."""
    return module.read_bytes()


@cache
def imported_files(module: Path) -> frozenset[Path]:
    """The package's files that one of them imports. All imports within the package are relative."""
    found = set()
    for dots, dotted, names in _RELATIVE_IMPORT.findall(_source(module)):
        target = module.parents[len(dots) - 1].joinpath(*dotted.decode().split("."))
        for place in (target, *(target / name for name in re.findall(r"\w+", names.decode()))):
            found |= {file for file in (Path(f"{place}.py"), place / "__init__.py") if file.is_file()}
    return frozenset(found)


@cache
def fingerprint(module: Path) -> str:
    """Changes with a module's source, and with that of every module that it imports, directly or not."""
    reached, waiting = {module}, [module]
    while waiting:
        new = imported_files(waiting.pop()) - reached
        reached |= new
        waiting += new
    return hashlib.sha256(b"\0".join(_source(file) for file in sorted(reached))).hexdigest()[:16]


def _folders() -> list[Path]:
    """Where kernels are looked for, and in this order stored. Each installation has folders of its own."""
    own = f"{PACKAGE.name}/{_digest(str(PACKAGE))}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, own)]
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [PACKAGE / "__pycache__" / "kernels", Path(users, own)]


@cache
def _remove_stale(folder: Path, toolchain: str) -> None:
    """Keep only what today's source and compiler would load."""
    for file in folder.glob(f"*{_SUFFIX}"):
        dotted = file.name.partition("-")[0]
        module = PACKAGE / f"{dotted.replace('.', '/')}.py"
        if not (module.is_file() and file.name.startswith(f"{dotted}-{fingerprint(module)}-{toolchain}-")):
            file.unlink(missing_ok=True)


class KernelCache(caching.NullCache):
    """One file for each signature of a kernel. A file that cannot be read or written only costs compiling."""

    def __init__(self, function: Callable[..., Any]) -> None:
        module = Path(function.__globals__["__file__"])
        self._module = f"{'.'.join(module.relative_to(PACKAGE).with_suffix('').parts)}-{fingerprint(module)}"
        self._name = function.__qualname__
        self._toolchain = _digest(sys.version_info[:2], numba.__version__, np.__version__)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        variant = _digest(str(signature), codegen.magic_tuple())  # the argument types and the processor
        return f"{self._module}-{self._toolchain}-{self._name}-{variant}{_SUFFIX}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        for folder in _folders():
            try:  # zlib's checksum keeps damaged machine code from being run
                data = zlib.decompress((folder / self._file_name(sig, target_context.codegen())).read_bytes())
            except (OSError, zlib.error):
                continue
            return compiler.CompileResult._rebuild(target_context, *pickle.loads(data))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # its code holds addresses that only this process has
            return
        data = zlib.compress(serialize.dumps(cres._reduce()), 1)
        for folder in _folders():
            draft = folder / f"{self._module}-{self._toolchain}-{uuid4().hex}{_SUFFIX}"
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                _remove_stale(folder, self._toolchain)
                draft.write_bytes(data)
                draft.replace(folder / self._file_name(sig, cres.codegen))
                return
