"""Tools and hardware, each as it would lie or stand on a table. Lengths are in metres."""

import math

import numpy as np

from .finishes import BLACK, Finish, Finishes
from .meshes import Mesh, arc, ball, block, join, lathe, plate, rod, tube


def _grip(paint: Finishes) -> Finish:
    return paint.plain(BLACK if paint.rng.random() < 0.4 else None)


def screwdriver(paint: Finishes) -> Mesh:
    radius, handle, shaft = paint.rng.uniform((0.009, 0.06, 0.05), (0.018, 0.11, 0.12))
    profile = np.array([(0, 0), (0.7, 0.02), (1, 0.15), (1, 0.6), (0.65, 0.8), (0.85, 0.95), (0, 1)]) * (radius, handle)
    band = rod(1.04 * radius, 0.2 * handle, 0.55 * handle, _grip(paint), 12)
    return join(lathe(profile, paint.plain(), 12), band, rod(0.003, handle, handle + shaft, paint.steel(), 8)).lying()


def pen(paint: Finishes) -> Mesh:
    """A marker, a glue stick, a battery or a torch: cylinders end to end."""
    rng, pieces, start = paint.rng, [], 0.0
    radius, finish = rng.uniform(0.005, 0.018), paint.plastic()
    for length in rng.dirichlet(np.full(rng.integers(2, 5), 2)) * rng.uniform(0.06, 0.19) + 0.004:
        own = finish if rng.random() < 0.5 else paint.plastic()
        pieces.append(rod(radius * rng.uniform(0.85, 1.35), start, start + length, own, 12))
        start += length
    return join(*pieces).lying()


def hammer(paint: Finishes) -> Mesh:
    """Or a brush or a razor: a head across a handle."""
    rng = paint.rng
    length, radius = rng.uniform((0.12, 0.007), (0.27, 0.014))
    handle = tube([(0, 0, 0), (0.5 * length, 0, 0)], 1.25 * radius, _grip(paint))
    shaft = tube([(0, 0, 0), (length, 0, 0)], radius, paint.wood() if rng.random() < 0.4 else paint.plain())
    finish = paint.steel() if rng.random() < 0.5 else paint.plastic()
    head = block(rng.uniform((0.02, 0.04, 0.012), (0.06, 0.11, 0.035)), finish, 0.008, 0.005)
    return join(handle, shaft, head.at(length, 0, 0))


def utensil(paint: Finishes) -> Mesh:
    """A spoon, a spatula, a knife or a spanner."""
    rng, finish = paint.rng, paint.steel() if paint.rng.random() < 0.5 else paint.plain()
    length, radius, head = rng.uniform((0.09, 0.005, 0.014), (0.2, 0.011, 0.035))
    path = [(0, 0, 0), (length / 2, 0, 0.004), (length, 0, 0)]
    handle = tube(path, [radius, radius, 0.6 * radius], finish if rng.random() < 0.5 else _grip(paint))
    kind = rng.integers(3)
    if kind == 0:
        end = ball((1.4 * head, head, 0.006), finish, 12)
    elif kind == 1:
        end = block((rng.uniform(0.05, 0.12), 1.6 * head, 0.003), finish, 0.008)
    else:
        end = tube(arc(0.7 * head, 0.7, 2 * math.pi - 0.7), 0.005, finish)
    return join(handle.scaled((1, 1, 0.7)), end.at(length - end.bounds[0, 0] - 0.004, 0, 0))


def scissors(paint: Finishes) -> Mesh:
    rng, grip = paint.rng, paint.plain()
    blade, loop, opening = rng.uniform((0.05, 0.013, 0.05), (0.11, 0.02, 0.4))
    outline = np.array([(-0.025, -0.004), (0, -0.008), (blade, 0), (0, 0.007), (-0.025, 0.004)])
    ring = tube(arc(loop, 0, 2 * math.pi, 12), 0.0045, grip, 6).scaled((1.4, 1, 1))
    half = join(plate(outline, 0.003, paint.steel()), ring.at(-0.025 - 1.2 * loop, -0.7 * loop, 0)).turned(2, opening)
    return join(half, half.scaled((1, -1, 1)).at(0, 0, 0.002))


def clamp(paint: Finishes) -> Mesh:
    """A spring clamp or pliers: two bent arms on a pivot."""
    rng, finish = paint.rng, _grip(paint)
    size, spread, jaw, thickness = rng.uniform((0.05, 0.2, 0.05, 0.9), (0.11, 0.5, 0.35, 2.0))
    radius = 0.075 * size
    arm = size * np.array([(-1, spread, 0), (-0.55, 0.75 * spread, 0), (0, 0.1, 0)])
    beak = size * np.array([(0, 0.1, 0), (0.25, jaw + 0.03, 0), (0.5, jaw, 0), (0.7, 0.05, 0)])
    tip = block((0.18 * size, 0.12 * size, 2.2 * radius), paint.plain()).at(*beak[-1])
    jaws = finish if rng.random() < 0.6 else paint.steel()
    half = join(tube(arm, radius, finish), tube(beak, radius, jaws), tip)
    pivot = rod(0.18 * size, -radius, radius, jaws, 12)
    return join(half, half.scaled((1, -1, 1)), pivot).scaled((1, 1, thickness))


