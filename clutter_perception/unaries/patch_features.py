"""What each patch looks like, alone and among its neighbours. No feature depends on the camera's roll."""

import math

import numpy as np

from ..compiled import kernel
from ..features import Table, named
from ..geometry.box_kernels import dot
from ..geometry.planes import covariance_along
from ..surfaces.borders import BEHIND, CONTRAST, CREASE, IN_FRONT, LENGTH, STEP
from ..surfaces.descriptors import CUE_NAMES, HISTOGRAMS, LAB_SQUARED, NORMAL, OPEN_BORDER
from ..surfaces.graph import diffuse
from ..surfaces.grid import FX, FY
from ..surfaces.regions import Regions
from ..surfaces.room import Room
from ..surfaces.segmentation import Surfaces
from ..threads import beside
from .placement import placement

_SHAPE_NAMES = (
    "cells",
    "area",
    "normal_up",
    "alignment",
    "incidence",
    "normal_agreement",
    "roughness",
    "rise",
    "length",
    "breadth",
    "colour_spread",
)
_BORDER_NAMES = ("open", "in_front", "behind", "step", "crease", "contrast", "bend", "relief")
_SMOOTHED = (
    "normal_up",
    "alignment",
    "normal_agreement",
    "in_front",
    "behind",
    "crease",
    "contrast",
    "bend",
    "image_gradient_0",
    "image_gradient_3",
    "normal_0",
    "log_face_area",
    "lightness",
    "green_red",
    "blue_yellow",
    "height",
)
_NEAR_STEPS, _WIDE_STEPS = 2, 8
_JUMP_RESISTANCE = 0.95
_HIGHEST_RELIEF = 0.05  # of the depth
_LEAST_INCIDENCE = 0.2  # cosine; a grazing patch would otherwise get any area


def describe_patches(surfaces: Surfaces, room: Room) -> Table:
    patches, faces, face = surfaces.patches, surfaces.faces, surfaces.face
    placed = beside(placement, surfaces, room)
    cell_area = 1 / (surfaces.grid.lens[FX] * surfaces.grid.lens[FY])
    height, depth = patches.centre @ room.axes[2], patches.centre[:, 2]
    table = named(_SHAPE_NAMES + _BORDER_NAMES, _measure(patches, room.axes, cell_area))
    table |= named(_SHAPE_NAMES + _BORDER_NAMES, _measure(faces, room.axes, cell_area).take(face, axis=1), "face_")
    table |= named(CUE_NAMES, np.divide(patches.sums[:, HISTOGRAMS:].T, patches.cells, order="C"))
    table |= named(("lightness", "green_red", "blue_yellow"), patches.colour.T)
    table |= placed()
    table |= {
        "depth": depth,
        "height": height,
        "above_floor": height - room.floor,
        "below_top": height.max() - height,
        "face_above_floor": (faces.centre @ room.axes[2])[face] - room.floor,
        "log_face_area": np.log(table["face_area"]),
        "surface_area": np.bincount(surfaces.surface, table["area"])[surfaces.surface],
        "unlike_face": np.abs(patches.colour - faces.colour[face]).sum(axis=1),
        "lightness_in_scene": table["lightness"] - patches.cells @ table["lightness"] / patches.cells.sum(),
        "camera_pitch": np.full(len(depth), -room.axes[2, 2]),
        "depth_in_scene": depth / depth.max(),
        "scene_depth": np.full(len(depth), patches.cells.sum() / (patches.cells @ (1 / depth))),
    }
    near = smooth(patches, np.array([table[name] for name in _SMOOTHED]), continuity(patches), _NEAR_STEPS)
    wide = smooth(patches, near, continuity(patches), _WIDE_STEPS)
    table |= named(_SMOOTHED, near, "near_") | named(_SMOOTHED, wide, "wide_")
    table["over_surroundings"] = height - table.pop("wide_height")
    table["over_neighbours"] = height - table.pop("near_height")
    table["unlike_surroundings"] = np.abs(patches.colour.T - wide[-4:-1]).sum(axis=0)
    return table


def continuity(patches: Regions) -> np.ndarray:
    """The length of each border at which the depth does not jump."""
    return np.asarray(
        patches.borders[:, LENGTH] - _JUMP_RESISTANCE * (patches.borders[:, IN_FRONT] + patches.borders[:, BEHIND])
    )


def smooth(patches: Regions, columns: np.ndarray, conductance: np.ndarray, steps: int) -> np.ndarray:
    """(F, P) columns diffused over the patch graph."""
    return diffuse(
        np.ascontiguousarray(columns.T, np.float32), np.sqrt(patches.cells), patches.pairs, conductance, steps
    ).T.copy()


@kernel
def _measure(regions: Regions, axes: np.ndarray, cell_area: float) -> np.ndarray:
    out, first = np.zeros((len(_SHAPE_NAMES) + len(_BORDER_NAMES), len(regions.cells))), len(_SHAPE_NAMES)
    length = np.full(len(regions.cells), 1e-6)
    for edge in range(len(regions.pairs)):
        border = regions.borders[edge]
        for side in range(2):
            own, other = regions.pairs[edge, side], regions.pairs[edge, 1 - side]
            normal = regions.normal[own]
            relief = (dot(normal, regions.centre[own]) - dot(normal, regions.centre[other])) / regions.centre[own, 2]
            values = (
                border[BEHIND if side else IN_FRONT],
                border[IN_FRONT if side else BEHIND],
                border[STEP],
                border[CREASE],
                border[CONTRAST],
                border[LENGTH] * (1 - dot(normal, regions.normal[other])),
                border[LENGTH] * min(max(relief, -_HIGHEST_RELIEF), _HIGHEST_RELIEF),
            )
            for column in range(len(values)):
                out[first + 1 + column, own] += values[column]
            length[own] += border[LENGTH]
    for i in range(len(length)):
        sums, cells, centre, normal = regions.sums[i], regions.cells[i], regions.centre[i], regions.normal[i]
        out[first, i] = sums[OPEN_BORDER] / (sums[OPEN_BORDER] + length[i])
        for column in range(first + 1, len(out)):
            out[column, i] /= length[i]
        incidence = abs(dot(normal, centre)) / math.sqrt(dot(centre, centre))
        xx, yy = covariance_along(sums, axes[0], axes[0]), covariance_along(sums, axes[1], axes[1])
        skew = math.hypot((xx - yy) / 2, covariance_along(sums, axes[0], axes[1]))
        shape = (
            cells,
            cells * cell_area * centre[2] ** 2 / max(incidence, _LEAST_INCIDENCE),
            dot(normal, axes[2]),
            max(abs(dot(normal, axes[0])), abs(dot(normal, axes[1])), abs(dot(normal, axes[2]))),
            incidence,
            math.sqrt(dot(sums[NORMAL:], sums[NORMAL:])) / cells,
            math.sqrt(abs(covariance_along(sums, normal, normal))) / centre[2],
            math.sqrt(abs(covariance_along(sums, axes[2], axes[2]))),
            math.sqrt(abs((xx + yy) / 2 + skew)),
            math.sqrt(abs((xx + yy) / 2 - skew)),
            math.sqrt(abs(sums[LAB_SQUARED] / cells - dot(regions.colour[i], regions.colour[i]))),
        )
        for column in range(len(shape)):
            out[column, i] = shape[column]
    return out
