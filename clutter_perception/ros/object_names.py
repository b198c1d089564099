"""The names that a detector's objects have in MoveIt."""


def detector_name(topic: str) -> str:
    """What goes before the colon and the id, from a topic of the detector: `left.detector` from `/left/detector/x`."""
    return topic.rpartition("/")[0].strip("/").replace("/", ".")
