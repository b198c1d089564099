"""Objects, a table and a free-floating gripper in MuJoCo. The table's top is z = 0."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from clutter_perception.geometry.pose import Pose
from clutter_perception.grasping import Gripper
from clutter_perception.training.rendering.picking.meshes import Mesh

from .convex import convex_pieces

STEP_S = 0.004
DENSITY = 600.0  # kg per cubic metre
GRIP_N = 40.0
FINGER_FRICTION, OBJECT_FRICTION = 0.8, 0.5
_CLOSING_M_S = 0.15
_APPROACH_M, _APPROACH_STEP_M = 0.25, 0.002
_LIFT_M, _LIFT_S, _HOLD_S = 0.25, 0.7, 0.2
_LIFTED_M = 0.1
_LOWERING_STEP_M = 0.01
_PARKING_M = 5.0
_FRAME_STEPS = 20

_WORLD = """<mujoco>
<option timestep="{step}" cone="elliptic" impratio="10" integrator="implicitfast" tolerance="1e-6" iterations="30"
  sleep_tolerance="0.004"><flag sleep="enable"/></option>
<default><geom friction="{friction}" solref="0.008 1" solimp="0.98 0.995 0.001" density="{density}"/>
  <default class="hand"><geom type="box" contype="2" conaffinity="1" priority="1" condim="4" friction="{pads} 0.004"/>
    <joint type="slide" range="0 {travel}" damping="{damping}" armature="1" solreflimit="0.008 1"/></default></default>
<asset>{meshes}</asset>
<worldbody><geom type="plane" size="0 0 1"/>{bodies}
  <body name="arm" mocap="true" pos="0 0 2"/>
  <body name="palm" pos="0 0 2" childclass="hand" gravcomp="1" sleep="never"><freejoint name="palm"/>
    <geom size="{palm}" pos="0 0 {palm_z}" mass="2"/>
    <body name="left" gravcomp="1"><joint name="left" axis="0 1 0"/>
      <geom size="{finger}" pos="0 {finger_y} {finger_z}" mass="0.1"/></body>
    <body name="right" gravcomp="1"><joint name="right" axis="0 -1 0"/>
      <geom size="{finger}" pos="0 -{finger_y} {finger_z}" mass="0.1"/></body></body></worldbody>
<equality><weld body1="arm" body2="palm" solref="0.01 1" solimp="0.99 0.999 0.001"/>
  <joint joint1="left" joint2="right" solref="0.008 1" solimp="0.99 0.999 0.001"/></equality>
