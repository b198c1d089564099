"""Scenes built by hand, with their true cuboids. The world's z axis is up, and the table's top is at z = 0."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest

from clutter_perception import Camera, Scene
from clutter_perception.frame import OBJECT, STRUCTURE
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.cuboid import to_cuboids
from clutter_perception.geometry.pose import Pose
from clutter_perception.grasping import Gripper, describe_objects, plan_grasps
from clutter_perception.training.rendering import compose, render
from clutter_perception.training.rendering.parts import turn
from clutter_perception.training.rendering.picking import meshes
from clutter_perception.training.rendering.picking.finishes import Finishes
from clutter_perception.training.rendering.picking.pile import MeshBody
from clutter_perception.training.rendering.view import View, look_at

PAINT = Finishes(np.random.default_rng(0)).plain()
CAMERA, SIZE = Camera(400, 400, 159.5, 119.5), (320, 240)


@dataclass
class Seen:
    scene: Scene
    depth: np.ndarray
    pose: Pose  # from the optical frame to the world
    bodies: list

    def plan(self, gripper=None):
        return plan_grasps(self.scene, self.depth, CAMERA, gripper or Gripper())

    def facts(self):
        return describe_objects(self.scene, self.depth, CAMERA)

    def in_world(self, grasp):
        return self.pose @ grasp.pose

    def strikes(self, grasp, gripper=None):
        """Whether any true surface lies in the way of the open gripper."""
        gripper, rng = gripper or Gripper(), np.random.default_rng(0)
        hand = self.in_world(grasp)
        points = np.concatenate([body.mesh.surface_points(rng, 6000) for body in self.bodies[:-1]])
        x, y, z = hand.inverse().transform(points).T
        x, y, outer = np.abs(x), np.abs(y), grasp.opening / 2 + gripper.finger_thickness
        fingers = (x < gripper.finger_width / 2) & (grasp.opening / 2 < y) & (y < outer) & (z < 0)
        palm = (x < gripper.palm_width / 2) & (y < gripper.palm_length / 2) & (z < -gripper.finger_length)
        tips = hand.transform([(a * gripper.finger_width / 2, b * outer, 0) for a in (-1, 1) for b in (-1, 1)])
        return bool((fingers | palm).any() or tips[:, 2].min() < 0)


class Stage:
    """Ids count the bodies from 1, and the table comes last."""

    def box(self, size, at=(0, 0, 0), yaw=0.0, region=OBJECT):
        return self._standing(meshes.block(size, PAINT), at, turn(2, yaw), region)

    def wall(self, size, at):
        return self.box(size, at, region=STRUCTURE)

    def lathe(self, profile, at=(0, 0, 0), lying=False):
        return self._standing(meshes.lathe(profile, PAINT, 32), at, turn(1, math.pi / 2 * lying), OBJECT)

    def can(self, radius, height, **options):
        return self.lathe([(0, 0), (radius, 0), (radius, height), (0, height)], **options)

    def bowl(self, radius, height):
        inner = radius - 0.004
        return self.lathe([(0, 0), (radius, 0), (radius, height), (inner, height), (inner, 0.004), (0, 0.004)])

    def ball(self, radius):
        return self._standing(meshes.ball((radius,) * 3, PAINT, 32), (0, 0, 0), np.eye(3), OBJECT)

    def paddle(self):
        """A square of 12 cm with a narrow handle along x."""
        parts = [((-0.09, -0.06, 0), (0.03, 0.06, 0.025)), ((0.03, -0.012, 0), (0.09, 0.012, 0.025))]
        mesh = meshes.join(*(meshes.between(*corners, PAINT) for corners in parts))
        return self._standing(mesh, (0, 0, 0), np.eye(3), OBJECT)

    def _standing(self, mesh, at, rotation, region):
        lowest = (mesh.vertices @ rotation[2]).min()
        return MeshBody.posed(mesh, region, Pose(rotation, np.subtract(at, (0, 0, lowest))))

    def look(self, *bodies, pitch=70, noise_mm=0.5):
        bodies = [*bodies, self.wall((1.5, 1.5, 0.02), (0, 0, -0.02))]
        view = View(CAMERA, SIZE, look_at(np.array([0, 0, 0.03]), 0.65, math.radians(pitch)))
        drawn = tuple(replace(body, id=id, region=OBJECT) for id, body in enumerate(bodies, 1))
        frame = render(replace(compose(0, layout="table", count=0, noise_mm=noise_mm), bodies=drawn, view=view))
        labels = [(id, "object" if body.region == OBJECT else "structure", 1.0) for id, body in enumerate(bodies, 1)]
        boxes = Boxes.concatenate(body.box for body in bodies).upright((0, 0, 1)).transformed(view.pose.inverse())
        instances = np.where(frame.instances > 0, frame.instances, len(bodies)).astype(np.uint16) * (frame.depth > 0)
        scene = Scene(to_cuboids(labels, boxes), np.zeros(instances.shape, bool), instances, frame.up)
        return Seen(scene, frame.depth, view.pose, bodies)


@pytest.fixture(scope="session")
def stage():
    return Stage()
