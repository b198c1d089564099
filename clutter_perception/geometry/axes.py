"""The room's three axes, from the normals of its faces. Any of several directions may be up."""

import math

import numpy as np

from ..compiled import int64, kernel
from ..features import Table, named
from .box_kernels import dot
from .planes import complete_frame, cross, normalise, turn

_MODES = 4
_MODE_COSINE = math.cos(math.radians(15))
_ALIGNED_SINE = math.sin(math.radians(12))
_SETTLING_SINES = (0.2, 0.1, 0.05)  # only ever closer faces count as a direction settles
_SETTLING_STEPS, _SETTLED_RADIANS = 20, 1e-4
_UP_NAMES = (
    "facing",
    "opposed",
    "perpendicular",
    "orthogonal_walls",
    "facing_faces",
    "opposed_faces",
    "drop",
    "rise",
    "largest_drop",
    "largest_share",
    "below_largest",
    "resting",
    "facing_lightness",
    "facing_depth",
    "view_along",
)
_DISTINCT_COSINE = 0.8
_BELOW, _RESTING = -0.05, (0.02, 0.25)  # heights over the largest level face, as shares of the depth


@kernel
def _settle(direction: np.ndarray, normal: np.ndarray, weight: np.ndarray) -> None:
    """Turn a direction until the faces that are nearly parallel or perpendicular to it are so."""
    for limit in _SETTLING_SINES:
        for _ in range(_SETTLING_STEPS):
            x, y, z, total = 0.0, 0.0, 0.0, 1e-9
            for i in range(len(weight)):
                along = dot(normal[i], direction)
                parallel = abs(along) > math.sqrt(0.5)
                sine_squared = 1 - along * along if parallel else along * along
                if sine_squared < 4 * limit * limit:
                    vote = weight[i] * (1 - sine_squared / (4 * limit * limit)) ** 2
                    pull = vote * (along if parallel else -along)
                    x, y, z = x + pull * normal[i, 0], y + pull * normal[i, 1], z + pull * normal[i, 2]
                    total += vote
            direction[0] += x / total
            direction[1] += y / total
            direction[2] += z / total
            normalise(direction)
            if (x * x + y * y + z * z - (x * direction[0] + y * direction[1] + z * direction[2]) ** 2) < (
                _SETTLED_RADIANS * total
            ) ** 2:
                break


@kernel
def _candidates(normal: np.ndarray, weight: np.ndarray) -> np.ndarray:
    found, count, left = np.zeros((2 * (_MODES + 4), 3)), 0, weight.copy()
    while count < _MODES:
        best, most = 0, 0.0
        for i in range(len(left)):
            mass = 0.0
            for j in range(len(left) if left[i] > 0 else 0):
                mass += left[j] * (abs(dot(normal[i], normal[j])) > _MODE_COSINE)
            if mass + left[i] > most:
                best, most = i, mass + left[i]
        if most == 0:
            break
        for j in range(len(left)):
            left[j] *= abs(dot(normal[best], normal[j])) <= _MODE_COSINE
        for c in range(3):
            found[count, c] = normal[best, c]
        count += 1
    modes = count
    for a, b in ((0, 1), (0, 2), (1, 2)):  # walls alone still tell where up is
        if b < modes and abs(dot(found[a], found[b])) < _DISTINCT_COSINE:
            cross(found[a], found[b], found[count])
            count += 1
    for c in range(3):  # a single wall leaves only the image's own up
        found[count, c] = found[0, 1] * found[0, c] - (c == 1) + 1e-6 * (c == 2)
    count += 1
    for i in range(count):
        normalise(found[i])
        _settle(found[i], normal, weight)
        for c in range(3):
            found[count + i, c] = -found[i, c]
    return found[: 2 * count]


@kernel
def room_axes(up: np.ndarray, normal: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, float]:
    """(3, 3) rows x, y and up, with x and y along the upright faces, and the weight that agrees with them."""
    axes = np.empty((3, 3))
    for c in range(3):
        axes[2, c] = up[c]
    complete_frame(axes)
    agreement = 0.0
    for sharpness in (0, 4, 16):
        mean = 0j
        for i in range(len(weight)):
            quadrupled = (complex(dot(normal[i], axes[0]), dot(normal[i], axes[1])) ** 2) ** 2
            mean += weight[i] * quadrupled * math.exp(sharpness * (quadrupled.real - 1) / 2)
        turn(axes, int64(2), math.atan2(mean.imag, mean.real) / 4)
        agreement = abs(mean)
    return axes, agreement


@kernel
def _describe(
    candidates: np.ndarray, normal: np.ndarray, centre: np.ndarray, weight: np.ndarray, lightness: np.ndarray
) -> np.ndarray:
    out = np.zeros((len(_UP_NAMES), len(candidates)))
    for k in range(len(candidates)):
        up = candidates[k]
        facing, opposed, perpendicular, facing_faces, opposed_faces = 0.0, 0.0, 0.0, 0.0, 0.0
        low, high, largest, level, light, depth, view = 1e9, -1e9, 0.0, -1e3, 0.0, 0.0, 0.0
        for i in range(len(weight)):
            along, height = dot(normal[i], up), dot(centre[i], up)
            low, high = min(low, height), max(high, height)
            view += weight[i] * height / math.sqrt(dot(centre[i], centre[i]))
            if along > _MODE_COSINE:
                facing, facing_faces = facing + weight[i], facing_faces + 1
                light, depth = light + weight[i] * lightness[i], depth + weight[i] * centre[i, 2]
                if weight[i] > largest:
                    largest, level = weight[i], height
            elif along < -_MODE_COSINE:
                opposed, opposed_faces = opposed + weight[i], opposed_faces + 1
            elif abs(along) < _ALIGNED_SINE:
                perpendicular += weight[i]
        below, resting = 0.0, 0.0
        for i in range(len(weight)):
            above = (dot(centre[i], up) - level) / centre[i, 2]
            below += weight[i] * (above < _BELOW)
            resting += weight[i] * (_RESTING[0] < above < _RESTING[1])
        walls, faces = room_axes(up, normal, weight)[1], len(weight) + 1.0
        values = (
            facing,
            opposed,
            perpendicular,
            walls,
            facing_faces / faces,
            opposed_faces / faces,
            -low,
            high,
            -level,
            largest,
            below,
            resting,
            light / (facing + 1e-9),
            depth / (facing + 1e-9),
            view,
        )
        for column in range(len(values)):
            out[column, k] = values[column]
    return out


def up_candidates(
    normal: np.ndarray, centre: np.ndarray, weight: np.ndarray, lightness: np.ndarray, suggested: np.ndarray
) -> tuple[np.ndarray, Table]:
    """(N, 3) directions that may be up, and their features. The faces' weights sum to 1."""
    candidates = np.vstack([_candidates(normal, weight), suggested])
    table = named(_UP_NAMES, _describe(candidates, normal, centre, weight, lightness))
    aligned = table["facing"] + table["opposed"] + table["perpendicular"]
    table["less_aligned"] = aligned.max() - aligned
    table["less_facing"] = table["facing"].max() - table["facing"]
    return candidates, table | pose_features(candidates)


def pose_features(candidates: np.ndarray) -> Table:
    """The only features that change when the camera rolls."""
    x, y, z = candidates.T
    return {"pitch": z, "roll": np.abs(np.arctan2(x, -y)), "image_up": -y}
