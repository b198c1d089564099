"""Features of two touching patches, from which trees say whether they are one object."""

import numpy as np

from ..compiled import kernel
from ..features import Table, named, stacked
from ..surfaces.borders import BEHIND, CONTRAST, CREASE, GAP, IN_FRONT, LENGTH, STEP
from ..surfaces.graph import members_of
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
    first, second = (patches["structure"] < _SURELY_STRUCTURE)[surfaces.patches.pairs].T
    return np.flatnonzero(first & second)


def describe_pairs(surfaces: Surfaces, patches: Table, edges: np.ndarray) -> Table:
    """Of each pair, the lower patch comes first."""
    regions, faces = surfaces.patches, surfaces.faces
    first, second = _rows(regions.pairs, edges)
    swap = patches["height"][first] > patches["height"][second]
    lower, upper = np.where(swap, [second, first], [first, second])
    borders = _rows(regions.borders, edges)
    share = borders / borders[LENGTH]
    each = stacked(patches, _EACH)
    compared = stacked(patches | {"column_top": patches["height"] + patches["column_above"]}, _COMPARED)
    low_face, up_face = surfaces.face[lower], surfaces.face[upper]
    offset, depth = _rows(regions.centre, upper) - _rows(regions.centre, lower), patches["depth"][lower]
    low_normal, up_normal = _rows(regions.normal, lower), _rows(regions.normal, upper)
    low_plane, up_plane = _rows(faces.normal, low_face), _rows(faces.normal, up_face)
    face_offset = _rows(faces.centre, up_face) - _rows(faces.centre, low_face)
    face_borders = _face_borders(faces, low_face, up_face)
    distance = np.sqrt(_dots(offset, offset)) + 1e-9
    return {
        **named(_EACH, each.take(lower, axis=1), "lower_"),
        **named(_EACH, each.take(upper, axis=1), "upper_"),
        **named(_COMPARED, np.abs(compared.take(upper, axis=1) - compared.take(lower, axis=1)), "unlike_"),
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
    means = faces.borders / faces.borders[:, LENGTH, None]
    means[:, LENGTH] = faces.borders[:, LENGTH] / np.sqrt(np.minimum(*faces.cells[faces.pairs].T))
    return _rows(np.vstack([means, np.zeros(means.shape[1])]), _find_pairs(faces, first, second))


@kernel
def _find_pairs(regions: Regions, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The index of the border between each two regions, or the number of borders if they have none."""
    edges, starts = members_of(regions.pairs[:, 0].copy(), len(regions.cells))
    found = np.full(len(first), len(edges))
    for i in range(len(first)):
        a, b = min(first[i], second[i]), max(first[i], second[i])
        for at in range(starts[a], starts[a + 1] if a != b else 0):
            found[i] = edges[at] if regions.pairs[edges[at], 1] == b else found[i]
    return found


def _rows(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`values[chosen].T`, but several times as quick."""
    return values.take(chosen, axis=0).T


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])
