"""From the CRF's labelling to what users get: measured cuboids, their scores, and the two images."""

import numpy as np

from .config import Config, DepthConfig
from .crf.potentials import Crf
from .crf.problem import Labelling
from .features import Table
from .geometry.boxes import CENTER, HALF
from .geometry.camera import Camera
from .geometry.cuboid import Cuboid, Kind, cuboids_from
from .hypotheses.objects import Hypotheses
from .hypotheses.structure import Slabs
from .measuring.last_fit import measure
from .model.trees import Ensemble
from .ownership import CLUTTERED, UNREAD, paint, patch_owners
from .scene import Scene
from .surfaces.room import Room
from .surfaces.segmentation import Surfaces
from .surfaces.supports import FACE

_FURNITURE_TOP_M2, _FIRM_CELLS = 0.12, 200


def assemble(metres: np.ndarray, camera: Camera, surfaces: Surfaces, room: Room, patches: Table, objects: Hypotheses,
             slabs: Slabs, crf: Crf, labelling: Labelling, score: Ensemble,
             config: Config) -> tuple[list[Cuboid], np.ndarray, np.ndarray]:  # fmt: skip
    """The cuboids, objects first and best first; the clutter mask; and the instance image.

    `objects` are those that the labelling chose, in its order.
    """
    count, grid, rays = len(objects.boxes), surfaces.grid, camera.rays(metres.shape)
    bounding = labelling.active[len(labelling.active) - len(slabs.boxes) :]
    scores = np.concatenate([score(objects.table | {"chosen": np.ones(count)})[0], slabs.score[bounding]])
    order = np.lexsort((-scores, np.arange(len(scores)) >= count))
    chosen, relation = order[:count], crf.relation[labelling.active][order]
    proposed = np.concatenate([objects.boxes, slabs.boxes[bounding]])[order]
    owner = patch_owners(relation, proposed[:, HALF].prod(axis=1), count, patches["structure"],
                         labelling.ordered[crf.region])  # fmt: skip
    cells = np.append(owner, UNREAD).astype(np.int16).take(surfaces.labels)
    measured = measure(objects.boxes[chosen], objects.seen[chosen], objects.table["on_faces"][chosen], cells, grid,
                       metres, rays, _firm_levels(surfaces, room, patches), room.axes)  # fmt: skip
    boxes = np.concatenate([measured, proposed[count:]])

    # A cuboid that is refused for its size, or that owns nothing, is dropped. What it owned is clutter.
    longest = 2 * boxes[:, HALF].max(axis=1)
    kept = (order >= count) | ((longest >= config.objects.min_size) & (longest <= config.objects.max_size))
    kept &= np.bincount(owner[owner >= 0], minlength=len(order)).astype(bool) | (not config.crf.cuboid_pairs)
    renumbered = np.concatenate([np.where(kept, np.cumsum(kept) - 1, CLUTTERED), np.arange(UNREAD, 0)]).astype(np.int16)
    order, boxes = order[kept], boxes[kept]
    clutter, instances = paint(metres, rays, config.depth, grid, renumbered.take(cells), boxes, config.crf.coupling)
    return _cuboids(boxes, scores[order], int(np.sum(order < count)), room.axes[2]), clutter, instances


def _firm_levels(surfaces: Surfaces, room: Room, patches: Table) -> np.ndarray:
    """The level faces of structure and furniture. A small object supports another through its measured box."""
    faces = surfaces.faces
    structure = np.bincount(surfaces.face, surfaces.patches.cells * patches["structure"]) / faces.cells
    firm = (structure > 0.5) | (np.bincount(surfaces.face, patches["area"]) > _FURNITURE_TOP_M2)
    firm &= faces.cells >= _FIRM_CELLS
    return room.supports[firm[room.supports[:, FACE].astype(int)]]


def featureless_scene(metres: np.ndarray, depth: DepthConfig, up: np.ndarray | None) -> Scene:
    clutter = (metres > 0) & (metres >= depth.min) & (metres <= depth.max)
    return Scene([], clutter, np.zeros(metres.shape, np.uint16), Scene.up if up is None else tuple(up.tolist()))


def _cuboids(boxes: np.ndarray, scores: np.ndarray, objects: int, up: np.ndarray) -> list[Cuboid]:
    """Named as users expect: z is the side nearest to up and points up, and x is the longer of the other two."""
    rank = boxes[:, HALF].copy()
    rank[np.arange(len(boxes)), np.abs(boxes[:, :3] @ up).argmax(axis=1)] = -1
    order = np.argsort(-rank, axis=1, kind="stable")
    x, _, z = np.take_along_axis(boxes, order[:, :, None], axis=1).transpose(1, 0, 2)
    x, z = np.where(x[:, :1] < 0, -x, x), np.where((z @ up)[:, None] < 0, -z, z)
    halves = np.take_along_axis(boxes[:, HALF], order, axis=1)
    kinds: list[Kind] = ["object" if index < objects else "structure" for index in range(len(boxes))]
    labels = zip(range(1, len(boxes) + 1), kinds, scores.tolist(), strict=True)
    return cuboids_from(labels, np.stack([x, np.cross(z, x), z, boxes[:, CENTER], halves], axis=1))
