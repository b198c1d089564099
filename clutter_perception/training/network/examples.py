"""Annotated frames, real and rendered, in the form that crops are cut from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from ...cues.inputs import NORMAL, geometry_input
from ...frame import CLUTTER, OBJECT, STRUCTURE, UNLABELLED, Frame, check_images, to_metres
from ...geometry.cuboid import Vector
from ...io.dataset import Dataset
from ...io.files import blaming
from ...surfaces.grid import Grid, layout, sample_colour, sample_depth
from ..rendering import RenderedFrame, compose, degrade_depth, render

# The bits of a cell's flags. The first three are the kinds that it may be; with none of them it is unlabelled.
MAY_BE_STRUCTURE, MAY_BE_OBJECT, MAY_BE_CLUTTER, SUPPORT, NO_SUPPORT, TRANSPARENT = (1 << bit for bit in range(6))
MAY_BE_THING = MAY_BE_OBJECT | MAY_BE_CLUTTER
ANY_KIND = MAY_BE_STRUCTURE | MAY_BE_THING
# Segments: 0 is unlabelled, and objects are numbered from FIRST_OBJECT to LAST_OBJECT. Pasted ones follow.
STRUCTURE_SEGMENT, CLUTTER_SEGMENT, FIRST_OBJECT, LAST_OBJECT = 1, 2, 3, 239

_CELLS = 448 * 336  # a little finer than the network's input
_RENDERED_SIZE = (448, 336)
_ARM_LENGTH_M = 1.4
_LEVEL_COSINE, _STEEP_COSINE = 0.85, 0.55
_ROOM_UP = (0.0, -0.97, -0.24)  # a camera that looks across a room is about upright
_NORMAL_WINDOW = (5, 5)
_GAP_CELLS = 2.5  # annotators leave such gaps between regions


@dataclass(frozen=True, eq=False)
class Example:
    """An ideal pinhole image with its labels."""

    rgb: np.ndarray  # (h, w, 3) uint8
    inverse_depth: np.ndarray  # (h, w) float32, 0 for no reading
    labels: np.ndarray  # (h, w, 2) uint8: segment and flags
    lens: np.ndarray  # fx, fy, cx, cy
    exact: bool  # each object has its own segment. Otherwise, touching things of one class share one


def real_examples(sources: Sequence[tuple[Dataset, Sequence[str]]], rng: np.random.Generator) -> list[Example]:
    """Frames that have only regions come twice: as they are, and as a random sensor would measure them."""
    examples = []
    for dataset, names in sources:
        for frame in map(dataset.load, names):
            if frame.regions is None:
                continue
            check_images(frame.rgb, frame.depth)
            examples.append(example := to_example(frame))
            if frame.instances is None:
                degraded = to_metres(degrade_depth(frame.depth, frame.camera, rng))
                grid = sample_depth(degraded, frame.camera, min(_CELLS, frame.depth.size))
                examples.append(replace(example, inverse_depth=grid.inverse_depth))
    return examples


def to_example(frame: Frame) -> Example:
    assert frame.regions is not None
    cells = min(_CELLS, frame.depth.size)
    grid = sample_depth(to_metres(frame.depth), frame.camera, cells)
    places = layout(frame.camera, frame.depth.shape, cells)

    def sampled(image: np.ndarray) -> np.ndarray:
        return cv2.remap(image.astype(np.uint16), places.columns, places.rows, cv2.INTER_NEAREST)

    regions, exact = sampled(frame.regions), frame.instances is not None
    if frame.instances is not None:
        things = sampled(frame.instances)
    else:
        classes = regions if frame.classes is None else sampled(frame.classes)
        regions, things = _class_regions(regions, classes)
    segments = np.array([0, STRUCTURE_SEGMENT, 0, CLUTTER_SEGMENT], np.uint8)[regions]
    numbered = (things > 0) & (regions != STRUCTURE)
    segments[numbered] = FIRST_OBJECT + things[numbered] % (LAST_OBJECT + 1 - FIRST_OBJECT)

    flags = np.array([0, MAY_BE_STRUCTURE, MAY_BE_OBJECT, MAY_BE_CLUTTER], np.uint8)[regions]
    flags[(regions == CLUTTER) | (exact & (regions == OBJECT))] |= NO_SUPPORT
    if isinstance(frame, RenderedFrame):
        flags |= _support_flags(sample_depth(frame.true_depth, frame.camera, cells), regions, frame.up)
        flags[(sampled(frame.unmeasurable) > 0) & (regions > STRUCTURE)] |= TRANSPARENT
        # A backdrop or a robot may be of any kind, but an object in front of it still has an outline.
        segments[regions == UNLABELLED], flags[regions == UNLABELLED] = STRUCTURE_SEGMENT, ANY_KIND
    elif not exact:  # labels of rooms call a cup clutter and a table an object even at arm's length
        near = grid.inverse_depth > 1 / _ARM_LENGTH_M
        flags[near & (regions == CLUTTER)] |= MAY_BE_OBJECT
        flags[near & (regions == OBJECT)] |= MAY_BE_STRUCTURE
        flags |= _support_flags(grid, regions * ~near, _ROOM_UP)
    rgb = sample_colour(frame.rgb, frame.camera, cells)
    return Example(rgb, grid.inverse_depth, np.dstack([segments, flags]), grid.lens, exact)


def _support_flags(grid: Grid, regions: np.ndarray, up: Vector | None) -> np.ndarray:
    """Level structure is support, and nothing steep is. Slopes between the two are left open."""
    normals = geometry_input(grid.inverse_depth, grid.lens)[NORMAL]
    normals = np.array([cv2.blur(component, _NORMAL_WINDOW) for component in normals])
    cosine = np.tensordot(np.array(up, np.float32), normals, 1) / np.sqrt(np.square(normals).sum(axis=0) + 1e-6)
    level, steep = (cosine > _LEVEL_COSINE) & (regions == STRUCTURE), (cosine < _STEEP_COSINE) & (regions != UNLABELLED)
    return (np.uint8(SUPPORT) * level | np.uint8(NO_SUPPORT) * steep) * (grid.inverse_depth > 0)


def _class_regions(regions: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The regions with their narrow gaps closed, and a number for each connected piece of a class."""
    distance, nearest = ndimage.distance_transform_edt(regions == UNLABELLED, return_indices=True)
    regions, classes = (image[tuple(nearest)] * (distance <= _GAP_CELLS) for image in (regions, classes))
    pieces = np.zeros(regions.shape, np.int32)
    for value in np.unique(classes[regions > STRUCTURE]):
        found = cv2.connectedComponents(((classes == value) & (regions > STRUCTURE)).astype(np.uint8))[1]
        pieces += (found + pieces.max()) * (found > 0)
    return regions, pieces


