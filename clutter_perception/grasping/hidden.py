"""The risk of moving the gripper through space that the camera did not see."""

import itertools
from functools import lru_cache

import numpy as np

from .gripper import Gripper
from .space import UNKNOWN, Space

APPROACH_M = 0.1  # the straight line before a grasp
_FINGER_STOPS = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75, 1])  # shares of its length
_NOISE_M = 0.003
# A finger that goes this far into hidden space keeps 1/e of its score. The far side of the object itself is always
# hidden from a slanting camera; behind other things, or where there is no reading, anything may lie.
_OWN_SHADOW_M, _OTHER_SHADOW_M = 0.12, 0.015
_PALM_SHADOW_M = 0.004  # what each hidden point of the palm counts for


def safety(
    space: Space, gripper: Gripper, poses: tuple[np.ndarray, np.ndarray], openings: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """(G,) from 0 to 1. `poses` are (G, 3, 3) rotations and (G, 3) positions; `owners` index the objects' cuboids."""
    outline, sides, lengths = _outline(gripper)
    local = outline + openings[:, None, None] / 2 * sides
    points = local @ poses[0].transpose(0, 2, 1) + poses[1][:, None]
    in_view, cells = space.cells_of(points)
    reading, occluder = space.depth.take(cells), space.owners.take(cells)
    hidden = in_view & (points[..., 2] > reading + _NOISE_M)
    blocked = (hidden & (occluder == UNKNOWN)) | (~in_view & (outline[:, 2] == 0))

    # Another cuboid is solid wherever the camera did not see through it. The object's own may be hollow there.
    unseen = np.nonzero(hidden | ~in_view)
    inside = space.boxes.outside(points[unseen]) < 0
    own = owners[unseen[0]], np.arange(inside.shape[1])
    beyond_object = occluder == owners[:, None]
    beyond_object[unseen] &= ~inside[own]
    inside[own] &= (reading * in_view)[unseen] == 0
    blocked[unseen] |= inside.any(axis=0)

    risk = (hidden * lengths / np.where(beyond_object, _OWN_SHADOW_M, _OTHER_SHADOW_M)).sum(axis=1)
    return np.asarray(np.exp(-risk) * ~blocked.any(axis=1))


@lru_cache(maxsize=4)
def _outline(gripper: Gripper) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(P, 3) points of the closed gripper and its path, (P, 3) how they move as it opens, and (P,) their weights."""
    rows = []
    shares = np.gradient(_FINGER_STOPS) * gripper.finger_length / 4
    for side, x, y in itertools.product((-1, 1), (-0.5, 0.5), (0, 1)):
        corner = (x * gripper.finger_width, side * y * gripper.finger_thickness)
        rows += [
            (*corner, -stop * gripper.finger_length, side, share)
            for stop, share in zip(_FINGER_STOPS, shares, strict=True)
        ]
    heights = gripper.finger_length + np.array([0, gripper.palm_height, gripper.palm_height + APPROACH_M])
    for x, y, height in itertools.product((-0.5, 0.5), np.linspace(-0.5, 0.5, 5), heights):
        rows.append((x * gripper.palm_width, y * gripper.palm_length, -height, 0, _PALM_SHADOW_M))
    table = np.array(rows)
    return table[:, :3], table[:, 3:4] * (0, 1, 0), table[:, 4]
