"""The sensor's noise, and the tolerances that follow from it. Each takes a depth, or an array of them, in metres."""

from typing import Any

from ..compiled import float32, formula

_NOISE_M, _NOISE_PER_M = 0.001, 0.0015
_SURFACE_SHARE = 0.005  # of the depth
MARGIN_M, MARGIN_PER_DEPTH = 0.01, 0.01


@formula
def depth_noise(z: Any) -> Any:
    """A Kinect's error."""
    return _NOISE_M + _NOISE_PER_M * z * z


@formula
def surface_tolerance(z: Any) -> Any:
    """How far from a surface its readings may lie."""
    return 2 * depth_noise(z) + _SURFACE_SHARE * z


@formula
def margin(z: Any) -> Any:
    """How far outside a cuboid a point may lie, and still be held by it."""
    return float32(MARGIN_M) + float32(MARGIN_PER_DEPTH) * z
