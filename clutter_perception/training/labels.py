"""Whichever annotations a frame has, as labels of its patches."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..frame import CLUTTER, OBJECT, STRUCTURE, UNLABELLED, Frame
from ..geometry.boxes import Boxes
from ..geometry.camera import Camera
from ..geometry.cuboid import to_boxes
from ..geometry.noise import margin
from ..hypotheses.groups import Groups
from ..surfaces.borders import TOUCHING_JUMP_SHARE, jump_share
from ..surfaces.graph import components, pool
from ..surfaces.grid import Grid, Layout, layout
from ..surfaces.segmentation import Surfaces
from .rendering.renderer import RenderedFrame

_LOOSE_MARGINS = 2.5  # furniture pokes out of its annotated box by up to this many noise margins
_BOUNDING_SHARE = 0.04  # an unannotated face this large is a wall or the floor
_JUDGED_SHARE = 0.5
# What a cell of each region code counts against a group, where objects are guessed. Furniture's box holds things too.
_GUESSED_CELL_WEIGHTS = (0.1, 1, 1, 0.4)
_UPRIGHT_COSINE = 0.98
_NEARBY = np.array(sorted(np.ndindex(7, 7), key=lambda cell: np.hypot(cell[0] - 3, cell[1] - 3))) - 3  # nearest first


@dataclass(frozen=True, eq=False)
class Labels:
    kinds: np.ndarray  # (P, 4) each patch's cells by region code
    instances: np.ndarray  # (P, I) each patch's cells by object
    boxes: Boxes  # the annotated objects; box b is instance b, and further instances have none
    exact: bool  # the instances were annotated, not guessed from boxes and classes
    by_class: bool  # clutter was told from objects by its class, not by how well it is seen
    classes: np.ndarray  # (P,) each patch's class, or else its region code
    up: np.ndarray | None

    def overlaps(self, groups: Groups) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each group: the instance that it matches best, their IoU in the image, and its share of the group."""
        count = len(groups.source)
        index = np.repeat(np.arange(count), np.diff(groups.starts))
        shared, kinds = (pool(cells[groups.patches], index, count) for cells in (self.instances, self.kinds))
        size = kinds @ ((0, 1, 1, 1) if self.exact else _GUESSED_CELL_WEIGHTS) + 1e-6
        iou = shared / (size[:, None] + self.instances.sum(axis=0) - shared)
        best, rows = iou.argmax(axis=1), np.arange(count)
        return best, iou[rows, best], shared[rows, best] / size

    def best_iou(self, boxes: Boxes) -> np.ndarray:
        return np.asarray(boxes.iou(self.boxes).max(axis=1, initial=0))

    def judged(self, boxes: Boxes, centres: np.ndarray) -> np.ndarray:
        """Which boxes hold mostly structure or annotated objects, so that a miss is known to be one."""
        known = self.kinds[:, STRUCTURE] + self.instances[:, : len(self.boxes)].sum(axis=1)
        held = boxes.holds(centres)
        return np.asarray(
            held @ (known + self.exact * self.kinds[:, CLUTTER]) >= _JUDGED_SHARE * (held @ self.kinds.sum(axis=1))
        )


def label(frame: Frame, surfaces: Surfaces) -> Labels:
    grid, measured = surfaces.grid, surfaces.labels >= 0
    cells = layout(frame.camera, frame.depth.shape)
    patch, count = surfaces.labels[measured].astype(np.int64), len(surfaces.face)

    source = _source_cells(frame, grid, cells)[measured]

    def at_cells(image: np.ndarray) -> np.ndarray:
        return np.asarray(np.append(_on_grid(image, cells), UNLABELLED)[source], np.int64)

    def tally(values: np.ndarray, size: int) -> np.ndarray:
        return np.bincount(patch * size + values, minlength=count * size).reshape(count, size).astype(np.float32)

    points = Camera(*grid.lens).back_project(1 / np.where(measured, grid.inverse_depth, 1))[measured]
    boxes, slabs = (to_boxes([c for c in frame.cuboids or [] if c.kind == kind]) for kind in ("object", "structure"))
    outside = _margins_outside(boxes, points)
    drawn = None if frame.instances is None else at_cells(frame.instances)
    if frame.regions is None:
        is_object = np.asarray((outside < 1).any(axis=0) if drawn is None else drawn > 0)
        unannotated = np.bincount(surfaces.face[patch], ~is_object)
        large = (unannotated > np.maximum(_BOUNDING_SHARE * len(patch), surfaces.faces.cells / 2))[surfaces.face[patch]]
        regions = _implied_regions(is_object, _margins_outside(slabs, points), large, drawn is None)
    else:
        regions = at_cells(frame.regions).clip(max=CLUTTER)
    classes = regions if frame.classes is None else at_cells(frame.classes)
    kinds, patch_class = tally(regions, 4), tally(classes, classes.max() + 1).argmax(axis=1)

    if drawn is None:
        instance = _boxed_instances(boxes, outside, regions, classes)
        loose = _class_blobs(surfaces, patch_class)[patch]
    else:
        instance, loose = _matched_instances(outside, drawn), drawn
    unboxed = (instance == 0) & (regions == OBJECT if drawn is None else drawn > 0)
    instance[unboxed] = len(boxes) + 1 + np.unique(loose[unboxed], return_inverse=True)[1]
    instances = tally(instance, max(instance.max(), len(boxes), 1) + 1)[:, 1:]
    return Labels(kinds, instances, boxes, drawn is not None, frame.classes is not None, patch_class, _up(frame, boxes))


