"""Planes from the moments of points."""

import math

import numpy as np

from ..compiled import kernel
from .noise import depth_noise

# Sums over points: how many, their coordinates, and the products of those.
COUNT, X, Y, Z, XX, XY, XZ, YY, YZ, ZZ = range(10)
MOMENTS = 10


@kernel
def normalise(vector: np.ndarray) -> None:
    scale = 1.0 / math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2 + 1e-60)
    for i in range(3):
        vector[i] *= scale


@kernel
def cross(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    out[0], out[1], out[2] = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def complete_frame(axes: np.ndarray) -> None:
    """Fill rows 0 and 1 so that they are perpendicular to the unit row 2."""
    for i in range(3):
        axes[0, i] = 0.0
    axes[0, 0 if abs(axes[2, 0]) < math.sqrt(0.5) else 1] = 1.0
    cross(axes[2], axes[0], axes[1])
    normalise(axes[1])
    cross(axes[1], axes[2], axes[0])


@kernel
def turn(axes: np.ndarray, about: int, angle: float) -> None:
    """Turn the other two rows about one row."""
    first, second = (about + 1) % 3, (about + 2) % 3
    c, s = math.cos(angle), math.sin(angle)
    for i in range(3):
        axes[first, i], axes[second, i] = (
            c * axes[first, i] + s * axes[second, i],
            c * axes[second, i] - s * axes[first, i],
        )


@kernel
def covariance(m: np.ndarray) -> tuple[float, float, float, float, float, float]:
    """xx, xy, xz, yy, yz and zz."""
    n = m[COUNT]
    x, y, z = m[X] / n, m[Y] / n, m[Z] / n
    return (
        m[XX] / n - x * x,
        m[XY] / n - x * y,
        m[XZ] / n - x * z,
        m[YY] / n - y * y,
        m[YZ] / n - y * z,
        m[ZZ] / n - z * z,
    )


@kernel
def covariance_along(m: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    xx, xy, xz, yy, yz, zz = covariance(m)
    return (
        a[0] * (xx * b[0] + xy * b[1] + xz * b[2])
        + a[1] * (xy * b[0] + yy * b[1] + yz * b[2])
        + a[2] * (xz * b[0] + yz * b[1] + zz * b[2])
    )


@kernel
def refine_normal(m: np.ndarray, normal: np.ndarray) -> None:
    """Move a normal to the direction of least spread, as far as the points' extent outweighs their noise."""
    xx, xy, xz, yy, yz, zz = covariance(m)
    noise = (2 * depth_noise(m[Z] / m[COUNT])) ** 2
    xx, yy, zz = xx + noise, yy + noise, zz + noise
    for _ in range(2):  # inverse iteration, by the adjugate
        a, b, c = normal[0], normal[1], normal[2]
        normal[0] = (yy * zz - yz * yz) * a + (xz * yz - xy * zz) * b + (xy * yz - xz * yy) * c
        normal[1] = (xz * yz - xy * zz) * a + (xx * zz - xz * xz) * b + (xy * xz - xx * yz) * c
        normal[2] = (xy * yz - xz * yy) * a + (xy * xz - xx * yz) * b + (xx * yy - xy * xy) * c
        normalise(normal)
