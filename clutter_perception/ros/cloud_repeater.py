"""Sends a lone obstacle cloud several times, since an octomap is made for a stream.

A cell that it holds to be free takes three clouds to fill, and a full one takes nine to clear. MoveIt also masks each
cloud with the boxes that it has at that moment, and the first cloud can arrive before the boxes of its own frame.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

REPEATS = 8
_PERIOD_S = 0.25  # MoveIt drops clouds that come faster than its `max_update_rate`


class CloudRepeater:
    def __init__(self, node: Node, publisher: Any) -> None:
        self._publisher = publisher
        self._due: Iterator[PointCloud2] = iter(())
        node.create_timer(_PERIOD_S, self._send, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def follow(self, cloud: PointCloud2 | None) -> None:
        """Repeat this cloud in place of the last one, or none. Any thread may call this."""
        self._due = iter(()) if cloud is None else repeat(cloud, REPEATS)

    def _send(self) -> None:
        if (cloud := next(self._due, None)) is not None:
            self._publisher.publish(cloud)
