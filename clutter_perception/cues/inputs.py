"""The network's inputs. Training and detection both make them here, so a change here needs a new network."""

import cv2
import numpy as np

from ..compiled import float32, kernel
from ..model.network import GEOMETRY_CHANNELS

NORMAL, RELIEF, MEASURED, DISTANCE = slice(0, 3), slice(3, 5), 5, 6  # the channels of the geometry

# ImageNet's, which the pretrained layers expect.
_COLOUR_MEAN = np.array([123.7, 116.3, 103.5], np.float32)[:, None, None]
_COLOUR_SCALE = 1 / np.array([58.4, 57.1, 57.4], np.float32)[:, None, None]
_WINDOWS = (3, 9, 45)  # cells: for normals, and for the two scales of relief
_HALF_RELIEF = (1.0, 6.0)  # the rise above the surroundings, in cell widths, that gives half the largest input


def colour_input(rgb: np.ndarray) -> np.ndarray:
    """(h, w, 3) uint8 to (3, h, w) float32."""
    colour = np.array(cv2.split(rgb), np.float32)
    colour -= _COLOUR_MEAN
    colour *= _COLOUR_SCALE
    return colour


def geometry_input(inverse_depth: np.ndarray, lens: np.ndarray) -> np.ndarray:
    """(7, h, w) float32 from (h, w) float32 inverse depth (0 for no reading) and fx, fy, cx, cy in cells.

    Normals and relief are the same for a scene of any size. Only the distance channel tells how large it is.
    """
    measured = (inverse_depth > 0).astype(np.float32)
    means = []
    for side in _WINDOWS:
        total, share = (cv2.blur(image, (side, side)) for image in (inverse_depth, measured))
        means.append(total / np.maximum(share, np.float32(0.5 / side**2)))
    smooth = cv2.copyMakeBorder(means[0], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return _geometry(inverse_depth, smooth, means[1], means[2], np.asarray(lens, np.float32))


@kernel
def _geometry(
    inverse_depth: np.ndarray, smooth: np.ndarray, near_mean: np.ndarray, wide_mean: np.ndarray, lens: np.ndarray
) -> np.ndarray:
    """`smooth` has a border of one cell. It is positive next to every reading."""
    h, w = inverse_depth.shape
    out = np.empty((GEOMETRY_CHANNELS, h, w), np.float32)
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    zero, half, one, two, tiny = float32(0), float32(0.5), float32(1), float32(2), float32(1e-12)
    for v in range(h):  # short loops, so that each vectorises
        row, above, middle, below = inverse_depth[v], smooth[v], smooth[v + 1], smooth[v + 2]
        nx, ny, nz = out[0, v], out[1, v], out[2, v]
        for u in range(w):
            du, dv = half * (middle[u + 2] - middle[u]), half * (below[u + 1] - above[u + 1])
            a, b, c = du * fx, dv * fy, middle[u + 1] - du * (float32(u) - cx) - dv * (float32(v) - cy)
            scale = (-two if row[u] > zero else zero) / np.sqrt(a * a + b * b + c * c + tiny)
            nx[u], ny[u], nz[u] = a * scale, b * scale, c * scale
        for k in range(2):
            mean, relief, gain = wide_mean[v] if k else near_mean[v], out[3 + k, v], fx / float32(_HALF_RELIEF[k])
            for u in range(w):
                rise = (row[u] - mean[u]) * gain
                relief[u] = two * rise / (row[u] + abs(rise) + tiny) if row[u] > zero else zero
        measured, distance = out[MEASURED, v], out[DISTANCE, v]
        for u in range(w):
            measured[u] = one if row[u] > zero else zero
            distance[u] = two * (one - row[u]) / (one + row[u]) * measured[u]
    return out
