"""The life of a node's process: one line for a known error, and a quiet end on Ctrl-C or SIGTERM."""

import signal
import sys
from collections.abc import Callable
from typing import Any

from ..errors import ClutterError
from ..interrupts import SIGNALS

_STOP_CHECK_S = 0.5  # Python runs a signal handler only once the executor's wait returns


def run_node(create: Callable[[], Any]) -> None:
    """Spin until a signal comes. ROS is still up while the node is destroyed, so it may publish a last message."""
    signals: list[int] = []
    for number in SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    import rclpy  # slow, so it waits until Ctrl-C is handled
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node, executor = create(), SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not signals:
                executor.spin_once(timeout_sec=_STOP_CHECK_S)
        finally:
            node.destroy_node()
    except ClutterError as error:
        sys.exit(f"error: {error}")
    finally:
        rclpy.try_shutdown()
        for number in SIGNALS:  # launch repeats a terminal's Ctrl-C
            signal.signal(number, signal.SIG_IGN)
