"""From the CRF's labelling to what users get: measured cuboids, their scores, and the two images."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..config import Config
from ..crf.potentials import Crf
from ..crf.problem import Labelling
from ..features import Table
from ..geometry.boxes import Boxes
from ..geometry.cuboid import Cuboid, Kind, to_cuboids
from ..hypotheses.objects import Hypotheses
from ..hypotheses.slabs import Slabs
from ..surfaces.room import Room
from ..surfaces.segmentation import Surfaces
from ..surfaces.supports import FACE
from .claims import claim_patches, claim_pixels
from .last_fit import measure
from .ownership import CLUTTERED, UNREAD, own_pixels
from .points import Pixels

_FURNITURE_TOP_M2, _FIRM_CELLS = 0.12, 200


@dataclass(frozen=True, eq=False)
class Choice:
    """What the CRF chose: K cuboids, the objects first, and each kind best first."""

    objects: Hypotheses
    slabs: Boxes
    scores: np.ndarray  # (K,)
    relation: np.ndarray  # (K, P), see `crf.relations`
    explained: np.ndarray  # (P,) bool: the patch is not clutter

    @classmethod
    def of(cls, objects: Hypotheses, slabs: Slabs, crf: Crf, labelling: Labelling) -> "Choice":
        """`objects` are the active ones alone, with their scores."""
        count, active = len(objects), labelling.active[len(labelling.active) - len(slabs.boxes) :]
        scores = np.append(objects.table["score"], slabs.score[active])
        order = np.lexsort((-scores, np.arange(len(scores)) >= count))
        # The other features have served their purpose, and there are hundreds.
        objects = replace(objects, table={"on_faces": objects.table["on_faces"]}).subset(order[:count])
        relation = crf.relation[labelling.active][order]
        return cls(
            objects,
            slabs.boxes[active][order[count:] - count],
            scores[order],
            relation,
            labelling.explained[crf.region],
        )


def assemble(
    choice: Choice, surfaces: Surfaces, room: Room, patches: Table, pixels: Pixels, config: Config
) -> tuple[list[Cuboid], np.ndarray, np.ndarray]:
    """The cuboids, the clutter mask and the instance image."""
    count, volumes = len(choice.objects), np.append(choice.objects.boxes.volume, choice.slabs.volume)
    owner = claim_patches(choice.relation, volumes, count, patches["structure"], choice.explained)
    cells = np.append(owner, UNREAD).astype(np.int16).take(surfaces.labels)

    def claim(kept: np.ndarray) -> Callable[[], np.ndarray]:
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, CLUTTERED), np.arange(UNREAD, 0)).astype(np.int16)
        return claim_pixels(renumbered.take(cells), surfaces.grid, pixels.metres, pixels.rays)

    # A cuboid that owns nothing, or that is refused for its size, is dropped. What it owned is clutter.
    owning = np.bincount(owner[owner >= 0], minlength=len(volumes)).astype(bool) | (not config.crf.cuboid_pairs)
    if_none_is_refused = claim(owning)
    firm_room = replace(room, supports=_firm_levels(surfaces, room, patches))
    boxes = measure(choice.objects, choice.slabs, cells, surfaces.grid, pixels, firm_room)
    longest, is_slab = boxes.size.max(axis=1), np.arange(len(boxes)) >= count
    kept = owning & (is_slab | ((longest >= config.objects.min_size) & (longest <= config.objects.max_size)))
    proposed = if_none_is_refused() if np.array_equal(kept, owning) else claim(kept)()
    images = own_pixels(proposed, boxes[kept], pixels.metres, pixels.rays, config.crf.coupling)

    kinds: list[Kind] = ["structure" if slab else "object" for slab in is_slab[kept]]
    labels = zip(range(1, len(kinds) + 1), kinds, choice.scores[kept].tolist(), strict=True)
    return to_cuboids(labels, boxes[kept].upright(room.axes[2])), *images


def _firm_levels(surfaces: Surfaces, room: Room, patches: Table) -> np.ndarray:
    """The level faces of structure and furniture. A small object supports another through its measured box."""
    faces = surfaces.faces
    structure = np.bincount(surfaces.face, surfaces.patches.cells * patches["structure"]) / faces.cells
    firm = (structure > 0.5) | (np.bincount(surfaces.face, patches["area"]) > _FURNITURE_TOP_M2)
    firm &= faces.cells >= _FIRM_CELLS
    return room.supports[firm[room.supports[:, FACE].astype(int)]]
