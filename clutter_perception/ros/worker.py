"""A thread with a queue of one: a newer job replaces the one that waits."""

import os
import threading
from collections.abc import Callable

Job = Callable[[], None]

# Fast DDS loses an image unless its own thread gets a core the moment the image arrives. Detection can wait that long.
_NICENESS = 5


class Worker:
    def __init__(self, first: Job = lambda: None) -> None:
        self._in_hand: Job | None = first
        self._waiting: Job | None = None
        self._stopping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def offer(self, job: Job) -> None:
        """An idle worker takes the job before it has woken: Fast DDS often delivers two frames in one instant."""
        with self._changed:
            if self._in_hand is None:
                self._in_hand = job
                self._changed.notify_all()
            else:
                self._waiting = job

    def hand_over(self, job: Job) -> None:
        """Wait until the worker is idle, so that no job is lost."""
        with self._changed:
            self._changed.wait_for(lambda: self._in_hand is None or self._stopping)
            self.offer(job)

    def stop(self, timeout: float) -> bool:
        """Whether the job in hand ended within `timeout` seconds."""
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self) -> None:
        os.nice(_NICENESS)  # on Linux, of this thread alone
        while not self._stopping and self._in_hand is not None:
            self._in_hand()
            with self._changed:
                self._in_hand, self._waiting = self._waiting, None
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._in_hand or self._stopping)
