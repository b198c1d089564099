"""Reading and writing single files. A fault names the file, and a write is whole or absent."""

import json
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import ClutterError

MAX_TEXT_BYTES = 16 * 2**20
MAX_IMAGE_BYTES = 256 * 2**20


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Turn a fault in reading or writing into one line that starts with the file's name."""
    try:
        yield
    except OSError as error:
        raise ClutterError(f"{path}: {error.strerror or error}") from error
    except (ValueError, EOFError, RecursionError) as error:
        raise ClutterError(f"{path}: {' '.join(str(error).split())}") from error


def read_bytes(path: Path, limit: int) -> bytes:
    size = path.stat().st_size
    if not 0 < size <= limit:
        raise ClutterError(f"the file has {size} bytes, and the limit is {limit}" if size else "the file is empty")
    return path.read_bytes()


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path, MAX_TEXT_BYTES))
    except json.JSONDecodeError as error:
        raise ClutterError(f"not valid JSON: {error}") from error


def _spare_name(path: Path) -> Path:
    # Hidden, so that no reader takes it for a frame, should the process be killed outright.
    return path.with_name(f".{secrets.token_hex(8)}.part")


def write_bytes(path: Path | str, data: bytes, durable: bool = False) -> None:
    """Replace a file in one step. A link at `path` is replaced, never written through.

    `durable` waits for the disk, so that not even a power cut loses both the old file and the new.
    """
    path = Path(path)
    spare = _spare_name(path)
    with blaming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with spare.open("xb") as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            spare.replace(path)
        finally:
            spare.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Fail now if `write_bytes` would fail after long work. Leaves an existing file alone."""
    if path.is_dir():
        raise ClutterError(f"{path}: is a folder; name a file")
    spare = _spare_name(path)
    with blaming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        spare.touch(exist_ok=False)
        spare.unlink()


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def write_png(path: Path, image: np.ndarray, options: Sequence[int] = ()) -> None:
    """`image` is RGB or has one channel."""
    stored = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    write_bytes(path, cv2.imencode(".png", stored, list(options))[1].tobytes())
