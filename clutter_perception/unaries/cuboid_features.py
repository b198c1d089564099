"""The paper's seven cuboid features (section 3.2.1), and a few more, measured on the completed box."""

import math

import numpy as np

from ..compiled import float32, int64, kernel, uint32
from ..features import Table, named, stacked
from ..geometry.box_kernels import along, dot, local, outside, volume
from ..geometry.boxes import Boxes
from ..geometry.noise import depth_noise, margin, surface_tolerance
from ..hypotheses.enclosing import SAMPLES
from ..surfaces.free_space import EMPTY, HIDDEN, UNSEEN, section_visibility
from ..surfaces.segmentation import Surfaces
from ..threads import beside

PAPER_NAMES = ("occupancy", "colour_consistency", "normal_consistency", "tightness", "support", "plausibility", "size")
_OWN_NAMES = (
    "colour_consistency",
    "normal_consistency",
    "tightness",
    "on_faces",
    "own_held",
    "recess",
    "recessed",
    "deeply_recessed",
)
_SPACE_NAMES = ("occupancy", "hidden", "unseen", "empty_low", "empty_high")
_CONTENT_NAMES = (
    "support",
    "held_cells",
    "held_structure",
    "held_clutter",
    "held_objects",
    "deep_structure",
    "around_objects",
)
_MEAN_DIAGONAL_M = 1.5  # of annotated furniture
_SUPPORT_SHARE = 0.025  # the paper's tau
_COLOUR_COMPONENTS, _COLOUR_SAMPLES = 3, 48
_VOXELS = 4  # along each side
_RECESSED_NOISES, _DEEPLY_RECESSED_NOISES = 2.5, 6.0
_AROUND_SHARE = 0.25  # of the mean side


def describe_shape(boxes: Boxes) -> Table:
    """Sizes and aspect ratios, for the plausibility forest."""
    sides = boxes.size
    long, short, tall = sides[:, :2].max(axis=1), sides[:, :2].min(axis=1), sides[:, 2]
    return {
        "long": long,
        "short": short,
        "tall": tall,
        "slender": short / long,
        "squat": tall / long,
        "upright": tall / short,
        "volume": long * short * tall,
    }


def describe_cuboids(surfaces: Surfaces, patches: Table, boxes: Boxes, samples: np.ndarray) -> Table:
    """All features but `plausibility`, which a forest gives from `describe_shape`."""
    own = beside(_against_own_points, boxes.records, samples)
    centre = np.ascontiguousarray(surfaces.patches.centre.T, np.float32)
    kinds = stacked(patches, ("cells", "structure", "clutter"))
    table = {
        **named(_SPACE_NAMES, _space(boxes.records, surfaces.grid.inverse_depth, surfaces.grid.lens)),
        **named(_CONTENT_NAMES, _contents(boxes.single_precision, centre, kinds)),
        **describe_shape(boxes),
        "size": boxes.diagonal / _MEAN_DIAGONAL_M,
    }
    return named(_OWN_NAMES, own()) | table


