"""From a scene's description to an annotated frame."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...frame import CLUTTER, METRES_PER_MM, OBJECT, STRUCTURE, UNLABELLED, Frame
from ...geometry.boxes import CENTER, HALF
from ...geometry.cuboid import Cuboid
from .description import Description
from .layouts import compose
from .materials import DROPOUT
from .parts import MATERIAL, Body
from .sensor import MAX_RANGE_M
from .shading import shade
from .view import View
from .visibility import cast_bodies, visibility

# An object seen less than this goes unlabelled.
_LEAST_SHARE_OF_OUTLINE = 0.1
_LEAST_SHARE_OF_IMAGE = 0.0003
_COUNT_STEP_PX = 2
_CROP_SLACK_M = 0.005


def render_scene(seed: int, *, noise_seed: int = 0, noise: bool = True, **options: Any) -> Frame:
    """A random scene with exact annotations. The options are those of `compose` and `render`."""
    return render(compose(seed, **options), noise_seed=noise_seed, noise=noise)


def render(description: Description, pose: np.ndarray | None = None, noise_seed: int = 0, noise: bool = True) -> Frame:
    """`pose` is (4, 4), from the optical frame to the world; by default it is the description's.

    Another `noise_seed` gives the sensor's next frame. Without `noise`, depth is exact to the millimetre, and whole.
    Annotations are the true ones, also where the sensor has no reading.
    """
    view = description.view if pose is None else replace(description.view, pose=np.asarray(pose, np.float64))
    bodies = description.bodies
    parts, hits, owners = cast_bodies(bodies, view)
    counted = view.every(_COUNT_STEP_PX)
    sample = hits.part[::_COUNT_STEP_PX, ::_COUNT_STEP_PX]
    pixels, shares = visibility(bodies, owners, sample, counted)
    regions = np.array([body.region for body in bodies], np.uint8)
    casters = parts[regions[owners] != STRUCTURE]
    faint = (shares < _LEAST_SHARE_OF_OUTLINE) | (pixels < _LEAST_SHARE_OF_IMAGE * sample.size)
    regions[(regions == OBJECT) & faint] = UNLABELLED
    ids = np.array([body.id for body in bodies], np.uint16) * (regions == OBJECT)
    nearest = hits.part.astype(np.intp)

    def painted(of_parts: np.ndarray) -> np.ndarray:
        """A ray that hits nothing has the index -1, and so gets the zero at the end."""
        return np.append(of_parts, of_parts.dtype.type(0)).take(nearest)

    rgb = shade(parts, casters, hits, view, description.lighting)
    if noise:
        rng, sensor = np.random.default_rng([description.seed, noise_seed, 1]), description.sensor
        rgb = sensor.read_colour(rgb, view.camera, rng)
        depth = sensor.read_depth(hits.depth, view.camera, rng, painted(parts[:, MATERIAL + DROPOUT].astype("f4")))
        if description.cropped:
            depth *= painted(np.array([_over(body, bodies[0]) for body in bodies])[owners])
    else:
        depth = np.rint(hits.depth * (hits.depth <= MAX_RANGE_M) / METRES_PER_MM).astype(np.uint16)
    return Frame(
        f"{description.layout}-{description.seed}",
        rgb,
        depth,
        view.camera,
        cuboids=[_cuboid(body, view) for body, id in zip(bodies, ids, strict=True) if id],
        regions=painted(regions[owners]),
        instances=painted(ids[owners]),
        up=tuple(view.rotation[2].tolist()),
    )


def _over(body: Body, table: Body) -> bool:
    return body is table or body.box[CENTER, 2] - body.reach[2] > -_CROP_SLACK_M or body.region == CLUTTER


def _cuboid(body: Body, view: View) -> Cuboid:
    """Its z axis is the side nearest to up, and x the longer of the other two."""
    axes, halves = body.box[:3], body.box[HALF]
    vertical = int(abs(axes[:, 2]).argmax())
    longer, shorter = sorted({0, 1, 2} - {vertical}, key=lambda axis: -halves[axis])
    x, z = axes[longer], axes[vertical] * np.sign(axes[vertical, 2])
    rotation = view.rotation.T @ np.column_stack([x, np.cross(z, x), z])
    size = 2 * halves[[longer, shorter, vertical]]
    return Cuboid.from_axes(body.id, "object", 1.0, view.to_optical(body.box[CENTER]), size, rotation)
