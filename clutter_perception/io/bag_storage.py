"""The messages in a bag's files, also where the recording was cut off or damaged."""

import io
import re
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore

from ..errors import ClutterError

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
IMAGE_TYPE = "sensor_msgs/msg/Image"
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_RECORD = struct.Struct("<BQ")  # its kind and its length
_MCAP_DATA_KINDS = (1, 3, 4, 5, 6, 7, 9, 12)  # the records that come before a file's summary
_MCAP_EMPTY_FOOTER = _MCAP_RECORD.pack(2, 20) + bytes(20) + _MCAP_MAGIC
_VIEWER_TAIL_BYTES = 4  # RealSense Viewer appends a float to each Image, and leaves it out of the definition


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").is_file() or bool(_storage_files(path))
    return path.suffix.lower() in BAG_SUFFIXES


def _storage_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if path.suffix in BAG_SUFFIXES[1:] and not path.name.startswith(".")
    )


class Bag:
    def __init__(self, path: Path) -> None:
        self.faults: list[ClutterError] = []  # losses that no single message shows
        try:
            # Humble's sqlite3 bags hold no message definitions.
            self._reader = AnyReader(self._sources(path), default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            self._reader.open()
        except Exception as error:  # a damaged bag fails in whichever of its storage libraries meets the damage
            raise ClutterError(f"{path} cannot be read as a bag: {_one_line(error)}") from error
        self.types = {each.topic: each.msgtype for each in self._reader.connections}

    def close(self) -> None:
        self._reader.close()

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Each topic and its message, or a ClutterError in the place of damaged and missing ones."""
        connections = [each for each in self._reader.connections if each.topic in topics]
        missing: Counter[str] = Counter()
        for connection in connections:
            missing[connection.topic] += connection.msgcount
        try:
            for connection, time_ns, data in self._reader.messages(connections) if connections else ():
                missing[connection.topic] -= 1
                try:
                    message = self._deserialize(data, connection.msgtype)
                except (AnyReaderError, ValueError, LookupError, AssertionError) as error:
                    message = ClutterError(f"the message on {connection.topic} at {time_ns} ns is damaged: {error}")
                yield connection.topic, message
        except Exception as error:  # as in `__init__`
            yield "", ClutterError(f"the rest of the bag is damaged: {_one_line(error)}")
        else:
            for topic, count in (+missing).items():
                yield topic, ClutterError(f"the bag is damaged: {count} messages that it lists on {topic} are missing")

    def first(self, topic: str) -> Any:
        """A topic's first readable message, or None."""
        return next((each for _, each in self.messages([topic]) if not isinstance(each, ClutterError)), None)

    def _deserialize(self, data: bytes, kind: str) -> Any:
        try:
            return self._reader.deserialize(data, kind)
        except (AnyReaderError, AssertionError):
            if kind != IMAGE_TYPE or self._reader.is2:
                raise
            return self._reader.deserialize(data[:-_VIEWER_TAIL_BYTES], kind)

    def _sources(self, path: Path) -> list[Any]:
        """The folder, if its recording ended properly, or else what there is of its files."""
        files = _storage_files(path) if path.is_dir() else [path]
        cut = [file for file in files if file.suffix == ".mcap" and _is_cut_off(file)]
        metadata = path / "metadata.yaml"
        if not files or (not cut and metadata.is_file() and metadata.stat().st_size):
            return [path]
        if len({re.sub(r"_\d+$", "", file.stem) for file in files}) > 1:
            raise ClutterError(
                f"it holds several recordings; name one of {', '.join(file.name for file in files):.200}"
            )
        self.faults = [ClutterError(f"{file} was cut off, so the frames at its end are lost") for file in cut]
        ends = {file: _end_of_whole_records(file) for file in cut}
        sources = [_CutMcap(file, ends[file]) if file in cut else file for file in files if ends.get(file) != 0]
        if not sources:
            raise ClutterError("it was cut off before its first message")
        return sources


def _is_cut_off(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(len(_MCAP_MAGIC))
        file.seek(max(len(start), path.stat().st_size - len(_MCAP_MAGIC)))
        return _MCAP_MAGIC.startswith(start) and file.read() != _MCAP_MAGIC


def _end_of_whole_records(path: Path) -> int:
    """0 if the file has none."""
    end, size = len(_MCAP_MAGIC), path.stat().st_size
    with path.open("rb") as file:
        while end + _MCAP_RECORD.size <= size:
            file.seek(end)
            kind, length = _MCAP_RECORD.unpack(file.read(_MCAP_RECORD.size))
            if kind not in _MCAP_DATA_KINDS or end + _MCAP_RECORD.size + length > size:
                break
            end += _MCAP_RECORD.size + length
    return end if end > len(_MCAP_MAGIC) else 0


class _CutMcap:
    """Stands in for the path of an mcap file that has no end. It reads as the whole records and a footer."""

    suffix = ".mcap"

    def __init__(self, path: Path, end: int) -> None:
        self._path, self._end = path, end

    def exists(self) -> bool:
        return True

    def is_dir(self) -> bool:
        return False

    def open(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(_WithFooter(self._path, self._end))


class _WithFooter(io.FileIO):
    def __init__(self, path: Path, end: int) -> None:
        super().__init__(path)
        self._end = end

    readall = io.RawIOBase.readall  # which goes through `readinto`

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            return super().seek(self._end + len(_MCAP_EMPTY_FOOTER) + offset)
        return super().seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        return io.RawIOBase.read(self, -1 if size is None else size) or b""

    def readinto(self, buffer: Any) -> int:
        view, left = memoryview(buffer), self._end - self.tell()
        if left > 0:
            return super().readinto(view[:left])
        footer = _MCAP_EMPTY_FOOTER[-left:][: len(view)]
        view[: len(footer)] = footer
        self.seek(len(footer), io.SEEK_CUR)
        return len(footer)


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
