"""The figures for picking scenes, whose masks cover a judged area and leave the rest unlabelled."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ..errors import ClutterError
from ..frame import STRUCTURE, UNLABELLED, Frame, to_metres
from ..geometry.cuboid import to_boxes
from ..scene import Scene
from .counting import outline_fill, owner_image
from .metrics import summarise
from .tally import MIN_INSTANCE_F, OUTLINE_STEP_PX, TABLE_SHARE, Tally

UNMEASURED_KIND = "glass"  # no cuboid is asked for there, so it stays out of `all`
_FEWEST_PIXELS = 150  # an object with fewer readings is not asked for
_RIM = np.ones((15, 15), np.uint8)  # colour and depth differ by a few pixels, so support this near is not judged
_LOST_SHARE = 0.25


def match_objects(frame: Frame, scene: Scene) -> dict[int, int]:
    """The id of the cuboid that matches each object that was found."""
    return _Masks(frame, scene).matches


class _Masks:
    """An owner is 1 + an index into `objects`, or 0 for none."""

    def __init__(self, frame: Frame, scene: Scene) -> None:
        if frame.instances is None or frame.regions is None:
            raise ClutterError(f"frame {frame.name}: the picking figures need instances/ and regions/")
        self.truth, self.metres, self.rays = (
            frame.instances,
            to_metres(frame.depth),
            frame.camera.rays(frame.depth.shape),
        )
        near_object = cv2.dilate((self.truth > 0).view(np.uint8), _RIM) > 0
        self.support = (frame.regions == STRUCTURE) & (self.metres > 0) & ~near_object

        # A cuboid that is the table or the bin itself warns of nothing that lies on it or in it.
        self.objects = [cuboid for cuboid in scene.cuboids if cuboid.kind == "object"]
        of_support = np.bincount(self._owners(scene)[self.support], minlength=len(self.objects) + 1)[1:]
        most = max(TABLE_SHARE * np.count_nonzero(self.support), 1)
        self.objects = [cuboid for cuboid, pixels in zip(self.objects, of_support, strict=True) if pixels < most]
        self.owners = self._owners(scene)

        judged, shape = (
            (frame.regions != UNLABELLED) & (self.metres > 0),
            (int(self.truth.max()) + 1, len(self.objects) + 1),
        )
        pairs = np.ravel_multi_index((self.truth[judged], self.owners[judged]), shape)
        shared = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
        self.real, self.judged, self.shared = shared[1:].sum(axis=1), shared[:, 1:].sum(axis=0), shared[1:, 1:]
        self.owned = np.bincount(self.owners.ravel(), minlength=shape[1])[1:]
        f = 2 * self.shared / np.maximum(self.real[:, None] + self.owned, 1)
        self.assigned = linear_sum_assignment(f, maximize=True)
        self.matches = {
            int(row) + 1: self.objects[column].id
            for row, column in zip(*self.assigned, strict=True)
            if f[row, column] >= MIN_INSTANCE_F
        }

    def _owners(self, scene: Scene) -> np.ndarray:
        owner_of_id = np.zeros(np.iinfo(np.uint16).max + 1, np.int32)
        owner_of_id[[cuboid.id for cuboid in self.objects]] = 1 + np.arange(len(self.objects))
        return owner_image(scene.instances, owner_of_id, to_boxes(self.objects).records, self.rays, self.metres)


def tally_picking(frame: Frame, scene: Scene) -> Tally:
    masks, tally = _Masks(frame, scene), Tally()
    warned = (masks.owners > 0) | scene.clutter | scene.unknown
    pixels, warned_pixels = np.bincount(masks.truth.ravel())[1:], np.bincount(masks.truth.ravel(), warned.ravel())[1:]
    boxes = dict(zip((cuboid.id for cuboid in masks.objects), to_boxes(masks.objects).records, strict=True))
    in_judged_area = [
        cuboid.id for cuboid, mostly in zip(masks.objects, 2 * masks.judged > masks.owned, strict=True) if mostly
    ]
    tally.samples = {
        "objects_found": [row + 1 in masks.matches for row in np.flatnonzero(masks.real >= _FEWEST_PIXELS)],
        "cuboids_right": [id in masks.matches.values() for id in in_judged_area],
        "objects_lost": (warned_pixels < _LOST_SHARE * pixels)[pixels > 0].tolist(),
        "box_fill": [
            outline_fill(boxes[id], masks.truth == instance, masks.rays, masks.metres, OUTLINE_STEP_PX)
            for instance, id in masks.matches.items()
        ],
        "structures_per_frame": [sum(cuboid.kind == "structure" for cuboid in scene.cuboids)],
    }
    tally.add_share("overlap_f", 2 * masks.shared[masks.assigned].sum(), masks.real.sum() + masks.judged.sum())
    tally.add_share("support_flagged", warned[masks.support].sum(), masks.support.sum())
    return tally


def summarise_kinds(tallies: Mapping[str, Sequence[Tally]]) -> dict[str, dict[str, float]]:
    """The figures of each kind of scene, and of `all` together."""
    pooled = [tally for kind, each in tallies.items() if kind != UNMEASURED_KIND for tally in each]
    return {kind: summarise(each) for kind, each in {**tallies, "all": pooled}.items() if each}
