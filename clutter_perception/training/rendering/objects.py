"""Things that a cuboid describes, upright and about the origin. Lengths are in metres."""

import math
from collections.abc import Callable

import numpy as np

from ...frame import OBJECT
from .materials import DROPOUT, Palette
from .parts import BALL, BLOCK, ROD, Body, Triple, cone, dish, part, turn

_ORIGIN = (0.0, 0.0, 0.0)
_ON_ITS_SIDE = turn(1, math.pi / 2)


def block(size: Triple, material: np.ndarray) -> Body:
    return Body.around(OBJECT, part(BLOCK, size, _ORIGIN, material))


def box(palette: Palette, longest: float = 0.22) -> Body:
    return block(palette.rng.uniform(0.03, palette.rng.uniform((0.03 + longest) / 2, longest), 3), palette.product())


def cereal_box(palette: Palette) -> Body:
    return block(palette.rng.uniform((0.09, 0.03, 0.14), (0.21, 0.08, 0.3)), palette.product(0.9))


def book(palette: Palette) -> Body:
    return block(palette.rng.uniform((0.13, 0.09, 0.012), (0.28, 0.2, 0.04)), palette.product(0.8))


def keyboard(palette: Palette) -> Body:
    material = palette.inked("keys", base=np.full(3, palette.rng.uniform(0.08, 0.9)))
    material[3:6] = material[:3] / 2
    length, width, height = palette.rng.uniform((0.28, 0.11, 0.012), (0.47, 0.19, 0.025))
    if palette.rng.random() < 0.3:
        return block((length, width, height), material)
    rows, rise = 5, palette.rng.uniform(0.001, 0.004)
    keys = [
        part(
            BLOCK,
            (0.93 * length, 0.15 * width, height + rise * (row + 1)),
            (0, width * (row - 2) / (rows + 1), rise * (row + 1) / 2),
            material,
        )
        for row in range(rows)
    ]
    return Body.around(OBJECT, part(BLOCK, (length, width, height), _ORIGIN, palette.plain(material[:3])), *keys)


def _perhaps_lying(palette: Palette, *pieces: np.ndarray) -> Body:
    body = Body.around(OBJECT, *pieces)
    return body.turned(_ON_ITS_SIDE) if palette.rng.random() < 0.25 else body


def can(palette: Palette) -> Body:
    width, height, lid = palette.rng.uniform((0.04, 0.04, 0.002), (0.12, 0.24, 0.02))
    return _perhaps_lying(
        palette,
        part(ROD, (width, width, height), _ORIGIN, palette.product(0.8)),
        part(ROD, (width, width, lid), (0, 0, (height + lid) / 2), palette.plain()),
    )


def bottle(palette: Palette) -> Body:
    rng = palette.rng
    width, height, shoulder, neck, narrow = rng.uniform((0.045, 0.08, 0.015, 0.015, 0.3), (0.1, 0.19, 0.06, 0.05, 0.6))
    thickness, material = width * min(1.0, rng.uniform(0.5, 1.6)), palette.product(0.8)
    return _perhaps_lying(
        palette,
        part(ROD, (width, thickness, height), (0, 0, -height / 2), material),
        part(cone(1, narrow), (width, thickness, shoulder), (0, 0, shoulder / 2), palette.plain(material[:3])),
        part(ROD, (width * narrow, thickness * narrow, neck), (0, 0, shoulder + neck / 2), palette.plain()),
    )


def cup(palette: Palette) -> Body:
    rng, material = palette.rng, palette.product(0.3)
    width, height, grip, bar = rng.uniform((0.06, 0.065, 0.02, 0.007), (0.1, 0.13, 0.035, 0.013))
    if rng.random() < 0.35:
        return Body.around(OBJECT, part(cone(rng.uniform(0.6, 1), 1, 0.93), (width, width, height), _ORIGIN, material))
    handle = [part(ROD, (grip, bar, bar), ((width + grip) / 2, 0, z * height), material, 0) for z in (-0.27, 0.27)]
    handle.append(part(ROD, (bar, bar, 0.54 * height + bar), (width / 2 + grip, 0, 0), material))
    return Body.around(OBJECT, part(cone(1, 1, 0.88), (width, width, height), _ORIGIN, material), *handle)


