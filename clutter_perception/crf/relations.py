"""How cuboids lie to patches, and the regions that the CRF labels."""

import numpy as np

from ..compiled import float32, kernel, uint32
from ..geometry.box_kernels import ray_span, slack
from ..geometry.boxes import Boxes
from ..hypotheses.groups import Groups, members
from ..surfaces.graph import components

# How a cuboid relates to a patch. A cuboid may own the patches that it holds or was built from.
APART, IN_FRONT, HOLDS, BUILT_FROM = range(4)
_OWN_SHARE = 0.2


def relate(boxes: Boxes, groups: Groups, centre: np.ndarray, suitable: np.ndarray) -> np.ndarray:
    """(K, P). A box holds the suitable patches within it, and is in front of those that are seen through it."""
    return _relate(boxes.single_precision, groups, np.ascontiguousarray(centre.T, np.float32), suitable)


@kernel
def _relate(boxes: np.ndarray, groups: Groups, centre: np.ndarray, suitable: np.ndarray) -> np.ndarray:
    relation = np.empty((len(boxes), centre.shape[1]), np.uint8)
    for k in range(len(boxes)):
        box, row = boxes[k], relation[k]
        for p in range(centre.shape[1]):
            x, y, z = centre[0, p], centre[1, p], centre[2, p]
            inside, (enter, leave) = slack(box, x, y, z) > 0, ray_span(box, x, y, z)
            passed = (max(enter, float32(0)) < leave) & (leave < 1)
            row[p] = HOLDS * (inside & suitable[p]) + IN_FRONT * ((not inside) & passed)
        for p in members(groups, k):
            row[p] = BUILT_FROM
    return relation


def release_contents(relation: np.ndarray, segment: np.ndarray, cells: np.ndarray) -> None:
    """A box does not hold another thing that lies in it, as in a bowl: a segment that it is hardly built from."""
    of_segment = np.eye(segment.max() + 1, dtype=np.float32)[segment] * cells[:, None].astype(np.float32)
    foreign = (relation == BUILT_FROM).astype(np.float32) @ of_segment < _OWN_SHARE * of_segment.sum(axis=0)
    foreign[:, 0] = False
    relation[(relation == HOLDS) & foreign[:, segment]] = APART


def find_regions(pairs: np.ndarray, cost: np.ndarray, relation: np.ndarray, rank: np.ndarray) -> tuple[np.ndarray, int]:
    """Each patch's region, and how many there are.

    Touching patches are one region if their costs have one sign, and the first cuboid in `rank` that was built from
    each is the same. So no region spans two likely objects.
    """
    first = np.vstack([relation[rank] == BUILT_FROM, np.ones(len(cost), bool)]).argmax(axis=0)
    sides = (2 * first + (cost > 0))[pairs]
    return components(len(cost), pairs, sides[:, 0] == sides[:, 1])


@kernel
def cells_by_relation(relation: np.ndarray, region: np.ndarray, regions: int, cells: np.ndarray) -> np.ndarray:
    """(4, J, K): how many cells of each region stand in each relation to each cuboid."""
    sums = np.zeros((4, regions, len(relation)), np.float32)
    for p in range(len(cells)):
        for k in range(len(relation)):
            sums[relation[k, p], uint32(region[p]), k] += cells[p]
    return sums


def cells_in_common(relation: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(K, K): of the cells that a cuboid is built from, how many another is built from, and is in front of."""
    own, in_front = ((relation == kind).astype(np.float32) for kind in (BUILT_FROM, IN_FRONT))
    counted = own * cells.astype(np.float32)  # whole numbers, so no BLAS rounds them
    return counted @ own.T, counted @ in_front.T
