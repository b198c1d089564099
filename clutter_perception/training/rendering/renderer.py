"""From a scene's description to an annotated frame."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ...frame import CLUTTER, METRES_PER_MM, OBJECT, UNLABELLED, Frame
from ...geometry.cuboid import Cuboid
from ...geometry.pose import Pose
from . import shading
from .artefacts import noise_image
from .composer import compose
from .description import Description
from .fields import MEDIUM
from .picking import drawing
from .picking.lighting import Studio
from .picture import Picture
from .sensor import MAX_RANGE_M
from .view import View

# An object seen less than this has no cuboid.
_LEAST_SHARE_OF_OUTLINE = 0.1
_LEAST_SHARE_OF_IMAGE = 0.0003
_CROP_SLACK_M = 0.005
_DARK_LEVEL = 60  # of 255


@dataclass(frozen=True, eq=False, kw_only=True)
class RenderedFrame(Frame):
    true_depth: np.ndarray  # (H, W) float32 metres, with no noise or rounding; 0 beyond the range
    unmeasurable: np.ndarray  # (H, W) bool: glass, and black things that give no reading


def render_scene(seed: int, *, noise_seed: int = 0, noise: bool = True, **options: Any) -> RenderedFrame:
    """A random scene with exact annotations. The options are those of `compose` and `render`."""
    return render(compose(seed, **options), noise_seed=noise_seed, noise=noise)


def render(
    description: Description, pose: np.ndarray | None = None, noise_seed: int = 0, noise: bool = True
) -> RenderedFrame:
    """`pose` is (4, 4), from the optical frame to the world; by default it is the description's.

    Another `noise_seed` gives the sensor's next frame. Without `noise`, depth is exact to the millimetre, and whole.
    Annotations are the true ones in the colour image, also where the sensor has no reading.
    """
    view = description.view if pose is None else replace(description.view, pose=Pose.from_matrix(pose))
    bodies, lighting = description.bodies, description.lighting
    regions = np.array([body.region for body in bodies], np.uint8)
    if isinstance(lighting, Studio):
        picture, buried = drawing.draw(bodies, view, lighting), CLUTTER
    else:
        picture, buried = shading.draw(bodies, view, lighting), UNLABELLED
    regions[(regions == OBJECT) & (picture.shares < _LEAST_SHARE_OF_OUTLINE)] = buried
    regions[(regions == OBJECT) & (picture.areas < _LEAST_SHARE_OF_IMAGE)] = UNLABELLED
    ids = np.array([body.id for body in bodies], np.uint16) * (regions == OBJECT)
    true_depth = picture.depth * (picture.depth <= MAX_RANGE_M)
    if noise:
        rgb, depth = _sense(description, picture, np.random.default_rng([description.seed, noise_seed, 1]))
    else:
        rgb, depth = picture.rgb, np.rint(true_depth / METRES_PER_MM).astype(np.uint16)
    return RenderedFrame(
        f"{description.layout}-{description.seed}",
        rgb,
        depth,
        view.camera,
        cuboids=[_cuboid(body, view) for body, id in zip(bodies, ids, strict=True) if id],
        regions=picture.paint(regions),
        instances=picture.paint(ids),
        up=tuple(view.rotation[2].tolist()),
        true_depth=true_depth,
        unmeasurable=picture.glass | (picture.dropout >= 1),
    )


def _sense(description: Description, picture: Picture, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    sensor, camera = description.sensor, description.view.camera
    metres, dropout = picture.depth, picture.dropout
    if sensor.dropout and picture.glass.any():  # glass reads as what is behind it, or not at all, and seldom rightly
        lasting = np.random.default_rng(sensor.seed)
        through = picture.glass & (noise_image(lasting, MEDIUM, metres.shape, 2.0) < lasting.uniform(0.5, 3))
        metres = np.where(through, picture.behind_glass, metres)
        dropout = np.where(
            picture.glass, picture.paint(lasting.uniform(0.1, 1.2, len(picture.areas)).astype("f4")), dropout
        )
    if darkness := sensor.artefacts.darkness:
        grey = cv2.blur(cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2GRAY), (3, 3)).astype(np.float32)
        dropout = np.maximum(dropout, darkness * (1 - grey / _DARK_LEVEL))
    rgb, depth = sensor.read_colour(picture.rgb, camera, rng), sensor.read_depth(metres, camera, rng, dropout)
    if description.cropped:
        others = description.bodies[1:]
        over = [body.box.corners[:, 2].min() > -_CROP_SLACK_M or body.region == CLUTTER for body in others]
        depth *= picture.paint(np.array([True, *over]))
    return rgb, depth


def _cuboid(body: Any, view: View) -> Cuboid:
    box = body.box.upright((0, 0, 1)).transformed(view.pose.inverse())
    return Cuboid.from_axes(body.id, "object", 1.0, box.center, box.size, box.axes.T)
