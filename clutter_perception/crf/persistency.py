"""Local rules that settle labels and remove pair costs, each keeping at least one optimum.

The rules edit an `Energy` in place. A settled label keeps no pair cost, conflict or cover, so sums need not skip it.
A needy region whose unary cost is not positive is a follower: since none of its pair costs is positive, it is best on
whenever it is covered, and so equals the OR of its covers.
"""

import numpy as np

from ..compiled import kernel
from .energy import Energy

OFF, ON, FREE = 0, 1, 2  # a label's state


def simplify(energy: Energy, verdict: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Settle the labels that the (N,) `verdict` calls ON or OFF, then all that the rules can.

    Returns the (N,) states, and which labels are followers: whatever their state, these are on when covered.
    """
    state, follows = np.full(len(verdict), FREE, np.int8), np.zeros(len(verdict), bool)
    _impose(*energy, state, verdict)
    while (
        _settle_by_flips(*energy, state)
        or _fold_followers(*energy[1:], state, follows)
        or _drop_dominated(*energy, state)
    ):
        pass
    return state, follows


@kernel
def _settle(
    offset: np.ndarray,
    unary: np.ndarray,
    pair: np.ndarray,
    conflict: np.ndarray,
    needy: np.ndarray,
    cover: np.ndarray,
    state: np.ndarray,
    label: int,
    on: bool,
) -> None:
    """Take a label out. What it forbids gets an infinite cost, which the next flip test turns off."""
    count = len(conflict)
    state[label] = ON if on else OFF
    if on:
        offset[0] += unary[label]
    for other in range(len(unary)):
        if pair[label, other] != 0:
            if on:
                unary[other] += pair[label, other]
            pair[label, other] = pair[other, label] = 0
    if label >= count:
        needy[label - count] = False
        for k in range(count):
            cover[label - count, k] = False
        return
    for k in range(count):
        if on and conflict[label, k]:
            unary[k] = np.inf
        conflict[label, k] = conflict[k, label] = False
    for j in range(len(cover)):
        if on and cover[j, label]:
            needy[j] = False
            for k in range(count):
                cover[j, k] = False
        cover[j, label] = False


@kernel
def _impose(
    offset: np.ndarray,
    unary: np.ndarray,
    pair: np.ndarray,
    conflict: np.ndarray,
    needy: np.ndarray,
    cover: np.ndarray,
    state: np.ndarray,
    verdict: np.ndarray,
) -> None:
    count = len(conflict)
    for label in range(len(unary)):
        on = verdict[label] == ON
        # A needy region stays, or nothing would hold one of its covers on.
        if verdict[label] != FREE and not (on and label >= count and needy[label - count]):
            _settle(offset, unary, pair, conflict, needy, cover, state, label, on)


@kernel
def _cost_range(unary: np.ndarray, pair: np.ndarray, label: int) -> tuple[float, float]:
    """The least and the most that turning a label on can cost."""
    low = high = 0.0
    for other in range(len(unary)):
        cost = pair[label, other]
        low += cost if cost < 0 else 0.0
        high += cost if cost > 0 else 0.0
    return unary[label] + low, unary[label] + high


@kernel
def _count(flags: np.ndarray, row: int) -> int:
    total = 0
    for column in range(flags.shape[1]):
        total += flags[row, column]
    return total


@kernel
def _settle_by_flips(
    offset: np.ndarray,
    unary: np.ndarray,
    pair: np.ndarray,
    conflict: np.ndarray,
    needy: np.ndarray,
    cover: np.ndarray,
    state: np.ndarray,
) -> bool:
    """Settle each label that one value suits whatever the others are. Returns whether there was any."""
    count, changed = len(conflict), False
    covered_gain = np.zeros(count)  # the most that a cuboid's regions can lose with it
    for label in range(len(unary) - 1, -1, -1):
        if state[label] != FREE:
            continue
        low, high = _cost_range(unary, pair, label)
        if label < count:
            off = low >= covered_gain[label]
            on = high <= 0 and _count(conflict, label) == 0
        else:
            j = label - count
            off = low >= 0 or (needy[j] and _count(cover, j) == 0)
            on = high <= 0 and not needy[j]
            if not off:
                for k in range(count):
                    covered_gain[k] -= low * cover[j, k]
        if off or on:
            _settle(offset, unary, pair, conflict, needy, cover, state, label, not off)
            changed = True
    return changed


@kernel
def _within(inner: np.ndarray, row: int, outer: np.ndarray, outer_row: int) -> bool:
    """Whether one row of flags is a subset of another."""
    outside = False
    for column in range(inner.shape[1]):
        outside |= inner[row, column] & ~outer[outer_row, column]
    return not outside


@kernel
def _merge(unary: np.ndarray, pair: np.ndarray, label: int, into: int) -> None:
    """Hand a label's costs to another that equals it."""
    unary[into] += unary[label] + pair[label, into]
    pair[label, into] = pair[into, label] = 0
    for other in range(len(unary)):
        if pair[label, other] != 0:
            pair[into, other] = pair[other, into] = pair[into, other] + pair[label, other]
            pair[label, other] = pair[other, label] = 0


@kernel
def _fold_followers(
    unary: np.ndarray,
    pair: np.ndarray,
    conflict: np.ndarray,
    needy: np.ndarray,
    cover: np.ndarray,
    state: np.ndarray,
    follows: np.ndarray,
) -> bool:
    """Make followers' products linear, join equal followers, and hand their costs to exclusive covers."""
    count, changed = len(conflict), False
    covers = np.empty(count, np.int64)
    for j in range(len(cover)):
        label = count + j
        if not needy[j] or unary[label] > 0:
            continue
        follows[label], size = True, 0
        for k in range(count):
            covers[size] = k
            size += cover[j, k]
        linked, twin = False, -1
        for other in range(len(unary)):
            cost = pair[label, other]
            if other < count:
                if cost == 0:
                    continue
                implies = cover[j, other]
                vanishes = implies or _within(cover, j, conflict, other)
            else:
                i = other - count
                if i == j or not needy[i]:
                    linked |= cost != 0
                    continue
                if cost == 0 and not cover[i, covers[0]]:
                    continue
                vanishes = implies = _within(cover, i, cover, j)
                if implies and unary[other] <= 0 and _within(cover, j, cover, i):
                    twin = other
            if vanishes:
                unary[other] += cost * implies
                pair[label, other] = pair[other, label] = 0
            linked |= cost != 0 and not vanishes
        exclusive = not linked
        for first in range(size):
            for second in range(first):
                exclusive &= conflict[covers[first], covers[second]]
        if twin >= 0:
            _merge(unary, pair, label, twin)
        elif exclusive:
            for index in range(size):
                unary[covers[index]] += unary[label]
        else:
            continue
        state[label], needy[j], changed = OFF, False, True
        for index in range(size):
            cover[j, covers[index]] = False
    return changed


@kernel
def _drop_dominated(
    offset: np.ndarray,
    unary: np.ndarray,
    pair: np.ndarray,
    conflict: np.ndarray,
    needy: np.ndarray,
    cover: np.ndarray,
    state: np.ndarray,
) -> bool:
    """Turn off each cuboid that a rival can always replace at no cost."""
    count, changed = len(conflict), False
    at_stake = np.zeros(len(cover))  # the most that losing its cover costs a region
    for j in range(len(cover)):
        if needy[j]:
            at_stake[j] = max(0.0, -_cost_range(unary, pair, count + j)[0])
    for k in range(count):
        for rival in range(count):
            if not conflict[k, rival]:
                continue
            conflict[k, k] = True  # the rival's conflict with the cuboid itself is no obstacle
            fits = _within(conflict, rival, conflict, k)
            conflict[k, k] = False
            if not fits:
                continue
            change = unary[rival] - unary[k]
            for other in range(count):
                rise = pair[rival, other] - pair[k, other]
                change += rise if rise > 0 and not conflict[k, other] else 0.0
            for j in range(len(cover)):
                change += max(0.0, pair[rival, count + j] - pair[k, count + j])
                if cover[j, k] and not cover[j, rival]:
                    change += at_stake[j]
                elif cover[j, rival] and _within(cover, j, conflict, k):
                    change += min(0.0, unary[count + j])  # it was surely off, and now may be on
            if change <= 0:
                _settle(offset, unary, pair, conflict, needy, cover, state, k, np.bool_(False))  # type: ignore[arg-type]
                changed = True
    return changed
