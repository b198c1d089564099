"""The room around the patches: which way is up, how low the floor is, and what may support things."""

from dataclasses import dataclass

import numpy as np

from ..features import Table
from ..geometry.axes import room_axes, up_candidates
from .regions import Regions
from .segmentation import Surfaces
from .supports import find_supports

LEVEL_COSINE = 0.9  # a surface whose normal is this near to up counts as level
_MOST_FACES = 64  # the largest faces decide the room
_STRAY_SHARE = 0.004  # of the cells may lie below the floor


@dataclass(frozen=True, eq=False)
class Room:
    axes: np.ndarray  # (3, 3) rows x, y and up
    floor: float  # the lowest height seen, along up from the camera
    large: np.ndarray  # the largest faces, largest first
    supports: np.ndarray  # see `supports`


def largest_faces(faces: Regions) -> np.ndarray:
    return np.argsort(-faces.cells, kind="stable")[:_MOST_FACES]


def directions_of_up(faces: Regions, suggested: np.ndarray) -> tuple[np.ndarray, Table]:
    """(N, 3) directions that may be up, the (S, 3) `suggested` ones among them, and their features."""
    large = largest_faces(faces)
    weight = faces.cells[large] / faces.cells[large].sum()
    return up_candidates(faces.normal[large], faces.centre[large], weight, faces.colour[large, 0], suggested)


def find_room(surfaces: Surfaces, up: np.ndarray) -> Room:
    faces, patches = surfaces.faces, surfaces.patches
    large = largest_faces(faces)
    heights = patches.centre @ up
    order = np.argsort(heights)
    lowest = order[np.searchsorted(np.cumsum(patches.cells[order]), _STRAY_SHARE * patches.cells.sum())]
    axes = room_axes(up, faces.normal[large], faces.cells[large])[0]
    return Room(axes, float(heights[lowest]), large, find_supports(patches, surfaces.face, faces, large, axes))
