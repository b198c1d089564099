"""Toys and things of no particular shape. Lengths are in metres."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from .finishes import BLACK, Finishes
from .meshes import Mesh, arc, ball, block, join, lathe, plate, rod, tube


def animal(paint: Finishes) -> Mesh:
    """On four legs, of plastic or plush."""
    rng = paint.rng
    coat = paint.fabric() if rng.random() < 0.4 else paint.plastic()
    trim = coat if rng.random() < 0.5 else paint.plain()
    size, girth, legs, neck, head = rng.uniform((0.025, 0.4, 0.6, 0.2, 0.3), (0.065, 0.65, 1.2, 1.0, 0.55))
    leg = tube([(0, 0, 0), (0.05, 0, -legs)], [0.22, 0.15], trim)
    ear = ball((0.1, 0.14, rng.uniform(0.1, 0.45)), trim, 8)
    pieces = [
        ball((1, girth, girth), coat),
        tube([(0.6, 0, 0), (1.05, 0, neck)], [0.35, 0.24], coat),
        ball((1.3 * head, head, head), coat if rng.random() < 0.7 else trim, 12).at(1.2, 0, neck),
        tube(
            [(-0.8, 0, 0), (-1.3, 0.1, 0.1), (-rng.uniform(1.4, 2.1), rng.normal(0, 0.3), 0)], [0.25, 0.14, 0.05], coat
        ),
        *(leg.at(x, y * girth, 0) for x in (-0.55, 0.55) for y in (-0.55, 0.55)),
        *(ear.at(1.05, y * head, neck + head) for y in (-0.6, 0.6)),
    ]
    return join(*pieces).scaled(size).dented(rng, 0.05 * size, 2 * size)


def soft_toy(paint: Finishes) -> Mesh:
    """A sitting bear, doll or duck."""
    rng, fur = paint.rng, paint.fabric() if paint.rng.random() < 0.7 else paint.plain()
    trim, clothes = paint.plain(), fur if rng.random() < 0.6 else paint.fabric()
    size, head, limb, ears = rng.uniform((0.022, 0.6, 0.9, 0.15), (0.055, 1.0, 1.7, 0.6))
    level = 0.9 + 0.7 * head
    side = [
        tube([(0, 0.6, 0.5), (0.5, limb, rng.uniform(-0.3, 0.7))], 0.3, fur),
        tube([(0.2, 0.4, -0.75), (limb, 0.8, -0.75)], 0.36, fur if rng.random() < 0.6 else trim),
        ball((0.14, 0.26, ears), fur if rng.random() < 0.5 else trim, 8).at(0, 0.6 * head, level + 0.9 * head),
        ball((0.09, 0.09, 0.09), paint.plain(BLACK), 6).at(0.86 * head, 0.38 * head, level + 0.28 * head),
    ]
    half = join(*side[rng.choice([0, 0, 2]) :])
    muzzle = ball((0.35, 0.38, 0.28), trim, 8).at(0.8 * head, 0, level - 0.15)
    body = ball((0.9, 1, 1.15), clothes), ball((head, head, head), fur).at(0, 0, level)
    return join(*body, muzzle, half, half.scaled((1, -1, 1))).scaled(size).dented(rng, 0.06 * size, 2 * size)


def winged(paint: Finishes) -> Mesh:
    """An aeroplane or a fish."""
    rng, finish = paint.rng, paint.plastic()
    fins = finish if rng.random() < 0.5 else paint.plastic()
    size, girth, span, sweep = rng.uniform((0.045, 0.15, 0.4, 0), (0.11, 0.3, 1.1, 0.4))
    path = np.linspace(-1, 1, 6)[:, None] * (1, 0, 0)
    outline = np.array([(0.25, 0), (0.08 - sweep, span), (-0.12 - sweep, span), (-0.2, 0)])
    wing = plate(np.vstack([outline, outline[2:0:-1] * (1, -1)]), 0.06, fins)
    tail = wing.scaled(0.45).at(-0.9, 0, 0)
    body = tube(path, girth * np.array([0.25, 0.5, 0.85, 1, 0.95, 0.5]), finish, 10)
    return join(body, wing.at(0.2, 0, 0), tail, tail.turned(0, math.pi / 2)).scaled(size)


def vehicle(paint: Finishes) -> Mesh:
    rng = paint.rng
    length = rng.uniform(0.06, 0.17)
    width, height, cabin, radius = length * rng.uniform((0.35, 0.15, 0.3, 0.1), (0.55, 0.3, 0.6, 0.17))
    wheel = rod(radius, -0.05 * length, 0.05 * length, paint.plain(BLACK), 10).turned(0, math.pi / 2)
    wheels = [wheel.at(x * length, y * width, -height / 2) for x in (-0.3, 0.3) for y in (-0.5, 0.5)]
    top = block((cabin, 0.85 * width, 1.2 * height), paint.plastic(), 0.008, 0.008)
    body = block((length, width, height), paint.plastic(), 0.01, 0.005)
    return join(body, top.at(rng.uniform(-0.2, 0.2) * length, 0, 0.8 * height), *wheels)


def blob(paint: Finishes) -> Mesh:
    """A smooth lump: a stone, a bun, a computer mouse, a shoe."""
    rng = paint.rng
    radii = rng.uniform((0.025, 0.018, 0.012), (0.085, 0.05, 0.04))
    finish = (paint.plastic, paint.fabric, paint.printed)[rng.choice([0, 0, 1, 2])]()
    return ball(radii, finish, 22).dented(rng, radii.min() * rng.uniform(0.1, 0.45), radii.max() * rng.uniform(1, 2.5))


def turned_piece(paint: Finishes) -> Mesh:
    """A vase, a bulb, a skittle or a funnel."""
    rng = paint.rng
    radius, height = rng.uniform((0.02, 0.05), (0.055, 0.17))
    knots = rng.uniform(0.25, 1, rng.integers(2, 6))
    radii = np.convolve(
        np.interp(np.linspace(0, len(knots) - 1, 14), range(len(knots)), knots), [0.3, 0.4, 0.3], "valid"
    )
    profile = [(0, 0), *zip(radius * radii, np.linspace(0, height, 12), strict=True), (0, height)]
    cut, finish = rng.integers(3, 11), paint.plastic()
    upper = finish if rng.random() < 0.5 else paint.plastic()
    return join(lathe(profile[: cut + 1], finish, 16), lathe(profile[cut:], upper, 16))


def chain(paint: Finishes) -> Mesh:
    """Random parts, each fixed to an earlier one."""
    rng, finish = paint.rng, paint.plastic()
    scale, motley = rng.uniform(0.5, 1.2), rng.choice([0, 0.4, 0.9])
    pieces: list[Mesh] = []
    joint = np.zeros(3)
    for _ in range(rng.integers(2, 6)):
        own, kind = paint.plastic() if rng.random() < motley else finish, rng.integers(5)
        size = scale * rng.uniform((0.03, 0.012, 0.01), (0.11, 0.05, 0.04))
        if kind == 0:
            piece = block(size, own, *rng.uniform(0.001, 0.012, 2))
        elif kind == 1:
            piece = ball(size * (0.4, 0.7, 0.7), own, 12)
        elif kind == 2:
            piece = rod(size[1] / 2, -size[0] / 2, size[0] / 2, own, 12).lying()
        elif kind == 3:
            piece = tube(arc(size[0] / 3, 0, rng.uniform(1.5, 6.3)) - (size[0] / 3, 0, 0), size[2] / 4, own)
        else:
            piece = tube([(0, 0, 0), (size[0], 0, 0)], size[1:] / 2.5, own)
        angles = rng.normal(0, (0.4, 0.3, 1.2)) if rng.random() < 0.5 else rng.integers(2, size=3) * (1.57, 0, 1.57)
        piece = piece.with_vertices(Rotation.from_euler("xyz", angles).apply(piece.vertices) + joint)
        pieces.append(piece)
        joint = joint + 0.9 * (piece.vertices[rng.integers(len(piece.vertices))] - joint)
    return join(*pieces)


def starfish(paint: Finishes) -> Mesh:
    rng = paint.rng
    length, count = rng.uniform(0.035, 0.07), rng.integers(4, 7)
    arm = tube(
        [(0, 0, 0), (length / 2, 0.1 * length, 0), (length, 0, 0)], np.array([0.3, 0.2, 0.1]) * length, paint.plastic()
    )
    return join(*(arm.turned(2, 2 * math.pi * n / count) for n in range(count)))


def teapot(paint: Finishes) -> Mesh:
    finish = paint.plastic()
    spout = tube([(0.8, 0, -0.2), (1.3, 0, 0.1), (1.6, 0, 0.6)], [0.25, 0.16, 0.1], finish)
    handle = tube(arc(0.5, 1.3, 5.0), 0.1, finish).turned(0, math.pi / 2).at(-1, 0, 0)
    knob = ball((0.2, 0.2, 0.2), paint.plain(), 8).at(0, 0, 0.9)
    body = lathe([(0, -0.7), (0.7, -0.7), (0.95, -0.35), (1, 0), (0.9, 0.4), (0.55, 0.72), (0, 0.8)], finish)
    return join(body, spout, handle, knob).scaled(paint.rng.uniform(0.035, 0.06))


def wedge(paint: Finishes) -> Mesh:
    """A triangular pack."""
    length, width, height = paint.rng.uniform((0.04, 0.025, 0.03), (0.09, 0.05, 0.07))
    return plate(np.array([(length, 0), (-length / 2, width), (-length / 2, -width)]), height, paint.printed())


def glove(paint: Finishes) -> Mesh:
    rng, finish = paint.rng, paint.fabric()
    finger = tube([(0, 0, 0), (0.06, 0, 0), (0.11, 0, 0)], 0.011, finish if rng.random() < 0.6 else paint.plain())
    fingers = [finger.turned(2, (n - 1.5) * rng.uniform(0.05, 0.2)).at(0.01, (n - 1.5) * 0.02, 0) for n in range(4)]
    cuff = block((0.05, 0.08, 0.02), paint.fabric(), 0.01, 0.009).at(-0.07, 0, 0)
    palm = ball((0.07, 0.05, 0.016), finish)
    return join(palm, cuff, finger.turned(2, 0.9).at(-0.04, 0, 0), *fingers).scaled(0.85).dented(rng, 0.004, 0.12)
