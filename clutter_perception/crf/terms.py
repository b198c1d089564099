"""The terms of the CRF's energy, one function each (the paper's sections 3.2 to 3.4).

Of the K cuboids, the objects come first and the slabs after them. There are J regions, made of P patches.
"""

import numpy as np

from ..features import Table, log_odds
from ..hypotheses.slab_growing import CLOSE_M
from ..surfaces.borders import LENGTH, merge_borders
from ..surfaces.regions import Regions
from .relations import BUILT_FROM, HOLDS, IN_FRONT

SLAB_RELAXATION = 0.1  # the paper's factor on the costs of scene-bounding cuboids
CELLS_PER_UNIT = 500.0  # a region of this size counts as much as a cuboid
EVEN_CLUTTER = 0.25  # clutter is rare, and its F-score peaks at about this probability
_SUREST = 0.03  # no patch is taken to be surer than this of its label
_LOG_ODDS_PER_MERIT, _EVEN_MERIT = 5.0, 0.14  # linear, so that the energy adds up expected matches
_EVEN_GRASPABLE_MERIT = 0.25  # a piece of a thing to pick is better left as clutter than offered to an arm
_WHOLE_BONUS, _MIDDLING_MERIT = 30.0, 0.28  # log odds per squared merit above the middling
_LONE_OUTLINE = (0.85, 0.92)  # the share of its outline that is structure
_LONE_SIZES_M = (0.03, 0.05, 0.125, 0.15)  # larger than a crumb, and smaller than a heap of them
_LONE_PER_MERIT, _LONE_MOST = 14.0, 1.8
_PLAIN_DISCOUNT = 0.9
_COLOUR_SIGMA = 15.0  # in Lab units
_BEHIND_SHARE = 0.1  # clutter seen through a cuboid, as under a table, counts less than clutter on its own faces
_GRASPABLE_SOLIDITY = 1.5
_LEAST_SOLIDITY = 0.1  # a lesser one costs nothing, which keeps the MILP sparse


def cuboid_unary(objects: Table, slab_scores: np.ndarray) -> np.ndarray:
    """Eq. 5: (K,) cost of each cuboid being active.

    For large objects the evidence grows faster than merit, so that two middling pieces do not outvote one good cabinet.
    """
    merit, largeness = objects["merit"], objects["size"].clip(max=1) ** 2
    surplus = (merit - _MIDDLING_MERIT).clip(0)
    even = np.where(objects["graspable"], _EVEN_GRASPABLE_MERIT, _EVEN_MERIT)
    evidence = _LOG_ODDS_PER_MERIT * (merit - even) + _WHOLE_BONUS * largeness * surplus**2
    return -np.append(evidence + _lone_evidence(objects), SLAB_RELAXATION * log_odds(slab_scores, _SUREST))


def _lone_evidence(objects: Table) -> np.ndarray:
    """A small thing within reach that only structure surrounds is told from its neighbours, whatever it looks like."""
    alone = np.interp(objects["outline_structure"], _LONE_OUTLINE, (0, 1)) * (objects["mean_depth"] < CLOSE_M)
    small = np.interp(objects["scale"], _LONE_SIZES_M, (0, 1, 1, 0))
    return np.asarray(alone * small * np.clip(_LONE_PER_MERIT * objects["merit"], 0, _LONE_MOST))


def description_length(objects: Table, slabs: int) -> np.ndarray:
    """Section 3.2.2, the MDL term: (K,) cost of one more cuboid. A plain box fits its points, and costs less."""
    plainness = ((1 - objects["recessed"]) * objects["on_faces"]) ** 2 * objects["own_held"]
    return np.append(1 - _PLAIN_DISCOUNT * plainness, np.full(slabs, SLAB_RELAXATION))


def view_obstruction(own_cells: np.ndarray, hidden_cells: np.ndarray, objects: int) -> np.ndarray:
    """Eq. 7: (objects, K) share of one cuboid's cells that the other would hide, whichever is larger.

    `hidden_cells[i, j]` counts the cells of i that lie behind j. Seeing a wall through a table's legs is no fault of
    the table, so what an object hides of a slab does not count.
    """
    hidden = hidden_cells / own_cells[:, None]
    is_object = np.arange(len(own_cells)) < objects
    return np.asarray(np.maximum(hidden, hidden.T * is_object)[:objects])


def intersection(volumes: np.ndarray, shared_volumes: np.ndarray) -> np.ndarray:
    """Eq. 8: (objects, K) shared volume, as a share of the smaller of two objects, or of the object beside a slab."""
    objects = len(shared_volumes)
    others = np.where(np.arange(len(volumes)) < objects, volumes, np.inf)
    return np.asarray(shared_volumes / np.minimum(volumes[:objects, None], others))


def superpixel_unary(clutter: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Section 3.3: (P,) cost of each patch not being clutter, in proportion to its area."""
    return np.asarray((log_odds(clutter, _SUREST) - log_odds(np.array(EVEN_CLUTTER))) * cells / CELLS_PER_UNIT)


def smoothness(patches: Regions, region: np.ndarray, regions: int) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 9: (E, 2) touching regions, and the cost of their labels differing. Long, faint borders cost most."""
    contrast = np.square(np.subtract(*(patches.colour.T.take(end, axis=1) for end in patches.pairs.T))).sum(axis=0)
    likeness = patches.borders * np.exp(-contrast / _COLOUR_SIGMA**2)[:, None]
    neighbours, borders = merge_borders(patches.pairs, likeness, region, regions)
    return neighbours, borders[:, LENGTH] / CELLS_PER_UNIT


def membership(related_cells: np.ndarray) -> np.ndarray:
    """Eq. 11, as the supplement's (8): (J, K) whether most of a region lies in a cuboid. See `cells_by_relation`."""
    return np.asarray(2 * (related_cells[HOLDS] + related_cells[BUILT_FROM]) > related_cells.sum(axis=0))


def occlusion(related_cells: np.ndarray, member: np.ndarray, objects: Table) -> np.ndarray:
    """Eq. 12: (J, K) cost of a region being clutter although an active cuboid hides it, or has it for a solid face.

    Furniture may hold clutter, as a shelf holds books. A thing to pick is solid whatever its shape.
    """
    count = len(objects["merit"])
    solidity, relaxation = np.zeros(member.shape[1]), np.full(member.shape[1], SLAB_RELAXATION)
    by_shape = np.where(objects["graspable"], _GRASPABLE_SOLIDITY, objects["on_faces"] ** 2)
    solidity[:count], relaxation[:count] = objects["merit"].clip(0) * by_shape, 1.0
    on_faces = member * related_cells[BUILT_FROM] * (solidity * (solidity > _LEAST_SOLIDITY))
    behind = 2 * related_cells[IN_FRONT] > related_cells.sum(axis=0)
    return np.asarray(
        np.where(behind, _BEHIND_SHARE * related_cells[IN_FRONT], on_faces) * (relaxation / CELLS_PER_UNIT)
    )
