"""The cap on the libraries' thread pools. This package's own loops run on the caller's thread."""

from functools import lru_cache

import cv2
from threadpoolctl import threadpool_limits


@lru_cache(maxsize=1)
def limit_threads(threads: int) -> None:
    """For the whole process, as the pools are."""
    cv2.setNumThreads(threads)
    threadpool_limits(1, user_api="blas")  # no product here is large enough to gain, and idle BLAS threads spin
