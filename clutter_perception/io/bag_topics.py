"""Find a camera's topics among those of a bag."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from ..errors import ClutterError
from ..messages.calibration import info_beside, is_rectified
from ..messages.clouds import COLOR_FIELDS, is_cloud
from ..messages.images import DEPTH_ENCODINGS, encoding_of, is_compressed

_REGISTERED_WORDS = ("aligned_depth", "registered", "depth_to_rgb")
_NO_PICTURE = re.compile(r"/(ir|infra\d?|(left|right)_ir|image_ir(_rect)?|(Infrared|Confidence)_\d|confidence)(/|$)")


class CameraTopics(NamedTuple):
    """Either the first three, and perhaps `depth_info`; or `cloud` alone."""

    color: str = ""
    depth: str = ""
    info: str = ""
    depth_info: str = ""
    cloud: str = ""


def choose_topics(samples: Mapping[str, Any], given: CameraTopics) -> CameraTopics:
    """Fill in the topics that are not given. `samples` holds a message of each image, cloud and CameraInfo topic."""
    clouds = [topic for topic, message in samples.items() if is_cloud(message)]
    if given.cloud:
        return CameraTopics(cloud=_given(given.cloud, clouds, "PointCloud2"))
    all_infos = [topic for topic, message in samples.items() if hasattr(message, "distortion_model")]
    images = [topic for topic in samples if topic not in all_infos + clouds]
    pictures = [topic for topic in images if not _NO_PICTURE.search(f"/{topic}")]
    depths = [topic for topic in pictures if _is_depth(topic, samples[topic])]
    colors = [topic for topic in pictures if topic not in depths]
    colors = [topic for topic in colors if not encoding_of(samples[topic]).startswith(("mono", "8UC1"))] or colors
    colors = [_given(given.color, images, "colour")] if given.color else colors
    depths = [_given(given.depth, images, "depth")] if given.depth else depths
    infos = [_given(given.info, all_infos, "CameraInfo")] if given.info else all_infos
    listing = "; ".join(
        f"{role}: {', '.join(topics) or 'none'}"
        for role, topics in (("colour", colors), ("depth", depths), ("CameraInfo", infos), ("PointCloud2", clouds))
    )
    several = ClutterError(f"the bag has several candidates, so name the topics to use. {listing}")
    if not (colors and depths and infos):
        if not clouds or any(given):
            raise ClutterError(
                f"the bag needs a colour, a depth and a CameraInfo topic, or an organised cloud, but has {listing}"
            )
        clouds = _best({topic: _cloud_rank(samples[topic]) for topic in clouds})
        if len(clouds) > 1:
            raise several
        return CameraTopics(cloud=clouds[0])
    pairs = _best({(c, d): _pair_rank(c, d, samples) for c in colors for d in depths})
    color, depth = pairs[0]
    infos = _best({topic: (*_closeness(topic, color), shared_names(topic, depth)) for topic in infos})
    if len(pairs) > 1 or len(infos) > 1:
        raise several
    if given.depth_info:
        return CameraTopics(color, depth, infos[0], _given(given.depth_info, all_infos, "CameraInfo"))
    own = [topic for topic in all_infos if shared_names(topic, depth) > shared_names(color, depth)]
    own = [topic for topic in own if topic != infos[0]]
    return CameraTopics(color, depth, infos[0], max(own, key=lambda topic: _closeness(topic, depth), default=""))


def _closeness(info: str, image: str) -> tuple[int, bool]:
    """Higher for a CameraInfo topic that is nearer to an image topic, and highest beside it."""
    return shared_names(info, image), info.lstrip("/") == info_beside(image).lstrip("/")


def _cloud_rank(cloud: Any) -> tuple[bool, bool]:
    return min(cloud.width, cloud.height) > 1, any(field.name in COLOR_FIELDS for field in cloud.fields)


def _given(name: str, topics: Sequence[str], role: str) -> str:
    for topic in topics:
        if topic.lstrip("/") == name.lstrip("/"):
            return topic
    raise ClutterError(f"the bag has no {role} messages on {name}; choose from {', '.join(topics) or 'none'}")


def _is_depth(topic: str, message: Any) -> bool:
    encoding = encoding_of(message)
    return encoding in DEPTH_ENCODINGS or (encoding in ("", "png") and "depth" in topic)


def _pair_rank(color: str, depth: str, samples: Mapping[str, Any]) -> tuple[bool, ...]:
    """Higher is better. Two cameras, or two resolutions of one, rank alike: that choice is the user's."""
    first, second = samples[color], samples[depth]
    raw = not is_compressed(first) and not is_compressed(second)
    return (
        first.header.frame_id.lstrip("/") == second.header.frame_id.lstrip("/"),
        not raw or (first.width, first.height) == (second.width, second.height),
        any(word in depth for word in _REGISTERED_WORDS),
        is_rectified(color) == is_rectified(depth),
        is_rectified(color),
        not is_compressed(first),
        not is_compressed(second),
        "compressedDepth" in depth,
    )


def shared_names(first: str, second: str) -> int:
    """How many leading names two topics share."""
    return sum(takewhile(bool, map(str.__eq__, first.split("/"), second.split("/"))))


def _best(ranks: Mapping[Any, Any]) -> list[Any]:
    highest = max(ranks.values())
    return [key for key, rank in ranks.items() if rank == highest]
