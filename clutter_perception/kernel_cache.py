"""Compiled kernels on disk.

numba's own cache watches only the file that defines a kernel, although the machine code also holds the constants and
callees of other files. Here a kernel's file is named after all the source that it can have been built from.
"""

import fcntl
import hashlib
import os
import pickle
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target

PACKAGE = Path(__file__).parent
_SUFFIX = ".kernel"
_RELATIVE_IMPORT = re.compile(rb"^\s*from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_unstored: dict[str, bytes] = {}  # what no folder would take


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


_TOOLCHAIN = _digest(sys.version_info[:2], numba.__version__, np.__version__)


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
def _remove_stale(folder: Path) -> None:
    """Keep only what today's source and compiler would load."""
    for file in folder.glob(f"*{_SUFFIX}"):
        dotted = file.name.partition("-")[0]
        module = PACKAGE / f"{dotted.replace('.', '/')}.py"
        if not (module.is_file() and file.name.startswith(f"{dotted}-{fingerprint(module)}-{_TOOLCHAIN}-")):
            file.unlink(missing_ok=True)


def _writable_folders() -> Iterator[Path]:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                yield folder


@contextmanager
def sole_compiler() -> Iterator[None]:
    """Programs that start together take turns, so that only the first has to compile."""
    with ExitStack() as held:
        with suppress(OSError, StopIteration):
            descriptor = os.open(next(_writable_folders()), os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def is_stored(name: str) -> bool:
    return name in _unstored or any(os.path.isfile(folder / name) for folder in _folders())


def store(name: str, data: bytes) -> None:
    """In the first folder that takes it, or else in memory."""
    for folder in _writable_folders():
        draft = folder / f"{name.removesuffix(_SUFFIX)}-{uuid4().hex}{_SUFFIX}"
        with suppress(OSError):
            _remove_stale(folder)
            draft.write_bytes(data)
            draft.replace(folder / name)
            return
    _unstored[name] = data


def pack(compiled: Any) -> bytes:
    """Empty if the code holds addresses that only this process has."""
    return b"" if compiled.library.has_dynamic_globals else zlib.compress(serialize.dumps(compiled._reduce()), 1)


def _unpack(name: str) -> Any:
    for folder in _folders():
        with suppress(OSError, zlib.error):  # zlib's checksum keeps damaged machine code from being run
            return pickle.loads(zlib.decompress(_unstored.get(name) or (folder / name).read_bytes()))
    return None


class KernelCache(caching.NullCache):
    """One file for each signature of a kernel. A file that cannot be read or written only costs compiling."""

    def __init__(self, function: Callable[..., Any]) -> None:
        module = Path(function.__globals__["__file__"])
        dotted = ".".join(module.relative_to(PACKAGE).with_suffix("").parts)
        self._prefix = f"{dotted}-{fingerprint(module)}-{_TOOLCHAIN}-{function.__qualname__}"

    def file_name(self, signature: Any) -> str:
        processor = cpu_target.target_context.codegen().magic_tuple()
        return f"{self._prefix}-{_digest(str(signature), processor)}{_SUFFIX}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        parts = _unpack(self.file_name(sig))
        return parts and compiler.CompileResult._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        store(self.file_name(sig), pack(cres))
