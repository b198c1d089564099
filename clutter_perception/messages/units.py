"""Depth in a stated unit."""

import numpy as np

from ..frame import METRES_PER_MM, check_depth_unit, doubt_about_unit, to_metres

MM_PER_METRE = 1 / METRES_PER_MM
_SATURATED = np.iinfo(np.uint16).max
_ROUNDING_MM = 0.01  # above float32's error at 65 m


def checked_depth(depth: np.ndarray, scale: float | None, encoding: str) -> np.ndarray:
    """uint16 millimetres or float32 metres. Floats are metres, and integers have `scale` units a metre.

    With no `scale`, integers are taken for millimetres unless they look otherwise.
    """
    stated = scale is not None or depth.dtype.kind == "f"
    if depth.dtype != np.uint16 or scale not in (None, MM_PER_METRE):
        whole = depth.dtype.kind != "f"
        depth = _compact(to_metres(depth / (scale or MM_PER_METRE) * (depth != _SATURATED) if whole else depth))
    if stated and doubt_about_unit(depth):
        depth = to_metres(depth)  # floats are doubted only when they are far out
    check_depth_unit(depth, encoding)
    return depth


def _compact(metres: np.ndarray) -> np.ndarray:
    """uint16 millimetres where that loses nothing, so that the result does not depend on the file's format."""
    millimetres = np.minimum(metres, _SATURATED) * np.float32(MM_PER_METRE)
    whole = np.rint(millimetres)
    exact = whole.max() < _SATURATED and np.abs(millimetres - whole).max() <= _ROUNDING_MM
    return whole.astype(np.uint16) if exact else metres
