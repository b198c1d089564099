import itertools
import threading

import pytest

from clutter_perception import ClutterError
from clutter_perception.io.batch import Batch


def test_failed_frames_are_reported_and_the_rest_keep_their_order(capsys):
    def work(item):
        if item == 2:
            raise ClutterError("two is bad")
        return 12 // item

    batch = Batch(2)
    assert list(batch.run("test", lambda: work, [1, 2, 3, 0, ClutterError("unreadable"), 4])) == [12, 4, 3]
    lines = capsys.readouterr().err.splitlines()
    assert [word in line for word, line in zip(("two", "ZeroDivision", "unreadable"), lines, strict=True)] == [True] * 3
    with pytest.raises(ClutterError, match="3 of 6 frames failed"):
        batch.finish()


def test_workers_run_side_by_side_and_each_has_its_own_state():
    together = threading.Barrier(2, timeout=30)

    def make_worker():
        state = object()
        return lambda _: (together.wait(), state)[1]

    assert len(set(Batch(2).run("test", make_worker, range(8)))) == 2


def test_an_endless_source_is_read_only_a_little_ahead():
    source = itertools.count()
    results = Batch(2).run("test", lambda: abs, source)
    assert list(itertools.islice(results, 5)) == list(range(5))
    results.close()
    assert next(source) < 15


def test_a_source_that_breaks_off_keeps_its_earlier_frames():
    def source(count):
        yield from range(count)
        raise ClutterError("cut short")

    batch = Batch(2)
    assert (list(batch.run("test", lambda: abs, source(3))), batch.failed) == ([0, 1, 2], 1)
    with pytest.raises(ClutterError, match="cut short"):
        list(batch.run("test", lambda: abs, source(0)))


def test_a_worker_that_cannot_start_ends_the_batch():
    def make_worker():
        raise ClutterError("bad model")

    with pytest.raises(ClutterError, match="bad model"):
        list(Batch(2).run("test", make_worker, range(9)))