</mujoco>"""


@dataclass(frozen=True)
class Outcome:
    struck: bool  # the gripper touched something before it began to close
    lifted: tuple[int, ...]  # the indices of the objects that came up with it


def _numbers(values: Sequence[float] | np.ndarray) -> str:
    return " ".join(f"{value:.5f}" for value in np.ravel(values))


class Physics:
    def __init__(self, objects: Sequence[Mesh], fixtures: Sequence[Mesh], gripper: Gripper) -> None:
        meshes: list[str] = []

        def geoms(mesh: Mesh) -> str:
            first = len(meshes)
            for hull in convex_pieces(mesh):
                meshes.append(f'<mesh name="{len(meshes)}" vertex="{_numbers(hull.points[hull.vertices])}"/>')
            return "".join(f'<geom type="mesh" mesh="{name}"/>' for name in range(first, len(meshes)))

        bodies = [
            f'<body pos="{_PARKING_M + index} 0 0.1"><freejoint/>{geoms(mesh)}</body>'
            for index, mesh in enumerate(objects)
        ]
        self.model = mujoco.MjModel.from_xml_string(
            _WORLD.format(
                bodies="".join([*map(geoms, fixtures), *bodies]),
                meshes="".join(meshes),
                step=STEP_S,
                friction=OBJECT_FRICTION,
                pads=FINGER_FRICTION,
                density=DENSITY,
                travel=gripper.max_opening / 2,
                damping=2 * GRIP_N / _CLOSING_M_S,
                palm=_numbers(np.array([gripper.palm_width, gripper.palm_length, gripper.palm_height]) / 2),
                palm_z=-gripper.finger_length - gripper.palm_height / 2,
                finger=_numbers(np.array([gripper.finger_width, gripper.finger_thickness, gripper.finger_length]) / 2),
                finger_y=gripper.finger_thickness / 2,
                finger_z=-gripper.finger_length / 2,
            )
        )
        self.data, self.count = mujoco.MjData(self.model), len(objects)
        self.model.dof_damping[: 6 * self.count] = np.tile([0, 0, 0, 1e-4, 1e-4, 1e-4], self.count)  # rolling ends
        self._in_hand = self.model.body_rootid[self.model.geom_bodyid] == self.model.body("palm").id
        self.on_frame: Callable[[], None] = lambda: None  # called as things move, for an animation

    def pose(self, index: int) -> Pose:
        return _pose(self.data.qpos[7 * index : 7 * index + 7])

    @property
    def hand(self) -> tuple[Pose, float]:
        """The gripper's pose and opening."""
        return _pose(self.data.joint("palm").qpos), float(self.data.qpos[-2:].sum())

    def place(self, index: int, pose: Pose) -> None:
        self.data.qpos[7 * index : 7 * index + 7] = _coordinates(pose)
        self.data.qvel[6 * index : 6 * index + 6] = 0

    def lower(self, index: int) -> None:
        """Move an object down until it is about to touch something."""
        geoms = self.model.geom_bodyid == 1 + index
        while not self._touches(geoms):
            self.data.qpos[7 * index + 2] -= _LOWERING_STEP_M
        self.data.qpos[7 * index + 2] += _LOWERING_STEP_M

    def restart(self, positions: np.ndarray) -> None:
        """From a copy of `data.qpos`."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:] = positions

    def run(self, seconds: float) -> None:
        mujoco.mj_step(self.model, self.data, round(seconds / STEP_S))

    def herd(self, seconds: float, strength: float) -> None:
        """Push the objects on the table towards its middle, with `strength` times their weight, at a walking pace."""
        for _ in range(round(seconds / STEP_S / 5)):
            places = self.data.xipos[1 : 1 + self.count, :2]
            speeds = self.data.qvel[: 6 * self.count].reshape(-1, 6)[:, :2]
            distances = np.linalg.norm(places, axis=1, keepdims=True)
            push = (-strength * places / (distances + 0.01) - 1.5 * speeds) * (distances < 1)
            self.data.xfrc_applied[1 : 1 + self.count, :2] = (
                9.81 * self.model.body_mass[1 : 1 + self.count, None] * push
            )
            self.run(5 * STEP_S)
        self.data.xfrc_applied[:] = 0

    def settle(self, longest_s: float = 1.0) -> None:
        for _ in range(round(longest_s / 0.1)):
            self.run(0.1)
            if np.abs(self.data.qvel[: 6 * self.count].reshape(-1, 6) * [1, 1, 1, 0.05, 0.05, 0.05]).max() < 0.005:
                break

    def pick(self, grasp: Pose, opening: float) -> Outcome:
        """Approach in a straight line, stopping at the first touch; close; go back the same way; and hold still."""
        back, struck = -grasp.rotation[:, 2], False
        self._put_hand(grasp, opening)
        for step, distance in enumerate(np.linspace(_APPROACH_M, 0, round(_APPROACH_M / _APPROACH_STEP_M) + 1)):
            self.data.qpos[-9:-6] = self.data.mocap_pos[0] = at = grasp.translation + distance * back
            if step % _FRAME_STEPS == 0:
                self.on_frame()
            if struck := self._touches(self._in_hand):
                break
        self.data.qfrc_applied[-2:] = -GRIP_N
        for _ in range(math.ceil(opening / _CLOSING_M_S / STEP_S / _FRAME_STEPS) + 1):
            self.run(_FRAME_STEPS * STEP_S)
            self.on_frame()
            if abs(self.data.qvel[-1]) < 0.01 * _CLOSING_M_S:
                break
        before = self.data.xipos[1 : 1 + self.count, 2].copy()
        for step, phase in enumerate(np.linspace(0, math.pi, round(_LIFT_S / STEP_S))):
            self.data.mocap_pos[0] = at + _LIFT_M * (1 - math.cos(phase)) / 2 * back
            self.run(STEP_S)
            if step % _FRAME_STEPS == 0:
                self.on_frame()
        self.run(_HOLD_S)
        lifted = tuple(np.flatnonzero(self.data.xipos[1 : 1 + self.count, 2] > before + _LIFTED_M).tolist())
        for index in lifted:
            self.place(index, Pose(self.pose(index).rotation, np.array([_PARKING_M + index, 0, 0.1])))
        self.data.qfrc_applied[-2:] = 0
        self._put_hand(Pose(translation=np.array([0, 0, 2.0])), opening)
        self.settle()
        return Outcome(struck, lifted)

    def _touches(self, geoms: np.ndarray) -> bool:
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        return bool(geoms[self.data.contact.geom].any())

    def _put_hand(self, pose: Pose, opening: float) -> None:
        coordinates = _coordinates(pose)
        self.data.qpos[-9:], self.data.qvel[-8:] = (*coordinates, opening / 2, opening / 2), 0
        self.data.mocap_pos[0], self.data.mocap_quat[0] = coordinates[:3], coordinates[3:]


def _pose(coordinates: np.ndarray) -> Pose:
    return Pose.from_quaternion(np.roll(coordinates[3:], -1), coordinates[:3].copy())


def _coordinates(pose: Pose) -> np.ndarray:
    """MuJoCo's position and quaternion w, x, y, z."""
    return np.concatenate([pose.translation, np.roll(pose.quaternion, 1)])
