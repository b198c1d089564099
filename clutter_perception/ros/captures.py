"""Join colour, depth and CameraInfo messages into captures."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..messages.frames import CameraMessages
from ..messages.pairing import QUEUE_LENGTH, Pair, Pairer, stamp_ns


@dataclass(frozen=True)
class Capture(CameraMessages):
    arrived: float  # on the monotonic clock
    taken_ns: int  # the depth's stamp, or else the colour's, or else the node's time at arrival


class Assembler:
    """A pair waits for the first CameraInfo, and for its own where the driver sends one with every frame.

    It also waits while `depth_info_due` says that the depth's first CameraInfo is on its way, since that may show
    that depth is not aligned.
    """

    def __init__(
        self, deliver: Callable[[Capture], None], now_ns: Callable[[], int], depth_info_due: Callable[[], bool] = bool
    ) -> None:
        self.pairer = Pairer()
        self.rectified = self.depth_rectified = True
        self.depth_info: Any = None
        self.infos: deque[Any] = deque(maxlen=QUEUE_LENGTH)
        self._deliver, self._now_ns, self._depth_info_due = deliver, now_ns, depth_info_due
        self._held: tuple[Pair, float, int] | None = None
        self._info_per_frame = False

    def add_color(self, message: Any) -> None:
        self._hold(self.pairer.add_color(message))

    def add_depth(self, message: Any) -> None:
        self._hold(self.pairer.add_depth(message))

    def add_info(self, message: Any) -> None:
        self.infos.append(message)
        self.release()

    def add_depth_info(self, message: Any) -> None:
        self.depth_info = message
        self.release()

    def add_cloud(self, message: Any) -> None:
        """A cloud is its own pair, and needs no CameraInfo."""
        self.pairer.add_whole(message)
        self._deliver(Capture(message, message, None, False, time.monotonic(), stamp_ns(message) or self._now_ns()))

    def clear(self) -> None:
        """The next capture is made of images that arrive from now on."""
        self.pairer.clear()
        self._held = None

    def _hold(self, pair: Pair | None) -> None:
        if pair is not None:
            self._info_per_frame &= self._held is None  # the last pair waited in vain
            self._held = pair, time.monotonic(), stamp_ns(pair.depth) or stamp_ns(pair.color) or self._now_ns()
            self.release()

    def release(self, patience: float = float("inf")) -> None:
        """Deliver the held pair, with the newest CameraInfo if its own has not come in `patience` seconds."""
        if self._held is None or not self.infos or (self.depth_info is None and self._depth_info_due()):
            return
        pair, arrived, taken_ns = self._held
        stamps = {stamp_ns(pair.color), stamp_ns(pair.depth)} - {0}
        own = next((info for info in reversed(self.infos) if stamp_ns(info) in stamps), None)
        if own is None and self._info_per_frame and time.monotonic() - arrived < patience:
            return
        self._held, self._info_per_frame = None, own is not None
        depth_lens = {"depth_info": self.depth_info, "depth_rectified": self.depth_rectified}
        self._deliver(Capture(*pair, own or self.infos[-1], self.rectified, arrived, taken_ns, **depth_lens))
