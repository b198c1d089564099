"""What the camera saw at a point in space."""

import numpy as np

from ..compiled import kernel, uint32
from ..geometry.box_kernels import Box, point_at
from ..geometry.noise import surface_tolerance
from .grid import CX, CY, FX, FY

EMPTY, SURFACE, HIDDEN, UNSEEN = range(4)
_NEAREST_M = 0.05


@kernel
def visibility(inverse_depth: np.ndarray, lens: np.ndarray, x: float, y: float, z: float, tolerance: float) -> int:
    """UNSEEN is out of view or without a reading. A reading within `tolerance` of the point is a SURFACE."""
    per_depth = 1 / max(z, _NEAREST_M)
    u, v = lens[FX] * x * per_depth + lens[CX] + 0.5, lens[FY] * y * per_depth + lens[CY] + 0.5
    in_view = (z > _NEAREST_M) & (u >= 0) & (u < inverse_depth.shape[1]) & (v >= 0) & (v < inverse_depth.shape[0])
    near = inverse_depth[uint32(v if in_view else 0.0), uint32(u if in_view else 0.0)]
    state = (near * (z + tolerance) > 1) + (near * (z - tolerance) > 1)
    return state if in_view & (near > 0) else UNSEEN


@kernel
def section_visibility(
    inverse_depth: np.ndarray, lens: np.ndarray, box: Box, axis: int, level: float, steps: int, shares: np.ndarray
) -> None:
    """Set `shares` to how much of a cross-section is EMPTY, SURFACE, HIDDEN and UNSEEN.

    The section lies across `axis`, at `level` half sizes from the centre.
    """
    tolerance = surface_tolerance(box.center[2])
    for state in range(4):
        shares[state] = 0
    for i in range(steps):
        for j in range(steps):
            s, t = (2 * i + 1) / steps - 1, (2 * j + 1) / steps - 1
            a, b, c = (level, s, t) if axis == 0 else (s, level, t) if axis == 1 else (s, t, level)
            x, y, z = point_at(box, a, b, c)
            shares[uint32(visibility(inverse_depth, lens, x, y, z, tolerance))] += 1 / (steps * steps)
