"""From a seed and some options to the description of a scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import ClutterError
from ...frame import MAX_PIXELS, OBJECT
from ...geometry.camera import Camera
from . import layouts
from .description import Description
from .materials import Palette
from .picking import layouts as picking
from .picking.catalogue import SHAPES
from .picking.finishes import PHOTOS_PER_SCENE
from .picking.lighting import Studio
from .picking.patterns import photo_tiles
from .sensor import SENSORS, Sensor
from .sensor_kinds import SENSOR_SHARES, draw_sensor, with_only_ripple
from .shading import Lighting
from .view import View, look_at

LAYOUTS = (*layouts.STAGERS, *picking.LAYOUT_SHARES, "picking")  # "picking" draws one of the picking layouts
MAX_COUNT = 100
_PICKING_SHARE = 0.7
_SIZE_SHARES = {(640, 480): 0.6, (512, 424): 0.22, (848, 480): 0.08, (1280, 720): 0.1}
_FOCAL_PX = (365.0, 1070.0)
_PICKING_FOCAL_WIDTHS = (0.5, 0.85, 1.75)  # the least, the commonest and the greatest
_CROPPED_SHARE = 0.25


@dataclass(frozen=True)
class Options:
    """Each option that is left out follows from the seed. The last three are for the picking layouts."""

    layout: str | None = None
    size: tuple[int, int] | None = None  # width and height in pixels
    focal: float | None = None  # pixels
    pitch: float | None = None  # degrees below the horizon
    roll: float | None = None  # degrees about the optical axis
    sensor: str | None = None
    noise_mm: float | None = None  # in place of a sensor: correlated noise of this deviation, and no other flaw
    shapes: str = "training"  # or "held_out": shapes that training never draws
    count: int | None = None  # of objects; fewer if they find no room
    photos: Sequence[np.ndarray] | None = None  # (H, W, 3) uint8 RGB images to use as textures

    def __post_init__(self) -> None:
        for name, known in (("layout", LAYOUTS), ("sensor", SENSOR_SHARES), ("shapes", SHAPES)):
            if (value := getattr(self, name)) is not None and value not in known:
                raise ClutterError(f"{name} must be one of {', '.join(known)}, not {value!r}")
        if self.size is not None and not (min(self.size) > 0 and math.prod(self.size) <= MAX_PIXELS):
            raise ClutterError(f"an image must have 1 to {MAX_PIXELS} pixels, not {self.size[0]}x{self.size[1]}")
        if self.noise_mm is not None and not 0 <= self.noise_mm <= 20:
            raise ClutterError(f"noise_mm must be from 0 to 20, not {self.noise_mm}")
        if self.noise_mm is not None and self.sensor is not None:
            raise ClutterError("noise_mm stands in place of a sensor: give only one of the two")
        if self.count is not None and not 0 <= self.count <= MAX_COUNT:
            raise ClutterError(f"count must be from 0 to {MAX_COUNT}, not {self.count}")
        if self.needs_picking and self.layout in layouts.STAGERS:
            raise ClutterError(f"shapes and count need one of the layouts {', '.join(picking.LAYOUT_SHARES)}")

    @property
    def needs_picking(self) -> bool:
        return self.shapes == "held_out" or self.count is not None


def compose(seed: int, **options: Any) -> Description:
    """Make up a scene. The options are the fields of `Options`."""
    wanted = Options(**options)
    if seed < 0:
        raise ClutterError(f"the seed must not be negative, but is {seed}")
    choices, lens, staging, looks, mix = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(5))
    plain, size = _draw(choices, layouts.LAYOUT_SHARES), _draw(choices, _SIZE_SHARES)
    picks = mix.random() < _PICKING_SHARE or wanted.needs_picking
    layout = wanted.layout or ("picking" if picks else plain)
    layout = _draw(mix, picking.LAYOUT_SHARES) if layout == "picking" else layout
    size, kind = wanted.size or size, layouts if layout in layouts.STAGERS else picking
    pitch, roll = kind.draw_attitude(choices, layout)
    pitch, roll = pitch if wanted.pitch is None else wanted.pitch, roll if wanted.roll is None else wanted.roll
    if not (math.isfinite(roll) and kind.lowest_pitch(layout) <= pitch <= 90):
        raise ClutterError(f"a camera at pitch {pitch} and roll {roll} degrees cannot look at the {layout} layout")

    focal = (_plain_focal if kind is layouts else _picking_focal)(lens, size)
    camera = _camera(lens, size, focal if wanted.focal is None else wanted.focal)
    target, distance, heading = kind.vantage(lens, layout, min(size) / camera.fx, math.radians(pitch))
    view = View(camera, size, look_at(target, distance, math.radians(pitch), math.radians(roll), heading))
    span = distance * math.sqrt(math.prod(size)) / camera.fx
    bodies: Sequence[Any]
    lighting: Lighting | Studio
    if kind is layouts:
        bodies, supports = layouts.STAGERS[layout](Palette(staging), view, span).bodies, [0.0]
        cropped = layout == "household" and looks.random() < _CROPPED_SHARE
        lighting = Lighting.random(looks, 1.6 * span, heading)
    else:
        cell = picking.Workcell(staging, view, distance * min(size) / camera.fx, wanted.shapes, wanted.count)
        bodies, supports, cropped = cell.build(layout), cell.supports, False
        photos = photo_tiles(mix, wanted.photos, PHOTOS_PER_SCENE)
        lighting = Studio.random(looks, float(np.clip(1.5 * span, 0.7, 1.4)), view.position, photos)
    if kind is layouts and wanted.sensor in (None, *SENSORS):
        sensor = Sensor.random(looks, wanted.sensor)
    else:
        sensor = draw_sensor(looks, wanted.sensor, distance)
    sensor = sensor if wanted.noise_mm is None else with_only_ripple(sensor, wanted.noise_mm)
    ids = iter(range(1, len(bodies)))
    numbered = tuple(replace(body, id=next(ids)) if body.region == OBJECT else body for body in bodies)
    return Description(seed, layout, numbered, view, lighting, sensor, cropped, tuple(supports))


def _draw(rng: np.random.Generator, shares: dict[Any, float]) -> Any:
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def _plain_focal(rng: np.random.Generator, size: tuple[int, int]) -> float:
    shortest = max(0.52 * size[0], _FOCAL_PX[0] * min(1, size[0] / 512))
    return min(shortest * (1 + rng.triangular(0, 0.4, 1.2)), max(shortest, _FOCAL_PX[1]))


def _picking_focal(rng: np.random.Generator, size: tuple[int, int]) -> float:
    """Cameras with a wide image see more to the sides, and not less above and below."""
    return min(max(size), min(size) * 4 / 3) * math.exp(rng.triangular(*np.log(_PICKING_FOCAL_WIDTHS)))


def _camera(rng: np.random.Generator, size: tuple[int, int], focal: float) -> Camera:
    off_x, off_y = rng.normal(0, 0.008, 2)
    return Camera(focal, focal, (size[0] - 1) * (0.5 + off_x), (size[1] - 1) * (0.5 + off_y))