def bowl(palette: Palette) -> Body:
    width, height, foot = palette.rng.uniform((0.11, 0.035, 0.3), (0.23, 0.09, 0.6))
    shape = dish(foot, 0.94) if palette.rng.random() < 0.7 else cone(foot, 1, 0.94)
    # Raised by a foot, so that its bottom does not lie in the table's plane.
    material = palette.product(0.15)
    base = part(ROD, (foot * width, foot * width, 0.005), (0, 0, -height / 2), material)
    return Body.around(OBJECT, part(shape, (width, width, height), _ORIGIN, material), base)


def fruit(palette: Palette) -> Body:
    size = palette.rng.uniform(0.05, 0.1) * palette.rng.uniform((1, 0.9, 0.7), (1.6, 1, 1))
    return Body.around(OBJECT, part(BALL, size, _ORIGIN, palette.product(0.2)))


def monitor(palette: Palette) -> Body:
    width, thickness, height, stand = palette.rng.uniform((0.3, 0.02, 0.2, 0.04), (0.52, 0.05, 0.32, 0.12))
    shell, screen = (palette.plain(np.full(3, palette.rng.uniform(0.03, most))) for most in (0.6, 0.15))
    screen[DROPOUT] = palette.rng.uniform(0, 0.7)
    return Body.around(
        OBJECT,
        part(BLOCK, (width, thickness, height), (0, 0, stand + height / 2), shell),
        part(BLOCK, (width - 0.03, thickness + 0.001, height - 0.03), (0, 0, stand + height / 2), screen),
        part(BLOCK, (0.05, thickness, stand), (0, 0, stand / 2), shell),
        part(ROD, (0.2, 0.15, 0.012), _ORIGIN, shell),
    )


def gadget(palette: Palette) -> Body:
    """Two or three parts, one on another, like a drill or a toy."""
    rng, pieces, height, material = palette.rng, [], 0.0, palette.product(0.3)
    for _ in range(rng.integers(2, 4)):
        size = rng.uniform((0.04, 0.035, 0.03), (0.15, 0.07, 0.08))
        shape, along = ((BLOCK, 2), (ROD, 2), (ROD, 0), (BALL, 2))[rng.integers(4)]
        center = (rng.uniform(-0.25, 0.25) * size[0], 0, height + size[2] / 2)
        pieces.append(part(shape, size, center, material if rng.random() < 0.7 else palette.plain(), along))
        height += 0.75 * size[2]
    return _perhaps_lying(palette, *pieces)


def toy(palette: Palette) -> Body:
    """A few bricks of one colour, in steps."""
    rng, material = palette.rng, palette.plain()
    pitch, width, count = rng.uniform(0.025, 0.045), rng.uniform(0.03, 0.07), rng.integers(2, 5)
    heights = rng.uniform(0.025, 0.09, count)
    bricks = [part(BLOCK, (pitch, width, tall), (pitch * n, 0, tall / 2), material) for n, tall in enumerate(heights)]
    return Body.around(OBJECT, *bricks)


def tray(palette: Palette) -> Body:
    """An open box."""
    length, width, height = palette.rng.uniform((0.1, 0.08, 0.03), (0.3, 0.2, 0.12))
    wall, material = 0.004, palette.product(0.2)
    ends = [part(BLOCK, (wall, width, height), (side * length / 2, 0, 0), material) for side in (-1, 1)]
    sides = [part(BLOCK, (length, wall, height), (0, side * width / 2, 0), material) for side in (-1, 1)]
    return Body.around(OBJECT, part(BLOCK, (length, width, wall), (0, 0, (wall - height) / 2), material), *ends, *sides)


def carton(palette: Palette) -> Body:
    rng = palette.rng
    size = rng.uniform(0.15, rng.uniform(0.35, 1.0), 3)
    return block(size, palette.cardboard() if rng.random() < 0.5 else palette.product())


def cabinet(palette: Palette) -> Body:
    return block(palette.rng.uniform((0.4, 0.35, 0.5), (1.2, 0.6, 1.4)), palette.furniture())


_HOUSEHOLD: dict[Callable[[Palette], Body], float] = {
    box: 5,
    cereal_box: 4,
    book: 3,
    can: 3,
    bottle: 2,
    cup: 2.5,
    bowl: 1.8,
    gadget: 1.3,
    fruit: 0.7,
    keyboard: 1.3,
    monitor: 0.8,
    toy: 1,
    tray: 0.8,
}


def household_object(palette: Palette) -> Body:
    weights = np.array(list(_HOUSEHOLD.values()))
    return list(_HOUSEHOLD)[palette.rng.choice(len(weights), p=weights / weights.sum())](palette)
