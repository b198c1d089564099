"""Match colour with depth messages by their stamps."""

import math
from collections import deque
from statistics import median_low
from typing import Any, NamedTuple

NANOSECONDS = 1_000_000_000
DEFAULT_TOLERANCE_S = 0.04
QUEUE_LENGTH = 10
# A message farther off than this is a neighbour's partner. Taking it would shift every later pair by one frame.
_REACH_PERIODS = 0.6
_QUEUE_PERIODS = QUEUE_LENGTH - 2  # streams farther apart than this never meet in the queues


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec) * NANOSECONDS + int(message.header.stamp.nanosec)


class Pair(NamedTuple):
    color: Any
    depth: Any


class Stream:
    """The messages of one topic that wait for a partner, and counts for diagnostics."""

    def __init__(self) -> None:
        self.received = 0
        self.jumps_back = 0
        self.waiting: deque[Any] = deque(maxlen=QUEUE_LENGTH)
        self.newest_ns = 0
        self._intervals_ns: deque[int] = deque(maxlen=QUEUE_LENGTH)

    @property
    def period(self) -> float:
        """Seconds between frames. The lower median, so that lost frames do not stretch it."""
        return median_low(self._intervals_ns) / NANOSECONDS if self._intervals_ns else math.inf

    def add(self, message: Any) -> None:
        stamp = stamp_ns(message)
        if stamp < self.newest_ns:
            self.jumps_back += 1
            self.waiting.clear()
        elif stamp > self.newest_ns > 0:
            self._intervals_ns.append(stamp - self.newest_ns)
        self.newest_ns = stamp
        self.received += 1
        self.waiting.append(message)


class Pairer:
    """Gives each message its nearest partner within `tolerance` seconds, at most once. Not thread-safe.

    Where a stream's stamps are zero, messages pair in order of arrival.
    """

    def __init__(self, tolerance: float = DEFAULT_TOLERANCE_S) -> None:
        self.tolerance = tolerance
        self.color, self.depth = Stream(), Stream()
        self.paired = 0
        self.gap: float | None = None  # seconds from the newest message to its nearest candidate, paired or not
        self.by_arrival = False  # the last pair had a zero stamp

    def add_color(self, message: Any) -> Pair | None:
        depth = self._take_partner(message, self.color, self.depth)
        return None if depth is None else Pair(message, depth)

    def add_depth(self, message: Any) -> Pair | None:
        color = self._take_partner(message, self.depth, self.color)
        return None if color is None else Pair(color, message)

    def add_whole(self, message: Any) -> None:
        """Count a message that holds both colour and depth."""
        self.depth.add(message)
        self.clear()
        self.paired, self.gap, self.by_arrival = self.paired + 1, None, False

    def clear(self) -> None:
        """Forget the waiting messages, so that the next pair is made of later ones."""
        self.color.waiting.clear()
        self.depth.waiting.clear()

    def _take_partner(self, message: Any, own: Stream, other: Stream) -> Any:
        own.add(message)
        if not other.waiting:
            return None
        self.by_arrival = own.newest_ns == 0 or other.newest_ns == 0
        self.gap = None
        partner = other.waiting[-1] if self.by_arrival else self._partner_by_stamp(own, other)
        if partner is None:
            return None
        own.waiting.clear()
        while other.waiting.popleft() is not partner:
            pass
        self.paired += 1
        return partner

    def _partner_by_stamp(self, own: Stream, other: Stream) -> Any:
        def gap_to(message: Any) -> float:
            return abs(stamp_ns(message) - own.newest_ns) / NANOSECONDS

        nearest, latest = min(reversed(other.waiting), key=gap_to), other.waiting[-1]
        self.gap, period = gap_to(nearest), min(own.period, other.period)
        if self.gap <= min(self.tolerance, _REACH_PERIODS * period):
            return nearest
        if _QUEUE_PERIODS * period < gap_to(latest) <= self.tolerance:  # two clocks, and the user accepts it
            return latest
        return None