class RenderedExamples:
    """Scenes by their seed, rendered on first use and kept in a folder."""

    def __init__(self, folder: Path, photos: Sequence[np.ndarray]) -> None:
        self._folder, self._photos = folder, photos
        self._loaded: dict[int, Example] = {}
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, seed: int) -> Example:
        if seed not in self._loaded:
            path = self._folder / f"{seed}.npz"
            with blaming(path):
                if not path.exists():
                    np.savez(unfinished := self._folder / "unfinished.npz", **vars(_rendered(seed, self._photos)))
                    unfinished.replace(path)
                with np.load(path) as stored:
                    self._loaded[seed] = Example(**{**stored, "exact": True})
        return self._loaded[seed]

    def forget_before(self, seed: int) -> None:
        for old in [old for old in self._loaded if old < seed]:
            del self._loaded[old]
            (self._folder / f"{old}.npz").unlink(missing_ok=True)


def _rendered(seed: int, photos: Sequence[np.ndarray]) -> Example:
    description = compose(seed, layout="picking" if seed % 2 else None, size=_RENDERED_SIZE, photos=photos or None)
    # The colour stays sharp and on its labels, since each crop gets its own blur and its own shift of the depth.
    sensor = replace(description.sensor, colour_shift_px=(0.0, 0.0), smear_px=(0.0, 0.0), blur_px=0.45)
    return to_example(render(replace(description, sensor=sensor)))
