"""The colour image: textures, light and shadow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...compiled import kernel
from ...frame import STRUCTURE
from ...geometry.camera import Camera
from ...geometry.pose import Pose
from .fields import COARSE, TILE_PX, noise_tiles
from .materials import DROPOUT, FACE_INKS, FITTED, GLOSS, PATTERN, REPEAT, VARIANT
from .parts import BOX, LATHE, MATERIAL, PROFILE, SHAPE, Body, frames
from .picture import Picture
from .raycast import NOTHING, Hits, cast
from .textures import SIDE_PX, VARIANTS, texture_bank
from .view import View, look_at
from .visibility import cast_bodies, visibility

_SHADE_ROWS = 120  # shadows are soft, so they are found on about this many rows
_SHADOW_MAP_PX = 192
_LAMP_DISTANCE_SPANS = 4.0
_CONTACT_DEPTH_SPANS = 0.02  # a crease this deep is fully dark
_SHADOW_BIAS_SPANS = 0.015
_ON_FACE = 0.999
_COUNT_STEP_PX = 2


@dataclass(frozen=True, eq=False)
class Lighting:
    lamp: Pose  # the pose of a distant lamp
    span: float  # metres: the width of the scene that it lights
    tint: np.ndarray  # gain of red, green and blue
    ambient: float  # the share of light that comes from everywhere
    shadow: float  # how much cast shadows darken
    contact: float  # how much creases darken
    unevenness: float

    @classmethod
    def random(cls, rng: np.random.Generator, span: float, heading: float) -> "Lighting":
        angles = rng.uniform(0.6, 1.5), 0.0, heading + rng.normal(0, 1.3)
        lamp = look_at(np.zeros(3), _LAMP_DISTANCE_SPANS * span, *angles)
        tint = rng.uniform(0.8, 1.45) * (1 + rng.normal(0, 0.06) * np.array([1, 0, -1]))
        shadow, contact, unevenness = rng.uniform(0, (0.45, 0.4, 0.1)) * (rng.random() < 0.8)
        return cls(lamp, span, tint, rng.uniform(0.3, 0.8), shadow, contact, unevenness)


def draw(bodies: Sequence[Body], view: View, lighting: Lighting) -> Picture:
    parts, hits, owners = cast_bodies(bodies, view)
    sample = hits.part[::_COUNT_STEP_PX, ::_COUNT_STEP_PX]
    pixels, shares = visibility(bodies, owners, sample, view.every(_COUNT_STEP_PX))
    casters = parts[np.array([body.region != STRUCTURE for body in bodies])[owners]]
    nearest = hits.part.astype(np.intp)
    return Picture(
        rgb=_colour(parts, casters, hits, view, lighting),
        depth=hits.depth,
        body=np.append(owners, NOTHING).take(nearest),
        areas=pixels / sample.size,
        shares=shares,
        dropout=np.append(parts[:, MATERIAL + DROPOUT], 0).astype(np.float32).take(nearest),
        glass=np.zeros(nearest.shape, bool),
        behind_glass=hits.depth,
    )


def _colour(parts: np.ndarray, casters: np.ndarray, hits: Hits, view: View, lighting: Lighting) -> np.ndarray:
    """(H, W, 3) uint8. Only the parts in `casters` throw shadows."""
    rgb = np.zeros((*hits.depth.shape, 3), np.uint8)
    halves = np.linalg.norm(frames(parts)[:, :3], axis=2)
    to_lamp = -lighting.lamp.rotation[:, 2] @ view.rotation
    gain = _darkening(casters, hits, view, lighting)
    _shade(
        parts,
        halves,
        hits.to_cube,
        hits.part,
        hits.depth,
        hits.across,
        hits.down,
        texture_bank(),
        gain,
        to_lamp,
        255 * lighting.tint,
        lighting.ambient,
        rgb,
    )
    return rgb


def _darkening(casters: np.ndarray, hits: Hits, view: View, lighting: Lighting) -> np.ndarray:
    step = max(1, view.size[1] // _SHADE_ROWS)
    depth = hits.depth[::step, ::step]
    crease = (cv2.blur(1 / depth, (7, 7)) * depth - 1) * depth  # inverse depth is linear on a plane
    crease /= _CONTACT_DEPTH_SPANS * lighting.span
    gain = 1 - lighting.contact * np.clip(np.minimum(crease, 2 - crease), 0, 1)  # a deeper step is no contact
    if lighting.shadow and len(casters):
        focal, middle = _SHADOW_MAP_PX * _LAMP_DISTANCE_SPANS, _SHADOW_MAP_PX / 2
        lamp = View(Camera(focal, focal, middle, middle), (_SHADOW_MAP_PX, _SHADOW_MAP_PX), lighting.lamp)
        points = np.dstack([hits.across[::step] * depth, hits.down[::step, None] * depth, depth])
        to_map = lamp.camera.matrix @ (lamp.pose.inverse() @ view.pose).matrix[:3]
        x, y, z = np.moveaxis(cv2.transform(points, to_map), 2, 0)
        lit = cv2.remap(cast(casters, lamp).depth, x / z, y / z, cv2.INTER_NEAREST, borderValue=math.inf)
        gain -= lighting.shadow * gain * (z > lit + _SHADOW_BIAS_SPANS * lighting.span)
    corner = int(lighting.ambient * 1e6) % (TILE_PX - 48)  # any corner that stays the same for a scene
    uneven = cv2.resize(noise_tiles()[COARSE, corner : corner + 48, corner : corner + 48], depth.shape[::-1])
    gain = cv2.blur(gain, (3, 3)) * (1 + lighting.unevenness * uneven)
    return cv2.resize(gain.astype(np.float32), view.size)


@kernel
def _shade(
    parts: np.ndarray,
    halves: np.ndarray,
    to_cube: np.ndarray,
    nearest: np.ndarray,
    depth: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    bank: np.ndarray,
    gain: np.ndarray,
    to_lamp: np.ndarray,
    tint: np.ndarray,
    ambient: float,
    rgb: np.ndarray,
) -> None:
    inks = np.empty((4, 3), np.float32)
    known, known_face, pattern, variant = NOTHING, 0, 0, 0
    light = u_scale = v_scale = 0.0
    for row in range(len(down)):
        for column in range(len(across)):
            i = nearest[row, column]
            if i == NOTHING:
                continue
            pz = depth[row, column]
            px, py = across[column] * pz, down[row] * pz
            x = px * to_cube[i, 0, 0] + py * to_cube[i, 1, 0] + pz * to_cube[i, 2, 0] + to_cube[i, 3, 0]
            y = px * to_cube[i, 0, 1] + py * to_cube[i, 1, 1] + pz * to_cube[i, 2, 1] + to_cube[i, 3, 1]
            z = px * to_cube[i, 0, 2] + py * to_cube[i, 1, 2] + pz * to_cube[i, 2, 2] + to_cube[i, 3, 2]
            shape = parts[i, SHAPE]
            curved = shape == LATHE and abs(z) < _ON_FACE
            if curved:
                face, u, v = 0, math.atan2(y, x) / (math.pi / 2), z
                a, b, c = x, y, -parts[i, PROFILE + 1] / 2 - parts[i, PROFILE + 2] * z
            elif shape != BOX or abs(z) >= max(abs(x), abs(y)):
                face, u, v, a, b, c = 2, x, y, 0.0, 0.0, 1.0
            elif abs(x) > abs(y):
                face, u, v, a, b, c = 0, y, z, 1.0, 0.0, 0.0
            else:
                face, u, v, a, b, c = 1, x, z, 0.0, 1.0, 0.0

            fresh = i != known or face != known_face  # a run of pixels on one face shares most of the work
            if fresh:
                known, known_face = i, face
                pattern, repeat = int(parts[i, MATERIAL + PATTERN]), parts[i, MATERIAL + REPEAT]
                variant = (int(parts[i, MATERIAL + VARIANT]) + face) % VARIANTS
                u_scale = SIDE_PX * (0.5 if repeat == FITTED else halves[i, 1 if face == 0 else 0] / repeat)
                v_scale = SIDE_PX * (0.5 if repeat == FITTED else halves[i, 1 if face == 2 else 2] / repeat)
                first = face * int(parts[i, MATERIAL + FACE_INKS])
                for channel in range(3):
                    base = parts[i, MATERIAL + 3 * first + channel]
                    inks[0, channel] = base * tint[channel]
                    for ink in range(1, 4):
                        colour = parts[i, MATERIAL + 3 * ((first + ink) % 4) + channel]
                        inks[ink, channel] = (colour - base) * tint[channel] / 255
            if fresh or curved:
                nx = a * to_cube[i, 0, 0] + b * to_cube[i, 0, 1] + c * to_cube[i, 0, 2]
                ny = a * to_cube[i, 1, 0] + b * to_cube[i, 1, 1] + c * to_cube[i, 1, 2]
                nz = a * to_cube[i, 2, 0] + b * to_cube[i, 2, 1] + c * to_cube[i, 2, 2]
                length = math.copysign(math.sqrt(nx * nx + ny * ny + nz * nz), -(nx * px + ny * py + nz * pz))
                facing = (nx * to_lamp[0] + ny * to_lamp[1] + nz * to_lamp[2]) / length
                light = ambient + (1 - ambient) * max(facing, 0.3 * facing)
                if curved:
                    light += 3 * parts[i, MATERIAL + GLOSS] * max(facing, 0.0) ** 16

            tu, tv = int((u + 1) * u_scale) & (SIDE_PX - 1), int((1 - v) * v_scale) & (SIDE_PX - 1)
            one, two = np.float32(bank[pattern, variant, tv, tu, 0]), np.float32(bank[pattern, variant, tv, tu, 1])
            three, level = np.float32(bank[pattern, variant, tv, tu, 2]), np.float32(light) * gain[row, column]
            for channel in range(3):
                colour = inks[0, channel] + one * inks[1, channel] + two * inks[2, channel] + three * inks[3, channel]
                rgb[row, column, channel] = min(max(int(colour * level), 0), 255)
