"""What surrounds the objects: tables, rooms, containers and robots. Lengths are in metres."""

import math

import numpy as np

from ....frame import OBJECT, STRUCTURE, UNLABELLED
from ....geometry.pose import Pose
from ..parts import turn
from .finishes import BLACK, WHITE, Finish, Finishes
from .meshes import Mesh, ball, between, block, join, loft, rod, tube
from .pile import MeshBody, upright

_SHEET_M = 0.0001


def table(paint: Finishes, low: np.ndarray, high: np.ndarray, top: float) -> MeshBody:
    """Between two (x, y) corners, with any papers, marker boards and mats that lie on it."""
    rng = paint.rng
    pieces = [between((*low, top - rng.uniform(0.018, 0.05)), (*high, top), paint.surface())]
    markers = rng.random() < 0.4
    for layer in range(1, 1 + rng.choice([0, 0, 0, 0, 0, 1, 1, 3, 6])):
        if markers:
            size, finish = rng.uniform(0.1, 0.5 if layer == 1 else 0.2) * rng.uniform(1, 1.3, 2), paint.paper("marker")
        elif rng.random() < 0.4:
            size, finish = np.array([0.21, 0.297]), paint.paper("text")
        else:  # tape, a sticker or a mat
            size, finish = (
                rng.uniform((0.015, 0.03), (0.04, 0.2)) if layer > 1 else rng.uniform(0.2, 0.5, 2),
                paint.surface(),
            )
        sheet = block((*size, 2 * layer * _SHEET_M), finish, 1e-5, 1e-5).turned(2, rng.uniform(0, math.pi))
        x, y = rng.normal(0, 0.05 if layer == 1 else 0.18, 2)
        sheet = sheet.at(x, y, top)
        if (sheet.bounds[0, :2] > low).all() and (sheet.bounds[1, :2] < high).all():
            pieces.append(sheet)
    return MeshBody.posed(join(*pieces), STRUCTURE)


def room(paint: Finishes, low: np.ndarray, high: np.ndarray, floor: float, eye: np.ndarray) -> list[MeshBody]:
    """A floor, walls and furniture around the (x, y) corners of a table, and around the camera."""
    rng = paint.rng
    clearance = 0.01 + rng.uniform(0.2, 2.5, (2, 2)) * (rng.random((2, 2)) < 0.75)
    near, far = np.minimum(low - clearance[0], eye[:2] - 0.3), np.maximum(high + clearance[1], eye[:2] + 0.3)
    bodies = [MeshBody.posed(between((*near, floor - 0.1), (*far, floor), paint.surface()), STRUCTURE)]
    pictured = rng.random() < 0.4  # a photograph stands for a busy background, which has no true labels
    finish = (
        paint.inked("photo", rng.uniform(1, 2.5)) if pictured else paint.plain(WHITE if rng.random() < 0.5 else None)
    )
    walls = loft((far - near) / 2, 1e-4, [(0, floor), (0, 3.0)], finish._replace(gloss=0.0)).at(
        *np.append(near + far, 0) / 2
    )
    bodies.append(MeshBody.posed(walls, UNLABELLED if pictured else STRUCTURE))
    taken = [(eye[:2], 0.25)]
    for _ in range(rng.choice([0, 4, 12, 24])):
        boxy = rng.random() < 0.5
        size = rng.uniform(0.15, (0.6, 0.5, 1.0)) if boxy else rng.uniform((0.02, 0.02, 0.5), (0.07, 0.3, 1.6))
        spot, reach = rng.uniform(np.maximum(near, low - 1), np.minimum(far, high + 1)), math.hypot(*size[:2]) / 2
        clear = all(math.dist(spot, other) > reach + other_reach for other, other_reach in taken)
        inside = (spot > near + reach).all() and (spot < far - reach).all()
        if clear and inside and ((spot < low - reach) | (spot > high + reach)).any():
            taken.append((spot, reach))
            mesh = block(size, (paint.cardboard, paint.plain, paint.printed, paint.steel)[rng.integers(4)]())
            shift = np.append(spot, floor + size[2] / 2)
            bodies.append(MeshBody.posed(mesh, OBJECT if boxy else UNLABELLED, Pose(upright(rng), shift)))
    return bodies


