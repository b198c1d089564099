"""Work on many frames: in parallel, in constant memory, and past the frames that fail."""

import multiprocessing
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeVar

from tqdm import tqdm

from ..errors import ClutterError
from ..interrupts import children_ignoring_interrupts

Item = TypeVar("Item")
Result = TypeVar("Result")

_QUEUED_PER_WORKER = 3
_worker = threading.local()


def _start(make_worker: Callable[[], Any]) -> None:
    _worker.make, _worker.work = make_worker, None


def _attempt(item: Any) -> Any:
    """A fault in making the worker is raised and ends the batch; one in a frame is returned."""
    if isinstance(item, ClutterError):
        return item
    _worker.work = _worker.work or _worker.make()
    try:
        return _worker.work(item)
    except ClutterError as error:
        return error
    except Exception as error:
        return ClutterError(f"frame {getattr(item, 'name', item)}: unexpected {error!r}")


def _in_order(pool: Executor, items: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Unlike joblib, it draws the items in the caller's thread, to which an sqlite3 bag is tied."""
    queue: deque[Future[Any]] = deque()
    try:
        for item in items:
            with children_ignoring_interrupts() if isinstance(pool, ProcessPoolExecutor) else nullcontext():
                queue.append(pool.submit(_attempt, item))  # which starts a worker, if one is lacking
            if len(queue) >= ahead:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _then_fault(items: Iterable[Item]) -> Iterator[Item | ClutterError]:
    """A source that breaks off, such as a bag cut short, still has its earlier frames answered."""
    started = False
    try:
        for item in items:
            started = True
            yield item
    except ClutterError as error:
        if not started:
            raise
        yield error


class Batch:
    """Counts frames over any number of runs. Each fault is printed as it happens, and `finish` sums them up."""

    def __init__(self, workers: int) -> None:
        self.workers, self.done, self.failed = workers, 0, 0

    def run(
        self,
        label: str,
        make_worker: Callable[[], Callable[[Item], Result]],
        items: Iterable[Item | ClutterError],
        processes: bool = False,
    ) -> Iterator[Result]:
        """The results of the items that did not fail, in order. Each thread or process makes one worker."""
        start: dict[str, Any] = {"initializer": _start, "initargs": (make_worker,)}
        pool = (
            ProcessPoolExecutor(self.workers, multiprocessing.get_context("spawn"), **start)
            if processes
            else ThreadPoolExecutor(self.workers, **start)
        )
        with tqdm(
            desc=label, total=len(items) if isinstance(items, Sized) else None, unit="frame", disable=None
        ) as bar:
            for result in _in_order(pool, _then_fault(items), _QUEUED_PER_WORKER * self.workers):
                bar.update()
                if isinstance(result, ClutterError):
                    self.failed += 1
                    bar.write(f"Skipped: {result}", sys.stderr)
                else:
                    self.done += 1
                    yield result

    def finish(self) -> None:
        if self.failed:
            raise ClutterError(f"{self.failed} of {self.done + self.failed} frames failed")
