"""The workspace and exclusion boxes.

Exclusions apply before detection, as a self-filter does. The workspace applies after it: the detector needs the
table and the walls around the objects, and an object on the border keeps its whole cuboid.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import ClutterError
from ..frame import to_metres
from ..geometry.boxes import Boxes
from ..geometry.camera import Camera
from ..geometry.cuboid import to_boxes
from ..geometry.pose_argument import PoseLike, to_pose
from ..scene import Scene
from .hulls import Hulls

BOX_FORMAT = "x_min, y_min, z_min, x_max, y_max, z_max in metres"
_UNLIMITED_M = 1000.0
EVERYWHERE = (-_UNLIMITED_M,) * 3 + (_UNLIMITED_M,) * 3


class Workspace:
    """`bounds` is one box and `exclusions` any number, in the fixed frame. Each is its least and greatest corner.

    A `pose` leads from the optical frame to the fixed one.
    """

    def __init__(self, bounds: Sequence[float] = EVERYWHERE, exclusions: Sequence[float] = ()) -> None:
        if np.size(bounds) != len(EVERYWHERE):
            raise ClutterError(f"workspace must be six numbers, {BOX_FORMAT}, not {list(bounds)}")
        self._space, self.exclusions = _boxes("workspace", bounds), _boxes("exclusions", exclusions)
        if not len(self._space):
            raise ClutterError(f"workspace {list(bounds)} has no volume, so nothing would be published")

    def excluded(self, depth: np.ndarray, camera: Camera, pose: PoseLike = None) -> np.ndarray:
        """(H, W) bool: the readings inside the exclusion boxes, for `detect_ignoring`."""
        if not len(self.exclusions):
            return np.zeros(depth.shape, bool)
        metres, boxes = to_metres(depth), self.exclusions.transformed(to_pose(pose).inverse())
        return np.asarray(Hulls.of(boxes).pixels(metres, camera) & (metres > 0))

    def crop(self, scene: Scene, depth: np.ndarray, camera: Camera, pose: PoseLike = None) -> Scene:
        """The cuboids that reach into the workspace, and the clutter inside it.

        An object centred in an exclusion box would enclose the robot, so what is seen of it becomes clutter.
        """
        limited = self._space.half.min() < _UNLIMITED_M
        if not (limited or len(self.exclusions)):
            return scene
        pose = to_pose(pose)
        boxes = to_boxes(scene.cuboids).transformed(pose)
        on_robot = (self.exclusions.outside(boxes.center) < 0).any(axis=0)
        dropped = on_robot & np.array([cuboid.kind == "object" for cuboid in scene.cuboids], bool)
        dropped |= boxes.shared_volume(self._space[0]) <= 0
        scene = scene.without([cuboid.id for cuboid, drop in zip(scene.cuboids, dropped, strict=True) if drop])
        if not limited:
            return scene
        space = Hulls.of(self._space.transformed(pose.inverse()))
        return replace(scene, clutter=scene.clutter & space.pixels(to_metres(depth) * scene.clutter, camera))


def _boxes(name: str, numbers: Sequence[float]) -> Boxes:
    """Boxes without volume are left out."""
    values = np.ravel(numbers)
    if values.dtype.kind not in "iuf" or values.size % len(EVERYWHERE) or not np.isfinite(values).all():
        raise ClutterError(f"{name} takes six finite numbers a box, {BOX_FORMAT}, not {list(numbers)}")
    low, high = values.reshape(-1, 2, 3).transpose(1, 0, 2)
    if (low > high).any():
        raise ClutterError(f"{name} has a minimum above its maximum in {values.tolist()}; the order is {BOX_FORMAT}")
    solid = (high > low).all(axis=1)
    return Boxes.from_bounds(np.eye(3), low[solid], high[solid])
