from types import SimpleNamespace as Message

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clutter_perception.errors import ClutterError
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.pose import Pose
from clutter_perception.ros.moveit.clearance import clear_of
from clutter_perception.ros.moveit.held import HeldObjects
from clutter_perception.ros.moveit.sync import Placed, SceneSync

NOTHING = Boxes.zeros(0)


def at(x, yaw=0):
    return Pose(Rotation.from_euler("z", yaw, degrees=True).as_matrix(), np.array([x, 0.0, 0.0]))


def placed(x, side=0.1, yaw=0, seen=True):
    return Placed("base", Boxes.of(np.eye(3), np.zeros(3), side / 2).transformed(at(x, yaw)), seen)


def flush(sync, boxes=None, held=NOTHING, now=0.0):
    if boxes is not None:
        sync.want("topic", boxes, now)
    changes = sync.changes({"base": held})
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


def test_only_its_own_leftovers_are_removed_and_only_once_every_topic_has_spoken():
    sync = SceneSync("cam")
    sync.found_only({"", "table", "cam:7", "cam2:7", "left.cam:7"})
    assert flush(sync) == []
    sync.sources = {"topic", "other"}
    assert flush(sync, {}) == []
    sync.want("other", {}, 0.0)
    assert flush(sync) == ["remove cam:7"]


def test_boxes_near_a_held_object():
    sync, held = SceneSync("cam"), placed(0).box[None]
    flush(sync, {"twin": placed(0), "neighbour": placed(0.1), "taken": placed(2)})
    sync.hold({"cam:taken"}, 0.0)
    boxes = {"twin": placed(0), "neighbour": placed(0.095), "new": placed(-0.105), "clear": placed(-0.115)}
    assert flush(sync, boxes, held) == ["add cam:clear", "remove cam:twin"]
    assert flush(sync, held=placed(9).box[None]) == ["move cam:neighbour", "add cam:new"]
    assert flush(sync, {"twin": placed(0), "neighbour": placed(5), "new": placed(6)}, None) == ["remove cam:clear"]


def test_another_object_under_a_held_id_gets_another_name_but_a_memory_does_not():
    sync, hand = SceneSync("cam"), placed(5).box[None]
    flush(sync, {"1": placed(0)})
    sync.hold({"cam:1"}, 0.0)
    assert flush(sync, held=hand) == flush(sync, {"1": placed(0, seen=False)}, hand) == []
    assert flush(sync, {"1": placed(0.2)}, hand) == ["add cam:1+"]
    assert flush(sync, {"1": placed(0.2, seen=False)}, hand) == []
    assert sync.detection_id("cam:1+") == "1"
    sync.hold(set(), 1.0)
    assert flush(sync) == ["add cam:1", "remove cam:1+"]


@pytest.mark.parametrize("remembered", [True, False])
def test_a_released_object_stays_where_it_was_let_go_until_the_detector_knows_better(remembered):
    sync = SceneSync("cam")
    flush(sync, {"1": placed(0)})
    sync.hold({"cam:1"}, 0.0)
    sync.hold(set(), 1.0)
    assert flush(sync, None if remembered else {}, now=1.1) == []
    assert flush(sync, {"1": placed(3, seen=False)}, now=2.0) == []
    assert flush(sync, {}, now=3.0) == ["remove cam:1"]


@pytest.mark.parametrize("seed", range(20))
def test_a_slab_loses_the_robots_base_and_little_else(seed):
    rng = np.random.default_rng(seed)
    slab = Boxes.of(np.eye(3), (0, 0, -0.01), (0.6, 0.4, 0.01)).transformed(at(0, rng.uniform(0, 360)))
    base = Boxes.of(at(0, rng.uniform(0, 360)).rotation, [(*rng.uniform(-0.5, 0.5, 2), 0.1)], 0.1)
    pieces = Boxes.concatenate(clear_of(slab, base))
    points = rng.uniform(-1, 1, (500, 3)) * slab.half @ slab.axes + slab.center
    assert not pieces.shared_volume(base.padded(0.015)).any()
    assert (pieces.outside(points[np.linalg.norm((points - base.center)[:, :2], axis=1) > 0.25]).min(0) < 1e-9).all()
    assert pieces.shared_volume(slab).sum() == pytest.approx(pieces.volume.sum())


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
    boxes = held.boxes_in("base", hand_at(10))
    assert boxes.center.tolist() == [[10.75, 0, 0], [10.5, 0, 0], [10.5, 0, 0], [12.5, 2, 1]]
    assert boxes.size.tolist() == [[1, 2, 3], [2, 2, 2], [4, 4, 5], [2, 4, 2]]


def test_a_box_attached_by_id_moves_with_the_hand():
    held = HeldObjects()
    held.attach(attachment("cam:1"), {"cam:1": placed(1.1)}, hand_at(1))
    assert np.allclose(held.boxes_in("base", hand_at(3)).corners, placed(3.1).box.corners)


@pytest.mark.parametrize("shapes", [{}, {"planes": [None]}, {"primitives": [Message(type=1, dimensions=[1])]}])
def test_an_unknown_shape_is_reported_until_it_is_released(shapes):
    held = HeldObjects()
    held.attach(attachment(**shapes), {}, hand_at(0))
    held.release(link="other_hand")
    with pytest.raises(ClutterError, match="'tool' on hand is unknown"):
        held.boxes_in("base", hand_at(0))
    held.release()
    assert not len(held.boxes_in("base", hand_at(0)))
