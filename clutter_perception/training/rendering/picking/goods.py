"""Packaged goods, crockery and food, each upright as it would stand on a table. Lengths are in metres."""

import math

import numpy as np

from .finishes import BLACK, FLAT, WHITE, WRAPPED, Finish, Finishes
from .meshes import Mesh, arc, ball, block, join, lathe, loft, rod, skin, tube


def _packaging(paint: Finishes) -> Finish:
    kind = paint.rng.random()
    return paint.printed() if kind < 0.72 else paint.cardboard() if kind < 0.85 else paint.plastic()


def box(paint: Finishes) -> Mesh:
    size = paint.rng.uniform((0.04, 0.025, 0.03), (0.16, 0.1, 0.14))
    return block(size, _packaging(paint), *paint.rng.uniform(0.0005, 0.002, 2))


def cereal_box(paint: Finishes) -> Mesh:
    return block(paint.rng.uniform((0.07, 0.025, 0.11), (0.18, 0.07, 0.25)), paint.printed())


def parcel(paint: Finishes) -> Mesh:
    """A taped carton, or a box with a lid."""
    size = paint.rng.uniform((0.08, 0.06, 0.04), (0.22, 0.16, 0.13))
    if paint.rng.random() < 0.4:
        lid = block(size * (1, 1, 0.25) + 0.003, _packaging(paint)).at(0, 0, 0.375 * size[2])
        return join(block(size, _packaging(paint)), lid)
    tape = block((size[0] + 0.0006, 0.04, size[2] / 2), paint.plain()).at(0, 0, size[2] / 4 + 0.0003)
    return join(block(size, paint.cardboard()), tape)


def brick(paint: Finishes) -> Mesh:
    """A toy block, plain or with studs, or a sponge in two layers."""
    rng, finish = paint.rng, paint.wood() if paint.rng.random() < 0.25 else paint.plain()
    size, kind = rng.uniform((0.025, 0.022, 0.015), (0.1, 0.06, 0.05)), rng.random()
    extras = []
    if kind < 0.3:
        stud = rod(min(size[:2]) / 6, 0, size[2] / 2 + 0.005, finish, 8)
        extras = [stud.at(x * size[0], y * size[1], 0) for x in (-0.25, 0.25) for y in (-0.25, 0.25)]
    elif kind < 0.5:
        extras = [block(size * (1, 1, 0.3), paint.fabric()).at(0, 0, 0.65 * size[2])]
    return join(block(size, finish), *extras)


def book(paint: Finishes) -> Mesh:
    length, width, height = paint.rng.uniform((0.12, 0.08, 0.008), (0.24, 0.17, 0.035))
    cover = paint.printed()
    board = block((length, width, 0.002), cover)
    pages = block((length - 0.004, width - 0.004, height), paint.plain(WHITE))
    spine = block((length, 0.003, height), cover).at(0, (width - 0.003) / 2, 0)
    return join(pages, spine, board.at(0, 0, height / 2), board.at(0, 0, -height / 2))


def flat_thing(paint: Finishes) -> Mesh:
    """A phone, a disc's case, a chocolate bar or a remote control."""
    size = paint.rng.uniform((0.05, 0.03, 0.005), (0.19, 0.11, 0.02))
    if paint.rng.random() < 0.55:
        return block(size, paint.printed(), paint.rng.uniform(0.001, 0.01))
    face = paint.plain(BLACK)._replace(gloss=1.0) if paint.rng.random() < 0.5 else paint.inked("grid")
    inlay = block(size * (0.85, 0.8, 1), face).at(0, 0, 0.0005)
    return join(block(size, paint.plain(), 0.008, 0.003), inlay)


def tin(paint: Finishes) -> Mesh:
    """A tub, case or tin with round corners, and often a lid."""
    rng = paint.rng
    x, y, height, corner, taper = rng.uniform((0.03, 0.022, 0.025, 0.01, 0), (0.08, 0.05, 0.1, 0.035, 0.008))
    if rng.random() < 0.3:
        return block((2 * x, 2 * y, 0.7 * height), _packaging(paint), corner, 0.6 * corner)
    body = loft((x, y), corner, [(-math.inf, 0), (-taper, 0), (-taper, 0.001), (0, height)], _packaging(paint))
    top = (paint.steel, paint.plain, paint.printed)[rng.integers(3)]()
    return join(body, block((2 * x + 0.004, 2 * y + 0.004, 0.008), top, corner).at(0, 0, height))


