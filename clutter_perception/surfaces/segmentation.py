"""From a frame to its surfaces: SLIC superpixels, merged by DBSCAN into patches, and those into planar faces."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..compiled import kernel, uint32
from ..threads import beside
from .borders import trace_borders
from .bridges import bridged
from .descriptors import OPEN_BORDER, describe
from .graph import dbscan
from .grid import CX, CY, FX, FY, Grid
from .normals import estimate_normals
from .ransac import find_faces
from .regions import Regions, alike, merge, summarise
from .slic import cluster_cells, connect, is_jump

# Degrees, noise levels and Lab distance within which neighbours are one patch, or one smooth surface.
_PATCH_TOLERANCE, _SURFACE_TOLERANCE = (13.0, 1.2, 7.0), (17.0, 2.0, 1e3)
_CORE_CELLS = 60.0  # DBSCAN's least density
_TILE_CELLS = 32  # a patch stays within one tile, so that a wrong merge cannot spread


class Points(NamedTuple):
    """Every fourth cell, in order of patch."""

    values: np.ndarray  # (M, 9) float32: position, normal, Lab colour
    starts: np.ndarray  # (P + 1,)


@dataclass(frozen=True, eq=False)
class Surfaces:
    grid: Grid
    labels: np.ndarray  # (h, w) int16 patch of each cell, -1 without a reading
    patches: Regions
    points: Points
    face: np.ndarray  # (P,) each patch's planar face
    faces: Regions
    surface: np.ndarray  # (P,) each patch's smooth surface
    fragment: np.ndarray  # (P,) the one of the `Outlines` that each patch lies in


class Cells(NamedTuple):
    """All that can be known of the grid's cells before the network has answered."""

    grid: Grid
    lab: np.ndarray  # (3, h, w) float32
    normals: np.ndarray  # (3, h, w) float32
    clusters: np.ndarray  # (h, w) int32

    @classmethod
    def of(cls, grid: Grid, lab: np.ndarray) -> "Cells":
        normals = estimate_normals(grid.inverse_depth, grid.lens)
        return cls(grid, lab, normals, cluster_cells(grid.inverse_depth, lab, normals))


class Outlines(NamedTuple):
    """Where things end, as far as the network can tell."""

    fragments: np.ndarray  # (h, w) int32: no patch spans two of them
    boundary: np.ndarray  # (h, w) float32 probability


def find_surfaces(cells: Cells, outlines: Outlines | None = None) -> Surfaces:
    grid, lab, normals, clusters = cells
    fragments, boundary = outlines or (np.zeros_like(clusters), np.zeros_like(grid.inverse_depth))
    labels, count = connect(clusters, fragments, grid.inverse_depth)
    described = beside(describe, labels, count, grid.inverse_depth, grid.lens, lab, normals)
    fragment = _majority(fragments, labels, count)
    pairs, borders, unbounded = trace_borders(labels, grid.inverse_depth, lab, boundary, count)
    sums = described()
    sums[:, OPEN_BORDER] = unbounded
    small = summarise(sums, pairs, borders)

    column, row = np.floor((small.centre[:, :2] / small.centre[:, 2:] * grid.lens[:2] + grid.lens[2:]) / _TILE_CELLS).T
    tile = (row * labels.shape[1] + column)[small.pairs]
    close = alike(small, *_PATCH_TOLERANCE) & (tile[:, 0] == tile[:, 1])
    close &= fragment[small.pairs[:, 0]] == fragment[small.pairs[:, 1]]
    patch, count = dbscan(small.cells, small.pairs, close, _CORE_CELLS)
    patches = merge(small, patch, count)
    patch_fragment = np.empty(count, np.int64)
    patch_fragment[patch] = fragment
    labels = np.append(patch, -1).astype(np.int16).take(labels)
    points = beside(_sample_points, labels, count, grid.inverse_depth, grid.lens, normals, lab)

    surface, count = dbscan(patches.cells, patches.pairs, alike(patches, *_SURFACE_TOLERANCE), _CORE_CELLS)
    face, count = find_faces(patches, surface, count)
    faces = merge(patches, face, count)
    return Surfaces(
        grid,
        labels,
        bridged(patches, face, faces, grid),
        Points(*points()),
        face,
        faces,
        surface,
        patch_fragment,
    )


@kernel
def _majority(values: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The value that most cells of each label have, by Boyer and Moore's vote."""
    leader, lead = np.zeros(count + 1, np.int32), np.zeros(count + 1, np.int32)
    for v in range(labels.shape[0]):
        for u in range(labels.shape[1]):
            at = uint32(labels[v, u] + 1)
            leader[at] = values[v, u] if lead[at] == 0 else leader[at]
            lead[at] += 1 if leader[at] == values[v, u] else -1
    return leader[1:]


@kernel
def _sample_points(
    labels: np.ndarray, count: int, inverse_depth: np.ndarray, lens: np.ndarray, normals: np.ndarray, lab: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Leaves out cells that float between two surfaces, as they would stretch a box."""
    h, w = labels.shape
    kept, n, starts = np.empty((h * w // 4 + w, 2), np.uint32), 0, np.zeros(count + 1, np.int64)
    for v in range(1, h - 1, 2):
        for u in range(1 + v // 2 % 2, w - 1, 2):
            near = inverse_depth[v, u]
            floating = is_jump(near, inverse_depth[v, u - 1]) & is_jump(near, inverse_depth[v, u + 1])
            floating |= is_jump(near, inverse_depth[v - 1, u]) & is_jump(near, inverse_depth[v + 1, u])
            if near > 0 and not floating:
                kept[n, 0], kept[n, 1] = v, u
                starts[labels[v, u] + 1] += 1
                n += 1
    for patch in range(count):
        starts[patch + 1] += starts[patch]
    values, filled = np.empty((n, 9), np.float32), starts.copy()
    for i in range(n):
        v, u = kept[i, 0], kept[i, 1]
        at, z = uint32(filled[labels[v, u]]), 1 / inverse_depth[v, u]
        filled[labels[v, u]] += 1
        values[at, 0], values[at, 1], values[at, 2] = (u - lens[CX]) / lens[FX] * z, (v - lens[CY]) / lens[FY] * z, z
        for c in range(3):
            values[at, 3 + c], values[at, 6 + c] = normals[c, v, u], lab[c, v, u]
    return values, starts
