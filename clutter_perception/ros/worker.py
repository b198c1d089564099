"""A thread with a queue of one: a newer job replaces the one that waits."""

import os
import threading
from collections.abc import Callable

Job = Callable[[], None]

# Fast DDS loses an image unless its own thread gets a core the moment the image arrives. Detection can wait that long.
_NICENESS = 5


class Worker:
    def __init__(self, first: Job) -> None:
        self._waiting: Job | None = None
        self._stopping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, args=(first,), name="detector", daemon=True)
        self._thread.start()

    def offer(self, job: Job) -> None:
        with self._changed:
            self._waiting = job
            self._changed.notify()

    def stop(self, timeout: float) -> bool:
        """Whether the job in hand ended within `timeout` seconds."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self, job: Job | None) -> None:
        os.nice(_NICENESS)  # on Linux, of this thread alone
        while job is not None:
            job()
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                job, self._waiting = None if self._stopping else self._waiting, None
