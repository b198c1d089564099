"""From the bodies of a picking scene to its images."""

from collections.abc import Sequence

import numpy as np

from ..picture import Picture
from ..raycast import FAR_M
from ..view import View
from .lighting import Studio
from .meshes import join
from .pile import MeshBody
from .raster import NOTHING, rasterise
from .shading import Shader

_ROOM_M = 1.8  # a body wider than this is part of the room, and casts no shadow


def draw(bodies: Sequence[MeshBody], view: View, studio: Studio) -> Picture:
    mesh = join(*(body.mesh for body in bodies))
    owners = np.repeat(np.arange(len(bodies), dtype=np.int32), [len(body.mesh.faces) for body in bodies])
    shader, shape = Shader(mesh, view, studio), view.size[::-1]
    clear = shader.finishes["opacity"][mesh.face_finishes] < 1
    # Faces that are left out of a pass collapse to a point, so that all keep their numbers.
    opaque = mesh.faces * ~clear[:, None]
    depth, nearest = np.full(shape, FAR_M, np.float32), np.full(shape, NOTHING, np.int32)
    covered = rasterise(shader.pixels, opaque, depth, nearest)
    casting = np.array([body.box.size.max() < _ROOM_M for body in bodies])[owners] & ~clear
    light = studio.light(mesh.vertices, mesh.faces[casting], depth, view)
    image = np.zeros((*shape, 3), np.float32)
    shader.paint(image, nearest, light)
    behind_glass, glass = depth, np.zeros(shape, bool)
    if clear.any():
        depth, front = depth.copy(), np.full(shape, NOTHING, np.int32)
        covered += rasterise(shader.pixels, mesh.faces * clear[:, None], depth, front)
        shader.paint(image, front, light)
        glass = front != NOTHING
        nearest = np.where(glass, front, nearest)
    seen = np.append(owners.astype(np.intp), NOTHING).take(nearest)
    pixels = np.bincount(seen.ravel() + 1, minlength=len(bodies) + 1)[1:]
    outlines = np.bincount(owners, covered) / 2  # a ray enters a body and leaves it
    dropout = np.append(shader.finishes["dropout"][mesh.face_finishes], np.float32(0)).take(nearest)
    return Picture(
        studio.expose(image),
        depth,
        seen,
        pixels / seen.size,
        pixels / np.maximum(outlines, 1),
        dropout,
        glass,
        behind_glass,
    )
