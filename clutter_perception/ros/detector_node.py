"""The `detector_node` command."""

import ctypes
from contextlib import suppress
from typing import Any

from .running import run_node

_M_ARENA_MAX = -8  # from glibc's malloc.h


def _create() -> Any:
    from .node import DetectorNode  # slow, so it waits until Ctrl-C is handled

    return DetectorNode()


def main() -> None:
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # or each thread would keep a frame's worth of memory for itself
    run_node(_create)


if __name__ == "__main__":
    main()
