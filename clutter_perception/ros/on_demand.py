"""The ~/detect service, which answers from a frame taken after the call."""

import json
import queue
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from ..errors import ClutterError
from ..messages.pairing import NANOSECONDS
from .captures import Capture
from .pipeline import Result

# Stamps farther than this from the node's time are on another clock, as a bag's are. Then only arrival can be judged.
_SAME_CLOCK_NS = 3 * NANOSECONDS


class Call(NamedTuple):
    at: float  # on the monotonic clock
    at_ns: int  # on the node's clock
    answer: Future

    def accepts(self, capture: Capture) -> bool:
        in_flight = 0 < self.at_ns - capture.taken_ns < _SAME_CLOCK_NS
        return capture.arrived >= self.at and not in_flight


class DetectService:
    """All but `offer` runs in the executor's thread."""

    def __init__(self, node: Node, on_call: Callable[[], None]) -> None:
        self._node, self._on_call = node, on_call
        self._calls: list[Call] = []
        self._results: queue.SimpleQueue[Result] = queue.SimpleQueue()
        self._result_ready = node.create_guard_condition(self._answer)
        # In its own group, so that images keep arriving while a call waits.
        node.create_service(Trigger, "~/detect", self._serve, callback_group=ReentrantCallbackGroup())

    def wants(self, capture: Capture) -> bool:
        return any(call.accepts(capture) for call in self._calls)

    def offer(self, result: Result) -> None:
        if self._calls:
            self._results.put(result)
            self._result_ready.trigger()

    def expire(self, timeout: float, why: Callable[[], str]) -> None:
        for call in [call for call in self._calls if time.monotonic() - call.at > timeout]:
            self._finish(call, f"no usable frame within {timeout:g} s: {why()}")

    async def fresh_result(self) -> Result:
        """That of a frame taken from now on. Raises ClutterError if none comes in time."""
        call = Call(time.monotonic(), self._node.get_clock().now().nanoseconds, Future(executor=self._node.executor))
        self._calls.append(call)
        self._on_call()
        if isinstance(answer := await call.answer, Result):
            return answer
        raise ClutterError(answer)

    async def _serve(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.success, response.message = True, _as_json(await self.fresh_result())
        except ClutterError as error:
            response.success, response.message = False, str(error)
        return response

    def _answer(self) -> None:
        while not self._results.empty():
            result = self._results.get()
            for call in [call for call in self._calls if call.accepts(result.capture)]:
                self._finish(call, result)

    def _finish(self, call: Call, answer: Result | str) -> None:
        """With a result, or with why there is none."""
        self._calls.remove(call)
        call.answer.set_result(answer)
        self._node.executor.wake()


def _as_json(result: Result) -> str:
    stamp = result.capture.depth.header.stamp
    cuboids = [
        asdict(cuboid)
        | {"age": result.age_ns(cuboid) / NANOSECONDS}
        | (asdict(result.facts[cuboid.id]) if cuboid.kind == "object" else {})
        for cuboid in result.cuboids
    ]
    return json.dumps(
        {"stamp": {"sec": stamp.sec, "nanosec": stamp.nanosec}, "frame_id": result.frame_id, "cuboids": cuboids}
    )
