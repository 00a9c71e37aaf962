"""The outcome as a few groups, against which features and slices are counted."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from audit.dataset.loading import DatasetInfo
from audit.stats.arrays import Array, bin_of, quantile_edges
from audit.utils.wording import number

_MOST_CLASSES = 20


@dataclass(frozen=True, eq=False)
class OutcomeBins:
    """The classes, with the rarest pooled past twenty; or the deciles of a numeric target."""

    names: list[str]
    focus: int  # the bin whose share stands for the outcome: the positive class, else the commonest
    of_class: Array | None = None  # each class's bin
    edges: Array | None = None

    @classmethod
    def of(cls, dataset: DatasetInfo, sample_y: Array) -> Self:
        if not dataset.classes:
            return cls._deciles(sample_y)
        names, rows = dataset.classes.names, dataset.summary.rows.sum(0)
        kept = np.sort(np.argsort(-rows, kind="stable")[:_MOST_CLASSES])
        of_class = np.full(len(names), len(kept), np.int8)
        of_class[kept] = np.arange(len(kept))
        pooled = ["other classes"] if len(kept) < len(names) else []
        focus = 1 if dataset.task.has_positive_class else int(of_class[rows.argmax()])
        return cls([*(names[code] for code in kept), *pooled], focus, of_class)

    @classmethod
    def _deciles(cls, y: Array) -> Self:
        # With mostly one value, such as zero, everything above it is the next group.
        least, past_least = number(y.min()), np.nextafter(y.min(), np.inf)
        edges = np.unique(np.maximum(quantile_edges(y, 10), past_least))
        names = [f"of {least}" if edges[0] == past_least else f"below {number(edges[0])}"]
        for low, high in pairwise(edges):
            start = f"above {least} and" if low == past_least else f"from {number(low)} to"
            names.append(f"{start} under {number(high)}")
        last = f"above {least}" if edges[-1] == past_least else f"of {number(edges[-1])} or more"
        return cls([*names, last], focus=0, edges=edges)

    @property
    def are_ordered(self) -> bool:
        """Whether the bins are ranges of a numeric target."""
        return self.edges is not None

    def codes(self, y: Array) -> Array:
        return bin_of(self.edges, y) if self.edges is not None else np.asarray(self.of_class)[y]
