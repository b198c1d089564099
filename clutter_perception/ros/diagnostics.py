"""/diagnostics: the rates and the age of results, and what is wrong with the inputs."""

import statistics
import time
from collections import deque
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..messages.pairing import NANOSECONDS, Stream
from .captures import Capture
from .channel import Channel
from .health import ERROR, OK, WARN, Health, Problem, summary
from .inputs import Inputs

_LEVELS = {OK: DiagnosticStatus.OK, WARN: DiagnosticStatus.WARN, ERROR: DiagnosticStatus.ERROR}
_WINDOW_REPORTS = 3  # rates are means over this many periods
_ARRIVING_SHARE = 0.75  # with fewer of the frames that were sent, frames are being lost
_FEWEST_JUDGED = 10  # frames in the window
_AGES_KEPT = 256


class Counts(NamedTuple):
    at: float
    received: dict[Channel, int]
    newest_ns: dict[Stream, int]
    paired: int
    published: int


class Diagnostics:
    def __init__(self, node: Node, inputs: Inputs, health: Health) -> None:
        self._node, self._inputs, self._health = node, inputs, health
        self._pairer = inputs.assembler.pairer
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._published = 0
        self._ages: deque[tuple[float, float]] = deque(maxlen=_AGES_KEPT)
        self._window = deque([self._counts()], maxlen=_WINDOW_REPORTS + 1)

    def count_result(self, capture: Capture) -> None:
        """Called by the worker."""
        self._published += 1
        age = (self._node.get_clock().now().nanoseconds - capture.taken_ns) / NANOSECONDS
        self._ages.append((age, time.monotonic() - capture.arrived))

    def publish(self, problems: list[Problem], state: str) -> None:
        """`state` is the message while nothing is wrong."""
        status = DiagnosticStatus(
            level=_LEVELS[problems[0].level if problems else OK],
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: detector",
            message=summary(problems) or state,
            hardware_id=self._inputs.depth.topic or self._inputs.cloud.topic,
            values=[KeyValue(key=key, value=value) for key, value in self._values().items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)

    def _counts(self) -> Counts:
        received = {channel: channel.received for channel in self._inputs.channels}
        newest_ns = {stream: stream.newest_ns for stream in (self._pairer.color, self._pairer.depth)}
        return Counts(time.monotonic(), received, newest_ns, self._pairer.paired, self._published)

    def _arrived(self, channel: Channel) -> int:
        return self._window[-1].received[channel] - self._window[0].received[channel]

    def _values(self) -> dict[str, str]:
        first, last = self._window[0], self._window[-1]
        seconds = last.at - first.at
        values = {
            "input rate (Hz)": f"{(last.paired - first.paired) / seconds:.1f}",
            "output rate (Hz)": f"{(last.published - first.published) / seconds:.1f}",
        }
        if ages := [self._ages.popleft() for _ in range(len(self._ages))]:
            values["result age (s)"] = f"{statistics.median(age for age, _ in ages):.3f}"
            values["time in node (s)"] = f"{statistics.median(inside for _, inside in ages):.3f}"
        if self._pairer.gap is not None:
            values["stamp gap (s)"] = f"{self._pairer.gap:.3f}"
        for channel in self._inputs.in_use:
            values[f"{channel.label} topic"] = str(channel)
            values[f"{channel.label} rate (Hz)"] = f"{self._arrived(channel) / seconds:.1f}"
        return values

    def check_inputs(self, starting: bool) -> None:
        """Count, and report what is wrong. Call it once before each `publish`."""
        if starting:  # loading the kernels starves the subscriptions, and that is no fault of the camera's
            self._window = deque([self._window[-1]], self._window.maxlen)
        self._window.append(self._counts())
        inputs, pairer = self._inputs, self._pairer
        if inputs.choice.waiting and not inputs.settings.cloud_topic:
            self._health.report(WARN, inputs.choice.waiting)
            return
        hint = inputs.choice.driver.preset.hint if inputs.choice.driver else ""
        for channel in inputs.needed:
            if silence := channel.silence(inputs.settings):
                self._health.report(ERROR, f"{silence}. {hint}" if hint and channel is inputs.depth else silence)
        before, last = self._window[-2], self._window[-1]
        if not all(last.received[channel] > before.received[channel] for channel in (inputs.color, inputs.depth)):
            return
        if pairer.by_arrival:
            cause = "colour or depth stamps are zero, so images are paired in order of arrival"
            self._health.report(WARN, f"{cause}; make the driver stamp both")
        elif last.paired == before.paired and pairer.gap is not None and pairer.gap > pairer.tolerance:
            cause = f"colour and depth stamps are {pairer.gap:.3f} s apart"
            self._health.report(ERROR, f"{cause}, and input.sync_tolerance is {pairer.tolerance:.3f} s")
        if not starting:
            self._check_loss(inputs.color, pairer.color)
            self._check_loss(inputs.depth, pairer.depth)

    def _check_loss(self, channel: Channel, stream: Stream) -> None:
        """Gaps in the stamps show light loss. Heavy loss shows against CameraInfo, which is small and gets through."""
        first, last = self._window[0], self._window[-1]
        sent = self._arrived(self._inputs.info)
        since = self._window[1]
        if since.received[channel] > first.received[channel]:  # else the camera is just back from a pause
            by_stamps = (last.newest_ns[stream] - since.newest_ns[stream]) / NANOSECONDS / stream.period
            missed = round(by_stamps) - (last.received[channel] - since.received[channel])
            sent = max(sent, self._arrived(channel) + missed)
        if sent >= _FEWEST_JUDGED and self._arrived(channel) < _ARRIVING_SHARE * sent:
            count = f"{self._arrived(channel)} of {sent} arrived on {channel} in {last.at - first.at:.0f} s"
            self._health.report(WARN, f"frames are being lost: {count}; see docs/troubleshooting.md")
