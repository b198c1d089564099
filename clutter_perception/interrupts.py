"""Ctrl-C and SIGTERM without a traceback, whenever they come. It imports nothing slow."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupted(BaseException):
    """Unlike KeyboardInterrupt, no library catches and reports it."""


def run_interruptibly(main: Callable[[], object]) -> None:
    """The first signal raises an exception, so that files being written are tidied. A second ends the process."""
    interrupted = False

    def handle_with(handler: Any) -> None:
        for number in SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, handler)

    def swallowed(_: Any) -> None:
        """The exception fell into a destructor or a callback of the compiler, where it stops nothing."""
        os.write(2, b"Aborted!\n")
        os._exit(1)

    def interrupt(*_: Any) -> None:
        nonlocal interrupted
        interrupted, sys.unraisablehook = True, swallowed
        handle_with(signal.SIG_DFL)
        raise Interrupted

    try:
        try:
            handle_with(interrupt)
            main()
        finally:
            handle_with(signal.SIG_DFL)
    except BaseException:  # an import that is interrupted may raise an error of its own
        if not interrupted:
            raise
    if interrupted:
        sys.unraisablehook = lambda _: None
        sys.exit("Aborted!")


@contextmanager
def children_ignoring_interrupts() -> Iterator[None]:
    """Processes that start within this ignore Ctrl-C from their first moment, and leave it to their parent.

    Keep it short, as the parent ignores Ctrl-C meanwhile too.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