def drill(paint: Finishes) -> Mesh:
    """Or a glue gun or a hair dryer."""
    rng, shell, dark = paint.rng, paint.plain(), _grip(paint)
    radius, length, height, rake = rng.uniform((0.02, 0.09, 0.09, 0), (0.031, 0.15, 0.15, 0.03))
    motor = tube([(-0.4 * length, 0, height), (0.6 * length, 0, height)], radius, shell, 12)
    chuck = rod(0.65 * radius, 0.6 * length, 0.6 * length + 0.05, dark, 12).lying().at(0, 0, height)
    handle = tube([(-rake, 0, 0.02), (0.001, 0, height)], 0.7 * radius, dark if rng.random() < 0.5 else shell, 10)
    label = block((0.4 * length, 2.05 * radius, 0.6 * radius), paint.printed()).at(0, 0, height)
    trigger = block((0.02, 0.012, 0.02), dark).at(0.8 * radius, 0, height - 1.5 * radius)
    battery = block(
        rng.uniform((0.05, 0.04, 0.025), (0.1, 0.07, 0.05)), dark if rng.random() < 0.6 else shell, 0.01, 0.006
    )
    return join(motor, chuck, handle, label, trigger, battery.at(0.01 - rake, 0, 0.01))


def machine_part(paint: Finishes) -> Mesh:
    """A bolt, a bracket, a housing or a cut plate, of one material."""
    rng, kind = paint.rng, paint.rng.integers(4)
    finish = paint.steel() if rng.random() < 0.5 else paint.plain()
    size = rng.uniform((0.04, 0.025, 0.015), (0.12, 0.07, 0.05))
    if kind == 0:
        return join(rod(0.2 * size[1], 0, size[0], finish, 10), rod(0.35 * size[1], -0.012, 0, finish, 6)).lying()
    if kind == 1:
        upright = block((0.005, size[1], size[2]), finish).at(size[0] / 2, 0, size[2] / 2)
        return join(block((size[0], size[1], 0.005), finish), upright)
    if kind == 2:
        outer, top = 0.35 * size[1], size[2]
        boss = lathe([(outer, 0), (outer, top), (0.6 * outer, top), (0.6 * outer, 0)], finish, 12)
        return join(block(size, finish, 0.006), *(boss.at(x * size[0], 0, 0) for x in rng.uniform(-0.3, 0.3, 2)))
    angles = np.linspace(0, 2 * math.pi, rng.integers(3, 14), endpoint=False)
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.45, 1, (len(angles), 1))
    return plate(outline * size[:2] * 0.8, 0.6 * size[2], finish)


def pipe_fitting(paint: Finishes) -> Mesh:
    """A cross or a tee with collars."""
    radius, length = paint.rng.uniform((0.01, 0.035), (0.02, 0.07))
    finish = paint.plain()
    collar = [(radius, 0), (radius, 0.7 * length), (1.25 * radius, 0.7 * length), (1.25 * radius, length)]
    branch = lathe([*collar, (0.9 * radius, length), (0.9 * radius, 0)], finish, 14).lying()
    return join(*(branch.turned(2, n * math.pi / 2) for n in range(paint.rng.integers(3, 5))))


def dumbbell(paint: Finishes) -> Mesh:
    radius, length = paint.rng.uniform((0.02, 0.04), (0.035, 0.07))
    weight = rod(radius, length, length + 1.3 * radius, paint.plain(), 6)
    return join(rod(0.011, -length, length, _grip(paint)), weight, weight.scaled((1, 1, -1))).lying()


def wire_frame(paint: Finishes) -> Mesh:
    """A whisk, or a pair of spectacles."""
    rng, wire = paint.rng, paint.steel() if paint.rng.random() < 0.4 else paint.plain()
    if rng.random() < 0.5:
        loop = tube(arc(0.027, 0, 2 * math.pi, 12) * (2.3, 1, 1), 0.0018, wire, 4)
        handle = rod(0.01, 0.055, rng.uniform(0.13, 0.18), _grip(paint), 10).lying()
        return join(handle, *(loop.turned(0, angle) for angle in np.linspace(0, math.pi, 4, endpoint=False)))
    lens = ball((0.003, 0.028, 0.02), paint.glass() if rng.random() < 0.5 else paint.plain(BLACK), 10)
    arm = tube([(0, 0, 0.012), (0, 0.065, 0.012), (0.12, rng.uniform(-0.02, 0.07), 0.005)], 0.003, wire, 6)
    half = join(lens.at(0, 0.034, 0), arm)
    return join(half, half.scaled((1, -1, 1)))