def _on_grid(image: np.ndarray, cells: Layout) -> np.ndarray:
    return np.asarray(cv2.remap(image.astype(np.float32), cells.columns, cells.rows, cv2.INTER_NEAREST))


def _source_cells(frame: Frame, grid: Grid, cells: Layout) -> np.ndarray:
    """(h, w) the flat index of the cell whose annotation each cell takes, or -1 for none.

    Annotations follow the colour image, and depth may be offset from that. Where the true depth is known, a reading
    takes the annotation of the nearest cell that really lies at its depth.
    """
    h, w = grid.inverse_depth.shape
    source = np.arange(h * w).reshape(h, w)
    if not isinstance(frame, RenderedFrame):
        return source
    true, depth = _on_grid(frame.true_depth, cells), 1 / np.maximum(grid.inverse_depth, 1e-9)
    v, u = np.nonzero((np.abs(true - depth) > margin(depth)) & (grid.inverse_depth > 0))
    rows, columns = (v[:, None] + _NEARBY[:, 0]).clip(0, h - 1), (u[:, None] + _NEARBY[:, 1]).clip(0, w - 1)
    fits = np.abs(true[rows, columns] - depth[v, u, None]) < margin(depth[v, u, None])
    source[v, u] = np.where(fits.any(axis=1), (rows * w + columns)[np.arange(len(v)), fits.argmax(axis=1)], -1)
    return source


def _margins_outside(boxes: Boxes, points: np.ndarray) -> np.ndarray:
    """(B, N) how many noise margins each point lies outside each box."""
    return np.asarray(boxes.outside(points) / margin(points[:, 2]))


def _implied_regions(is_object: np.ndarray, outside_slabs: np.ndarray, large: np.ndarray, by_box: bool) -> np.ndarray:
    """Clutter is what no cuboid holds (the paper's section 6.3). Walls and floor that have none are left out."""
    is_structure = (outside_slabs < 1).any(axis=0)
    rest = np.where(is_structure, STRUCTURE, np.where(large & (not len(outside_slabs)), UNLABELLED, CLUTTER))
    # A box's margin reaches into the surface that it stands on.
    shared = by_box & (is_structure if len(outside_slabs) else large)
    return np.where(is_object & ~shared, OBJECT, rest)


def _boxed_instances(boxes: Boxes, outside: np.ndarray, regions: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """1 + each cell's box. A box takes only its main class, so that a table leaves the chairs under it alone."""
    instance = np.zeros(len(regions), np.int64)
    inside = (outside < 1) & (regions == OBJECT)
    weight, nearest = 1 / np.maximum(inside.sum(axis=0), 1) ** 3, np.full(len(regions), _LOOSE_MARGINS)
    for index in np.argsort(-boxes.volume):
        if inside[index].any():
            main = np.bincount(classes[inside[index]], weight[inside[index]]).argmax()
            distance = outside[index].clip(min=0)
            taken = (distance <= nearest) & (classes == main)
            instance[taken], nearest[taken] = index + 1, distance[taken]
    return instance


def _matched_instances(outside: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """1 + the box that each cell's annotated instance fills best, or 0."""
    size, box_of = np.bincount(drawn), np.zeros(drawn.max() + 1, np.int64)
    for index, held in enumerate((outside < 1) & (drawn > 0)):
        shared = np.bincount(drawn[held], minlength=len(size)) * (box_of == 0)
        if shared.any():
            box_of[(shared**2 / np.maximum(size, 1)).argmax()] = index + 1
    return np.asarray(box_of[drawn])


def _class_blobs(surfaces: Surfaces, classes: np.ndarray) -> np.ndarray:
    """Patches of one class that hang together: the best guess at an object that has no box."""
    pairs, borders = surfaces.patches.pairs, surfaces.patches.borders
    touching = jump_share(borders) < TOUCHING_JUMP_SHARE
    return components(len(classes), pairs, touching & (classes[pairs[:, 0]] == classes[pairs[:, 1]]))[0]


def _up(frame: Frame, boxes: Boxes) -> np.ndarray | None:
    if frame.up is not None:
        return np.array(frame.up)
    if not len(boxes):
        return None
    up = np.median(boxes.axes[:, 2], axis=0)
    agreed = np.mean(boxes.axes[:, 2] @ up > _UPRIGHT_COSINE) > 0.5
    return up / np.linalg.norm(up) if agreed and up[1] < 0 else None
