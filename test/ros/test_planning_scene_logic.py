from types import SimpleNamespace as Message

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clutter_perception.errors import ClutterError
from clutter_perception.ros.planning_scene_held import HeldObjects, box_at
from clutter_perception.ros.planning_scene_sync import Placed, SceneSync


def at(x, yaw=0):
    pose = np.eye(4)
    pose[0, 3], pose[:3, :3] = x, Rotation.from_euler("z", yaw, degrees=True).as_matrix()
    return pose


def placed(x, side=0.1, yaw=0):
    return Placed("base", box_at(at(x, yaw), [side] * 3))


def flush(sync, boxes, held_ids=(), held=()):
    sync.want("topic", boxes)
    changes = sync.changes(held_ids, {"base": held})
    for change in changes:
        sync.record(change)
    return [f"{change.operation} {change.id}" for change in changes]


def test_only_real_changes_are_sent():
    sync = SceneSync("cam")
    assert flush(sync, {"1": placed(0)}) == ["add cam:1"]
    assert flush(sync, {"1": placed(0.0005)}) == []
    assert flush(sync, {"1": placed(0.01, 0.1008)}) == ["move cam:1"]
    assert flush(sync, {"1": placed(0.01, 0.1016)}) == ["add cam:1"]
    assert flush(sync, {"1": placed(0.01, 0.1016, yaw=5)}) == ["move cam:1"]
    assert flush(sync, {"2": placed(1)}) == ["add cam:2", "remove cam:1"]


def test_only_its_own_leftovers_are_removed():
    sync = SceneSync("cam")
    sync.found_only({"", "table", "cam:7", "cam2:7", "left.cam:7"})
    assert flush(sync, {}) == ["remove cam:7"]


def test_boxes_near_a_held_object():
    sync, held = SceneSync("cam"), [placed(0).box]
    flush(sync, {"twin": placed(0), "neighbour": placed(0.1), "taken": placed(2)})
    boxes = {"twin": placed(0), "neighbour": placed(0.095), "new": placed(-0.105), "clear": placed(-0.115)}
    assert flush(sync, boxes, {"cam:taken"}, held) == ["remove cam:twin", "add cam:clear"]
    assert flush(sync, {"twin": placed(0), "neighbour": placed(5)}, {"cam:taken"}, None) == ["remove cam:clear"]


def pose(x=0.0):
    return Message(position=Message(x=x, y=0, z=0), orientation=Message(x=0, y=0, z=0, w=0))


def attachment(id="tool", link="hand", **shapes):
    empty = dict(primitives=[], primitive_poses=[], meshes=[], mesh_poses=[], planes=[])
    return Message(link_name=link, object=Message(id=id, header=Message(frame_id=""), pose=pose(0.5), **empty | shapes))


def hand_at(x):
    return lambda target, _: at(x if target == "base" else -x)


def test_each_shape_is_bounded_where_it_is():
    held = HeldObjects()
    kinds = [Message(type=1, dimensions=[1, 2, 3]), Message(type=2, dimensions=[1]), Message(type=3, dimensions=[5, 2])]
    mesh = Message(vertices=[Message(x=1, y=0, z=0), Message(x=3, y=4, z=2)])
    held.attach(attachment(primitives=kinds, primitive_poses=[pose(0.25)]), {}, hand_at(0))
    held.attach(attachment(meshes=[mesh]), {}, hand_at(0), append=True)
    boxes = np.array(held.boxes_in("base", hand_at(10)))
    assert boxes[:, 3].tolist() == [[10.75, 0, 0], [10.5, 0, 0], [10.5, 0, 0], [12.5, 2, 1]]
    assert (2 * boxes[:, 4]).tolist() == [[1, 2, 3], [2, 2, 2], [4, 4, 5], [2, 4, 2]]


def test_a_box_attached_by_id_moves_with_the_hand():
    held = HeldObjects()
    held.attach(attachment("cam:1"), {"cam:1": placed(1.1)}, hand_at(1))
    assert np.allclose(held.boxes_in("base", hand_at(3)), placed(3.1).box)


@pytest.mark.parametrize("shapes", [{}, {"planes": [None]}, {"primitives": [Message(type=1, dimensions=[1])]}])
def test_an_unknown_shape_is_reported_until_it_is_released(shapes):
    held = HeldObjects()
    held.attach(attachment(**shapes), {}, hand_at(0))
    assert held.release(link="other_hand") == []
    with pytest.raises(ClutterError, match="'tool' on hand is unknown"):
        held.boxes_in("base", hand_at(0))
    assert held.release() == ["tool"]
    assert held.boxes_in("base", hand_at(0)) == []
