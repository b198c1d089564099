import numpy as np
import pytest
from handmade import block

from clutter_perception.crf.relations import APART, BUILT_FROM, HOLDS, IN_FRONT
from clutter_perception.fitting.claims import claim_patches, claim_pixels
from clutter_perception.fitting.ownership import CLUTTERED, UNCLAIMED, UNREAD, own_pixels
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.surfaces.grid import Grid

BOXES = Boxes.concatenate([block((-1, -1, 1), (1, 1, 2)), block((-1, -1, 1.9), (1, 1, 3))])


@pytest.mark.parametrize(
    ("proposed", "depth", "strict", "id", "clutter"),
    [
        (0, 1.5, True, 1, False),
        (0, 2.02, True, 1, False),  # within the margin, though the other box holds it better
        (0, 2.04, True, 2, False),
        (1, 0.995, True, 1, False),
        (1, 0.985, True, 0, True),  # within the other's margin, but clear of its surface
        (UNCLAIMED, 0.985, True, 1, False),
        (1, 0.5, True, 0, True),
        (1, 0.5, False, 0, False),
        (CLUTTERED, 1.5, True, 0, True),
        (UNCLAIMED, 1.92, True, 1, False),
        (UNCLAIMED, 1.98, True, 2, False),
        (UNREAD, 2.5, True, 2, False),  # a reading that the coarser grid missed
        (0, 0, True, 0, False),
        (CLUTTERED, 0, True, 0, False),
    ],
)
def test_who_owns_a_pixel(proposed, depth, strict, id, clutter):
    mask, instances = own_pixels(
        np.int16([[proposed]]), BOXES, np.float32([[depth]]), np.zeros((2, 1, 1), "f4"), strict
    )
    assert (instances.item(), mask.item()) == (id, clutter)


@pytest.mark.parametrize(
    ("relation", "structure", "explained", "owner"),
    [
        ((BUILT_FROM, HOLDS, HOLDS), 0.6, True, 0),
        ((HOLDS, HOLDS, HOLDS), 0.2, True, 1),  # the smaller object
        ((HOLDS, HOLDS, HOLDS), 0.8, True, 2),  # the slab
        ((APART, IN_FRONT, APART), 0.5, True, UNCLAIMED),
        ((BUILT_FROM, APART, APART), 0.0, False, CLUTTERED),
    ],
)
def test_which_cuboid_claims_a_patch(relation, structure, explained, owner):
    found = claim_patches(
        np.uint8(relation)[:, None], np.array([1, 0.001, 1]), 2, np.array([structure]), np.array([explained])
    )
    assert found.tolist() == [owner]


def test_a_pixel_between_cells_follows_the_one_at_its_depth():
    grid = Grid(np.array([1.0, 1, 0, 0]), np.float32([[1, 0.5], [1, 0.5]]))
    rays, metres = np.full((2, 1, 2), 0.1, np.float32), np.float32([[1.1, 1.9]])
    assert claim_pixels(np.int16([[3, 7], [3, 7]]), grid, metres, rays)().tolist() == [[3, 7]]
