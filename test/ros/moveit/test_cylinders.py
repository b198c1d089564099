"""A round object, from the detector's result to MoveIt's scene."""

from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("moveit_msgs.srv", reason="moveit_msgs and its services are not installed")

from moveit_rig import MoveIt
from sensor_msgs.msg import Image
from shape_msgs.msg import SolidPrimitive

from clutter_perception import Cuboid, Scene
from clutter_perception.geometry.pose import Pose
from clutter_perception.grasping import Cylinder
from clutter_perception.messages.poses import pose_from
from clutter_perception.ros.captures import Capture
from clutter_perception.ros.outputs import Messages
from clutter_perception.ros.pipeline import Result
from clutter_perception.ros.settings import NodeSettings


def test_a_lying_can_reaches_moveit_as_a_cylinder_until_it_is_judged_a_box(cell):
    can = Cuboid(1, "object", 0.9, (0.5, 0, 0.03), (0.12, 0.06, 0.06), (0, 0, np.sin(0.25), np.cos(0.25)))
    scene = Scene([can], np.zeros((1, 1), bool), np.zeros((1, 1), np.uint16))
    capture = Capture(Image(), Image(), None, True, 0.0, 1)
    result = Result(capture, None, scene, "base", Pose(), NodeSettings(), {1: Cylinder(0, 0.03, 0.12)})
    moveit = MoveIt(cell.node("moveit"))
    cell.start_bridge()
    cell.send(cell.detections, Messages(result, 0.0).detections())
    cell.until(lambda: moveit.heard)
    item = moveit.heard[0]
    outer, inner = (pose_from(pose.position, pose.orientation) for pose in (item.pose, item.primitive_poses[0]))
    assert item.primitives[0].type == SolidPrimitive.CYLINDER
    assert list(item.primitives[0].dimensions) == pytest.approx([0.12, 0.03])
    assert (outer @ inner).transform((0, 0, 1)) == pytest.approx((0.5 + np.cos(0.5), np.sin(0.5), 0.03))
    cell.send(cell.detections, Messages(replace(result, cylinders={}), 0.0).detections())
    cell.until(lambda: moveit.world[item.id].primitives[0].type == SolidPrimitive.BOX)
