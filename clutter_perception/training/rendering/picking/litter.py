"""Clutter: cables, cloth and scraps, laid over whatever is on a pile already."""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial.transform import Rotation

from ....frame import CLUTTER
from .finishes import BLACK, Finishes
from .meshes import ball, block, join, rod, skin, tube
from .pile import MeshBody, Pile

_LINK_M = 0.012
_CLOTH_KNOTS = 26


def cable(paint: Finishes, pile: Pile, spot: np.ndarray) -> bool:
    rng = paint.rng
    count, radius = rng.integers(20, 70), rng.uniform(0.0018, 0.006)
    waves = np.sin(np.arange(count)[:, None] * rng.uniform(0.05, 0.35, 3) + rng.uniform(0, 2 * math.pi, 3))
    heading = np.cumsum(waves @ rng.uniform(0, 0.17, 3) + rng.choice([0, 0.1, 0.25])) + rng.uniform(0, 2 * math.pi)
    path = _LINK_M * np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    path += spot - path.mean(0)
    ground = pile.heights(path)
    height = np.maximum(gaussian_filter1d(maximum_filter1d(ground, 5), 1.5), ground) + 1.1 * radius
    finish = paint.plain(BLACK if rng.random() < 0.4 else None)
    mesh = tube(np.column_stack([path, height]), radius, finish, 6)
    return ground.max() < 0.07 and pile.admit(MeshBody.posed(mesh, CLUTTER))


def cloth(paint: Finishes, pile: Pile, spot: np.ndarray) -> bool:
    """A crumpled rag or paper."""
    rng = paint.rng

    def bumps(knots: int) -> np.ndarray:
        return cv2.resize(rng.normal(size=(knots, knots)), (_CLOTH_KNOTS,) * 2, interpolation=cv2.INTER_CUBIC)

    u, v = np.meshgrid(*[np.linspace(-1, 1, _CLOTH_KNOTS)] * 2)
    outline = np.dstack([u * np.sqrt(1 - 0.3 * v**2) + 0.18 * bumps(4), v * np.sqrt(1 - 0.3 * u**2) + 0.18 * bumps(4)])
    outline = outline * rng.uniform(0.05, 0.14, 2) + spot
    folds = (0.6 * abs(bumps(4)) + 0.4 * abs(bumps(9))) * np.sqrt((1 - u**4) * (1 - v**4))
    ground = pile.heights(outline)
    mesh = skin(np.dstack([outline, ground + 0.002 + folds * rng.uniform(0.012, 0.035)]), paint.fabric(), closed=False)
    return ground.max() < 0.02 and pile.admit(MeshBody.posed(mesh, CLUTTER))


def scraps(paint: Finishes, pile: Pile, spot: np.ndarray) -> bool:
    """A heap of dozens of bits, too small to tell apart."""
    rng = paint.rng
    count, spread, largest = int(rng.integers(25, 100)), rng.uniform(0.018, 0.045), rng.uniform(0.007, 0.013)
    finishes = [paint.plain() for _ in range(rng.choice([1, 3, 8]))]
    shapes = [ball((1, 1, 1), finishes[0], 6), block((2, 2, 2), finishes[0]), rod(0.4, -2, 2, finishes[0], 5)]
    across = rng.normal(0, spread, (count, 2))
    peak = min(0.05, 0.6 * count * largest**3 / spread**2)  # as high as that many bits pile up
    mound = peak * np.exp(-(across**2).sum(1) / (2 * spread**2)) * rng.random(count) ** 0.5
    ground, sizes = pile.heights(across + spot), rng.uniform(0.004, largest, (count, 3))
    axes = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix() * sizes[:, :, None]
    kinds, bits = rng.choice(3, count, p=rng.dirichlet((0.5, 0.8, 0.4))), []
    for n in np.flatnonzero(ground < 0.003):
        shape = shapes[kinds[n]]
        vertices = shape.vertices @ axes[n]
        vertices += (*across[n] + spot, mound[n] - vertices[:, 2].min())
        bits.append(shape.with_vertices(vertices).finished(finishes[n % len(finishes)]))
    return len(bits) > 0.8 * count and pile.admit(MeshBody.posed(join(*bits), CLUTTER))
