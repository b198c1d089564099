"""Keep the table and the walls clear of the robot's base and of what it lifts. No ROS imports."""

import numpy as np

from ...geometry.boxes import Boxes

# Without a description of the robot, its base is taken to fill this box round the fixed frame's origin.
USUAL_BASE = Boxes.of(np.eye(3), np.zeros((1, 3)), (0.25, 0.25, 0.1))
FURNITURE_M = 0.5  # an object this long may be the table that carries the robot
_CLEARANCE_M = 0.02
_CONTACT_M = 0.003  # an object that has just been grasped must not touch its support in MoveIt's eyes
_THINNEST_PIECE_M = 0.002


def sunk(slab: Boxes) -> Boxes:
    """The slab, a little thinner."""
    thinnest = np.arange(3) == slab.half.argmin()
    return slab.padded(-np.minimum(_CONTACT_M, slab.half / 2) * thinnest)


def clear_of(box: Boxes, base: Boxes) -> list[Boxes]:
    """What is left of a box once the base's boxes are cut out: itself, or up to six pieces."""
    base = base.padded(_CLEARANCE_M)
    touching = base[box.shared_volume(base) > 0]
    if not len(touching):
        return [box]
    corners = touching.corners.reshape(-1, 3) @ box.axes.T
    (low, high), pieces = box.bounds, []
    hole_low, hole_high = corners.min(axis=0).clip(low, high), corners.max(axis=0).clip(low, high)
    for axis in np.argsort(-box.half):
        on_axis = np.arange(3) == axis
        pieces += [(low, np.where(on_axis, hole_low, high)), (np.where(on_axis, hole_high, low), high)]
        low, high = np.where(on_axis, hole_low, low), np.where(on_axis, hole_high, high)
    return [Boxes.from_bounds(box.axes, *piece) for piece in pieces if (piece[1] - piece[0]).min() > _THINNEST_PIECE_M]