def tote(paint: Finishes, half: np.ndarray, height: float, floor: float) -> Mesh:
    """A plastic bin or tray whose inner floor has the half sides `half` and lies at z = 0, `floor` above its foot."""
    rng = paint.rng
    finish = (
        paint.steel()._replace(metal=0.4) if rng.random() < 0.08 else paint.plain(None, "scuffs", rng.uniform(0, 0.25))
    )
    finish = finish._replace(dropout=max(0.0, rng.uniform(-2, 0.5)))
    flare, rim, corner, fillet = rng.uniform((0, 0.004, 0.005, 0.001), (0.25, 0.028, 0.05, 0.014))
    ledge, level = rng.choice([0, 0, 0.008]), rng.uniform(0.5, 0.85) * height
    fillet, lean = min(fillet, level / 3), flare * height + ledge
    inside = [(-math.inf, 0), (-fillet, 0), (-0.3 * fillet, 0.3 * fillet), (flare * fillet, fillet)]
    inside += [(flare * level, level), (flare * level + ledge, level + 0.001), (lean, height - 0.002)]
    lip = [(lean + 0.001, height), (lean + rim, height), (lean + rim + 0.001, height - 0.002)]
    outside = [(lean + rim + 0.001, 0.9 * height), (lean + 0.003, 0.9 * height), (ledge + 0.003, -floor)]
    pieces = [loft(half, corner, inside + lip + outside, finish)]
    if rng.random() < 0.45:  # ribs up the walls
        width, relief, count = rng.uniform(0.004, 0.035), rng.uniform(0.003, 0.012), rng.integers(2, 7)
        rib = block((relief, width, 0.88 * height), finish).at(0, 0, 0.45 * height)
        rib = rib.with_vertices(rib.vertices + rib.vertices[:, 2:] * (flare, 0, 0))
        for side in range(4):
            out, along = half[side % 2], half[1 - side % 2] - corner
            ribs = join(*(rib.at(out, y, 0) for y in np.linspace(-0.8, 0.8, count) * along))
            pieces.append(ribs.turned(2, side * math.pi / 2))
    if rng.random() < 0.35:  # a moulded pattern in the floor, too low to lift anything
        shade = paint.plain(tuple(np.multiply(finish.colours[0], rng.uniform(0.7, 0.95))))
        ridge = block((rng.uniform(0.004, 0.02), 1.6 * half[1], 0.001), shade)
        pieces += [ridge.at(x, 0, 0) for x in np.linspace(-0.7, 0.7, rng.integers(2, 8)) * half[0]]
    if height > 0.08 and rng.random() < 0.4:  # hand holes or labels
        mark = block((0.003, 0.08, 0.025), paint.plain(BLACK) if rng.random() < 0.6 else paint.paper("text"))
        mark = mark.turned(1, flare).at(half[0] + 0.45 * flare * height, 0, 0.45 * height)
        pieces += [mark, mark.turned(2, math.pi)]
    return join(*pieces)


def carton(paint: Finishes, half: np.ndarray, height: float, floor: float) -> Mesh:
    """An open cardboard box or a wooden crate, laid out like a tote."""
    rng = paint.rng
    wooden = rng.random() < 0.15
    finish, wall = (paint.wood(), 0.012) if wooden else (paint.cardboard(), 0.004)
    outer = paint.printed() if rng.random() < 0.25 else finish
    inside = loft(half, 0.001, [(-math.inf, 0), (0, 0), (0, height), (wall, height)], finish)
    pieces = [inside, loft(half, 0.001, [(wall, height), (wall, -floor)], outer)]
    if not wooden:
        pieces.append(block((2 * half[0], 0.003, 0.0004), paint.plain(BLACK)))  # the gap between the bottom flaps
    for side in range(4 * (not wooden and rng.random() < 0.6)):
        length = min(0.8 * half.min(), height)
        flap = block((length, 2 * half[1 - side % 2], 0.003), finish).at(length / 2, 0, 0)
        pieces.append(
            flap.turned(1, rng.uniform(-1.1, 1.2)).at(half[side % 2] + wall, 0, height).turned(2, side * math.pi / 2)
        )
    return join(*pieces)


def rack(paint: Finishes, half: np.ndarray, height: float) -> tuple[Mesh, Mesh]:
    """A shelf's bin that is open towards -y, with its neighbours: what stands upright, and the boards."""
    rng, (x, y) = paint.rng, half
    boards = paint.steel() if rng.random() < 0.2 else paint.surface()
    sides: Finish = (boards, paint.cardboard(), paint.plain())[rng.integers(3)]
    thickness, wall = rng.uniform(0.004, 0.025, 2)
    wide, pitch, lip = rng.choice([1, 3]) * (x + wall), height + thickness, rng.choice([0, 0, 0.012, 0.025])
    levels = (0, -pitch, pitch, 2 * pitch)
    shelves = [between((-wide, -y, level - thickness), (wide, y, level), boards) for level in levels]
    if lip:
        shelves += [
            between((-wide, -y - 0.003, level - thickness), (wide, -y, level + lip), boards) for level in levels
        ]
    walls = [between((left, -y + 0.001, -pitch), (left + wall, y, 2 * pitch), sides) for left in (-x - wall, x)]
    if rng.random() < 0.85:
        walls.append(between((-wide, y, -pitch), (wide, y + wall, 2 * pitch), sides))
    return join(*walls), join(*shelves)


def robot(paint: Finishes, base: np.ndarray, wrist: np.ndarray) -> Mesh:
    """An arm from `base` with a gripper that hangs 0.17 m below `wrist`."""
    rng = paint.rng
    shell, joints = (
        paint.plain(WHITE if rng.random() < 0.6 else None),
        paint.plain(BLACK if rng.random() < 0.5 else None),
    )
    radius, opening = rng.uniform((0.032, 0.01), (0.055, 0.045))
    shoulder = base + np.array([0.001, 0, rng.uniform(0.15, 0.3)])
    elbow = (shoulder + wrist) / 2 + (0, 0, rng.uniform(0.12, 0.25))
    links = ((base, shoulder, 1.25), (shoulder, elbow, 1.0), (elbow, wrist, 0.85))
    pieces = [tube([start, end], radius * girth, shell, 14) for start, end, girth in links]
    pieces += [ball(np.full(3, 1.2 * radius * girth), joints).at(*end) for _, end, girth in links]
    finger = block((0.018, 0.01, 0.06), joints)
    hand = join(
        rod(0.7 * radius, -0.08, 0, paint.steel()),
        block((0.045, 0.13, 0.05), shell, 0.015, 0.008).at(0, 0, -0.09),
        *(finger.at(0, y, -0.14) for y in (-opening, opening)),
    )
    return join(*pieces, hand.with_vertices(hand.vertices @ turn(2, rng.uniform(0, math.pi)) + wrist))
