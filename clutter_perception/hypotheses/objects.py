"""Object hypotheses: groups of patches, their boxes and their features."""

from dataclasses import dataclass, replace

import numpy as np

from ..features import Table
from ..geometry.boxes import Boxes
from .groups import Groups


@dataclass(frozen=True, eq=False)
class Hypotheses:
    groups: Groups
    table: Table  # the features so far, one row per group
    seen: Boxes  # around what is seen
    boxes: Boxes  # the same, completed

    def __len__(self) -> int:
        return len(self.boxes)

    def subset(self, chosen: np.ndarray) -> "Hypotheses":
        table = {name: column[chosen] for name, column in self.table.items()}
        return Hypotheses(self.groups.subset(chosen), table, self.seen[chosen], self.boxes[chosen])

    def with_features(self, features: Table) -> "Hypotheses":
        return replace(self, table=self.table | features)