@kernel
def _colour_deviation(points: np.ndarray) -> float:
    """The mean distance to the nearest of three colours, weighted by its share: a mixture fitted by hard EM."""
    means, stride = np.empty((_COLOUR_COMPONENTS, 3)), SAMPLES // _COLOUR_SAMPLES
    for k in range(_COLOUR_COMPONENTS):
        for c in range(3):
            means[k, c] = points[6 + c, (2 * k + 1) * SAMPLES // (2 * _COLOUR_COMPONENTS)]
    deviation = 0.0
    for _ in range(3):
        sums = np.zeros((_COLOUR_COMPONENTS, 5))
        for i in range(0, SAMPLES, stride):
            best, least = 0, np.inf
            for k in range(_COLOUR_COMPONENTS):
                distance = 0.0
                for c in range(3):
                    distance += (points[6 + c, i] - means[k, c]) ** 2
                best, least = (k, distance) if distance < least else (best, least)
            for c in range(3):
                sums[best, c] += points[6 + c, i]
            sums[best, 3] += 1
            sums[best, 4] += math.sqrt(least)
        deviation = 0.0
        for k in range(_COLOUR_COMPONENTS):
            deviation += sums[k, 3] * sums[k, 4] / _COLOUR_SAMPLES**2
            for c in range(3 if sums[k, 3] else 0):
                means[k, c] = sums[k, c] / sums[k, 3]
    return deviation


@kernel
def _against_own_points(boxes: np.ndarray, samples: np.ndarray) -> np.ndarray:
    out, spans = np.empty((len(_OWN_NAMES), len(boxes))), np.empty((3, 3, 2))
    for k in range(len(boxes)):
        box, points = boxes[k], samples[k]
        depth = box.center[2]
        tolerance = surface_tolerance(depth)
        spans.fill(-np.inf)
        deviation, on_faces, held, recess, recessed, deeply = 0.0, 0, 0, 0.0, 0, 0
        eye, noise = local(box, 0.0, 0.0, 0.0), depth_noise(depth)
        for i in range(SAMPLES):
            offset = local(box, points[0, i], points[1, i], points[2, i])
            a, b, c = abs(offset[0]) - box.half[0], abs(offset[1]) - box.half[1], abs(offset[2]) - box.half[2]
            beyond, facing = max(a, b, c), 0.0
            face = uint32((b == beyond) + 2 * ((c == beyond) & (b != beyond)))
            sunk = min(  # below the nearest of the faces that look at the camera
                box.half[0] - math.copysign(1.0, eye[0]) * offset[0] if abs(eye[0]) > box.half[0] else depth,
                box.half[1] - math.copysign(1.0, eye[1]) * offset[1] if abs(eye[1]) > box.half[1] else depth,
                box.half[2] - math.copysign(1.0, eye[2]) * offset[2] if abs(eye[2]) > box.half[2] else depth,
            )
            recess += sunk
            recessed += sunk > _RECESSED_NOISES * noise
            deeply += sunk > _DEEPLY_RECESSED_NOISES * noise
            for axis in range(3):
                facing = max(facing, abs(along(box, axis, points[3, i], points[4, i], points[5, i])))
                spans[face, axis, 0] = max(spans[face, axis, 0], -offset[axis])
                spans[face, axis, 1] = max(spans[face, axis, 1], offset[axis])
            deviation, on_faces, held = (
                deviation + 1 - facing,
                on_faces + (abs(beyond) < tolerance),
                held + (beyond < margin(depth)),
            )
        tightness, faces = 0.0, 0
        for face in range(3):
            if spans[face, 0, 0] > -np.inf:
                covered = 1.0
                for axis in ((face + 1) % 3, (face + 2) % 3):
                    covered *= min((spans[face, axis, 0] + spans[face, axis, 1]) / (2 * box.half[axis]), 1.0)
                tightness, faces = tightness + covered, faces + 1
        values = (
            _colour_deviation(points),
            deviation / SAMPLES,
            tightness / faces,
            on_faces / SAMPLES,
            held / SAMPLES,
            recess / (SAMPLES * noise),
            recessed / SAMPLES,
            deeply / SAMPLES,
        )
        for column in range(len(values)):
            out[column, k] = values[column]
    return out


@kernel
def _space(boxes: np.ndarray, inverse_depth: np.ndarray, lens: np.ndarray) -> np.ndarray:
    """As in the paper, a voxel behind a surface counts as occupied."""
    out, shares = np.zeros((len(_SPACE_NAMES), len(boxes))), np.empty(4)
    for k in range(len(boxes)):
        for layer in range(_VOXELS):
            section_visibility(
                inverse_depth, lens, boxes[k], int64(2), (2 * layer + 1) / _VOXELS - 1, int64(_VOXELS), shares
            )
            out[0, k] += (1 - shares[EMPTY]) / _VOXELS
            out[1, k] += shares[HIDDEN] / _VOXELS
            out[2, k] += shares[UNSEEN] / _VOXELS
            out[3 + 2 * layer // _VOXELS, k] += 2 * shares[EMPTY] / _VOXELS
    return out


@kernel
def _contents(boxes: np.ndarray, centre: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """What the patches in and around each box are, whichever group they belong to."""
    out = np.empty((len(_CONTENT_NAMES), len(boxes)))
    for k in range(len(boxes)):
        box = boxes[k]
        inner, side = margin(box.center[2]), volume(box) ** (1 / 3)
        shell = inner + 2 * _SUPPORT_SHARE * math.sqrt(dot(box.half, box.half))
        held = supported = structure = clutter = deep = around = float32(1e-6)
        outer, wide = float32(shell), float32(inner + _AROUND_SHARE * side)
        for p in range(centre.shape[1]):
            beyond, cells = outside(box, centre[0, p], centre[1, p], centre[2, p]), kinds[0, p]
            inside = cells * float32(beyond < inner)
            held, structure, clutter = held + inside, structure + inside * kinds[1, p], clutter + inside * kinds[2, p]
            supported += (cells - inside) * float32(beyond < outer)
            deep += cells * kinds[1, p] * float32(beyond < -inner)
            around += (cells - inside) * (float32(1) - kinds[1, p] - kinds[2, p]) * float32(beyond < wide)
        values = (
            supported / held,
            held,
            structure / held,
            clutter / held,
            held - structure - clutter,
            deep / held,
            around / held,
        )
        for column in range(len(values)):
            out[column, k] = values[column]
    return out
