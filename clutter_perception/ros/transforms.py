"""Poses from TF. Only a node with a `target_frame` or a robot needs tf2_ros."""

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time

from ..errors import ClutterError
from ..geometry.pose import Pose
from ..messages.pairing import NANOSECONDS
from ..messages.poses import pose_from_transform

_JUMP_BACK_NS = NANOSECONDS


class Transforms:
    def __init__(self, node: Node) -> None:
        try:
            import tf2_ros
        except ImportError as error:
            raise ClutterError(f"target_frame needs tf2_ros, which cannot be imported: {error}") from error
        self._failure = tf2_ros.TransformException
        self._buffer = tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        self._last_ns = 0

    def look_up(self, target: str, source: str, stamp_ns: int, timeout: float) -> Pose:
        """The transform from `source` to `target` at a stamp, or the latest for 0.

        Transforms arrive in the executor's thread, so only another thread can wait for one with a `timeout`.
        """
        if 0 < stamp_ns < self._last_ns - _JUMP_BACK_NS:
            self._buffer.clear()  # a bag has looped, and TF ignores transforms much older than its newest
        self._last_ns = stamp_ns or self._last_ns
        try:
            found = self._buffer.lookup_transform(
                target, source.lstrip("/"), Time(nanoseconds=stamp_ns), Duration(nanoseconds=int(timeout * NANOSECONDS))
            ).transform
        except self._failure as error:
            raise ClutterError(
                f"no transform from {source!r} to {target!r} at {stamp_ns / NANOSECONDS:.3f} s, "
                f"so the frame is dropped: {' '.join(str(error).split())}"
            ) from error
        return pose_from_transform(found)
