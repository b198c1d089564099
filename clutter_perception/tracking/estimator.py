"""One box from the surface points, the detections and the free space of all views so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.box_kernels import THINNEST_M
from ..geometry.boxes import Boxes
from ..geometry.noise import MARGIN_M
from .view import FreeSpace

_OUTLIER_SHARE = 0.015  # of the points, beyond each face
_EMPTY_SHARE = 0.8  # of a cross-section, for the object to end there; a round one leaves much of it empty
_UPRIGHT_COSINE = 0.5  # a z axis is kept until it is 60 degrees from up
_STEPS = np.array([0.25, 0.5, 0.75, 1.0])  # from the seen surface out to a guessed face
# (axis, 16, 3): points across a box, from 0 to 1 along the other two axes.
_SECTIONS = np.array([np.roll([(0, a, b) for a in _STEPS - 0.125 for b in _STEPS - 0.125], k, 1) for k in range(3)])
_SYMMETRIES = Rotation.create_group("O").as_matrix().round()  # the 24 ways to name a box's axes


class Sighting(NamedTuple):
    box: Boxes  # the detector's, whose hidden sides are a guess
    free_space: FreeSpace


def estimate_object(points: np.ndarray, sightings: Sequence[Sighting], noise: float) -> Boxes:
    """The box holds the points. Beyond them it goes as far as the detections do, unless a view saw that to be empty."""
    guesses = Boxes.concatenate(sighting.box for sighting in sightings)
    axes, seen = _tightest(points, guesses.axes)
    # A box's inscribed ellipsoid gives its own extent along its axes, and does not grow when a round thing is turned.
    reach = np.linalg.norm(axes @ guesses.axes.transpose(0, 2, 1) * guesses.half[:, None], axis=2)
    middle = guesses.center @ axes.T
    guessed = np.sort([reach - middle, reach + middle], axis=1)[:, len(guesses) // 2]
    hidden = np.maximum(guessed - seen, -noise)
    if len(sightings) > 1 and hidden.max() > noise:
        hidden = np.where(hidden > noise, hidden * _unrefuted(axes, seen, hidden, sightings), hidden)
    low, high = -(seen + hidden)[0], (seen + hidden)[1]
    return Boxes.from_bounds(axes, low, np.maximum(high, low + THINNEST_M))


def estimate_slab(points: np.ndarray, sightings: Sequence[Sighting]) -> Boxes:
    """The latest detection's plane, as far as any view has seen it reach. Its near face must stay on the surface."""
    latest = sightings[-1].box
    if len(sightings) == 1:
        return latest
    thin = int(latest.half.argmin())
    normal = latest.axes[thin]
    sides = np.cross(normal, [sighting.box.axes[sighting.box.half.argmax()] for sighting in sightings])
    sides = np.vstack([sides[np.linalg.norm(sides, axis=1) > _UPRIGHT_COSINE], latest.axes[thin - 1]])
    sides /= np.linalg.norm(sides, axis=1, keepdims=True)
    frames = np.stack([sides, np.cross(normal, sides), np.broadcast_to(normal, sides.shape)], axis=1)
    axes, _ = _tightest(points, frames)
    along, middle = points @ axes.T, latest.center @ normal
    low, high = along.min(axis=0) - MARGIN_M, along.max(axis=0) + MARGIN_M
    low[2], high[2] = middle - latest.half[thin], middle + latest.half[thin]
    return Boxes.from_bounds(axes, low, high)


def named_like(box: Boxes, earlier: Boxes, up: np.ndarray) -> Boxes:
    """The same box, with its axes named so that they turn least from the earlier ones, and z stays up."""
    namings = _SYMMETRIES @ box.axes
    best = ((namings * earlier.axes).sum(axis=(1, 2)) - 6 * (namings[:, 2] @ up < _UPRIGHT_COSINE)).argmax()
    return Boxes.of(namings[best], box.center, np.abs(_SYMMETRIES[best]) @ box.half)


def _tightest(points: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of (C, 3, 3) axes that bound the points best, and (2, 3) the points' reach against and along them."""
    along, outliers = np.sort(candidates @ points.T, axis=2), int(_OUTLIER_SHARE * len(points))
    low, high = along[..., outliers], along[..., -1 - outliers]
    best = (high - low + MARGIN_M).prod(axis=1).argmin()
    return candidates[best], np.array([-low[best], high[best]])


def _unrefuted(axes: np.ndarray, seen: np.ndarray, hidden: np.ndarray, sightings: Sequence[Sighting]) -> np.ndarray:
    """(2, 3) the share of each face's hidden part that comes before the first cross-section that was seen empty."""
    across = -seen[0] + _SECTIONS * seen.sum(axis=0)
    levels = (seen[..., None] + hidden[..., None] * _STEPS) * np.array([-1, 1])[:, None, None]  # (side, axis, step)
    probes = np.where(np.eye(3, dtype=bool)[:, None, None], levels[..., None, None], across[:, None]) @ axes
    flat = probes.reshape(-1, 3)
    empty = np.any([space.is_empty(*space.locate(flat)) for _, space in sightings], axis=0)
    refuted = empty.reshape(probes.shape[:-1]).mean(axis=-1) > _EMPTY_SHARE
    return np.asarray(np.cumprod(~refuted, axis=-1).mean(axis=-1))
