"""Frames from ROS 2 and ROS 1 bags, with no ROS installed."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..errors import ClutterError
from ..frame import Frame
from ..messages.calibration import is_rectified
from ..messages.frames import CameraMessages, DepthOptions, FrameDecoder
from ..messages.pairing import DEFAULT_TOLERANCE_S, Pairer
from .bag_records import recorded_scale, recorded_transform
from .bag_storage import IMAGE_TYPE, Bag
from .bag_topics import CameraTopics, choose_topics

_NAME_DIGITS = 8  # a month at 30 Hz
_CAMERA_TYPES = (IMAGE_TYPE, *(f"sensor_msgs/msg/{name}" for name in ("CompressedImage", "CameraInfo", "PointCloud2")))
_UNPAIRED_AT_THE_ENDS = 2  # a recording starts and stops between a pair's two images


def is_frame_number(name: str) -> bool:
    """Whether a bag's frame could have this name."""
    return len(name) == _NAME_DIGITS and name.isdecimal()


def read_bag(
    path: str | Path,
    given: CameraTopics | None = None,
    options: DepthOptions | None = None,
    tolerance: float = DEFAULT_TOLERANCE_S,
) -> Iterator[Frame | ClutterError]:
    """Each pair of colour and depth, or each cloud, named by its number; or the reason why it cannot be used.

    Raises ClutterError if the bag cannot be opened, its topics are unclear, or it holds no pair.
    """
    with closing(Bag(Path(path))) as bag:
        samples = _samples(bag)
        try:
            topics, options = choose_topics(samples, given or CameraTopics()), options or DepthOptions()
        except ClutterError as error:
            raise ClutterError("; ".join(map(str, [*bag.faults, error]))) from error
        options = replace(options, scale=options.scale or recorded_scale(bag, topics.depth))
        decoder, number = FrameDecoder(cache(partial(recorded_transform, bag, topics))), 0
        for messages in _clouds(bag, topics.cloud) if topics.cloud else _pairs(bag, topics, samples, tolerance):
            if isinstance(messages, ClutterError):
                yield messages
                continue
            name, number = f"{number:0{_NAME_DIGITS}d}", number + 1
            try:
                yield decoder.decode(messages, options, name)
            except ClutterError as error:
                yield ClutterError(f"frame {name}: {error}")
        yield from bag.faults


def _samples(bag: Bag) -> dict[str, Any]:
    """The first message of each topic that a camera may have sent."""
    topics = sorted(topic for topic, kind in bag.types.items() if kind in _CAMERA_TYPES)
    samples = {topic: sample for topic in topics if (sample := bag.first(topic)) is not None}
    # A topic that is all damaged must not pass for one that was never recorded.
    if fault := next(bag.messages([topic for topic in topics if topic not in samples]), None):
        bag.faults.append(fault[1])
    return samples


def _clouds(bag: Bag, topic: str) -> Iterator[CameraMessages | ClutterError]:
    for _, message in bag.messages([topic]):
        yield message if isinstance(message, ClutterError) else CameraMessages(message, message, None, False)


def _pairs(
    bag: Bag, topics: CameraTopics, samples: dict[str, Any], tolerance: float
) -> Iterator[CameraMessages | ClutterError]:
    """The bag's first CameraInfo also serves the images that were recorded before it."""
    pairer, least_gap = Pairer(tolerance), math.inf
    infos: dict[str, Any] = {topic: samples.get(topic) for topic in (topics.info, topics.depth_info)}
    for topic, message in bag.messages(topics):
        if isinstance(message, ClutterError):
            yield message
        elif topic in infos:
            infos[topic] = message
        elif pair := pairer.add_color(message) if topic == topics.color else pairer.add_depth(message):
            depth_lens: dict[str, Any] = {
                "depth_info": infos[topics.depth_info],
                "depth_rectified": is_rectified(topics.depth),
            }
            yield CameraMessages(*pair, infos[topics.info], is_rectified(topics.color), **depth_lens)
        least_gap = min(least_gap, pairer.gap or math.inf)
    limit = f"--sync-tolerance ({tolerance:g} s)"
    if not pairer.paired:
        gap = f"; the nearest are {least_gap:.3f} s apart" if least_gap < math.inf else ""
        raise ClutterError(f"no stamps on {topics.color} and {topics.depth} are within {limit}{gap}")
    possible = min(pairer.color.received, pairer.depth.received)
    if possible - pairer.paired > _UNPAIRED_AT_THE_ENDS:
        message = "%d of %d frames are left out: their colour and depth stamps are not within %s"
        logging.getLogger(__name__).warning(message, possible - pairer.paired, possible, limit)
