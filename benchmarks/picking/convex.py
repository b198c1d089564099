"""A rendered mesh as a few convex pieces, which the physics needs."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from clutter_perception.training.rendering.picking.meshes import Mesh

_TOLERANCE_M = 0.0015  # a piece stands out from the rendered surface by no more


def convex_pieces(mesh: Mesh) -> list[ConvexHull]:
    """Each part of a mesh is a stack of rings, which is cut wherever it stops being convex. Hollows are filled."""
    pieces: list[ConvexHull] = []
    for part in range(len(mesh.finishes)):
        faces = mesh.faces[mesh.face_finishes == part]
        ring_size = faces[0, 2] - faces[0, 1]
        rings = mesh.vertices[faces.min() : faces.max() + 1].reshape(-1, ring_size, 3)
        start, piece = 0, None
        for end in range(2, len(rings) + 1):
            longer = _hull(rings[start:end])
            if piece and longer and _depths(longer, longer.points).max() > _TOLERANCE_M:
                pieces.append(piece)
                start = end - 2
                longer = _hull(rings[start:end])
            piece = longer
        pieces += [piece] if piece else []
    kept: list[ConvexHull] = []
    for piece in sorted(pieces, key=lambda piece: -piece.volume):
        if not kept or np.max([_depths(other, piece.points) for other in kept], axis=0).min() < -_TOLERANCE_M / 2:
            kept.append(piece)
        elif not any(_depths(other, piece.points.mean(axis=0, keepdims=True))[0] > 0 for other in kept):
            kept.append(piece)  # it bridges two others
    return kept


def _hull(rings: np.ndarray) -> ConvexHull | None:
    try:
        return ConvexHull(rings.reshape(-1, 3))
    except QhullError:  # the rings lie in one plane
        return None


def _depths(hull: ConvexHull, points: np.ndarray) -> np.ndarray:
    """How far inside the hull each of (N, 3) points lies."""
    return -(points @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
