"""A frame's CRF with its loss, for the structured SVM, and the cuboids that it then chooses, for their scores."""

import numpy as np

from ..config import Config
from ..crf.inference import Solver
from ..crf.potentials import CELLS_PER_UNIT, EVEN_CLUTTER, build_crf
from ..frame import CLUTTER, OBJECT, STRUCTURE
from ..geometry.overlap import MATCH_IOU
from ..hypotheses.context import classify, describe_context
from ..hypotheses.refinement import describe_chosen, refine
from ..hypotheses.structure import propose_slabs
from .lessons import Rows, Trees, true_merit
from .samples import Sample
from .ssvm import Example

_EVEN_OVERLAP = 0.18  # a cuboid of more merit is better kept than left out
_REGION_LOSS = 0.45  # per unit of mislabelled area, against a cuboid's overlap


def example(sample: Sample, trees: Trees, config: Config) -> Example:
    """The loss is the paper's 1 - IoU, shifted so that a miss costs too, plus a Hamming loss on the regions."""
    surfaces, objects, labels = sample.surfaces, sample.objects, sample.labels
    patches = classify(describe_context(surfaces, sample.patches, sample.same, objects), trees["context"])
    slabs = propose_slabs(surfaces, sample.room.axes, patches["structure"])
    crf = build_crf(surfaces.patches, patches, objects, slabs, config.crf)
    cuboid_loss = np.append(_EVEN_OVERLAP - true_merit(sample), np.zeros(len(slabs.boxes)))  # slabs are latent
    ordered = labels.kinds[:, STRUCTURE] + labels.kinds[:, OBJECT]
    patch_loss = (1 - EVEN_CLUTTER) * labels.kinds[:, CLUTTER] - EVEN_CLUTTER * ordered
    return Example(crf.problem, cuboid_loss, np.bincount(crf.region, patch_loss) * _REGION_LOSS / CELLS_PER_UNIT)


def score(sample: Sample, trees: Trees, config: Config, weights: np.ndarray) -> Rows | None:
    """Whether each chosen cuboid is a match, where the annotation can tell. Its good rivals teach that too."""
    objects, labels = sample.objects, sample.labels
    if not len(labels.boxes):
        return None
    chosen = Solver().solve(example(sample, trees, config).problem, weights, config.crf)[0].active[: len(objects.boxes)]
    worth = np.where(chosen, 1, objects.table["merit"].clip(0, 1) / (1 + 3 * sample.rendered))
    described = describe_chosen(sample.surfaces, sample.room, sample.patches, objects, np.arange(len(chosen)))
    refined = refine(described, trees["refinement"], config.hypotheses)
    matched = labels.best_iou(refined.boxes) >= MATCH_IOU
    told = matched | labels.judged(refined.boxes, sample.surfaces.patches.centre)
    return Rows(refined.table | {"chosen": chosen}, matched[None], told * worth)
