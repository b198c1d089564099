"""Organised point clouds in PCL's PCD files: ascii, binary and binary_compressed."""

import io
import struct
import warnings
from pathlib import Path
from typing import Any

import lzf
import numpy as np

from ..errors import ClutterError
from ..frame import Frame
from ..messages.clouds import CloudDecoder, check_cloud
from .files import blaming, read_bytes

MAX_PCD_BYTES = 2**30  # of the file, and of its points once unpacked
_MAX_HEADER_BYTES = 2**16
_SIZES = struct.Struct("<II")  # of binary_compressed data: packed, and unpacked
_SAMPLES = {"F4", "F8", *(kind + size for kind in "IU" for size in "1248")}


def read_pcd(name: str, path: Path, scale: float | None = None) -> Frame:
    """The points are in metres, or have `scale` units a metre."""
    with blaming(path):
        header, body = _split(read_bytes(path, MAX_PCD_BYTES))
        width, height = _counts(header, "WIDTH", 1)[0], _counts(header, "HEIGHT", 1, "1")[0]
        names = header.get("FIELDS", [])
        color = check_cloud(width, height, names)
        layout = _layout(header, width * height)
        wanted = [str(names.index(name)) for name in ("x", "y", "z", color)]
        if any(layout[field].shape != (1,) for field in wanted) or layout[wanted[-1]].itemsize != 4:
            raise ClutterError(f"x, y and z must be one number each, and {color} four bytes")
        columns = _columns(" ".join(header["DATA"]).lower(), body, layout, width * height, wanted)
        *axes, packed = (np.ascontiguousarray(values).reshape(height, width) for values in columns)
        return CloudDecoder().decode(name, np.dstack(axes), packed.view("<u4"), scale)


def _split(data: bytes) -> tuple[dict[str, list[str]], memoryview]:
    """The header's words by keyword, and what follows it."""
    header, start = {}, io.BytesIO(data[:_MAX_HEADER_BYTES])
    for line in start:
        keyword, *words = line.decode("utf-8-sig", errors="replace").split() or ["#"]
        header[keyword.upper()] = words
        if "DATA" in header:
            return header, memoryview(data)[start.tell() :]
    raise ClutterError("not a PCD file: it has no header that ends in a DATA line")


def _counts(header: dict[str, list[str]], keyword: str, count: int, default: str = "") -> list[int]:
    words = header.get(keyword, [default] * count)
    if len(words) != count or not all(word.isdecimal() and len(word) < 10 for word in words):
        raise ClutterError(f"the header's {keyword} must be {count} whole number(s), not {' '.join(words)!r:.80}")
    return list(map(int, words))


def _layout(header: dict[str, list[str]], points: int) -> np.dtype:
    """One point. Its fields are named by their position, as PCL calls all padding `_`."""
    fields, kinds = len(header["FIELDS"]), header.get("TYPE", [])
    sizes, counts = _counts(header, "SIZE", fields), _counts(header, "COUNT", fields, "1")
    samples = [f"{kind.upper()}{size}" for kind, size in zip(kinds, sizes, strict=False)]
    if len(kinds) != fields or not _SAMPLES.issuperset(samples):
        raise ClutterError(f"the header's TYPE and SIZE do not describe {fields} fields: {' '.join(samples):.80}")
    if (total := points * sum(size * count for size, count in zip(sizes, counts, strict=True))) > MAX_PCD_BYTES:
        raise ClutterError(f"the points take {total} bytes, and the limit is {MAX_PCD_BYTES}")
    return np.dtype([(str(i), f"<{samples[i].lower()}", (counts[i],)) for i in range(fields)])


def _columns(encoding: str, body: memoryview, layout: np.dtype, count: int, wanted: list[str]) -> list[np.ndarray]:
    """The values of the wanted fields, of which the last is colour."""
    damaged = ClutterError(f"the data is damaged or cut short: it does not hold the header's {count} points")
    fields: Any = layout.fields
    size = count * layout.itemsize
    if encoding == "binary":
        if len(body) < size:
            raise damaged
        return [np.frombuffer(body, layout, count)[field] for field in wanted]
    if encoding == "binary_compressed":  # one field after another
        packed, unpacked = _SIZES.unpack_from(body) if len(body) >= _SIZES.size else (0, 0)
        if unpacked != size or not 0 < packed <= len(body) - _SIZES.size:
            raise damaged
        try:
            data = lzf.decompress(bytes(body[_SIZES.size :][:packed]), size) or b""
        except ValueError as error:
            raise damaged from error
        if len(data) != size:
            raise damaged
        return [np.frombuffer(data, layout[field].base, count, count * fields[field][1]) for field in wanted]
    if encoding != "ascii":
        raise ClutterError(f"DATA must be ascii, binary or binary_compressed, not {encoding!r:.40}")
    starts = np.cumsum([0, *(layout[field].shape[0] for field in fields)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about a file with no rows
        try:
            table = np.loadtxt(io.BytesIO(body), ndmin=2)
        except ValueError as error:
            raise ClutterError(f"the data is damaged or cut short: {str(error).partition(';')[0]}") from error
    if table.shape != (count, starts[-1]):
        raise damaged
    *axes, color = (table[:, starts[int(field)]] for field in wanted)
    with np.errstate(over="ignore", invalid="ignore"):
        # PCL prints colour as a whole number, whatever its TYPE says. Others print the float that has those bits.
        whole = (np.abs(color) >= 1) & (np.abs(color) < 2**32)
        packed_color = np.where(whole, color.astype(np.int64).astype("<u4"), color.astype("<f4").view("<u4"))
        return [*(axis.astype(np.float32) for axis in axes), packed_color]
