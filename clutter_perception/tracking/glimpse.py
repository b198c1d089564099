"""What is kept of the frame in which an object was first seen, to tell later whether there is more to see."""

from typing import NamedTuple

import numpy as np

from ..scene import Scene
from .anchors import new_share, sampling_stride

_NEW_SHARE = 0.1  # of a surface; noise makes less of it look new
_RELIT_RATIO = 1.25  # a camera's first frames are often badly exposed


class Glimpse(NamedTuple):
    metres: np.ndarray  # at the sampling stride
    lightness: float

    @classmethod
    def of(cls, scene: Scene, metres: np.ndarray) -> "Glimpse":
        stride = sampling_stride(metres)
        return cls(metres[::stride, ::stride].copy(), scene.lightness)


def shows_more(scene: Scene, id: int, metres: np.ndarray, earlier: Glimpse) -> bool:
    """Whether a cuboid of this scene is seen in another light, or has surface that the glimpse lacks."""
    darker, lighter = sorted((scene.lightness, earlier.lightness))
    return lighter > _RELIT_RATIO * darker or new_share(scene.instances, id, metres, earlier.metres) > _NEW_SHARE
