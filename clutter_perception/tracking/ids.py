"""Ids that fit a 16-bit instance image."""

from collections.abc import Container

MAX_ID = 65535


def next_free_id(last: int, taken: Container[int]) -> int:
    """Count upwards and wrap round, so that a freed id rests as long as it can."""
    candidate = last % MAX_ID + 1
    while candidate in taken:
        candidate = candidate % MAX_ID + 1
    return candidate
