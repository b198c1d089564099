"""Drops objects on a height map, and lets each rock and slide to a low pose. Far cheaper than a physics engine."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ....compiled import kernel
from ....frame import OBJECT
from ....geometry.boxes import Boxes
from ....geometry.pose import Pose
from ..parts import turn
from .meshes import Mesh
from .raster import PARALLEL_M, parallel_projection, rasterise

_CELL_M = 0.003
_PROBES = 1500
_STEPS = 260
_LEAST_GAIN_M = 2e-5
_LENS_CLEARANCE_M = 0.13
_RESTING_M = 0.002
_LEAST_FOOTING = 0.3  # the spread of the contacts under a raised body, as a share of its size


@dataclass(frozen=True, eq=False)
class MeshBody:
    """Triangles that share a label, in the world's frame."""

    mesh: Mesh
    region: int
    box: Boxes  # one, tight around the mesh
    id: int = 0  # of an object's cuboid

    @classmethod
    def posed(cls, mesh: Mesh, region: int, pose: Pose | None = None) -> "MeshBody":
        """The box lies along the mesh's own axes."""
        box = Boxes.from_bounds(np.eye(3), *mesh.bounds)
        if pose is None:
            return cls(mesh, region, box)
        return cls(mesh.with_vertices(pose.transform(mesh.vertices)), region, box.transformed(pose))


@dataclass(frozen=True)
class Drop:
    """How an object comes to rest."""

    starts: np.ndarray  # (N, 2) places to try; it starts from the lowest
    tumbles: bool = True  # or else it keeps its pose, and must end on something that bears it
    pull: float = 0.0  # the height that it would give for each metre nearer to `goal`
    goal: tuple[float, float] = (0.0, 0.0)
    slide: float = 0.01  # metres a step
    highest: float = math.inf  # that its lowest point may end


class Pile:
    """Bodies on z = 0. Objects stay between the corners `low` and `high`, and clear of a camera at `eye`."""

    def __init__(self, rng: np.random.Generator, low: np.ndarray, high: np.ndarray, eye: np.ndarray) -> None:
        self.rng, self.low, self.high, self.eye = rng, low, high, eye
        self.bodies: list[MeshBody] = []
        self._middle = int(max(abs(low[:2]).max(), abs(high[:2]).max()) / _CELL_M) + 2
        self._depth = np.full((2 * self._middle + 1,) * 2, PARALLEL_M, np.float32)  # seen from above
        self._nearest = np.empty(self._depth.shape, np.int32)
        self._probed: tuple[Mesh, np.ndarray, np.ndarray] | None = None

    @property
    def objects(self) -> list[MeshBody]:
        return [body for body in self.bodies if body.region == OBJECT]

    def heights(self, points: np.ndarray) -> np.ndarray:
        """Of whatever is highest at (..., 2 or 3) points."""
        cells = np.clip(np.rint(points[..., :2] / _CELL_M).astype(int) + self._middle, 0, 2 * self._middle)
        return PARALLEL_M - self._depth[cells[..., 1], cells[..., 0]]

    def add(self, body: MeshBody) -> None:
        """Where it is. Later objects rest on it."""
        self.bodies.append(body)
        pixels = parallel_projection(body.mesh.vertices, _CELL_M, self._middle)
        rasterise(pixels, body.mesh.faces, self._depth, self._nearest)

    def admit(self, body: MeshBody) -> bool:
        """Add a body if it is within bounds."""
        vertices = body.mesh.vertices
        if (vertices < self.low - 1e-4).any() or (vertices > self.high + 1e-4).any():
            return False
        if np.linalg.norm(vertices - self.eye, axis=1).min() < _LENS_CLEARANCE_M:
            return False
        self.add(body)
        return True

    def drop(self, mesh: Mesh, rotation: np.ndarray, how: Drop) -> bool:
        """Add an object, if it comes to rest where it may."""
        rng = self.rng
        if self._probed is None or self._probed[0] is not mesh:
            points = mesh.surface_points(rng, _PROBES)
            self._probed = mesh, points.mean(0), np.concatenate([mesh.vertices, points]) - points.mean(0)
        _, centroid, probes = self._probed
        strides = rng.random((_STEPS, 1)) ** 2 * np.linspace(1, 0.15, _STEPS)[:, None]
        turns = rng.normal(size=(_STEPS, 3)) * strides * (0.3 * how.tumbles)
        slides = rng.normal(size=(_STEPS, 2)) * strides * how.slide
        turns[::3], slides[1::3] = 0, 0
        moves = Rotation.from_rotvec(turns).as_matrix(), slides
        rotation, position = _settle(
            probes, self._depth, rotation.copy(), how.starts, moves, np.array([*how.goal, how.pull], float)
        )
        body = MeshBody.posed(mesh, OBJECT, Pose(rotation, position - rotation @ centroid))
        lowest = body.mesh.vertices[:, 2].min()
        if lowest > how.highest:
            return False
        if lowest > _RESTING_M and not self._steady(probes @ rotation.T + position, position, how.tumbles):
            return False
        return self.admit(body)

    def _steady(self, points: np.ndarray, centroid: np.ndarray, wedged: bool) -> bool:
        """Whether what a body touches surrounds its centre of mass, and is not just a narrow perch.

        Only a `wedged` body may count what it touches with its sides.
        """
        around = points[:, None, :2] + _CELL_M * wedged * np.array([(1, 1), (-1, 1), (1, -1), (-1, -1)])
        contacts = points[points[:, 2] - self.heights(around).max(1) < 2 * _RESTING_M, :2]
        if not len(contacts):
            return False
        low, high = contacts.min(0), contacts.max(0)
        surrounded = (low - _CELL_M < centroid[:2]).all() and (centroid[:2] < high + _CELL_M).all()
        return bool(surrounded and (high - low).max() > _LEAST_FOOTING * np.ptp(points, axis=0).max())


