"""Frames from ROS 2 and ROS 1 bags, with no ROS installed."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore

from ..errors import ClutterError
from ..frame import Frame
from ..messages.calibration import is_rectified
from ..messages.frames import frame_from_messages
from ..messages.pairing import Pairer
from .bag_topics import CameraTopics, choose_topics

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_CAMERA_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/CameraInfo")
_NAME_DIGITS = 8  # a month at 30 Hz


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix.lower() in BAG_SUFFIXES


def read_bag(path: str | Path, color_topic: str | None = None, depth_topic: str | None = None,
             info_topic: str | None = None) -> Iterator[Frame | ClutterError]:  # fmt: skip
    """Each pair of colour and depth, named by its number, or the reason why it cannot be used.

    Raises ClutterError if the bag cannot be opened, its topics are unclear, or it holds no pair.
    """
    with closing(_open(Path(path))) as reader:
        samples = _first_messages(reader)
        topics = choose_topics(samples, color_topic, depth_topic, info_topic)
        yield from _frames(reader, topics, samples[topics.info])


def _open(path: Path) -> AnyReader:
    try:
        # Humble's sqlite3 bags hold no message definitions.
        reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        reader.open()
    except Exception as error:  # a damaged bag fails in whichever of its storage libraries meets the damage
        raise ClutterError(f"{path} cannot be read as a bag: {_one_line(error)}") from error
    return reader


def _messages(reader: AnyReader, topics: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """Each topic and its message, or a ClutterError in the place of a damaged one."""
    connections = [each for each in reader.connections if each.topic in topics and each.msgtype in _CAMERA_TYPES]
    try:
        for connection, time_ns, data in reader.messages(connections):
            try:
                message = reader.deserialize(data, connection.msgtype)
            except (AnyReaderError, ValueError, IndexError, AssertionError) as error:
                message = ClutterError(f"the message on {connection.topic} at {time_ns} ns is damaged: {error}")
            yield connection.topic, message
    except Exception as error:  # as in `_open`
        yield "", ClutterError(f"the rest of the bag is damaged: {_one_line(error)}")


def _first_messages(reader: AnyReader) -> dict[str, Any]:
    samples = {}
    for topic in sorted({each.topic for each in reader.connections if each.msgtype in _CAMERA_TYPES}):
        readable = (message for _, message in _messages(reader, (topic,)) if not isinstance(message, ClutterError))
        if (sample := next(readable, None)) is not None:
            samples[topic] = sample
    return samples


def _frames(reader: AnyReader, topics: CameraTopics, info: Any) -> Iterator[Frame | ClutterError]:
    """`info` is the bag's first CameraInfo, which also serves the images recorded before it."""
    pairer, rectified = Pairer(), is_rectified(topics.color)
    for topic, message in _messages(reader, topics):
        if isinstance(message, ClutterError):
            yield message
        elif topic == topics.info:
            info = message
        elif pair := pairer.add_color(message) if topic == topics.color else pairer.add_depth(message):
            name = f"{pairer.paired - 1:0{_NAME_DIGITS}d}"
            try:
                yield frame_from_messages(pair.color, pair.depth, info, rectified, name)
            except ClutterError as error:
                yield ClutterError(f"frame {name}: {error}")
    if not pairer.paired:
        gap = "" if pairer.gap is None else f"; the last were {pairer.gap:.3f} s apart"
        raise ClutterError(f"no stamps on {topics.color} and {topics.depth} are within {pairer.tolerance} s{gap}")


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
