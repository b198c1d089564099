"""Find a camera's colour, depth and CameraInfo topics among those of a bag."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from ..errors import ClutterError
from ..messages.calibration import is_rectified
from ..messages.images import DEPTH_ENCODINGS, encoding_of, is_compressed

_REGISTERED_WORDS = ("aligned_depth", "registered", "depth_to_rgb")
_INFRARED_NAMES = {"ir", "infra", "infra1", "infra2", "left_ir", "right_ir", "image_ir", "image_ir_rect"}


class CameraTopics(NamedTuple):
    color: str
    depth: str
    info: str


def choose_topics(samples: Mapping[str, Any], color: str | None, depth: str | None, info: str | None) -> CameraTopics:
    """Fill in the topics that are not given. `samples` holds a message of each image and CameraInfo topic."""
    infos = [topic for topic, message in samples.items() if hasattr(message, "distortion_model")]
    images = [topic for topic in samples if topic not in infos]
    pictures = [topic for topic in images if not _INFRARED_NAMES & set(topic.split("/"))]
    depths = [topic for topic in pictures if _is_depth(topic, samples[topic])]
    colors = [topic for topic in pictures if topic not in depths]
    colors = [topic for topic in colors if not encoding_of(samples[topic]).startswith("mono")] or colors
    colors = [_given(color, images, "colour")] if color else colors
    depths = [_given(depth, images, "depth")] if depth else depths
    infos = [_given(info, infos, "CameraInfo")] if info else infos
    listing = "; ".join(
        f"{role}: {', '.join(topics) or 'none'}"
        for role, topics in (("colour", colors), ("depth", depths), ("CameraInfo", infos))
    )
    if not (colors and depths and infos):
        raise ClutterError(f"the bag needs a colour, a depth and a CameraInfo topic, but has {listing}")
    ranks = {(c, d): _pair_rank(c, d, samples) for c in colors for d in depths}
    pairs = _best(ranks)
    color, depth = pairs[0]
    infos = _best({topic: (_shared(topic, color), _shared(topic, depth)) for topic in infos})
    if len(pairs) > 1 or len(infos) > 1:
        raise ClutterError(f"the bag has several candidates, so name the topics to use. {listing}")
    return CameraTopics(color, depth, infos[0])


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


def _shared(first: str, second: str) -> int:
    """How many leading names two topics share."""
    return sum(takewhile(bool, map(str.__eq__, first.split("/"), second.split("/"))))


def _best(ranks: Mapping[Any, Any]) -> list[Any]:
    highest = max(ranks.values())
    return [key for key, rank in ranks.items() if rank == highest]
