"""Anchors are points on an object's seen surface. A later depth image says whether it is still there."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..geometry.camera import Camera

ANCHORS = 96  # per cuboid; one with fewer pixels is padded with NaN
_SAMPLED_COLUMNS = 200
_GOLDEN_RATIO = 0.618034  # staggers the samples, which would otherwise line up in image columns

# Two readings of one surface agree within this, about three standard deviations for a Kinect.
_NOISE_M = 0.005
_NOISE_PER_SQUARE_M = 0.006
_SUNK_NOISES = 0.5  # where most anchors lie this far in front of the readings, a thin object has gone
_SUNK_SHARE = 0.5
_FIRM_PIXELS = 4  # of nine; a reading with less company is a stray on an outline, and would not be seen again


class Evidence(NamedTuple):
    """Shares of each track's anchors. The remainder is outside the image or has no reading."""

    intact: np.ndarray  # (tracks, labels): the surface is still there, on a pixel of this label
    covered: np.ndarray  # (tracks, labels): a pixel of this label is nearer
    vacated: np.ndarray  # (tracks,): the camera sees past them


@kernel
def sample_anchors(instances: np.ndarray, label_of_id: np.ndarray, count: int, metres: np.ndarray,
                   rays: np.ndarray) -> np.ndarray:  # fmt: skip
    """(count, ANCHORS, 3) points spread over each label's pixels."""
    height, width = instances.shape
    stride = sampling_stride(instances)
    totals = np.zeros(count + 1, np.int64)
    for row in range(0, height, stride):
        for column in range(0, width, stride):
            if instances[row, column]:
                totals[label_of_id[instances[row, column]]] += 1
    anchors = np.full((count, ANCHORS, 3), np.nan)
    passed, taken, due = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    for row in range(0, height, stride):
        for column in range(0, width, stride):
            label = label_of_id[instances[row, column]]
            if label == count:
                continue
            if passed[label] >= due[label] and taken[label] < ANCHORS and _is_firm(metres, row, column):
                z, slot = metres[row, column], taken[label]
                anchors[label, slot, 0] = rays[0, row, column] * z
                anchors[label, slot, 1] = rays[1, row, column] * z
                anchors[label, slot, 2] = z
                taken[label] = slot = slot + 1
                due[label] = int((slot + slot * _GOLDEN_RATIO % 1) * totals[label] / ANCHORS)
            passed[label] += 1
    return anchors


def look_for(anchors: np.ndarray, metres: np.ndarray, camera: Camera, instances: np.ndarray,
             label_of_id: np.ndarray, count: int) -> Evidence:  # fmt: skip
    """Judge (tracks, ANCHORS, 3) points in the optical frame. Label `count` is that of pixels without a cuboid."""
    points = anchors.reshape(-1, 3)
    # Far outside the view, a lens polynomial folds points back into the image.
    widest = np.abs(camera.rays(metres.shape)[:, :: max(1, len(metres) - 1)]).max()
    in_front = np.hypot(points[:, 0], points[:, 1]) < 2 * widest * points[:, 2]
    pixels = np.full((len(points), 2), -1.0)
    pixels[in_front] = camera.project(points[in_front])
    return Evidence(*_judge(anchors, pixels.reshape(-1, ANCHORS, 2), metres, instances, label_of_id, count))


@kernel
def _judge(anchors: np.ndarray, pixels: np.ndarray, metres: np.ndarray, instances: np.ndarray,
           label_of_id: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    height, width = metres.shape
    intact, covered = np.zeros((len(anchors), count + 1)), np.zeros((len(anchors), count + 1))
    vacated = np.zeros(len(anchors))
    for track in range(len(anchors)):
        total = sunk = 0
        for anchor in range(ANCHORS):
            z, u, v = anchors[track, anchor, 2], pixels[track, anchor, 0] + 0.5, pixels[track, anchor, 1] + 0.5
            total += not np.isnan(z)
            if not (0 <= u < width and 0 <= v < height and metres[int(v), int(u)] > 0):
                continue
            row, column = int(v), int(u)
            noise = _noise(z)
            behind = metres[row, column] - z
            if abs(behind) <= noise or _agreeing(metres, row, column, z):
                intact[track, label_of_id[instances[row, column]]] += 1
                sunk += behind > _SUNK_NOISES * noise
            elif behind > 0:
                vacated[track] += 1
            else:
                covered[track, label_of_id[instances[row, column]]] += 1
        if sunk > _SUNK_SHARE * intact[track].sum():
            vacated[track] += intact[track].sum()
            intact[track] = 0
        intact[track] /= max(total, 1)
        covered[track] /= max(total, 1)
        vacated[track] = vacated[track] / total if total else 1.0
    return intact, covered, vacated


@kernel
def new_share(instances: np.ndarray, id: int, metres: np.ndarray, glimpse: np.ndarray) -> float:
    """How much of a cuboid's surface an earlier depth image, taken at `sampling_stride`, did not show."""
    stride, new, total = sampling_stride(metres), 0, 0
    for row in range(0, metres.shape[0], stride):
        for column in range(0, metres.shape[1], stride):
            if instances[row, column] == id and _is_firm(metres, row, column):
                total += 1
                new += not _agreeing(glimpse, row // stride, column // stride, np.float64(metres[row, column]))
    return new / max(total, 1)


@kernel
def sampling_stride(image: np.ndarray) -> int:
    return max(1, image.shape[1] // _SAMPLED_COLUMNS)


@kernel
def _noise(z: float) -> float:
    return _NOISE_M + _NOISE_PER_SQUARE_M * z * z


@kernel
def _is_firm(metres: np.ndarray, row: int, column: int) -> bool:
    z = metres[row, column]
    return z > 0 and _agreeing(metres, row, column, np.float64(z)) >= _FIRM_PIXELS


@kernel
def _agreeing(metres: np.ndarray, row: int, column: int, z: float) -> int:
    """How many of the nine pixels round this one have this depth: outlines waver by a pixel."""
    count = 0
    for near_row in range(max(row - 1, 0), min(row + 2, metres.shape[0])):
        for near_column in range(max(column - 1, 0), min(column + 2, metres.shape[1])):
            count += abs(metres[near_row, near_column] - z) <= _noise(z)
    return count