def can(paint: Finishes) -> Mesh:
    """A can with steel ends, or a jar with a lid."""
    rng = paint.rng
    radius, height = rng.uniform((0.022, 0.03), (0.055, rng.choice([0.13, 0.13, 0.22])))
    body = rod(radius, 0, height, paint.printed(WRAPPED) if rng.random() < 0.85 else paint.plastic(), 20)
    if rng.random() < 0.45:
        lid = paint.plain() if rng.random() < 0.7 else paint.printed()
        return join(body, rod(radius * rng.uniform(0.8, 1.06), height, height + rng.uniform(0.006, 0.025), lid, 20))
    profile = [(radius, -0.002), (radius, 0.004), (radius - 0.002, 0.004), (radius - 0.003, 0.0005), (0, 0.0005)]
    end = lathe(profile, paint.steel())
    return join(body, end.at(0, 0, height), end.scaled((1, 1, -1)))


def bottle(paint: Finishes, finish: Finish | None = None) -> Mesh:
    rng = paint.rng
    finish = finish or (paint.plain() if rng.random() < 0.8 else paint.printed(WRAPPED))
    radius, body, shoulder, neck = rng.uniform((0.018, 0.05, 0.01, 0.003), (0.048, 0.16, 0.06, 0.035))
    narrow, waist, cap = radius * rng.uniform(0.28, 0.6), rng.choice([1, 1, 0.85]), rng.uniform(0.01, 0.03)
    profile = [(0, 0), (0.85 * radius, 0), (radius, 0.006), (radius, 0.3 * body), (waist * radius, 0.65 * body)]
    profile += [(radius, body), (0.8 * radius + 0.2 * narrow, body + 0.45 * shoulder), (narrow, body + shoulder)]
    top = body + shoulder + neck
    pieces = [lathe([*profile, (narrow, top), (0, top)], finish)]
    if rng.random() < (0.8 if finish.opacity == 1 else 0.4):
        low, high = rng.uniform((0.1, 0.6), (0.35, 1)) * body
        pieces.append(lathe([(radius + 0.0005, low), (radius + 0.0005, high)], paint.printed(WRAPPED)))
    flatness = min(1, rng.uniform(0.45, 1.5))
    pieces = [piece.scaled((1, flatness, 1)) for piece in pieces]
    lid, kind = paint.plain(), rng.random()
    if kind < 0.9:
        pieces.append(rod(narrow * 1.1, top - 0.004, top + cap, lid, 12))
    if kind < 0.2:  # a spray head
        pieces.append(block((0.07, 0.022, 0.025), lid, 0.008, 0.005).at(0.012, 0, top + cap + 0.01))
        pieces.append(tube([(0.025, 0, top + cap), (0.04, 0, top + cap - 0.035)], 0.004, paint.plain()))
    elif kind < 0.35:  # a nozzle
        pieces.append(lathe([(0.6 * narrow, top + cap), (0.002, top + cap + 0.02), (0, top + cap + 0.02)], lid, 8))
    return join(*pieces)


def drink_carton(paint: Finishes) -> Mesh:
    x, y, height, gable = paint.rng.uniform((0.025, 0.022, 0.08, 0.015), (0.045, 0.04, 0.19, 0.035))
    levels = np.array([(0, 0, 0), (x, y, 0), (x, y, height), (x, 0.001, height + gable), (0, 0, height + gable)])
    corners = np.array([(1, 1, 1), (-1, 1, 1), (-1, -1, 1), (1, -1, 1)])
    cap = rod(0.012, 0, 0.012, paint.plain(), 12).turned(0, -math.atan2(gable, y)).at(0, y / 2, height + gable / 2)
    return join(skin(levels[:, None] * corners, paint.printed()), cap)


def _vessel(paint: Finishes, outside: list[tuple[float, float]], finish: Finish) -> Mesh:
    """A hollow thing, often of another colour inside, from the (radius, z) pairs of its outside."""
    inside = [(radius - 0.003, max(z, 0.004)) for radius, z in reversed(outside)]
    lining = finish if finish.opacity < 1 or paint.rng.random() < 0.4 else paint.plain(finish.colours[0])
    lining = paint.plain(WHITE) if finish.opacity == 1 and paint.rng.random() < 0.3 else lining
    return join(lathe([(0, 0), *outside], finish), lathe([outside[-1], *inside, (0, 0.004)], lining))


def cup(paint: Finishes, finish: Finish | None = None) -> Mesh:
    rng = paint.rng
    radius, height, foot = rng.uniform((0.026, 0.05, 0.6), (0.048, 0.14, 0.95))
    finish = finish or (paint.printed(WRAPPED) if rng.random() < 0.45 else paint.plain())
    body = _vessel(paint, [(foot * radius - 0.001, 0), (foot * radius, 0.002), (radius, height)], finish)
    if rng.random() < 0.65:
        return body
    steps = [(1.06, -0.004), (1.06, 0.003), (0.92, 0.004), (0.86, 0.012), (0.76, 0.012), (0.72, 0.007), (0, 0.007)]
    lid = lathe([(radius * r, height + z) for r, z in steps], paint.plain(WHITE if rng.random() < 0.5 else None))
    return join(body, lid)


