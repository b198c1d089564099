"""The colour of each pixel of a mesh: textures, diffuse light, highlights and reflections."""

import math

import numpy as np

from ....compiled import kernel
from ..fields import MEDIUM, WRAP, noise_tiles
from ..view import View
from .finishes import FINISH_RECORD, FLAT, WRAPPED
from .lighting import LAMPS, Studio
from .meshes import Mesh
from .patterns import LEVELS, VARIANTS, pattern_tiles
from .raster import NOTHING, edge_function

_CREASE_COSINE = 0.8  # a vertex normal further than this from its face's lies on a sharp edge
_FIRST_PRINT, _PRINTS = VARIANTS["print"].start, len(VARIANTS["print"])
Vector = tuple[float, float, float]


class Shader:
    """Paints the faces of one mesh, as one camera sees them."""

    def __init__(self, mesh: Mesh, view: View, studio: Studio) -> None:
        points = view.to_optical(mesh.vertices)
        self.pixels = points @ view.camera.matrix.T  # homogeneous
        self.finishes = np.array(list(mesh.finishes), FINISH_RECORD)
        self._geometry = points, self.pixels, _vertex_normals(points, mesh.faces), mesh.texture, mesh.faces
        self._looks = mesh.face_finishes, self.finishes, pattern_tiles(), studio.photos, noise_tiles()[MEDIUM]
        self._lamps, self._focal = np.ascontiguousarray(studio.lamps[:, 2] @ view.rotation), float(view.camera.fx)

    def paint(self, image: np.ndarray, nearest: np.ndarray, light: np.ndarray) -> None:
        """Paint the faces in `nearest` over the (H, W, 3) float32 `image`, which shows through those of glass."""
        _paint(image, nearest, light, self._geometry, self._looks, self._lamps, self._focal)


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _unit(a: Vector) -> Vector:
    scale = 1 / math.sqrt(_dot(a, a) + 1e-30)
    return a[0] * scale, a[1] * scale, a[2] * scale


@kernel
def _area_vector(p: np.ndarray, i: int, j: int, k: int) -> Vector:
    ax, ay, az = p[j, 0] - p[i, 0], p[j, 1] - p[i, 1], p[j, 2] - p[i, 2]
    bx, by, bz = p[k, 0] - p[i, 0], p[k, 1] - p[i, 1], p[k, 2] - p[i, 2]
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


@kernel
def _mix(a: Vector, b: Vector, c: Vector, weights: Vector) -> Vector:
    return _dot((a[0], b[0], c[0]), weights), _dot((a[1], b[1], c[1]), weights), _dot((a[2], b[2], c[2]), weights)


@kernel
def _row(rows: np.ndarray, i: int) -> Vector:
    return rows[i, 0], rows[i, 1], rows[i, 2]


