"""Triangle meshes, and the few ways of making one. Lengths are in metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..parts import Triple, turn
from .finishes import FITTED, Finish

Rows = Sequence[Sequence[float] | np.ndarray] | np.ndarray


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (N, 3)
    texture: np.ndarray  # (N, 3): each vertex's place in its texture, in tiles
    faces: np.ndarray  # (M, 3) int32 indices of vertices
    face_finishes: np.ndarray  # (M,) int32 indices of finishes
    finishes: tuple[Finish, ...]

    @property
    def bounds(self) -> np.ndarray:
        """(2, 3): the lowest and the highest corner."""
        return np.array([self.vertices.min(0), self.vertices.max(0)])

    def with_vertices(self, vertices: np.ndarray) -> "Mesh":
        return Mesh(vertices, self.texture, self.faces, self.face_finishes, self.finishes)

    def at(self, x: float, y: float, z: float) -> "Mesh":
        return self.with_vertices(np.add(self.vertices, (x, y, z)))

    def turned(self, axis: int, radians: float) -> "Mesh":
        return self.with_vertices(self.vertices @ turn(axis, radians).T)

    def lying(self) -> "Mesh":
        """With its z axis along x."""
        return self.turned(1, math.pi / 2)

    def scaled(self, factors: float | Triple) -> "Mesh":
        return self.with_vertices(self.vertices * factors)

    def dented(self, rng: np.random.Generator, depth: float, wavelength: float) -> "Mesh":
        """Bent by a few random waves."""
        waves = np.sin(self.vertices @ rng.normal(0, 3.6 / wavelength, (3, 6)) + rng.uniform(0, 2 * math.pi, 6))
        return self.with_vertices(self.vertices + waves @ rng.normal(0, depth / 2, (6, 3)))

    def finished(self, finish: Finish) -> "Mesh":
        """With one finish all over."""
        return Mesh(self.vertices, self.texture, self.faces, self.face_finishes, (finish,) * len(self.finishes))

    def surface_points(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """(count, 3), spread evenly by area."""
        first, second, third = self.vertices[self.faces.T]
        second, third = second - first, third - first
        areas = np.cumsum(np.linalg.norm(np.cross(second, third), axis=1))
        chosen = np.searchsorted(areas, rng.random(count) * areas[-1])
        reach, share = rng.random((2, count, 1))
        return first[chosen] + np.sqrt(reach) * (share * second[chosen] + (1 - share) * third[chosen])


def join(*meshes: Mesh) -> Mesh:
    faces, face_finishes, vertex_count = [], [], 0
    finishes: tuple[Finish, ...] = ()
    for mesh in meshes:
        faces.append(mesh.faces + np.int32(vertex_count))
        face_finishes.append(mesh.face_finishes + np.int32(len(finishes)))
        vertex_count, finishes = vertex_count + len(mesh.vertices), finishes + mesh.finishes
    vertices, texture = np.concatenate([m.vertices for m in meshes]), np.concatenate([m.texture for m in meshes])
    return Mesh(vertices, texture, np.concatenate(faces), np.concatenate(face_finishes), finishes)


@cache
def _grid_faces(rows: int, columns: int, closed: bool) -> np.ndarray:
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    index = np.hstack([index, index[:, :1]]) if closed else index
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)


def skin(grid: np.ndarray, finish: Finish, closed: bool = True) -> Mesh:
    """The surface through (rows, columns, 3) points. If `closed`, each row is a ring."""
    vertices, faces = grid.reshape(-1, 3), _grid_faces(*grid.shape[:2], closed)
    if finish.repeat == FITTED:
        low = vertices.min(0)
        texture = (vertices - low) / (vertices.max(0) - low + 1e-9)
    else:
        texture = vertices / finish.repeat
    return Mesh(vertices, texture, faces, np.zeros(len(faces), np.int32), (finish,))


@cache
def _circle(sides: int) -> np.ndarray:
    """(sides, 2): the polygon around the unit circle."""
    angles = (np.arange(sides) + 0.5) * 2 * math.pi / sides
    return np.column_stack([np.cos(angles), np.sin(angles)]) / math.cos(math.pi / sides)


def lathe(profile: Rows, finish: Finish, sides: int = 20) -> Mesh:
    """Turn (radius, z) pairs about the z axis. A radius of 0 closes an end."""
    rows = np.asarray(profile, float)
    grid = np.empty((len(rows), sides, 3))
    grid[..., :2], grid[..., 2] = rows[:, :1, None] * _circle(sides), rows[:, 1:]
    return skin(grid, finish)


def loft(half: Sequence[float] | np.ndarray, corner: float, profile: Rows, finish: Finish) -> Mesh:
    """Like `lathe`, about a rectangle with round corners. `profile` holds (how far outside the rectangle, z) pairs.

    An offset of minus infinity closes an end.
    """
    rows, circle = np.asarray(profile, float), _circle(16 if corner > 0.004 else 8)
    halves = np.maximum(rows[:, :1] + half[:2], 0)[:, None]
    radii = np.minimum(corner, halves)
    grid = np.empty((len(rows), len(circle), 3))
    grid[..., :2], grid[..., 2] = np.sign(circle) * (halves - radii) + radii * circle, rows[:, 1:]
    return skin(grid, finish)


def block(size: Triple, finish: Finish, corner: float = 0.001, bevel: float = 0.001) -> Mesh:
    """A box about the origin. `corner` rounds its upright edges, and `bevel` the others."""
    x, y, z = size[0] / 2, size[1] / 2, size[2] / 2
    bevel = min(bevel, 0.9 * x, 0.9 * y, 0.9 * z)
    rounding = [(-0.3 * bevel, z - 0.3 * bevel)] if bevel > 0.002 else []
    upper = [(0.0, z - bevel), *rounding, (-bevel, z), (-math.inf, z)]
    return loft((x, y), corner, [(offset, -level) for offset, level in reversed(upper)] + upper, finish)


def between(low: Triple, high: Triple, finish: Finish) -> Mesh:
    """A box with sharp edges between two corners."""
    return block(np.subtract(high, low), finish, 1e-5, 1e-5).at(*np.add(low, high) / 2)


def rod(radius: float, low: float, high: float, finish: Finish, sides: int = 16) -> Mesh:
    """A cylinder along z."""
    bevel = min(0.0015, 0.3 * radius, 0.3 * (high - low))
    inner = radius - bevel
    profile = [(0, low), (inner, low), (radius, low + bevel), (radius, high - bevel), (inner, high), (0, high)]
    return lathe(profile, finish, sides)


def ball(radii: Triple, finish: Finish, sides: int = 14) -> Mesh:
    angles = np.linspace(0, math.pi, sides // 2 + 2)
    return lathe(np.column_stack([np.sin(angles), -np.cos(angles)]) * radii[0], finish, sides).scaled(
        (1.0, radii[1] / radii[0], radii[2] / radii[0])
    )


def tube(path: Rows, radii: float | Sequence[float] | np.ndarray, finish: Finish, sides: int = 8) -> Mesh:
    """A round bar along (N, 3) points, with blunt ends. It twists least if it runs roughly level."""
    points = np.asarray(path, float)
    along = np.concatenate([points[1:], points[-1:]]) - np.concatenate([points[:1], points[:-1]])
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    side = along[:, [1, 0, 2]] * (1, -1, 0) + (1e-9, 0, 0)
    side /= np.linalg.norm(side, axis=1, keepdims=True)
    radius = np.broadcast_to(radii, len(points))[:, None, None]
    rings = points[:, None] + radius * (_circle(sides) @ np.stack([np.cross(along, side), side], axis=1))
    first, last = points[0] - 0.6 * radius[0] * along[0], points[-1] + 0.6 * radius[-1] * along[-1]
    grid = np.concatenate([rings[:2], rings, rings[-2:]])
    grid[0], grid[1], grid[-2], grid[-1] = first, 0.4 * first + 0.6 * rings[0], 0.4 * last + 0.6 * rings[-1], last
    return skin(grid, finish)


def arc(radius: float, start: float, end: float, steps: int = 10) -> np.ndarray:
    """(steps, 3) points of a level circle about the origin, between two angles."""
    angles = np.linspace(start, end, steps)
    return radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(steps)])


def plate(outline: np.ndarray, thickness: float, finish: Finish) -> Mesh:
    """Extrude a (N, 2) outline, all of which can be seen from the origin."""
    grid = np.empty((6, len(outline), 3))
    grid[..., :2] = np.array([0, 0.97, 1, 1, 0.97, 0])[:, None, None] * outline
    grid[..., 2] = thickness * np.array([-0.5, -0.5, -0.4, 0.4, 0.5, 0.5])[:, None]
    return skin(grid, finish)
