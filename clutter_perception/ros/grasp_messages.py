"""A result as the objects, support surfaces and grasps of grasping_msgs."""

import numpy as np
from geometry_msgs.msg import PoseStamped, Vector3, Vector3Stamped
from grasping_msgs.msg import GraspableObject, Object, ObjectProperty
from moveit_msgs.msg import Grasp as GraspMessage
from moveit_msgs.msg import GripperTranslation
from rclpy.duration import Duration
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ..geometry.cuboid import Cuboid, to_boxes
from ..grasping import Grasp, Gripper
from ..grasping.hidden import APPROACH_M
from ..messages.pairing import NANOSECONDS
from .clouds import cloud_message, coloured_points
from .conversions import placement_message
from .pipeline import Result
from .primitives import primitive_message

_LEVEL_COSINE = 0.9
_FURNITURE_M = 0.4  # an object this long and wide that bears others is a table
_SURFACE_STRIDE = 4  # of a support surface's points, in pixels


def entered_objects(grasp: Grasp, gripper: Gripper, cuboids: list[Cuboid]) -> list[int]:
    """The grasp's object, and those whose cuboids the gripper passes through where they were seen to be empty."""
    swept = gripper.boxes(grasp.opening, APPROACH_M).transformed(grasp.pose)
    others = [each for each in cuboids if each.kind == "object" and each.id != grasp.object_id]
    entered = np.flatnonzero(to_boxes(others).shared_volume(swept).sum(axis=1))
    return [grasp.object_id, *(others[index].id for index in entered)]


class GraspMessages:
    """All in the result's frame. `prefix` goes before each id to make a name."""

    def __init__(self, result: Result, prefix: str) -> None:
        self._result, self._prefix, self._hand = result, prefix, result.settings.hand
        self._header = Header(stamp=result.capture.depth.header.stamp, frame_id=result.frame_id)
        self._up = result.pose.rotate(result.scene.up)
        self._surfaces = {cuboid.id: cuboid for cuboid in result.cuboids if self._is_surface(cuboid)}

    def objects(self, plan: bool) -> list[GraspableObject]:
        """If grasps are planned, the object with the best one comes first."""
        grasps: dict[int, list[Grasp]] = {}
        for grasp in self._result.grasps if plan else ():
            grasps.setdefault(grasp.object_id, []).append(grasp)
        cuboids = {cuboid.id: cuboid for cuboid in self._result.cuboids if cuboid.kind == "object"}
        return [
            GraspableObject(
                object=self._object(cuboids[id]),
                grasps=[self._grasp(grasp, number) for number, grasp in enumerate(grasps.get(id, ()))],
            )
            for id in dict.fromkeys([*grasps, *cuboids])
            if id not in self._surfaces
        ]

    def support_surfaces(self) -> list[Object]:
        messages = []
        for cuboid in self._surfaces.values():
            message, box = self._solid(cuboid, _SURFACE_STRIDE), to_boxes([cuboid]).upright(self._up)[0]
            message.surface.coef = np.append(box.axes[2], -box.bounds[1][2])
            messages.append(message)
        return messages

    def _is_surface(self, cuboid: Cuboid) -> bool:
        if cuboid.kind == "object":
            return sorted(cuboid.size)[1] > _FURNITURE_M and bool(self._result.facts[cuboid.id].bears)
        return bool(abs(cuboid.axes[:, np.argmin(cuboid.size)] @ self._up) > _LEVEL_COSINE)

    def _solid(self, cuboid: Cuboid, stride: int = 1) -> Object:
        pixels = np.zeros(self._result.scene.instances.shape, bool)
        pixels[::stride, ::stride] = self._result.scene.instances[::stride, ::stride] == cuboid.id
        primitive, pose = primitive_message(to_boxes([cuboid])[0], self._result.cylinders.get(cuboid.id))
        return Object(
            header=self._header,
            name=self._name(cuboid.id),
            point_cluster=cloud_message(coloured_points(self._result.frame, pixels, self._result.pose), self._header),
            primitives=[primitive],
            primitive_poses=[placement_message(pose)],
        )

    def _object(self, cuboid: Cuboid) -> Object:
        message, facts = self._solid(cuboid), self._result.facts[cuboid.id]
        below = list(facts.rests_on)
        for id in below:  # the list grows as it is walked, down through a stack
            if id in self._result.facts:
                below += [each for each in self._result.facts[id].rests_on if each not in below]
        message.support_surface = next((self._name(id) for id in below if id in self._surfaces), "")
        properties = {
            "rests_on": " ".join(map(self._name, facts.rests_on)),
            "bears": " ".join(map(self._name, facts.bears)),
            "seen": str(facts.seen),
            "cut_off": str(facts.cut_off).lower(),
        }
        message.properties = [ObjectProperty(name=name, value=value) for name, value in properties.items()]
        return message

    def _grasp(self, grasp: Grasp, number: int) -> GraspMessage:
        fingertips, name = self._result.pose @ grasp.pose, self._name(grasp.object_id)
        link = fingertips @ self._hand.fingertips_pose().inverse()
        touched = entered_objects(grasp, self._result.settings.gripper, self._result.scene.cuboids)
        return GraspMessage(
            id=f"{name}/{number}",
            pre_grasp_posture=self._posture(grasp.opening),
            grasp_posture=self._posture(0.0),
            grasp_pose=PoseStamped(header=self._header, pose=placement_message(link)),
            grasp_quality=grasp.score,
            pre_grasp_approach=self._translation(fingertips.rotation[:, 2]),
            post_grasp_retreat=self._translation(-fingertips.rotation[:, 2]),
            allowed_touch_objects=[self._name(id) for id in touched],
        )

    def _posture(self, opening: float) -> JointTrajectory:
        hand = self._hand
        point = JointTrajectoryPoint(
            positions=[hand.closed_position + hand.position_per_metre * opening] * len(hand.joints),
            effort=[float(hand.effort)] * len(hand.joints),
            time_from_start=Duration(nanoseconds=round(hand.duration * NANOSECONDS)).to_msg(),
        )
        return JointTrajectory(joint_names=list(hand.joints), points=[point])

    def _translation(self, direction: np.ndarray) -> GripperTranslation:
        x, y, z = direction.tolist()
        vector = Vector3Stamped(header=self._header, vector=Vector3(x=x, y=y, z=z))
        return GripperTranslation(direction=vector, desired_distance=APPROACH_M, min_distance=0.7 * APPROACH_M)

    def _name(self, id: int) -> str:
        return f"{self._prefix}{id}"
