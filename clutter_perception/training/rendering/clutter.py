"""Things that no cuboid describes, as parts that lie on z = 0 about the origin. `scale` 1 suits a table."""

import math

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from .materials import Palette
from .parts import BALL, BLOCK, FACET, ROD, many_parts

_CABLE_LINK_M = 0.014
_CLOTH_CELLS = 13


def heap(palette: Palette, scale: float) -> np.ndarray:
    """Dozens of small bits, piled or strewn."""
    rng = palette.rng
    count, spread = int(rng.integers(20, 110)), scale * rng.uniform(0.02, 0.055)
    halves = scale * rng.uniform(0.005, rng.uniform(0.009, 0.015), (count, 3))
    kinds = rng.choice(3, count, p=rng.dirichlet((0.8, 0.5, 0.4)))
    halves[kinds == 2] *= (0.4, 0.4, 2)
    across = rng.normal(0, spread, (count, 2)) * rng.uniform(0.7, 1.3, 2)
    mound = scale * rng.uniform(0.005, 0.07) * np.exp(-(across**2).sum(1) / (2 * spread**2))
    centers = np.column_stack([across, halves.min(1) + mound * rng.random(count) ** 0.5])
    axes = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix() * halves[:, :, None]
    return many_parts(np.array([BLOCK, BALL, ROD])[kinds], axes, centers, palette.mixed(count))


def cable(palette: Palette, scale: float) -> np.ndarray:
    """A curve that wanders or coils, and may lift off the ground."""
    rng = palette.rng
    count, radius, link = int(rng.integers(18, 65)), scale * rng.uniform(0.002, 0.008), scale * _CABLE_LINK_M
    waves = np.sin(np.arange(count + 1)[:, None] * rng.uniform(0.05, 0.35, 4) + rng.uniform(0, 2 * math.pi, 4))
    heading = np.cumsum(waves[:, :3] @ rng.uniform(0, 0.17, 3) + rng.choice([0, 0.1, 0.25]))
    lift = np.maximum(waves[:, 3], 0) ** 2 * scale * rng.choice([0, 0.005, 0.03])
    points = np.column_stack([link * np.cumsum(np.cos(heading)), link * np.cumsum(np.sin(heading)), radius + lift])
    points[:, :2] -= points[:, :2].mean(0)
    along = np.diff(points, axis=0)
    side = np.cross(along, (0, 0, 1))
    section = np.stack([side, np.cross(along, side)], axis=1)
    section *= radius / np.linalg.norm(section, axis=2, keepdims=True)
    axes = np.concatenate([section, 0.58 * along[:, None]], axis=1)  # links overlap, to close the bends
    materials = palette.mixed(count) if palette.garish else palette.plain()
    return many_parts(ROD, axes, points[:-1] + along / 2, materials)


def cloth(palette: Palette, scale: float) -> np.ndarray:
    """A crumpled sheet: a rag, or a small scrap of paper or foil."""
    rng, side = palette.rng, _CLOTH_CELLS + 1

    def bumps(knots: int) -> np.ndarray:
        return cv2.resize(rng.normal(size=(knots, knots)), (side, side), interpolation=cv2.INTER_CUBIC)

    half = scale * rng.uniform(0.025, 0.15)
    u, v = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    x, y = u * np.sqrt(1 - 0.4 * v**2) + 0.15 * bumps(4), v * np.sqrt(1 - 0.4 * u**2) + 0.15 * bumps(4)
    folds = (0.3 + 0.5 * abs(bumps(4)) + 0.35 * abs(bumps(9))) * np.sqrt((1 - u**4) * (1 - v**4))
    height = folds * min(scale * rng.uniform(0.015, 0.05), half) + 0.001
    grid = np.dstack([x * half, y * half * rng.uniform(0.5, 1), height])
    corner = np.concatenate([grid[:-1, :-1], grid[1:, 1:]]).reshape(-1, 3)
    first, second = ((np.concatenate([end, end]).reshape(-1, 3) - corner) / 2 for end in (grid[1:, :-1], grid[:-1, 1:]))
    normal = np.cross(first, second)
    normal *= 1e-4 / np.linalg.norm(normal, axis=1, keepdims=True)
    materials = palette.mixed(len(corner)) if rng.random() < 0.3 else palette.plain(None, "speckle", 0.2)
    return many_parts(FACET, np.stack([first, second, normal], axis=1), corner + first + second, materials)
