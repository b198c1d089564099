"""What the robot holds, and where, from moveit_msgs AttachedCollisionObject messages. No ROS imports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import ClutterError
from ..geometry.boxes import CENTER, HALF
from ..tracking.view import moved_boxes
from .planning_scene_sync import Placed

# (target frame, source frame) to the 4x4 transform. Raises ClutterError if there is none.
LookUp = Callable[[str, str], np.ndarray]

_BOX, _SPHERE, _CYLINDER, _CONE = 1, 2, 3, 4  # shape_msgs/SolidPrimitive


@dataclass(frozen=True)
class _Held:
    link: str
    boxes: np.ndarray | None  # (N, 5, 3) bounds in the link's frame; None if unknown


def pose_matrix(pose: Any) -> np.ndarray:
    """A geometry_msgs/Pose as 4x4. MoveIt takes a zero quaternion for no rotation."""
    position, turn = pose.position, pose.orientation
    values = np.array([position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w])
    if not np.isfinite(values).all():
        raise ClutterError(f"a pose is not finite: {values.tolist()}")
    matrix = np.eye(4)
    matrix[:3, 3] = values[:3]
    if np.linalg.norm(values[3:]):
        matrix[:3, :3] = Rotation.from_quat(values[3:]).as_matrix()
    return matrix


def box_at(pose: np.ndarray, size: Any, center: Any = (0.0, 0.0, 0.0)) -> np.ndarray:
    """The (5, 3) box with these full side lengths, and this centre in the pose's frame."""
    box = np.eye(5, 3)
    box[CENTER], box[HALF] = center, np.divide(size, 2)
    if not (np.isfinite(box).all() and (box[HALF] >= 0).all()):
        raise ClutterError(f"a box has the size {list(size)}")
    return np.asarray(moved_boxes(box[None], pose)[0])


class HeldObjects:
    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}

    @property
    def ids(self) -> set[str]:
        return set(self._held)

    def attach(self, message: Any, world: Mapping[str, Placed], look_up: LookUp, append: bool = False) -> None:
        """A message without shapes takes the object of that id from the `world`."""
        item, link = message.object, message.link_name
        boxes: np.ndarray | None = None
        try:
            if item.primitives or item.meshes or item.planes:
                boxes = _moved(_bounds(item), link, item.header.frame_id or link, look_up)
            elif item.id in world and world[item.id].frame:
                boxes = _moved(world[item.id].box[None], link, world[item.id].frame, look_up)
            elif item.id in self._held:
                return
        except ClutterError:
            pass  # `boxes_in` reports it, for as long as it lasts
        if append and item.id in self._held and boxes is not None:
            earlier = self._held[item.id].boxes
            boxes = None if earlier is None else np.concatenate([earlier, boxes])
        self._held[item.id] = _Held(link, boxes)

    def release(self, id: str = "", link: str = "") -> list[str]:
        """An empty id or link matches all, as in MoveIt. Returns the ids that are back in the world."""
        ids = [key for key, held in self._held.items() if id in ("", key) and link in ("", held.link)]
        for key in ids:
            del self._held[key]
        return ids

    def boxes_in(self, frame: str, look_up: LookUp) -> list[np.ndarray]:
        """Boxes that bound everything held. Raises ClutterError if a place is unknown."""
        boxes: list[np.ndarray] = []
        for id, held in self._held.items():
            if held.boxes is None:
                raise ClutterError(f"the shape or place of {id!r} on {held.link} is unknown")
            boxes.extend(_moved(held.boxes, frame, held.link, look_up))
        return boxes


def _moved(boxes: np.ndarray, target: str, source: str, look_up: LookUp) -> np.ndarray:
    return boxes if target == source else moved_boxes(boxes, look_up(target, source))


def _bounds(item: Any) -> np.ndarray:
    """(N, 5, 3): a box round each shape of a CollisionObject, in its header's frame."""
    if item.planes:
        raise ClutterError("a plane has no bounds")
    boxes = []
    for shapes, poses, extent in (
        (item.primitives, item.primitive_poses, _primitive_extent),
        (item.meshes, item.mesh_poses, _mesh_extent),
    ):
        for index, shape in enumerate(shapes):
            boxes.append(box_at(pose_matrix(poses[index]) if index < len(poses) else np.eye(4), *extent(shape)))
    return moved_boxes(np.array(boxes), pose_matrix(item.pose))


def _primitive_extent(primitive: Any) -> tuple[Any, Any]:
    """Size and centre."""
    lengths = list(primitive.dimensions)
    if primitive.type == _BOX and len(lengths) == 3:
        return lengths, 0.0
    if primitive.type == _SPHERE and lengths:
        return [2 * lengths[0]] * 3, 0.0
    if primitive.type in (_CYLINDER, _CONE) and len(lengths) >= 2:
        return [2 * lengths[1], 2 * lengths[1], lengths[0]], 0.0
    raise ClutterError(f"a primitive of type {primitive.type} has the dimensions {lengths}")


def _mesh_extent(mesh: Any) -> tuple[Any, Any]:
    if not mesh.vertices:
        raise ClutterError("a mesh is empty")
    vertices = np.array([(vertex.x, vertex.y, vertex.z) for vertex in mesh.vertices])
    return np.ptp(vertices, axis=0), (vertices.min(0) + vertices.max(0)) / 2
