"""The room around the patches: which way is up, and the planes that support and bound things."""

from dataclasses import dataclass

import numpy as np

from ..compiled import kernel
from ..features import Table, named
from ..geometry.axes import room_axes, up_candidates
from ..geometry.boxes import dot
from ..geometry.planes import covariance_along, depth_noise
from ..model.trees import Ensemble
from .regions import Regions
from .segmentation import Points, Surfaces

_MOST_FACES = 64  # the largest faces decide the room
_LEVEL_COSINE = 0.94
_SUPPORT_CELLS, _WALL_CELLS = 40, 120
_SUPPORT_REACH_SIGMAS = 2.0  # a uniform face ends 1.73 standard deviations from its centre
_COLUMNS, _COLUMN_SHARE_OF_DEPTH = 128, 0.035
_PLANE_NAMES = ("above_support", "support_cells", "above_main_support", "wall_distance", "wall_facing",
                "parallel_gap", "scene_behind", "share_behind")  # fmt: skip
_COLUMN_NAMES = ("column_above", "column_below", "column_points", "wide_column_above", "wide_column_below")


@dataclass(frozen=True, eq=False)
class Room:
    axes: np.ndarray  # (3, 3) rows x, y and up
    floor: float  # the lowest height seen, along up from the camera
    large: np.ndarray  # the largest faces, largest first


def largest_faces(faces: Regions) -> np.ndarray:
    return np.argsort(-faces.cells, kind="stable")[:_MOST_FACES]


def directions_of_up(faces: Regions) -> tuple[np.ndarray, Table]:
    large = largest_faces(faces)
    weight = faces.cells[large] / faces.cells[large].sum()
    return up_candidates(faces.normal[large], faces.centre[large], weight, faces.colour[large, 0])


def estimate_up(faces: Regions, trees: Ensemble) -> np.ndarray:
    candidates, table = directions_of_up(faces)
    return np.asarray(candidates[trees(table)[0].argmax()])


def find_room(surfaces: Surfaces, up: np.ndarray) -> Room:
    faces, patches = surfaces.faces, surfaces.patches
    large = largest_faces(faces)
    heights = patches.centre @ up
    order = np.argsort(heights)
    lowest = order[np.searchsorted(np.cumsum(patches.cells[order]), 0.004 * patches.cells.sum())]  # not a stray one
    return Room(room_axes(up, faces.normal[large], faces.cells[large])[0], float(heights[lowest]), large)


def placement(surfaces: Surfaces, room: Room) -> Table:
    """Where each patch lies among the room's planes, and in its column of a floor grid."""
    patches = surfaces.patches
    column_m = _COLUMN_SHARE_OF_DEPTH * float(patches.cells @ patches.centre[:, 2] / patches.cells.sum())
    planes = _among_planes(patches.centre, patches.normal, surfaces.faces, room.large, room.axes, room.floor)
    columns = _in_columns(patches.centre, surfaces.points, room.axes, column_m)
    return named(_PLANE_NAMES, planes) | named(_COLUMN_NAMES, columns)


@kernel
def supports(faces: Regions, large: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(N, 9) level faces, largest first: normal, offset, centre and reach along the room's x and y, and size."""
    found, count = np.empty((len(large), 9)), 0
    for face in large:
        normal, centre = faces.normal[face], faces.centre[face]
        if dot(normal, axes[2]) > _LEVEL_COSINE and faces.cells[face] >= _SUPPORT_CELLS:
            row = found[count]
            row[0], row[1], row[2], row[3], row[8] = (
                normal[0],
                normal[1],
                normal[2],
                dot(normal, centre),
                faces.cells[face],
            )
            for axis in range(2):
                row[4 + axis] = dot(centre, axes[axis])
                spread = max(covariance_along(faces.sums[face], axes[axis], axes[axis]), 0.0) ** 0.5
                row[6 + axis] = _SUPPORT_REACH_SIGMAS * spread + 0.02 * centre[2]
            count += 1
    return found[:count]


@kernel
def support_below(levels: np.ndarray, axes: np.ndarray, point: np.ndarray, clearance: float) -> tuple[int, float]:
    """The highest of `supports` at least `clearance` under a point, or -1, and the point's height over it."""
    x, y = dot(point, axes[0]), dot(point, axes[1])
    best, least = -1, np.inf
    for i in range(len(levels)):
        height = dot(point, levels[i]) - levels[i, 3]
        within = abs(x - levels[i, 4]) < levels[i, 6] and abs(y - levels[i, 5]) < levels[i, 7]
        if within and clearance < height < least - 0.005:  # of two pieces of one plane, the larger is more exact
            best, least = i, height
    return best, least


@kernel
def _among_planes(centre: np.ndarray, normal: np.ndarray, faces: Regions, large: np.ndarray, axes: np.ndarray,
                  floor: float) -> np.ndarray:  # fmt: skip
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
            behind += place[3, j] * (gap > 0.06 * place[2, j])
        upright = abs(dot(faces.normal[large[i]], axes[2])) < 0.3
        plane[4, i] = upright and place[3, i] >= _WALL_CELLS and behind < 0.1 * total  # a wall
    levels, out = supports(faces, large, axes), np.empty((len(_PLANE_NAMES), len(centre)))
    for p in range(len(centre)):
        x, y, z = centre[p, 0], centre[p, 1], centre[p, 2]
        a, b, c, own = normal[p, 0], normal[p, 1], normal[p, 2], dot(normal[p], centre[p])
        wall, wall_facing, parallel, farthest, behind, noise = 9.0, 0.0, 9.0, 0.0, 0.0, 2 * depth_noise(z)
        for i in range(n):
            distance = plane[0, i] * x + plane[1, i] * y + plane[2, i] * z - plane[3, i]
            facing = plane[0, i] * a + plane[1, i] * b + plane[2, i] * c
            if plane[4, i] > 0 and abs(distance) < abs(wall):
                wall, wall_facing = distance, facing
            parallel = min(parallel, distance if (facing > 0.9) & (distance > noise) else 9.0)
            gap = own - a * place[0, i] - b * place[1, i] - c * place[2, i]
            farthest, behind = max(farthest, gap), behind + place[3, i] * (gap > 0.06 * place[2, i])
        over_floor = dot(centre[p], axes[2]) - floor
        support, height = support_below(levels, axes, centre[p], noise)
        values = (height if support >= 0 else over_floor, levels[support, 8] if support >= 0 else 0.0,
                  dot(centre[p], levels[0]) - levels[0, 3] if len(levels) else over_floor,
                  wall, wall_facing, parallel, farthest, behind / total)  # fmt: skip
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
