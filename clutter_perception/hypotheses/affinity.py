"""Features of two touching patches, from which trees say whether they are one object."""

import numpy as np

from ..features import Table, named, stacked
from ..surfaces.borders import BEHIND, CONTRAST, CREASE, GAP, IN_FRONT, LENGTH, STEP
from ..surfaces.regions import Regions
from ..surfaces.segmentation import Surfaces

_SURELY_STRUCTURE = 0.9
_EACH = (
    "structure",
    "clutter",
    "normal_up",
    "above_floor",
    "above_support",
    "face_area",
    "face_normal_up",
    "face_rise",
    "face_normal_agreement",
    "column_above",
    "wall_distance",
    "near_crease",
    "cells",
)
_COMPARED = (
    "lightness",
    "green_red",
    "blue_yellow",
    "near_lightness",
    "near_green_red",
    "near_blue_yellow",
    "near_image_gradient_0",
    "structure",
    "clutter",
    "wall_distance",
    "column_top",
)


def open_borders(surfaces: Surfaces, patches: Table) -> np.ndarray:
    """The borders that may lie within an object."""
    return np.flatnonzero(patches["structure"][surfaces.patches.pairs].max(axis=1) < _SURELY_STRUCTURE)


def describe_pairs(surfaces: Surfaces, patches: Table, edges: np.ndarray) -> Table:
    """Of each pair, the lower patch comes first."""
    regions, faces = surfaces.patches, surfaces.faces
    first, second = regions.pairs[edges].T
    swap = patches["height"][first] > patches["height"][second]
    lower, upper = np.where(swap, second, first), np.where(swap, first, second)
    borders = regions.borders[edges].T
    share = borders / borders[LENGTH]
    each = stacked(patches, _EACH)
    compared = stacked(patches | {"column_top": patches["height"] + patches["column_above"]}, _COMPARED)
    low_face, up_face = surfaces.face[lower], surfaces.face[upper]
    offset, depth = regions.centre[upper] - regions.centre[lower], patches["depth"][lower]
    low_normal, up_normal = regions.normal[lower], regions.normal[upper]
    low_plane, up_plane = faces.normal[low_face], faces.normal[up_face]
    face_offset = faces.centre[up_face] - faces.centre[low_face]
    face_borders = _face_borders(faces, low_face, up_face)
    distance = np.sqrt(_dots(offset, offset)) + 1e-9
    return {
        **named(_EACH, each[:, lower], "lower_"),
        **named(_EACH, each[:, upper], "upper_"),
        **named(_COMPARED, np.abs(compared[:, upper] - compared[:, lower]), "unlike_"),
        "length": borders[LENGTH],
        "lower_in_front": np.where(swap, share[BEHIND], share[IN_FRONT]),
        "upper_in_front": np.where(swap, share[IN_FRONT], share[BEHIND]),
        "step": share[STEP],
        "step_metres": share[STEP] * depth,
        "crease": share[CREASE],
        "gap": share[GAP],
        "contrast": share[CONTRAST],
        "depth": depth,
        "distance": distance,
        "rise": patches["height"][upper] - patches["height"][lower],
        "normals_agree": _dots(low_normal, up_normal),
        "convexity": _dots(up_normal - low_normal, offset) / distance,
        "over_lower": _dots(low_normal, offset) / depth,
        "over_upper": -_dots(up_normal, offset) / depth,
        "faces_agree": _dots(low_plane, up_plane),
        "face_over_lower": _dots(low_plane, face_offset) / depth,
        "face_over_upper": -_dots(up_plane, face_offset) / depth,
        "face_crease": face_borders[CREASE],
        "face_step": face_borders[STEP],
        "face_contrast": face_borders[CONTRAST],
        "face_border_share": face_borders[LENGTH],
        "same_face": low_face == up_face,
        "same_surface": surfaces.surface[lower] == surfaces.surface[upper],
    }


def _face_borders(faces: Regions, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The means along the whole border of two faces, and its length against the smaller one. Zero without one."""
    count = len(faces.cells)
    keys = np.append(faces.pairs[:, 0] * count + faces.pairs[:, 1], count * count)
    order, wanted = np.argsort(keys), np.minimum(first, second) * count + np.maximum(first, second)
    found = order[np.searchsorted(keys, wanted, sorter=order)]
    means = faces.borders / faces.borders[:, LENGTH, None]
    means[:, LENGTH] = faces.borders[:, LENGTH] / np.sqrt(faces.cells[faces.pairs].min(axis=1))
    return np.asarray(np.vstack([means, np.zeros(means.shape[1])])[found].T * (keys[found] == wanted))


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", a, b))