def mug(paint: Finishes, finish: Finish | None = None) -> Mesh:
    """Or, with a straight handle, a pan."""
    rng = paint.rng
    radius, height = rng.uniform((0.035, 0.065), (0.058, 0.125))
    finish = finish or (paint.printed(WRAPPED) if rng.random() < 0.3 else paint.plain())
    if finish.opacity == 1 and rng.random() < 0.15:
        radius, height = 1.5 * radius, 0.5 * height
        handle = tube([(radius, 0, 0.8 * height), (radius + 0.1, 0, height)], 0.008, paint.plain())
    else:
        handle = tube(arc(0.32 * height, -1.6, 1.6), 0.0055, finish).turned(0, math.pi / 2).at(radius, 0, height / 2)
    return join(_vessel(paint, [(0.85 * radius, 0), (radius, 0.008), (radius, height)], finish), handle)


def bowl(paint: Finishes, finish: Finish | None = None) -> Mesh:
    """Or a plate, or an open box."""
    rng = paint.rng
    radius, height, foot = rng.uniform((0.05, 0.018, 0.35), (0.115, 0.08, 0.65))
    finish = finish or paint.plastic()
    if rng.random() < 0.25:
        wall = [(-0.008, 0), (0, height), (-0.003, height), (-0.011, 0.003)]
        half = (radius, radius * rng.uniform(0.6, 1))
        return loft(half, rng.uniform(0.002, 0.03), [(-math.inf, 0), *wall, (-math.inf, 0.003)], finish)
    curve = [(radius * (foot + (1 - foot) * math.sin(a)), height * (1 - math.cos(a))) for a in np.linspace(0, 1.3, 6)]
    return _vessel(paint, [(r, z / (1 - math.cos(1.3))) for r, z in curve], finish)


def glassware(paint: Finishes) -> Mesh:
    kind, glass = paint.rng.integers(7), paint.glass()
    if kind < 6:
        return (bottle, bottle, bottle, cup, mug, bowl)[kind](paint, glass)
    stem = [(0, 0), (0.032, 0), (0.03, 0.003), (0.004, 0.008), (0.004, 0.07), (0.03, 0.09), (0.04, 0.12), (0.032, 0.17)]
    return lathe(stem, glass).scaled(paint.rng.uniform(0.7, 1.1))


def fruit(paint: Finishes) -> Mesh:
    """Or a ball."""
    rng = paint.rng
    radii = rng.uniform(0.017, 0.048) * rng.uniform((1, 0.95, 0.85), (rng.choice([1.05, 1.6]), 1, 1))
    finish = paint.inked("mottle", 0.3) if rng.random() < 0.25 else paint.plastic()
    body = ball(radii, finish, 18).dented(rng, rng.uniform(0, 0.002), 0.06)
    if rng.random() < 0.7:
        return body
    return join(body, tube([(0, 0, 0.8 * radii[2]), (0.004, 0, radii[2] + 0.012)], 0.003, paint.plain()))


def banana(paint: Finishes) -> Mesh:
    """Or a carrot, a cucumber or a sausage."""
    rng = paint.rng
    length, bend, radius = rng.uniform((0.11, 0.1, 0.012), (0.22, 1.0, 0.021))
    radii = radius * np.array([0.3, 0.7, 0.95, 1, 1, 1, 0.95, 0.75, 0.35, 0.28])
    radii *= np.linspace(1, rng.choice([1, 1, 0.4]), 10)
    finish = paint.plain((0.9, 0.78, 0.2) if rng.random() < 0.4 else None, "scuffs", 0.3)
    return tube(arc(length / (2 * bend), -bend, bend), radii, finish, 10)


def _pillow(paint: Finishes, size: np.ndarray, finish: Finish, crumpling: float) -> Mesh:
    """Two sheets that are sealed at their ends and bulge in between."""
    along, around = np.linspace(-1, 1, 15)[:, None], np.linspace(0, 2 * math.pi, 20, endpoint=False)
    bulge = np.clip(1 - abs(along * 1.1) ** paint.rng.uniform(2, 6), 0.02, 1) * (abs(along) < 1)
    width = np.cos(around) * (1 - 0.1 * bulge)
    height = np.sign(np.sin(around)) * abs(np.sin(around)) ** paint.rng.uniform(0.5, 1.2) * bulge
    mesh = skin(np.dstack(np.broadcast_arrays(along, width, height)) * size / 2, finish)
    return mesh.dented(paint.rng, crumpling, 0.16).dented(paint.rng, crumpling / 2.5, 0.04)


