from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from clutter_perception.threads import allowed_threads, in_halves, using_threads


def threads_of_a_detection():
    with using_threads(2):
        return allowed_threads()


@pytest.mark.parametrize(("cores", "alone", "together"), [(1, 1, 1), (2, 2, 1), (4, 2, 2)])
def test_detections_that_run_at_once_share_the_cores(monkeypatch, cores, alone, together):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores))
    with using_threads(2), ThreadPoolExecutor(1) as other:
        assert other.submit(threads_of_a_detection).result() == together
        assert allowed_threads() == alone
    assert allowed_threads() == 1


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rows", [1, 2, 7])
def test_halves_cover_each_row_once(threads, rows):
    def visit(counts, first, end):
        counts[first:end] += 1

    with using_threads(threads):
        in_halves(visit, rows, visits := np.zeros(rows))()
    assert visits.tolist() == [1] * rows
