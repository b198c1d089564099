"""The ~/pause service. It freezes the scene only once MoveIt has the latest detections, and answers then."""

import time
from enum import Enum, auto

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import SetBool

_IN_FLIGHT_S = 0.15  # detections that were published before the call may arrive this long after it
_PATIENCE_S = 5.0


class Phase(Enum):
    RUNNING = auto()
    SETTLING = auto()  # detections are still taken
    FLUSHING = auto()  # the last ones are being sent
    PAUSED = auto()


class Pause:
    def __init__(self, node: Node) -> None:
        self._node, self.phase = node, Phase.RUNNING
        self._called_at = 0.0
        self._answers: list[Future] = []
        node.create_service(SetBool, "~/pause", self._serve, callback_group=ReentrantCallbackGroup())

    def advance(self, now: float) -> None:
        if self.phase is Phase.SETTLING and now - self._called_at > _IN_FLIGHT_S:
            self.phase = Phase.FLUSHING
        elif now - self._called_at > _PATIENCE_S:
            self._answer(False, f"paused, but MoveIt has not taken the latest boxes within {_PATIENCE_S:g} s")

    def in_step(self) -> None:
        """MoveIt has all that there is to send."""
        if self.phase is Phase.FLUSHING:
            self.phase = Phase.PAUSED
            self._answer(True, "paused")

    async def _serve(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success, response.message = True, "paused" if request.data else "running"
        if not request.data:
            self.phase = Phase.RUNNING
            self._answer(False, "resumed before the pause took hold")
        elif self.phase is not Phase.PAUSED:
            self._called_at = time.monotonic()
            self.phase = Phase.SETTLING if self.phase is Phase.RUNNING else self.phase
            self._answers.append(answer := Future(executor=self._node.executor))
            response.success, response.message = await answer
        return response

    def _answer(self, success: bool, message: str) -> None:
        while self._answers:
            self._answers.pop().set_result((success, message))
            self._node.executor.wake()