def bag(paint: Finishes) -> Mesh:
    rng = paint.rng
    size = rng.uniform((0.08, 0.035, 0.012), (0.23, 0.16, 0.06))
    finish = paint.printed(FLAT) if rng.random() < 0.8 else paint.plain()
    gloss, bump, crumpling, dropout = rng.uniform((0.4, 0.1, 0.001, -1), (1, 0.7, 0.005, 0.4)).tolist()
    return _pillow(paint, size, finish._replace(gloss=gloss, bump=bump, dropout=max(dropout, 0)), crumpling)


def bundle(paint: Finishes) -> Mesh:
    """Rolled socks or a folded towel, with a paper band or a tag."""
    rng = paint.rng
    size = rng.uniform((0.09, 0.06, 0.025), (0.22, 0.12, 0.06))
    body = _pillow(paint, size, paint.fabric(), 0.004)
    if rng.random() < 0.4:
        return body
    band = block(size * (rng.uniform(0.2, 0.4), 0.95, 1.05), paint.printed(), 0.002, 0.4 * size[2])
    return join(body, band)


def squeeze_tube(paint: Finishes) -> Mesh:
    radius, length = paint.rng.uniform((0.012, 0.08), (0.024, 0.17))
    body = lathe([(0, 0), *[(radius, z) for z in np.linspace(0, length, 5)]], paint.printed(WRAPPED), 12)
    share = body.vertices[:, 2:] / length
    body = body.with_vertices(body.vertices * (1 + share * (-0.96, 0.5, 0)))
    return join(body, rod(radius * paint.rng.uniform(0.5, 1), -0.02, 0, paint.plain(), 12)).lying()


def blister_pack(paint: Finishes) -> Mesh:
    """A printed card with goods under a clear bubble."""
    rng = paint.rng
    length, width, radius = rng.uniform((0.1, 0.06, 0.005), (0.22, 0.13, 0.012))
    count = max(1, min(int(rng.integers(1, 6)), int(0.35 * width / radius)))
    item = rod(radius, -0.4 * length, 0.2 * length, paint.printed(WRAPPED), 8).lying()
    items = [item.at(0, 2.1 * radius * (n - (count - 1) / 2), radius) for n in range(count)]
    if rng.random() < 0.5:
        size = (0.66 * length, 2.1 * radius * count + 0.008, 2 * radius + 0.003)
        items.append(block(size, paint.glass(), 0.006, 0.004).at(-0.1 * length, 0, radius + 0.002))
    return join(block((length, width, 0.002), paint.printed(), 0.005), *items)


def tape_roll(paint: Finishes) -> Mesh:
    radius, hole, height = paint.rng.uniform((0.025, 0.35, 0.012), (0.06, 0.85, 0.06))
    inner = radius * hole
    outside = [(inner, 0), (radius - 0.001, 0), (radius, 0.001), (radius, height - 0.001), (radius - 0.001, height)]
    core = lathe([(inner, height), (inner, 0)], paint.cardboard())
    return join(lathe([*outside, (inner, height)], paint.plain()), core)


def wrapped(paint: Finishes) -> Mesh:
    """A few like things in one clear bag, with a label."""
    rng = paint.rng
    size, count = rng.uniform((0.1, 0.06, 0.02), (0.21, 0.13, 0.045)), rng.integers(1, 6)
    share = size * (0.75, 0.78 / count, 0.62)
    finishes = [paint.plastic() for _ in range(count if rng.integers(2) else 1)]
    items = [
        block(share, finishes[n % len(finishes)], 0.01, 0.01).at(0, (n - (count - 1) / 2) * share[1], 0)
        for n in range(count)
    ]
    label = block(size * (0.2, 0.95, 0.1), paint.printed()).at(0.45 * size[0], 0, 0)
    return join(*items, label, _pillow(paint, size, paint.glass()._replace(bump=0.6), 0.002))


def keyboard(paint: Finishes) -> Mesh:
    """Or a calculator, or a box of eggs: one thing with many like bumps."""
    rng = paint.rng
    pitch, height, rise = rng.uniform((0.016, 0.01, 0.002), (0.03, 0.03, 0.01))
    columns, rows, shell = rng.integers(3, 12), rng.integers(2, 6), paint.plain()
    key = block((0.8 * pitch, 0.8 * pitch, 2 * rise), shell if rng.random() < 0.5 else paint.plain())
    keys = [
        key.at((x - (columns - 1) / 2) * pitch, (y - (rows - 1) / 2) * pitch, height / 2)
        for x, y in np.ndindex(columns, rows)
    ]
    return join(block(((columns + 0.5) * pitch, (rows + 0.5) * pitch, max(height, 2 * rise)), shell, 0.005), *keys)
