"""One work cell: its objects, their physics, and what its camera sees."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception import Camera
from clutter_perception.frame import OBJECT, STRUCTURE
from clutter_perception.geometry.pose import Pose
from clutter_perception.grasping import Gripper
from clutter_perception.training.rendering import Description, RenderedFrame, render
from clutter_perception.training.rendering.parts import turn
from clutter_perception.training.rendering.picking import fixtures
from clutter_perception.training.rendering.picking.catalogue import Catalogue
from clutter_perception.training.rendering.picking.finishes import PHOTOS_PER_SCENE, Finishes
from clutter_perception.training.rendering.picking.lighting import Studio
from clutter_perception.training.rendering.picking.meshes import between
from clutter_perception.training.rendering.picking.patterns import photo_tiles
from clutter_perception.training.rendering.picking.pile import MeshBody, on_a_side, upright
from clutter_perception.training.rendering.sensor_kinds import draw_sensor
from clutter_perception.training.rendering.view import View, look_at

from .physics import Physics

LAYOUTS = ("apart", "touching", "pile", "tote")
COUNTS = (6, 12)
THICKEST_M = 0.065  # an object whose shortest side is longer would not fit the gripper, and is scaled down
TOTE_M = np.array([0.36, 0.27, 0.12])  # inside, at the floor
_TOTE_FLARE, _TOTE_WALL_M, _TOTE_FLOOR_M = 0.1, 0.008, 0.005
_SIZE, _FOCAL = (640, 480), 580.0
_SLOT_M = 0.165  # between the places that objects start from


def _tote(paint: Finishes) -> list[MeshBody]:
    """A floor and four sloping walls."""
    finish, (x, y, height) = paint.plain(None, "scuffs", 0.1), TOTE_M * (0.5, 0.5, 1)
    pieces = [MeshBody.posed(between((-x, -y, 0), (x, y, _TOTE_FLOOR_M), finish), STRUCTURE)]
    for side, (out, along) in enumerate([(x, y), (y, x)] * 2):
        wall = between((0, -along - _TOTE_WALL_M, 0), (_TOTE_WALL_M, along + _TOTE_WALL_M, height), finish)
        wall = wall.with_vertices(
            wall.vertices + _TOTE_FLARE * wall.vertices[:, 2:] * np.sign(wall.vertices) * (0, 1, 0)
        )
        pose = Pose(turn(2, side * math.pi / 2)) @ Pose(turn(1, _TOTE_FLARE), np.array([out, 0, 0]))
        pieces.append(MeshBody.posed(wall, STRUCTURE, pose))
    return pieces


class Cell:
    """The same layout and seed give the same cell."""

    def __init__(self, layout: str, seed: int, gripper: Gripper) -> None:
        rng = np.random.default_rng([seed, LAYOUTS.index(layout)])
        paint = Finishes(rng)
        catalogue = Catalogue(paint, "held_out", 0.5)
        drawn = [catalogue.draw() for _ in range(rng.integers(COUNTS[0], COUNTS[1] + 1))]
        self.meshes = [mesh.scaled(min(1, THICKEST_M / np.ptp(mesh.vertices, axis=0).min())) for mesh in drawn]
        tote = _tote(paint) if layout == "tote" else []
        self.physics = Physics(self.meshes, [piece.mesh for piece in tote], gripper)
        self._arrange(layout, rng)
        self._start = self.physics.data.qpos.copy()

        distance = rng.uniform(0.9, 1.0) if layout == "apart" else rng.uniform(0.7, 0.85)
        pitch = math.radians(rng.uniform(75 if tote else 55, 90))
        camera = Camera(_FOCAL, _FOCAL, (_SIZE[0] - 1) / 2, (_SIZE[1] - 1) / 2)
        view = View(camera, _SIZE, look_at(np.zeros(3), distance, pitch, 0.0, rng.normal(0, 0.1)))
        table = fixtures.table(paint, np.array([-1.0, -0.6]), np.array([1.0, 1.2]), 0.0)
        finishes = tuple(finish._replace(dropout=0.0) for finish in table.mesh.finishes)
        table = replace(table, mesh=replace(table.mesh, finishes=finishes))
        self.structure = (table, *tote)
        lighting = Studio.random(rng, 1.2, view.position, photo_tiles(rng, None, PHOTOS_PER_SCENE))
        sensor = draw_sensor(rng, None, distance)
        sensor = replace(sensor, artefacts=replace(sensor.artefacts, darkness=0.0))  # no colour swallows the readings
        self.description = Description(seed, layout, self.structure, view, lighting, sensor, False, (0.0,))
        self.restart()

    def restart(self) -> None:
        self.physics.restart(self._start)
        self.left, self._looks = set(range(len(self.meshes))), 0

    def bodies(self) -> list[MeshBody]:
        """The objects that are left. An id is the index plus one."""
        return [
            replace(MeshBody.posed(self.meshes[index], OBJECT, self.physics.pose(index)), id=index + 1)
            for index in sorted(self.left)
        ]

    def look(self) -> RenderedFrame:
        """The next frame. Depth is out of line with colour, and the intrinsics are those that suit the depth."""
        self._looks += 1
        frame = render(self.described(), noise_seed=self._looks)
        right, down = np.multiply(self.description.sensor.artefacts.offset_px, _FOCAL / 525)
        return replace(frame, camera=replace(frame.camera, cx=frame.camera.cx + right, cy=frame.camera.cy + down))

    def described(self, extras: Sequence[MeshBody] = ()) -> Description:
        return replace(self.description, bodies=(*self.structure, *self.bodies(), *extras))

    def _arrange(self, layout: str, rng: np.random.Generator) -> None:
        physics = self.physics
        if layout in ("apart", "touching"):
            slots = (np.array(list(np.ndindex(4, 3))) - (1.5, 1)) * _SLOT_M
            for index, slot in enumerate(rng.permutation(slots)[: len(self.meshes)]):
                rotation = upright(rng) if rng.random() < 0.6 else on_a_side(rng, self.meshes[index])
                self._put(index, rotation, slot + rng.uniform(-0.01, 0.01, 2), 0.001)
            physics.run(0.1)
            if layout == "touching":
                physics.herd(1.2, 0.9)
        else:
            spread = np.array([0.1, 0.05]) if layout == "tote" else np.array([0.04, 0.04])
            for index in range(len(self.meshes)):
                rotation = Rotation.from_rotvec(rng.normal(0, 0.3, 3)).as_matrix() @ on_a_side(rng, self.meshes[index])
                self._put(index, rotation, rng.uniform(-spread, spread), 0.3)
                physics.lower(index)
                physics.herd(0.24, 0.0 if layout == "tote" else 0.5)
        physics.settle(2.0)

    def _put(self, index: int, rotation: np.ndarray, spot: np.ndarray, height: float) -> None:
        lowest = (self.meshes[index].vertices @ rotation[2]).min()
        self.physics.place(index, Pose(rotation, np.append(spot, height - lowest)))
