"""What the detector says about one frame."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from .geometry.cuboid import Cuboid, Vector, to_boxes, to_cuboids
from .geometry.pose_argument import PoseLike, to_pose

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
    # (H, W) bool: something stands here that depth does not measure, such as glass or a thing too near
    unknown: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), bool))
    last_seen: dict[int, float] = field(default_factory=dict)  # from a tracker: the stamp of each id's last sighting

    def __post_init__(self) -> None:
        if not self.unknown.size:
            object.__setattr__(self, "unknown", np.zeros(self.clutter.shape, bool))

    def cuboids_in(self, pose: PoseLike) -> list[Cuboid]:
        """The cuboids in the frame that `pose`, a 4x4 matrix or a Pose, leads to from the optical frame."""
        labels = [(cuboid.id, cuboid.kind, cuboid.score) for cuboid in self.cuboids]
        return to_cuboids(labels, to_boxes(self.cuboids).transformed(to_pose(pose)))

    def pixels_of(self, ids: Collection[int]) -> np.ndarray:
        """(H, W) bool: what these cuboids own."""
        chosen = np.zeros(np.iinfo(np.uint16).max + 1, bool)
        chosen[list(ids)] = True
        return chosen.take(self.instances)

    def without(self, ids: Collection[int]) -> "Scene":
        """What these cuboids owned becomes clutter."""
        if not ids:
            return self
        freed, kept = self.pixels_of(ids), [cuboid for cuboid in self.cuboids if cuboid.id not in ids]
        last_seen = {id: stamp for id, stamp in self.last_seen.items() if id not in ids}
        return replace(
            self, cuboids=kept, instances=self.instances * ~freed, clutter=self.clutter | freed, last_seen=last_seen
        )
