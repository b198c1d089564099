"""Where each patch lies among the room's planes, and in its column of a floor grid."""

import numpy as np

from ..compiled import kernel
from ..features import Table, named
from ..geometry.box_kernels import dot
from ..geometry.noise import depth_noise
from ..surfaces.regions import Regions
from ..surfaces.room import Room
from ..surfaces.segmentation import Points, Surfaces
from ..surfaces.supports import CELLS, OFFSET, support_below

_WALL_CELLS = 120
_COLUMNS, _COLUMN_SHARE_OF_DEPTH = 128, 0.035
_PLANE_NAMES = (
    "above_support",
    "support_cells",
    "above_main_support",
    "wall_distance",
    "wall_facing",
    "parallel_gap",
    "scene_behind",
    "share_behind",
)
_COLUMN_NAMES = ("column_above", "column_below", "column_points", "wide_column_above", "wide_column_below")
_BEHIND_SHARE = 0.06  # of its depth, for a face to be behind a plane
_WALL_SINE, _WALL_BEHIND = 0.3, 0.1  # a wall leans less, and has less of the scene behind it
_PARALLEL_COSINE = 0.9
_NONE_M = 9.0  # the distance to a plane that is not there


def placement(surfaces: Surfaces, room: Room) -> Table:
    patches = surfaces.patches
    column_m = _COLUMN_SHARE_OF_DEPTH * float(patches.cells @ patches.centre[:, 2] / patches.cells.sum())
    planes = _among_planes(
        patches.centre, patches.normal, surfaces.faces, room.large, room.axes, room.floor, room.supports
    )
    columns = _in_columns(patches.centre, surfaces.points, room.axes, column_m)
    return named(_PLANE_NAMES, planes) | named(_COLUMN_NAMES, columns)


@kernel
def _among_planes(
    centre: np.ndarray,
    normal: np.ndarray,
    faces: Regions,
    large: np.ndarray,
    axes: np.ndarray,
    floor: float,
    levels: np.ndarray,
) -> np.ndarray:
    n, total = len(large), 0.0
    plane, place = np.empty((5, n), np.float32), np.empty((4, n), np.float32)
    for i in range(n):
        face = large[i]
        total += faces.cells[face]
        for c in range(3):
            plane[c, i], place[c, i] = faces.normal[face, c], faces.centre[face, c]
        plane[3, i], place[3, i] = dot(faces.normal[face], faces.centre[face]), faces.cells[face]
    for i in range(n):
        behind = 0.0
        for j in range(n):
            gap = plane[3, i] - plane[0, i] * place[0, j] - plane[1, i] * place[1, j] - plane[2, i] * place[2, j]
            behind += place[3, j] * (gap > _BEHIND_SHARE * place[2, j])
        upright = abs(dot(faces.normal[large[i]], axes[2])) < _WALL_SINE
        plane[4, i] = upright and place[3, i] >= _WALL_CELLS and behind < _WALL_BEHIND * total
    out = np.empty((len(_PLANE_NAMES), len(centre)))
    for p in range(len(centre)):
        x, y, z = centre[p, 0], centre[p, 1], centre[p, 2]
        a, b, c, own = normal[p, 0], normal[p, 1], normal[p, 2], dot(normal[p], centre[p])
        wall, wall_facing, parallel, farthest, behind, noise = _NONE_M, 0.0, _NONE_M, 0.0, 0.0, 2 * depth_noise(z)
        for i in range(n):
            distance = plane[0, i] * x + plane[1, i] * y + plane[2, i] * z - plane[3, i]
            facing = plane[0, i] * a + plane[1, i] * b + plane[2, i] * c
            if plane[4, i] > 0 and abs(distance) < abs(wall):
                wall, wall_facing = distance, facing
            parallel = min(parallel, distance if (facing > _PARALLEL_COSINE) & (distance > noise) else _NONE_M)
            gap = own - a * place[0, i] - b * place[1, i] - c * place[2, i]
            farthest, behind = max(farthest, gap), behind + place[3, i] * (gap > _BEHIND_SHARE * place[2, i])
        over_floor = dot(centre[p], axes[2]) - floor
        support, height = support_below(levels, axes, centre[p], noise)
        values = (
            height if support >= 0 else over_floor,
            levels[support, CELLS] if support >= 0 else 0.0,
            dot(centre[p], levels[0]) - levels[0, OFFSET] if len(levels) else over_floor,
            wall,
            wall_facing,
            parallel,
            farthest,
            behind / total,
        )
        for column in range(len(values)):
            out[column, p] = values[column]
    return out


@kernel
def _column_of(point: np.ndarray, axes: np.ndarray, width: float) -> tuple[int, int]:
    row, column = dot(point, axes[0]) / width + _COLUMNS / 2, dot(point, axes[1]) / width + _COLUMNS / 2
    return int(min(max(row, 1), _COLUMNS - 2)), int(min(max(column, 1), _COLUMNS - 2))


@kernel
def _in_columns(centre: np.ndarray, points: Points, axes: np.ndarray, width: float) -> np.ndarray:
    top, bottom = np.full((_COLUMNS, _COLUMNS), -np.inf), np.full((_COLUMNS, _COLUMNS), np.inf)
    count, values = np.zeros((_COLUMNS, _COLUMNS)), points.values
    for i in range(len(values)):
        at, height = _column_of(values[i], axes, width), dot(values[i], axes[2])
        top[at], bottom[at] = max(top[at], height), min(bottom[at], height)
        count[at] += 1
    out = np.zeros((len(_COLUMN_NAMES), len(centre)))
    for p in range(len(centre)):
        (row, column), height = _column_of(centre[p], axes, width), dot(centre[p], axes[2])
        out[0, p], out[1, p] = max(top[row, column] - height, 0), max(height - bottom[row, column], 0)
        out[2, p] = count[row, column]
        for r in range(row - 1, row + 2):
            for c in range(column - 1, column + 2):
                out[3, p], out[4, p] = max(out[3, p], top[r, c] - height), max(out[4, p], height - bottom[r, c])
    return out
