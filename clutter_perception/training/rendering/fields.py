"""Tiles of random noise, made once. Reading one at a random offset is far cheaper than drawing fresh numbers."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

TILE_PX = 512
WRAP = TILE_PX - 1  # `index & WRAP` stays on the tile
WHITE, FINE, MEDIUM, COARSE = range(4)
_SIGMAS_PX = (0.0, 1.1, 4.0, 14.0)


def smooth_noise(rng: np.random.Generator, side: int, sigma: float | tuple[float, float]) -> np.ndarray:
    """A square that repeats without a seam, with mean 0 and deviation 1."""
    field = gaussian_filter(rng.standard_normal((side, side), np.float32), sigma, mode="wrap")
    return np.asarray((field - field.mean()) / field.std())


@cache
def noise_tiles() -> np.ndarray:
    """(4, TILE_PX, TILE_PX) float32, from WHITE to COARSE."""
    rng = np.random.default_rng(0)
    return np.stack([smooth_noise(rng, TILE_PX, sigma) for sigma in _SIGMAS_PX])
