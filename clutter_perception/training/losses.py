"""A frame's CRF with its loss, for the structured SVM."""

import numpy as np

from ..analysis import Analysis
from ..crf.terms import CELLS_PER_UNIT, EVEN_CLUTTER
from ..frame import CLUTTER, OBJECT, STRUCTURE
from .labels import Labels
from .ssvm import Example
from .targets import true_merit

_EVEN_OVERLAP = 0.18  # a cuboid of more merit is better kept than left out
_REGION_LOSS = 0.45  # per unit of mislabelled area, against a cuboid's overlap


def crf_example(analysis: Analysis, labels: Labels) -> Example:
    """The loss is the paper's 1 - IoU, shifted so that a miss costs too, plus a Hamming loss on the regions."""
    crf, latent_slabs = analysis.crf, np.zeros(len(analysis.slabs.boxes))
    cuboid_loss = np.append(_EVEN_OVERLAP - true_merit(analysis.hypotheses, labels), latent_slabs)
    explained = labels.kinds[:, STRUCTURE] + labels.kinds[:, OBJECT]
    patch_loss = (1 - EVEN_CLUTTER) * labels.kinds[:, CLUTTER] - EVEN_CLUTTER * explained
    return Example(crf.problem, cuboid_loss, np.bincount(crf.region, patch_loss) * _REGION_LOSS / CELLS_PER_UNIT)