@kernel
def _vertex_normals(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Weighted by area, which keeps broad faces flat and rounds their bevels. Not of unit length."""
    normals = np.zeros_like(points)
    for face in range(len(faces)):
        area = _area_vector(points, faces[face, 0], faces[face, 1], faces[face, 2])
        for corner in range(3):
            for axis in range(3):
                normals[faces[face, corner], axis] += area[axis]
    return normals


@kernel
def _smooth_or_flat(normal: Vector, flat: Vector) -> Vector:
    normal = _unit(normal)
    return normal if _dot(normal, flat) > _CREASE_COSINE else flat


@kernel
def _sample(tiles: np.ndarray, tile: int, u: float, v: float, footprint: float) -> tuple[float, float, float, float]:
    """Four channels from 0 to 1, interpolated. `footprint` is a pixel's width in tiles."""
    side, top, left = tiles.shape[1], 0, 0
    for _ in range(LEVELS - 1):
        if footprint * side < 1.4:
            break
        side >>= 1
        top, left = side, tiles.shape[1]
    x, y = (u + 1024) * side - 0.5, (v + 1024) * side - 0.5
    column, row = int(x), int(y)
    across, down = x - column, y - row
    x0, x1 = np.uint64(left + (column & (side - 1))), np.uint64(left + ((column + 1) & (side - 1)))
    y0, y1 = np.uint64(top + (row & (side - 1))), np.uint64(top + ((row + 1) & (side - 1)))
    a, b, c, d = (1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down
    t = np.uint64(tile)
    return (
        (a * tiles[t, y0, x0, 0] + b * tiles[t, y0, x1, 0] + c * tiles[t, y1, x0, 0] + d * tiles[t, y1, x1, 0]) / 255,
        (a * tiles[t, y0, x0, 1] + b * tiles[t, y0, x1, 1] + c * tiles[t, y1, x0, 1] + d * tiles[t, y1, x1, 1]) / 255,
        (a * tiles[t, y0, x0, 2] + b * tiles[t, y0, x1, 2] + c * tiles[t, y1, x0, 2] + d * tiles[t, y1, x1, 2]) / 255,
        (a * tiles[t, y0, x0, 3] + b * tiles[t, y0, x1, 3] + c * tiles[t, y1, x0, 3] + d * tiles[t, y1, x1, 3]) / 255,
    )


@kernel
def _paint(
    image: np.ndarray,
    nearest: np.ndarray,
    light: np.ndarray,
    geometry: tuple,
    looks: tuple,
    lamps: np.ndarray,
    focal: float,
) -> None:
    points, pixels, normals, texture, faces = geometry
    face_finishes, finishes, patterns, photos, bumps = looks
    width = nearest.shape[1]
    for row in range(len(nearest)):
        end = 0
        while end < width:  # a run of pixels on one face shares most of the work
            start, face = end, nearest[row, end]
            while end < width and nearest[row, end] == face:
                end += 1
            if face == NOTHING:
                continue
            i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
            finish = finishes[face_finishes[face]]
            edges = edge_function(pixels, j, k), edge_function(pixels, k, i), edge_function(pixels, i, j)
            area, unfolded = _area_vector(points, i, j, k), _area_vector(texture, i, j, k)
            flat = _unit(area)
            outwards = -1.0 if _dot(flat, _row(points, i)) > 0 else 1.0
            first, second = _smooth_or_flat(_row(normals, i), flat), _smooth_or_flat(_row(normals, j), flat)
            third = _smooth_or_flat(_row(normals, k), flat)
            tiles_per_m = math.sqrt(math.sqrt(_dot(unfolded, unfolded) / (_dot(area, area) + 1e-30)))
            x, y, z = abs(unfolded[0]), abs(unfolded[1]), abs(unfolded[2])
            axis = 2 if finish.mapping == FLAT or z >= max(x, y) else 0 if x > y or finish.mapping == WRAPPED else 1
            pattern, base = finish.pattern, axis if finish.varies > 1 else 0
            if finish.varies:
                pattern = _FIRST_PRINT + (pattern - _FIRST_PRINT + axis) % _PRINTS
            for column in range(start, end):
                pixel = (float(column), float(row), 1.0)
                a, b, c = _dot(edges[0], pixel), _dot(edges[1], pixel), _dot(edges[2], pixel)
                scale = 1 / (a + b + c)
                weights = a * scale, b * scale, c * scale
                point = _mix(_row(points, i), _row(points, j), _row(points, k), weights)
                x, y, z = _mix(_row(texture, i), _row(texture, j), _row(texture, k), weights)
                u, v = y if axis == 0 else x, y if axis == 2 else -z
                if finish.mapping == WRAPPED and axis == 0:
                    u = math.atan2(y - 0.5, x - 0.5) / math.pi

                nx, ny, nz = _mix(first, second, third, weights)
                if finish.bump:
                    across, down = int(u * 110 + 4096) & WRAP, int(v * 110 + 4096) & WRAP
                    nx += 0.4 * finish.bump * bumps[down, across]
                    ny += 0.4 * finish.bump * bumps[across, down ^ 256]
                normal, sight = _unit((nx * outwards, ny * outwards, nz * outwards)), _unit(point)
                facing = min(max(-_dot(normal, sight), 0.0), 1.0)
                mirrored = _mix(sight, normal, normal, (1.0, 2 * facing, 0.0))
                diffuse, shine = light[row, column, LAMPS] * (0.85 + 0.15 * _dot(normal, _row(lamps, 1))), 0.0
                for lamp in range(LAMPS):
                    diffuse += light[row, column, lamp] * max(_dot(normal, _row(lamps, lamp)), 0.0)
                    aim = max(_dot(mirrored, _row(lamps, lamp)), 0.0) ** 8
                    shine += light[row, column, lamp] * (0.06 * aim + 1.1 * finish.gloss * (aim**4) ** 3)
                grazing = (1 - facing) ** 3
                shine *= finish.gloss * (1.0 if finish.repeat < 0.15 or finish.metal else 0.4)
                if finish.metal or finish.opacity < 1:
                    room = _sample(photos, 0, 0.45 * mirrored[0] + 0.5, 0.45 * mirrored[1] + 0.5, 0.01)[1]
                    diffuse *= 1 + finish.metal * (3.5 * room * room - 1)
                    shine += (finish.opacity < 1) * (0.06 + 0.8 * grazing) * room**3
                shine += 0.1 * finish.gloss * grazing * light[row, column, LAMPS]

                footprint = tiles_per_m * point[2] / (focal * math.sqrt(facing + 0.05))
                inks = _sample(patterns, pattern, u, v, footprint)
                photo = _sample(photos, finish.photo, u, v, footprint) if inks[3] > 0 else inks
                opacity = min(1.0, finish.opacity + 0.7 * grazing)
                for channel in range(3):
                    plain = finish.colours[base, channel]
                    colour = plain + inks[3] * (photo[channel] - plain)
                    for ink in range(3):
                        colour += inks[ink] * (finish.colours[(base + ink + 1) & 3, channel] - plain)
                    behind = image[row, column, channel] ** 2 * (1 - opacity) * plain  # squares are linear light
                    image[row, column, channel] = math.sqrt(opacity * colour * colour * diffuse + shine + behind)
