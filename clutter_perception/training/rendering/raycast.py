"""Which part each pixel sees, and how far away."""

from dataclasses import dataclass

import numpy as np

from ...compiled import kernel
from ...geometry.boxes import CORNER_SIGNS, EDGES
from .parts import BOX, LATHE, OPENING, PROFILE, SHAPE, frames, moved
from .view import View

NOTHING = -1
FAR_M = 60.0  # the depth of a ray that hits nothing
_NEAR_M = 0.02


@dataclass(frozen=True, eq=False)
class Hits:
    depth: np.ndarray  # (H, W) float32 metres
    part: np.ndarray  # (H, W) int32 index, or NOTHING
    to_cube: np.ndarray  # (N, 4, 3): a point p of the optical frame is p @ [:3] + [3] in a part's cube
    across: np.ndarray  # (W,) x/z of each column
    down: np.ndarray  # (H,) y/z of each row


def cast(parts: np.ndarray, view: View) -> Hits:
    camera, (width, height) = view.camera, view.size
    frame = frames(moved(parts, view.rotation.T, -view.position @ view.rotation))
    inverse = np.linalg.inv(frame[:, :3])
    to_cube = np.concatenate([inverse, -frame[:, 3:] @ inverse], axis=1)
    across = ((np.arange(width) - camera.cx) / camera.fx).astype(np.float32)
    down = ((np.arange(height) - camera.cy) / camera.fy).astype(np.float32)
    depth, nearest = np.full((height, width), FAR_M, np.float32), np.full((height, width), NOTHING, np.int32)
    corners = (CORNER_SIGNS @ frame[:, :3] + frame[:, 3:]) @ camera.matrix.T
    _cast(parts, to_cube, corners, EDGES, across, down, depth, nearest)
    return Hits(depth, nearest, to_cube, across, down)


@kernel
def _window(corners: np.ndarray, edges: np.ndarray, width: int, height: int) -> tuple[int, int, int, int]:
    """The columns and rows that a cube can cover, from its corners in homogeneous pixels."""
    left, right, top, bottom = float(width), -1.0, float(height), -1.0
    for edge in range(len(edges)):
        for end in range(2):
            point, other = corners[edges[edge, end]], corners[edges[edge, 1 - end]]
            if max(point[2], other[2]) > _NEAR_M:
                cut = (_NEAR_M - point[2]) / (other[2] - point[2]) if point[2] < _NEAR_M else 0.0
                z = max(point[2], _NEAR_M)
                x, y = (point[0] + cut * (other[0] - point[0])) / z, (point[1] + cut * (other[1] - point[1])) / z
                left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    return int(max(left, 0)), int(min(right + 1, width)), int(max(top, 0)), int(min(bottom + 1, height))


@kernel
def _cast(
    parts: np.ndarray,
    to_cube: np.ndarray,
    corners: np.ndarray,
    edges: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    depth: np.ndarray,
    nearest: np.ndarray,
) -> None:
    for index in range(len(parts)):
        left, right, top, bottom = _window(corners[index], edges, len(across), len(down))
        if right <= left:
            continue
        m, shape, xs = to_cube[index], parts[index, SHAPE], across[left:right]
        origin, step = (m[3, 0], m[3, 1], m[3, 2]), (m[0, 0], m[0, 1], m[0, 2])
        profile = (parts[index, PROFILE], parts[index, PROFILE + 1], parts[index, PROFILE + 2], parts[index, OPENING])
        found = np.empty(len(xs), np.float32)
        for row in range(top, bottom):
            y = down[row]
            start = (m[1, 0] * y + m[2, 0], m[1, 1] * y + m[2, 1], m[1, 2] * y + m[2, 2])
            if shape == BOX:  # one loop for each shape, so that each vectorises
                for i in range(len(xs)):
                    found[i] = _hit_box(origin, _along(start, step, xs[i]))
            elif shape == LATHE:
                for i in range(len(xs)):
                    found[i] = _hit_lathe(origin, _along(start, step, xs[i]), profile)
            else:
                for i in range(len(xs)):
                    found[i] = _hit_triangle(origin, _along(start, step, xs[i]))
            depths, owners = depth[row, left:right], nearest[row, left:right]
            for i in range(len(xs)):
                if (found[i] > _NEAR_M) & (found[i] < depths[i]):
                    depths[i], owners[i] = found[i], index


Point = tuple[float, float, float]


@kernel
def _along(origin: Point, ray: Point, distance: float) -> Point:
    return origin[0] + distance * ray[0], origin[1] + distance * ray[1], origin[2] + distance * ray[2]


@kernel
def _slab(origin: float, ray: float) -> tuple[float, float]:
    """Where a ray enters and leaves the span from -1 to 1."""
    inverse = 1.0 / (ray if ray != 0 else 1e-12)
    return -origin * inverse - abs(inverse), -origin * inverse + abs(inverse)


@kernel
def _hit_box(origin: Point, ray: Point) -> float:
    x, y, z = _slab(origin[0], ray[0]), _slab(origin[1], ray[1]), _slab(origin[2], ray[2])
    enter = max(x[0], y[0], z[0])
    return enter if enter <= min(x[1], y[1], z[1]) else FAR_M


@kernel
def _hit_triangle(origin: Point, ray: Point) -> float:
    distance = -origin[2] / ray[2]
    x, y, _ = _along(origin, ray, distance)
    return distance if (x >= -1) & (y >= -1) & (x + y <= 0) else FAR_M


@kernel
def _hit_lathe(origin: Point, ray: Point, profile: tuple[float, float, float, float]) -> float:
    a, b, c, opening = profile
    square = ray[0] ** 2 + ray[1] ** 2 - c * ray[2] ** 2
    linear = origin[0] * ray[0] + origin[1] * ray[1] - (c * origin[2] + b / 2) * ray[2]
    constant = origin[0] ** 2 + origin[1] ** 2 - a - (b + c * origin[2]) * origin[2]
    discriminant = linear**2 - square * constant
    best = FAR_M
    for sign in (-1.0, 1.0):
        side = (sign * np.sqrt(max(discriminant, 0.0)) - linear) / square
        if (discriminant > 0) & (abs(origin[2] + side * ray[2]) <= 1) & (side < best):
            best = side
        cap = (sign - origin[2]) / ray[2]
        x, y, _ = _along(origin, ray, cap)
        if (x * x + y * y <= a + sign * b + c) & (x * x + y * y >= sign * opening**2) & (cap < best):
            best = cap
    return best
