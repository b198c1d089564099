"""What the detector says about one frame."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from .geometry.cuboid import Cuboid, Vector

SolverStatus = Literal["optimal", "work_limit", "time_limit", "approximate"]


@dataclass(frozen=True, eq=False)
class Scene:
    """Cuboids in the optical frame, and three images of the input's size.

    A pixel with a reading in the depth range is owned by one cuboid, which holds its point, or is clutter.
    """

    cuboids: list[Cuboid]
    clutter: np.ndarray  # (H, W) bool
    instances: np.ndarray  # (H, W) uint16: the id of the owning cuboid, 0 for none
    up: Vector = (0.0, -1.0, 0.0)  # as given, or else as estimated
    solver: SolverStatus = "optimal"  # "optimal" means that the gap was proved
    seconds: dict[str, float] = field(default_factory=dict)  # time per stage, in order
    lightness: float = 0.0  # of the colour image, from 0 to 255; the tracker watches it
    # (H, W) bool: something stands here that depth does not measure, such as glass or a thing too near
    unknown: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), bool))
    last_seen: dict[int, float] = field(default_factory=dict)  # from a tracker: the stamp of each id's last sighting

    def __post_init__(self) -> None:
        if not self.unknown.size:
            object.__setattr__(self, "unknown", np.zeros(self.clutter.shape, bool))
