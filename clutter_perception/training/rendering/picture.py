"""What a perfect camera sees."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: np.ndarray  # (H, W, 3) uint8
    depth: np.ndarray  # (H, W) float32 metres
    body: np.ndarray  # (H, W) the index of the body that each pixel shows, or -1
    areas: np.ndarray  # (bodies,) the share of the image that shows each body
    shares: np.ndarray  # (bodies,) roughly which share of each body's outline is seen
    dropout: np.ndarray  # (H, W) float32 from 0 to 1: how badly each pixel reflects a depth camera's light
    glass: np.ndarray  # (H, W) bool
    behind_glass: np.ndarray  # like `depth`, with the glass taken away

    def paint(self, values: np.ndarray) -> np.ndarray:
        """An image of one value for each body, and of 0 where there is none."""
        return np.append(values, values.dtype.type(0)).take(self.body)