def upright(rng: np.random.Generator) -> np.ndarray:
    return turn(2, rng.uniform(0, 2 * math.pi))


def on_a_side(rng: np.random.Generator, mesh: Mesh) -> np.ndarray:
    """A rotation that lays a mesh on one of its six sides, the broad ones more often."""
    weights = np.ptp(mesh.vertices, axis=0) ** -2.5
    axis = rng.choice(3, p=weights / weights.sum())
    return upright(rng) @ turn(0, math.pi * (rng.random() < 0.3)) @ np.roll(np.eye(3), 2 - axis, axis=0)


@kernel
def _landing(probes: np.ndarray, depth: np.ndarray, r: np.ndarray, place: tuple[float, float], limit: float) -> float:
    """The height of the origin at which the first probe touches. Gives up beyond `limit`."""
    last, height = len(depth) - 1, -np.inf
    x, y = place[0] / _CELL_M + last // 2 + 0.5, place[1] / _CELL_M + last // 2 + 0.5
    for step in range(len(probes)):
        i = step * 7919 % len(probes)  # a scattered order meets an obstacle sooner
        a, b, c = probes[i, 0], probes[i, 1], probes[i, 2]
        column = min(max(int(x + (r[0, 0] * a + r[0, 1] * b + r[0, 2] * c) / _CELL_M), 0), last)
        row = min(max(int(y + (r[1, 0] * a + r[1, 1] * b + r[1, 2] * c) / _CELL_M), 0), last)
        height = max(height, PARALLEL_M - depth[row, column] - (r[2, 0] * a + r[2, 1] * b + r[2, 2] * c))
        if height > limit:
            break
    return height


@kernel
def _settle(
    probes: np.ndarray,
    depth: np.ndarray,
    rotation: np.ndarray,
    starts: np.ndarray,
    moves: tuple[np.ndarray, np.ndarray],
    goal: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Try each start and then each move, and keep those that lower the centre of mass. Returns the pose.

    `probes` are (N, 3) surface points about the centre of mass. `moves` are (K, 3, 3) turns and (K, 2) slides.
    `goal` holds the x, y and pull of a `Drop`.
    """
    turns, slides = moves
    position, tried, lowest = np.zeros(3), np.empty((3, 3)), np.inf
    for step in range(-len(starts), len(turns)):
        for i in range(3):
            for j in range(3):
                tried[i, j] = rotation[i, j] if step < 0 else 0.0
                for k in range(3 * (step >= 0)):
                    tried[i, j] += turns[step, i, k] * rotation[k, j]
        if step < 0:
            x, y = starts[step, 0], starts[step, 1]
        else:
            x, y = position[0] + slides[step, 0], position[1] + slides[step, 1]
        toll = goal[2] * math.hypot(x - goal[0], y - goal[1])
        limit = lowest - toll - _LEAST_GAIN_M
        height = _landing(probes, depth, tried, (x, y), limit)
        if height <= limit:
            position[0], position[1], position[2], lowest = x, y, height, height + toll
            rotation, tried = tried, rotation
    return rotation, position
