"""Sums over a region's cells: its moments, and the paper's six cues as finite-dimensional kernel descriptors."""

import numpy as np

from ..compiled import float32, kernel, uint32, uint64
from ..geometry.planes import COUNT, MOMENTS, XX, XY, XZ, YY, YZ, ZZ, X, Y, Z
from .grid import CX, CY, FX, FY

CUES = ("image_gradient", "depth_gradient", "colour", "normal", "lbp", "self_similarity")
_BINS = 4
CUE_NAMES = tuple(f"{cue}_{level}" for cue in CUES for level in range(_BINS))

# The columns after the moments.
NORMAL, LAB = MOMENTS, MOMENTS + 3
LAB_SQUARED, OPEN_BORDER, HISTOGRAMS = LAB + 3, LAB + 4, LAB + 5
SUMS = HISTOGRAMS + len(CUE_NAMES)

_CUE_COUNT = len(CUES)
# Where each cue passes from one bin to the next.
_LIGHTNESS_STEPS = (float32(5), float32(14), float32(40))
_DEPTH_STEP_SHARES = (float32(0.008), float32(0.025), float32(0.08))
_CHROMAS = (float32(6), float32(16), float32(36))
_NORMAL_CHANGES = (float32(0.25), float32(0.6), float32(1.3))
_LBP_CONTRAST, _SIMILAR_LIGHTNESS, _NEUTRAL = float32(4), float32(8), float32(128)
_SIMILARITY_CELLS = 3


@kernel
def _bin(value: float, limits: tuple[float, float, float]) -> int:
    return (value > limits[0]) + (value > limits[1]) + (value > limits[2])


@kernel
def _embed(inverse_depth: np.ndarray, lab: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(6, h * w) bin of each cue at each cell. Loops over the flat image vectorise."""
    w, cells = uint64(inverse_depth.shape[1]), uint64(inverse_depth.size)
    near, colour, normal = inverse_depth.ravel(), lab.reshape(3, -1), normals.reshape(3, -1)
    light, one, reach = colour[0], uint64(1), uint64(_SIMILARITY_CELLS)
    bins = np.zeros((_CUE_COUNT, inverse_depth.size), np.uint8)
    first = reach * w
    inner = cells - first - first
    for k in range(inner):
        i = first + uint64(k)
        here = light[i]
        bins[0, i] = _bin(abs(light[i + one] - light[i - one]) + abs(light[i + w] - light[i - w]), _LIGHTNESS_STEPS)
        bright = here + _LBP_CONTRAST
        brighter = (light[i + one] > bright) + (light[i - one] > bright) + (light[i + w] > bright)
        bins[4, i] = min(brighter + (light[i - w] > bright), _BINS - 1)
        unlike = (abs(light[i + reach] - here) > _SIMILAR_LIGHTNESS) + (
            abs(light[i - reach] - here) > _SIMILAR_LIGHTNESS
        )
        unlike += (abs(light[i + first] - here) > _SIMILAR_LIGHTNESS) + (
            abs(light[i - first] - here) > _SIMILAR_LIGHTNESS
        )
        bins[5, i] = min(unlike, _BINS - 1)
    for k in range(inner):
        i = first + uint64(k)
        across = abs(near[i + one] - near[i - one]) if min(near[i + one], near[i - one]) > 0 else float32(0)
        down = abs(near[i + w] - near[i - w]) if min(near[i + w], near[i - w]) > 0 else float32(0)
        bins[1, i] = _bin((across + down) / (near[i] + float32(1e-6)), _DEPTH_STEP_SHARES)
        bins[2, i] = _bin(abs(colour[1, i] - _NEUTRAL) + abs(colour[2, i] - _NEUTRAL), _CHROMAS)
    for k in range(inner):
        i = first + uint64(k)
        change = float32(0)
        for c in range(3):
            change += abs(normal[c, i + one] - normal[c, i - one]) + abs(normal[c, i + w] - normal[c, i - w])
        bins[3, i] = _bin(change, _NORMAL_CHANGES)
    return bins


@kernel
def describe(
    labels: np.ndarray, count: int, inverse_depth: np.ndarray, lens: np.ndarray, lab: np.ndarray, normals: np.ndarray
) -> np.ndarray:
    """(count, SUMS) sums, which add up when regions merge."""
    h, w = labels.shape
    bins = _embed(inverse_depth, lab, normals)
    sums, histograms = np.zeros((count, SUMS)), np.zeros((count, _CUE_COUNT * _BINS), np.int32)
    per_column, per_row, cx, cy = 1 / lens[FX], 1 / lens[FY], lens[CX], lens[CY]
    for v in range(h):
        for u in range(w):
            if labels[v, u] < 0:
                continue
            label = uint32(labels[v, u])
            z = 1.0 / inverse_depth[v, u]
            x, y = (u - cx) * per_column * z, (v - cy) * per_row * z
            for column, value in (
                (COUNT, 1.0),
                (X, x),
                (Y, y),
                (Z, z),
                (XX, x * x),
                (XY, x * y),
                (XZ, x * z),
                (YY, y * y),
                (YZ, y * z),
                (ZZ, z * z),
            ):
                sums[label, column] += value
            squared = float32(0)
            for c in range(3):
                sums[label, NORMAL + c] += normals[c, v, u]
                sums[label, LAB + c] += lab[c, v, u]
                squared += lab[c, v, u] ** 2
            sums[label, LAB_SQUARED] += squared
            for cue in range(_CUE_COUNT):
                histograms[label, uint32(cue * _BINS + bins[cue, uint32(v * w + u)])] += 1
    for label in range(count):
        for column in range(_CUE_COUNT * _BINS):
            sums[label, HISTOGRAMS + column] = histograms[label, column]
    return sums
