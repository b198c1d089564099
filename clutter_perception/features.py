"""Features are named columns, so that a model file can be checked against the code."""

import sys
from collections.abc import Sequence
from functools import cache

import numpy as np

Table = dict[str, np.ndarray]


def named(names: Sequence[str], columns: np.ndarray, prefix: str = "") -> Table:
    """(F, N) columns as a table."""
    return dict(zip(_prefixed(prefix, tuple(names)), columns, strict=True))


@cache
def _prefixed(prefix: str, names: tuple[str, ...]) -> list[str]:
    return [sys.intern(prefix + name) for name in names]


def stacked(table: Table, names: Sequence[str]) -> np.ndarray:
    """(F, N) float32 columns, in the order of `names`."""
    return np.array([table[name] for name in names], np.float32)


def compact(table: Table) -> Table:
    """The same in float32, for keeping many."""
    return {name: column.astype(np.float32) for name, column in table.items()}


def log_odds(probability: np.ndarray, floor: float = 1e-4) -> np.ndarray:
    probability = np.clip(probability, floor, 1 - floor)
    return np.asarray(np.log(probability / (1 - probability)))
