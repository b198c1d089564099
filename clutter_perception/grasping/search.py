"""The best grasps on one object from one direction.

Seen along the approach, the obstacles form a height map, and whatever is above the map can be reached in a straight
line. For each turn of the gripper, the map is cut into strips as wide as a finger. In a strip's profile, a grasp is a
rise with a gap for a finger on either side. Lengths are in metres, and heights are against the approach.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import float32, formula, int32, kernel, uint32
from .space import CLUTTER

TURNS = 16  # of the gripper, over half a circle
CELL_M = 0.002  # along the closing direction
_PAD_ROWS = 5  # a finger is this many rows wide, and one more row on each side is kept clear
_PALM_CELL_M, _PALM_CLEARANCE_M = 0.006, 0.006
_CORRIDOR_M = 0.5  # obstacles count up to this far above the object
_EMPTY = -1e3
_LEVELS_M = (0.004, 0.013, 0.026, 0.042)  # below the object's top, at which gaps are sought
_BELOW_LEVEL_M = 0.018
_FINE_M = 0.025  # farther from the centre of mass, only every second strip is tried
_ROOMY_CELLS = 8  # more room than this beside a finger gains nothing
_FLOOR_CLEARANCE_M = (0.002, 0.01)
_LEAST_BITE_M, _FULL_BITE_M = 0.003, 0.06  # a shorter bite that ends above the centre of mass may hold only a bump
_HOLLOW_CELLS = 6  # where the outline recedes this far from the finger, it might as well not be there
_STRAY_M = 0.005  # depth and colour disagree this much about where an object ends
_WORTH_KEEPING = 0.65  # of the best score
LEAST_SCORE = 0.16
_STEEPEST = 0.7  # the tangent of the angle beyond which friction cannot hold a wedge
# Each layer holds the one before. Beyond the readings are obstacles that were inferred, which give no grip.
_OWN, _MEASURED, _ALL, _LAYERS = range(4)


class Hand(NamedTuple):
    """The gripper's sizes, as kernels take them."""

    max_opening: float
    finger_length: float
    finger_width: float
    finger_thickness: float
    palm_length: float
    palm_width: float


class Target(NamedTuple):
    """The object, about its centre of mass."""

    owner: int
    radius: float  # within which grasps are sought
    bottom: float  # the height of its lowest point
    spacing: float  # between its readings
    up: tuple[float, float, float]  # in the frame of the search


class Place(NamedTuple):
    """Where the fingers go in a strip."""

    row: int  # the middle one
    left: int  # the first and the last column between the fingers
    right: int
    tip: float  # the fingertips' height


