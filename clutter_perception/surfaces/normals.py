"""Surface normals from inverse depth."""

import numpy as np

from ..compiled import float32, int64, kernel
from .grid import CX, CY, FX, FY

# Inverse depth bends by less than this, per metre plus a share of itself, within a smooth surface.
_BEND_PER_M, _BEND_SHARE = float32(0.004), float32(0.005)
_ZERO, _HALF, _ONE, _TWO = float32(0), float32(0.5), float32(1), float32(2)


@kernel
def _smooth(values: np.ndarray, step: int) -> np.ndarray:
    """Average over opposite pairs in line with a cell. That keeps planes, creases and edges as they are."""
    smooth = values.copy()
    n = len(values) - 4 * step
    far_before, before, middle = values[:n], values[step : step + n], values[2 * step : 2 * step + n]
    after, far_after, out = values[3 * step : 3 * step + n], values[4 * step :], smooth[2 * step : 2 * step + n]
    for i in range(n):
        w = middle[i]
        limit = _BEND_PER_M + _BEND_SHARE * w
        inner, outer = before[i] + after[i], far_before[i] + far_after[i]
        use_inner = _ONE if abs(inner - _TWO * w) < limit else _ZERO
        use_outer = use_inner if abs(outer - _TWO * w) < limit else _ZERO
        mean = (w + use_inner * inner + use_outer * outer) / (_ONE + _TWO * (use_inner + use_outer))
        out[i] = mean if w > _ZERO else _ZERO
    return smooth


@kernel
def _slope(values: np.ndarray, step: int) -> np.ndarray:
    """The central difference, or at an edge the difference on the cell's own side."""
    slope = np.zeros(len(values), np.float32)
    n = len(values) - 2 * step
    before, middle, after, out = values[:n], values[step : step + n], values[2 * step :], slope[step : step + n]
    for i in range(n):
        back, ahead = middle[i] - before[i], after[i] - middle[i]
        lesser = back if abs(back) < abs(ahead) else ahead
        lesser = lesser if abs(lesser) < _HALF * middle[i] else _ZERO
        out[i] = _HALF * (back + ahead) if abs(back - ahead) < _BEND_PER_M + _BEND_SHARE * middle[i] else lesser
    return slope


@kernel
def estimate_normals(inverse_depth: np.ndarray, lens: np.ndarray) -> np.ndarray:
    """(3, h, w) float32 unit normals that face the camera."""
    h, w = inverse_depth.shape
    smooth = _smooth(_smooth(inverse_depth.ravel(), int64(1)), w)
    along, down = _slope(smooth, int64(1)), _slope(smooth, w)
    normals = np.empty((3, h, w), np.float32)
    fx, fy, cx, cy = float32(lens[FX]), float32(lens[FY]), float32(lens[CX]), float32(lens[CY])
    for v in range(h):
        row, du, dv = smooth[v * w : (v + 1) * w], along[v * w : (v + 1) * w], down[v * w : (v + 1) * w]
        nx, ny, nz = normals[0, v], normals[1, v], normals[2, v]
        for u in range(w):
            a, b = du[u] * fx, dv[u] * fy
            c = row[u] - du[u] * (float32(u) - cx) - dv[u] * (float32(v) - cy)
            scale = -_ONE / np.sqrt(a * a + b * b + c * c + float32(1e-12))
            nx[u], ny[u], nz[u] = a * scale, b * scale, c * scale
    return normals
