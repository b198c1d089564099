"""What the robot holds, and where, from moveit_msgs AttachedCollisionObject messages. No ROS imports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import ClutterError
from ...geometry.boxes import Boxes
from ...geometry.pose import Pose
from ...messages.poses import pose_from
from ..box_messages import box_at
from .sync import Placed

# (target frame, source frame) to the latest transform. Raises ClutterError if there is none.
LookUp = Callable[[str, str], Pose]

_BOX, _SPHERE, _CYLINDER, _CONE = 1, 2, 3, 4  # shape_msgs/SolidPrimitive


@dataclass(frozen=True)
class Held:
    link: str
    boxes: Boxes | None  # bounds in the link's frame; None if unknown


class HeldObjects:
    def __init__(self) -> None:
        self.by_id: dict[str, Held] = {}

    def attach(self, message: Any, world: Mapping[str, Placed], look_up: LookUp, append: bool = False) -> None:
        """A message without shapes takes the object of that id from the `world`."""
        item, link = message.object, message.link_name
        boxes: Boxes | None = None
        try:
            if item.primitives or item.meshes or item.planes:
                boxes = moved(_bounds(item), link, item.header.frame_id or link, look_up)
            elif item.id in self.by_id:
                return
            elif item.id in world and world[item.id].frame:
                boxes = moved(world[item.id].box[None], link, world[item.id].frame, look_up)
        except ClutterError:
            pass  # `boxes_in` reports it, for as long as it lasts
        if append and item.id in self.by_id and boxes is not None:
            earlier = self.by_id[item.id].boxes
            boxes = None if earlier is None else Boxes.concatenate([earlier, boxes])
        self.by_id[item.id] = Held(link, boxes)

    def release(self, id: str = "", link: str = "") -> None:
        """An empty id or link matches all, as in MoveIt."""
        self.by_id = {
            key: held for key, held in self.by_id.items() if not (id in ("", key) and link in ("", held.link))
        }

    def boxes_in(self, frame: str, look_up: LookUp) -> Boxes:
        """Boxes that bound everything held. Raises ClutterError if a place is unknown."""
        parts = []
        for id, held in self.by_id.items():
            if held.boxes is None:
                raise ClutterError(f"the shape or place of {id!r} on {held.link} is unknown")
            parts.append(moved(held.boxes, frame, held.link, look_up))
        return Boxes.concatenate(parts)


def moved(boxes: Boxes, target: str, source: str, look_up: LookUp) -> Boxes:
    return boxes if target == source else boxes.transformed(look_up(target, source))


def _bounds(item: Any) -> Boxes:
    """A box round each shape of a CollisionObject, in its header's frame."""
    if item.planes:
        raise ClutterError("a plane has no bounds")
    boxes = []
    for shapes, poses, extent in (
        (item.primitives, item.primitive_poses, _primitive_extent),
        (item.meshes, item.mesh_poses, _mesh_extent),
    ):
        for index, shape in enumerate(shapes):
            boxes.append(box_at(poses[index] if index < len(poses) else None, *extent(shape)))
    return Boxes.concatenate(boxes).transformed(pose_from(item.pose.position, item.pose.orientation))


def _primitive_extent(primitive: Any) -> tuple[Any, Any]:
    """Size and centre."""
    lengths, center = list(primitive.dimensions), np.zeros(3)
    if primitive.type == _BOX and len(lengths) == 3:
        return lengths, center
    if primitive.type == _SPHERE and lengths:
        return [2 * lengths[0]] * 3, center
    if primitive.type in (_CYLINDER, _CONE) and len(lengths) >= 2:
        return [2 * lengths[1], 2 * lengths[1], lengths[0]], center
    raise ClutterError(f"a primitive of type {primitive.type} has the dimensions {lengths}")


def _mesh_extent(mesh: Any) -> tuple[Any, Any]:
    if not mesh.vertices:
        raise ClutterError("a mesh is empty")
    vertices = np.array([(vertex.x, vertex.y, vertex.z) for vertex in mesh.vertices])
    return np.ptp(vertices, axis=0), (vertices.min(0) + vertices.max(0)) / 2
