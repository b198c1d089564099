"""Calls of kernels as JSON: the kernel's name, and then the types of its arguments."""

import json
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

from ..kernel_cache import PACKAGE

RECORDED = Path(__file__).with_name("signatures.json")  # by feature; `make signatures` writes it


class Call(NamedTuple):
    kernel: Any
    signature: tuple[types.Type, ...]

    @classmethod
    def from_json(cls, entry: list[Any]) -> "Call":
        return cls(_find(entry[0]), tuple(map(_decode, entry[1:])))

    def to_json(self) -> list[Any]:
        return [_name(self.kernel), *map(_encode, self.signature)]

    @property
    def file_name(self) -> str:
        return str(self.kernel._cache.file_name(self.signature))


def recorded_calls(*features: str) -> list[Call]:
    recorded, calls = json.loads(RECORDED.read_text()), []
    for entry in (entry for feature in features for entry in recorded[feature]):
        with suppress(ModuleNotFoundError, AttributeError):  # the source has been edited since
            calls.append(Call.from_json(entry))
    return list(dict.fromkeys(calls))


def _name(thing: Any) -> str:
    return f"{thing.__module__.removeprefix(f'{PACKAGE.name}.')}.{thing.__name__}"


def _find(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"{PACKAGE.name}.{module}"), attribute)


def _encode(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return ["array", _encode(kind.dtype), kind.ndim, kind.layout, not kind.mutable]
    if isinstance(kind, types.Record):
        fields: Any = kind.dtype
        return ["record", *([name, fields[name].base.name, list(fields[name].shape)] for name in fields.names)]
    if isinstance(kind, types.BaseTuple):
        members: Any = kind
        return [_name(kind.instance_class) if hasattr(kind, "instance_class") else "tuple", *map(_encode, members)]
    return str(kind)


def _decode(entry: Any) -> Any:
    match entry:
        case "none":
            return types.none
        case str():
            return from_dtype(np.dtype(entry))
        case ["array", element, dimensions, layout, readonly]:
            return types.Array(_decode(element), dimensions, layout, readonly)
        case ["record", *fields]:
            return from_dtype(np.dtype([(name, number, tuple(shape)) for name, number, shape in fields], align=True))
    name, *members = entry
    return types.BaseTuple.from_types(list(map(_decode, members)), None if name == "tuple" else _find(name))
