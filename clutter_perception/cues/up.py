"""What the network's map of supports says of which way is up."""

import numpy as np

from ..features import Table
from ..hypotheses.slab_growing import fit_plane
from ..surfaces.regions import Regions
from ..surfaces.room import LEVEL_COSINE
from ..surfaces.segmentation import Surfaces
from .pooling import Cues

_PLAIN_SUPPORT_SHARE = 0.05  # of the cells: so much support is no mistake of the network's
_LEAST_COSINE = 0.6  # between up and the supports' normals, on average
_FEWEST_CELLS = 1e-6


def support_normals(cues: Cues, surfaces: Surfaces) -> np.ndarray:
    """(1, 3) the normal of the main support, or (0, 3). Unlike the faces' modes, it is not swayed by sloping walls."""
    is_support = cues.maps["support"] > 0.5
    if not is_support.any():
        return np.empty((0, 3))
    face = np.bincount(surfaces.face, is_support * surfaces.patches.cells).argmax()
    plane = np.append(surfaces.faces.normal[face], 0.0)
    fit_plane(surfaces.patches, is_support, is_support & (surfaces.face == face), plane, np.tile(plane[:3], (3, 1)))
    return plane[None, :3]


def agrees_with_supports(features: Table) -> np.ndarray:
    """Which directions the supports leave possible. Straight down into a bin, the faces alone suit a level view too."""
    cosine = features["net_support_cosine"]
    return np.asarray((features["net_support"] < _PLAIN_SUPPORT_SHARE) | (cosine >= min(_LEAST_COSINE, cosine.max())))


def direction_cues(cues: Cues, patches: Regions, directions: np.ndarray) -> Table:
    """How well each of (N, 3) directions suits the surfaces that the network takes for supports."""
    support = cues.maps["support"] * patches.cells
    total, things = support.sum() + _FEWEST_CELLS, (1 - cues.maps["structure"]) * patches.cells
    cosines, heights = directions @ patches.normal.T, directions @ patches.centre.T
    facing = (cosines > LEVEL_COSINE) @ support
    level = (cosines > LEVEL_COSINE) * heights @ support / (facing + _FEWEST_CELLS)
    return {
        "net_support": np.full(len(directions), total / patches.cells.sum()),
        "net_support_facing": facing / total,
        "net_support_cosine": cosines @ support / total,
        "net_less_support_cosine": ((cosines @ support).max() - cosines @ support) / total,
        "net_things_above": (heights > level[:, None]) @ things / (things.sum() + _FEWEST_CELLS),
    }
