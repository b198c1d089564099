"""The primitives that scenes are made of, and bodies built from them.

A part is one row of numbers: a shape within the cube from -1 to 1, the cube's three half axes and centre, and a
material. A LATHE is the surface x² + y² = a + bz + cz², closed below, and closed above but for a round opening.
A TRIANGLE is the half of the square z = 0 where x + y < 0.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.boxes import Boxes
from ...geometry.pose import Pose
from .materials import MATERIAL_COLUMNS

BOX, LATHE, TRIANGLE = range(3)
SHAPE, PROFILE, OPENING, MATERIAL = 12, 13, 16, 17  # columns; the half axes and the centre come first

Shape = tuple[float, float, float, float, float]  # kind, a, b, c, and the opening's radius
Triple = tuple[float, ...] | np.ndarray

BLOCK: Shape = (BOX, 0, 0, 0, 0)
FACET: Shape = (TRIANGLE, 0, 0, 0, 0)
BALL: Shape = (LATHE, 1, 0, -1, 0)
ROD: Shape = (LATHE, 1, 0, 0, 0)


def cone(bottom: float, top: float, opening: float = 0.0) -> Shape:
    """Radii as shares of the part's half width."""
    middle, slope = (top + bottom) / 2, (top - bottom) / 2
    return (LATHE, middle**2, 2 * middle * slope, slope**2, opening)


def dish(foot: float, opening: float) -> Shape:
    """Curves from the radius `foot` below to an upright rim."""
    bend = (1 - foot**2) / 4
    return (LATHE, 1 - bend, 2 * bend, -bend, opening)


def turn(axis: int, radians: float) -> np.ndarray:
    """The rotation about x, y or z."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    rotation = np.eye(3)
    rotation[first, first] = rotation[second, second] = math.cos(radians)
    rotation[second, first], rotation[first, second] = math.sin(radians), -math.sin(radians)
    return rotation


def many_parts(shapes: Shape | np.ndarray, half_axes: np.ndarray, centers: Triple, materials: np.ndarray) -> np.ndarray:
    """`half_axes` is (N, 3, 3), one axis to a row. The rest are one for each part, or one for all."""
    parts = np.empty((len(half_axes), MATERIAL + MATERIAL_COLUMNS))
    parts[:, :9], parts[:, 9:SHAPE] = half_axes.reshape(-1, 9), centers
    parts[:, SHAPE:MATERIAL], parts[:, MATERIAL:] = shapes, materials
    return parts


def part(shape: Shape, size: Triple, center: Triple, material: np.ndarray, along: int = 2) -> np.ndarray:
    """One part with sides `size` along x, y and z. Its own z axis lies along the axis `along`."""
    return many_parts(shape, np.diag(size)[None, [along - 2, along - 1, along]] / 2, center, material)


def frames(parts: np.ndarray) -> np.ndarray:
    """(N, 4, 3): each part's half axes and centre."""
    return parts[:, :SHAPE].reshape(-1, 4, 3)


def moved(parts: np.ndarray, rotation: np.ndarray, shift: Triple) -> np.ndarray:
    result = parts.copy()
    result[:, :SHAPE] = (parts[:, :SHAPE].reshape(-1, 3) @ rotation.T).reshape(-1, SHAPE)
    result[:, 9:SHAPE] += shift
    return result


def bounds(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) lowest and highest corners of the parts' cubes."""
    frame = frames(parts)
    reach = np.abs(frame[:, :3]).sum(1)
    return frame[:, 3] - reach, frame[:, 3] + reach


@dataclass(frozen=True, eq=False)
class Body:
    """Parts that share a label."""

    parts: np.ndarray
    region: int
    box: Boxes  # one, around all parts
    id: int = 0  # of an object's cuboid

    @classmethod
    def around(cls, region: int, *pieces: np.ndarray) -> "Body":
        """The box is tight if the parts lie along the axes, so build a body upright and turn it afterwards."""
        parts = np.concatenate(pieces)
        lows, highs = bounds(parts)
        return cls(parts, region, Boxes.from_bounds(np.eye(3), lows.min(0), highs.max(0)))

    @property
    def reach(self) -> np.ndarray:
        """Half the box's extent along x, y and z."""
        return np.asarray(self.box.half @ np.abs(self.box.axes))

    @property
    def top(self) -> float:
        return float(self.box.center[2] + self.reach[2])

    def turned(self, rotation: np.ndarray) -> "Body":
        box = self.box.transformed(Pose(rotation))
        return replace(self, parts=moved(self.parts, rotation, np.zeros(3)), box=box)

    def shifted(self, shift: Triple) -> "Body":
        parts, box = self.parts.copy(), self.box.copy()
        parts[:, 9:SHAPE] += shift
        box.center[:] += shift
        return replace(self, parts=parts, box=box)

    def standing(self, x: float, y: float, height: float = 0.0) -> "Body":
        """With its centre over (x, y) and its box's lowest point at `height`."""
        return self.shifted((x, y, height + self.reach[2]) - self.box.center)
