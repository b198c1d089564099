"""How well objects are seen."""

from collections.abc import Sequence

import numpy as np

from ...geometry.boxes import Boxes
from .parts import Body
from .raycast import Hits, cast
from .view import View


def cast_bodies(bodies: Sequence[Body], view: View) -> tuple[np.ndarray, Hits, np.ndarray]:
    """All parts, what the rays hit, and the index of each part's body."""
    parts = np.concatenate([body.parts for body in bodies])
    return parts, cast(parts, view), np.repeat(np.arange(len(bodies)), [len(body.parts) for body in bodies])


def visibility(bodies: Sequence[Body], owners: np.ndarray, nearest: np.ndarray, view: View) -> tuple[np.ndarray, ...]:
    """Each body's visible pixels, and roughly which share they are of the outline of its whole box."""
    pixels = np.bincount(owners, np.bincount(nearest.ravel() + 1, minlength=len(owners) + 1)[1:])
    boxes = Boxes.concatenate(body.box for body in bodies)
    sight = boxes.center - view.position
    faces = 4 * boxes.half.prod(1, keepdims=True) / boxes.half
    facing = (faces * abs(np.einsum("nij,nj->ni", boxes.axes, sight))).sum(1)
    depth = np.maximum(sight @ view.rotation[:, 2], 0)
    return pixels, pixels * depth**3 / (facing * view.camera.fx * view.camera.fy + 1e-12)