@kernel
def search(points: np.ndarray, owners: np.ndarray, frame: np.ndarray, target: Target, hand: Hand) -> np.ndarray:
    """(TURNS, 5): for each turn the best grasp's score, place along the gripper's x and y, height, and opening.

    `points` are (3, N) obstacles. (4, 3) `frame` holds two directions across the approach, the direction against it,
    and the object's centre of mass. At turn 0, the gripper's x and y lie along the first two.
    """
    row_m = hand.finger_width / _PAD_ROWS
    reach = target.radius + hand.finger_thickness + (_ROOMY_CELLS + 2) * CELL_M
    side = 2 * int((target.radius + math.hypot(hand.palm_length, hand.palm_width) / 2) / _PALM_CELL_M) + 7
    palm_map = np.full((side, side), _EMPTY, np.float32)
    near = np.empty((_LAYERS, 3, len(owners)), np.float32)
    counts = _gather(points, owners, frame, (target.owner, reach), near, palm_map)
    rows, columns = 2 * int(reach / row_m) + 3, 2 * int(reach / CELL_M) + 3
    maps = np.empty((_LAYERS, rows, columns), np.float32)
    tops, profile = np.empty(rows, np.float32), np.empty(columns, np.float32)
    finger, widest = math.ceil(hand.finger_thickness / CELL_M - 0.01), int(hand.max_opening / CELL_M + 0.01)
    least = max(1, round(0.6 * target.spacing / CELL_M))  # columns of clearance
    found, best = np.zeros((TURNS, 5)), 0.0
    for step in range(TURNS):
        turn = step * 7 % TURNS  # a scattered order finds a good grasp sooner, which then spares work
        cosine, sine = math.cos(turn * math.pi / TURNS), math.sin(turn * math.pi / TURNS)
        _draw(near, counts, (cosine, sine), row_m, maps, tops)
        up = (target.up[0] * cosine + target.up[1] * sine, target.up[1] * cosine - target.up[0] * sine, target.up[2])
        for away in range(rows - _PAD_ROWS - 4):
            row = rows // 2 + (away + 1) // 2 * (1 - 2 * (away % 2))
            x = (row - rows // 2) * row_m
            needed = max(found[turn, 0], _WORTH_KEEPING * best, LEAST_SCORE)
            if abs(x) > target.radius or _balance(x, 0.0, 0.0, (0.0, 0.0, 1.0)) <= needed:
                break
            top = max(tops[row - 1], tops[row], tops[row + 1])
            if top < target.bottom or (abs(x) > _FINE_M and (row - rows // 2) % 2):
                continue
            _strip(maps[_ALL], row, profile)
            for level in _LEVELS_M:
                level, start = top - level, 0
                while level > target.bottom and start < columns:
                    start, left, right, floor = _next_rise(profile, level, start, finger, least, widest)
                    y = ((left + right) / 2 - columns // 2) * CELL_M
                    balance = _balance(x, y, level, up)
                    if left == right or balance <= needed:
                        continue
                    floor = max(floor, target.bottom)
                    clearance = min(max(0.19 * (top - floor), _FLOOR_CLEARANCE_M[0]), _FLOOR_CLEARANCE_M[1])
                    tip = max(floor + clearance, level - _BELOW_LEVEL_M, top + _PALM_CLEARANCE_M - hand.finger_length)
                    while tip < level:  # again if the palm keeps the fingers higher, which is slow to find out
                        place = Place(row, left, right, tip)
                        score = balance * _room(maps[_ALL], profile, place, finger, least)
                        score *= _grip(maps, place, hand) if score > needed else 0.0
                        if score <= needed:
                            break
                        lowest = (
                            _under_palm(palm_map, x, y, cosine, sine, hand) + _PALM_CLEARANCE_M - hand.finger_length
                        )
                        if tip >= lowest:
                            needed, best = score, max(best, score)
                            for i, value in enumerate((score, x, y, tip, (right - left + 1) * CELL_M)):
                                found[turn, i] = value
                            break
                        tip = lowest
    return found


@formula
def _balance(x: float, y: float, height: float, up: tuple[float, float, float]) -> float:
    """Unless held above its centre of mass, an object swings about the closing direction, and less easily across it."""
    about, across = x * up[2] - height * up[0], y * up[2] - height * up[1]
    return 1 / (1 + (about / 0.055) ** 2 + (across / 0.1) ** 2)


@kernel
def _gather(
    points: np.ndarray,
    owners: np.ndarray,
    frame: np.ndarray,
    wanted: tuple[int, float],
    near: np.ndarray,
    palm_map: np.ndarray,
) -> np.ndarray:
    """Sort the points around the axis into `near`, as x, y and height by layer, and draw the map for the palm.

    `wanted` holds the object's owner, and how far from the axis points are needed. Returns each layer's count.
    """
    counts, middle = np.zeros(_LAYERS, np.int64), len(palm_map) / 2
    for i in range(len(owners)):
        a, b, c = points[0, i] - frame[3, 0], points[1, i] - frame[3, 1], points[2, i] - frame[3, 2]
        x = a * frame[0, 0] + b * frame[0, 1] + c * frame[0, 2]
        y = a * frame[1, 0] + b * frame[1, 1] + c * frame[1, 2]
        height = a * frame[2, 0] + b * frame[2, 1] + c * frame[2, 2]
        if max(abs(x), abs(y)) < (middle - 0.5) * _PALM_CELL_M and height < _CORRIDOR_M:
            row, column = uint32(x / _PALM_CELL_M + middle), uint32(y / _PALM_CELL_M + middle)
            palm_map[row, column] = max(palm_map[row, column], height)
            if x * x + y * y < wanted[1] ** 2:
                layer = _OWN if owners[i] == wanted[0] else _MEASURED if owners[i] >= CLUTTER else _ALL
                at = counts[layer]
                near[layer, 0, at], near[layer, 1, at], near[layer, 2, at], counts[layer] = x, y, height, at + 1
    return counts


@kernel
def _draw(
    near: np.ndarray, counts: np.ndarray, turn: tuple[float, float], row_m: float, maps: np.ndarray, tops: np.ndarray
) -> None:
    """The height maps, with rows along the gripper's x and columns along its y, and the object's top in each row."""
    (cosine, sine), tops[:] = turn, _EMPTY
    flat, columns = maps.reshape(_LAYERS, -1), uint32(maps.shape[2])
    row_x, row_y, middle_row = float32(cosine / row_m), float32(sine / row_m), float32(maps.shape[1] / 2)
    column_x, column_y, middle_column = float32(-sine / CELL_M), float32(cosine / CELL_M), float32(columns / 2)
    for layer in range(_LAYERS):
        heights, xs, ys, zs = flat[layer], near[layer, 0], near[layer, 1], near[layer, 2]
        for cell in range(len(heights)):
            heights[cell] = flat[layer - 1, cell] if layer else _EMPTY
        for i in range(counts[layer]):
            row = uint32(xs[i] * row_x + ys[i] * row_y + middle_row)
            at = row * columns + uint32(xs[i] * column_x + ys[i] * column_y + middle_column)
            heights[at] = max(heights[at], zs[i])
            if layer == _OWN:
                tops[row] = max(tops[row], zs[i])


@kernel
def _strip(heights: np.ndarray, row: int, profile: np.ndarray) -> None:
    """Set `profile` to the obstacles' height along a strip."""
    profile[:] = _EMPTY
    for other in range(row - _PAD_ROWS // 2 - 1, row + _PAD_ROWS // 2 + 2):
        line = heights[other]
        for column in range(len(profile)):
            profile[column] = line[column] if line[column] > profile[column] else profile[column]  # this vectorises


@kernel
def _next_rise(
    profile: np.ndarray, level: float, start: int, finger: int, least: int, widest: int
) -> tuple[int, int, int, float]:
    """Place the fingers about the first rise above `level` from column `start` on. The sizes are in columns.

    Returns the column to go on from, the first and the last one between the fingers, and the height of what is under
    them. If they do not fit, the two columns are equal.
    """
    size = len(profile)
    first = start
    while first < size and profile[first] <= level:
        first += 1
    last = end = first
    while end < size and (profile[end] <= level or end - last <= finger + 2 * least):  # narrow gaps are part of it
        last = end if profile[end] > level else last
        end += 1
    before, after = first - start - finger, end - last - 1 - finger  # the room to spare in the gap on each side
    before = before if start else min(first - finger - 1, 2 * _ROOMY_CELLS) * 2
    after = after if end < size else min(after - 1, 2 * _ROOMY_CELLS) * 2
    spare = widest - (last - first + 1)
    if first == size or min(before, after, spare) < 2 * least:
        return last + 1, 0, 0, 0.0
    left, right = min(before // 2, _ROOMY_CELLS), min(after // 2, _ROOMY_CELLS)
    while left + right > spare:
        left, right = left - (left > right), right - (left <= right)
    floor = float32(_EMPTY)
    for step in range(finger + 2):
        floor = max(floor, profile[first - left - step], profile[last + right + step])
    return last + 1, first - left, last + right, floor


@kernel
def _room(heights: np.ndarray, profile: np.ndarray, place: Place, finger: int, least: int) -> float:
    """From 0 to 1, how likely the fingers are to pass, given that the readings blur outlines."""
    room, level = 1.0, place.tip - _FLOOR_CLEARANCE_M[0] / 2
    for inner, outward in ((place.left - 1, -1), (place.right + 1, 1)):
        # The face towards the object is the safer one: a touch there only nudges the object.
        for face, step, risk in ((inner, -outward, 0.8), (inner + outward * (finger - 1), outward, 1.0)):
            column = face + step
            for _ in range(_ROOMY_CELLS):
                if 0 <= column < len(profile) and profile[column] > level:
                    break
                risk, column = risk * (1 - 0.38 / least), column + step
            room *= 1 - risk
        for row in (place.row - _PAD_ROWS // 2 - 2, place.row + _PAD_ROWS // 2 + 2):
            beside = float32(_EMPTY)
            for step in range(-2, finger + 2):  # the finger's corners are what strikes most
                beside = max(beside, heights[row, min(max(inner + outward * step, 0), len(profile) - 1)])
            room *= 0.7 if beside > level else 1.0
    return room * math.sqrt(room)  # a strike is worse than a drop


@kernel
def _under_palm(palm_map: np.ndarray, x: float, y: float, cosine: float, sine: float, hand: Hand) -> float:
    """The height of the highest obstacle under the palm, or within a cell of it."""
    across, along = int(hand.palm_width / 2 / _PALM_CELL_M + 1.5), int(hand.palm_length / 2 / _PALM_CELL_M + 1.5)
    middle, highest = len(palm_map) / 2, float32(_EMPTY)
    for i in range(-across, across + 1):
        for j in range(-along, along + 1):
            u, v = x / _PALM_CELL_M + i, y / _PALM_CELL_M + j
            row, column = int32(u * cosine - v * sine + middle), int32(u * sine + v * cosine + middle)
            if 0 <= row < len(palm_map) and 0 <= column < len(palm_map):
                highest = max(highest, palm_map[row, column])
    return highest


@kernel
def _grip(maps: np.ndarray, place: Place, hand: Hand) -> float:
    """From 0 to 1, how well the fingers will hold what lies between them."""
    top, foreign, row_m = _EMPTY, 0.0, hand.finger_width / _PAD_ROWS
    for column in range(place.left, place.right + 1):
        highest = own = float32(_EMPTY)
        for row in range(place.row - _PAD_ROWS // 2, place.row + _PAD_ROWS // 2 + 1):
            highest, own = max(highest, maps[_MEASURED, row, column]), max(own, maps[_OWN, row, column])
        top = max(top, own)
        foreign += CELL_M * (highest > max(own + _STRAY_M, place.tip + _LEAST_BITE_M))
    bite = top - place.tip
    if bite < _LEAST_BITE_M:
        return 0.0
    low, rise = place.tip, min(0.55 * bite, 0.014)
    heights = maps[_MEASURED]
    left, left_slope, left_hollow = _flank(heights, place, low, int32(1))
    right, right_slope, right_hollow = _flank(heights, place, low, int32(-1))
    # Each of these is the tangent of an angle that friction must make up for.
    taper = (left_slope + right_slope) / 2 * CELL_M / row_m  # the object would be squeezed out sideways
    skew = (left_slope - right_slope) / 2 * CELL_M / row_m  # it would turn as the fingers close
    left_cone = (_flank(heights, place, low + rise, int32(1))[0] - left) * CELL_M / rise  # or downwards
    right_cone = (_flank(heights, place, low + rise, int32(-1))[0] - right) * CELL_M / rise
    if math.hypot(taper, min(left_cone, right_cone)) > _STEEPEST:
        return 0.0
    friction = (
        _chance(taper, 0.6, 3) * _chance(skew, 1.0, 2) * _chance(left_cone, 0.65, 4) * _chance(right_cone, 0.65, 4)
    )
    flat = _chance((left_hollow + right_hollow) / 2, 0.58, 4)
    centred = _chance((left - right) * CELL_M, 0.018, 3)
    alone = _chance(max(foreign - _STRAY_M, 0), 0.008, 4)
    short = min(_FULL_BITE_M, hand.finger_length - _PALM_CLEARANCE_M) - bite
    deep = _chance(1 / bite, 1 / 0.007, 2) * _chance(max(min(place.tip, short), 0), 0.02, 2)
    return friction * flat * centred * alone * deep


@formula
def _chance(flaw: float, even: float, steepness: int) -> float:
    """1 without the flaw, and a half where its size is `even`. Those sizes follow grasps tried in a simulator."""
    return 1 / (1 + abs(flaw / even) ** steepness)


@kernel
def _flank(heights: np.ndarray, place: Place, level: float, inward: int) -> tuple[int, float, float]:
    """The outline above `level` that one finger meets.

    Returns how many columns away it is, its slope in columns a row, and from 0 to 1 how little of the pad touches.
    """
    start, span = place.left if inward > 0 else place.right, place.right - place.left + 1
    nearest = span
    for row in range(place.row - _PAD_ROWS // 2, place.row + _PAD_ROWS // 2 + 1):
        for gap in range(nearest):
            if heights[row, start + inward * gap] > level:
                nearest = gap
                break
    count = offsets = squares = recesses = products = hollow = 0.0
    for offset in range(-(_PAD_ROWS // 2), _PAD_ROWS // 2 + 1):
        recess = 0
        while nearest + recess < span and heights[place.row + offset, start + inward * (nearest + recess)] <= level:
            recess += 1
        hollow += min(recess / _HOLLOW_CELLS, 1) if nearest + recess < span else 1
        if nearest + recess < span:  # a least-squares line through the rows that the object is in
            recess = min(recess, 2 * _HOLLOW_CELLS)
            count, offsets, squares = count + 1, offsets + offset, squares + offset * offset
            recesses, products = recesses + recess, products + offset * recess
    slope = (count * products - offsets * recesses) / (count * squares - offsets**2) if count > 1 else 0.0
    return nearest, slope, hollow / _PAD_ROWS
