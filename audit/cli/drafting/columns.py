"""Look at whole columns of a source that is in memory."""

import numpy as np
import pandas as pd

from audit.io.arrow import ArrowColumn
from audit.io.headers import is_saved_index
from audit.io.sources import Source
from audit.io.text import MISSING_WORDS, categories, label_key
from audit.stats.arrays import Array

_MOST_LABELS = 1_000


class ColumnReader:
    """Reads the columns of one source as categories, labels or numbers."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.names = [name for name in source.columns if not is_saved_index(name)]
        self._counts: dict[str, dict[str, int]] = {}

    def cells(self, name: str) -> ArrowColumn:
        """Return a column as it was read."""
        return self.source.partitions.sum(lambda raw: raw[name])

    def categories(self, name: str) -> pd.Categorical:
        """Read a column as categories."""
        return categories(self.cells(name))

    def texts(self, name: str) -> Array:
        """Read a column as normalised text, by which it can be compared with one of another type."""
        return np.asarray(self.categories(name))

    def counts(self, name: str) -> dict[str, int]:
        """Count the rows of each value that occurs in a column."""
        if name not in self._counts:
            counts = self.categories(name).value_counts()
            self._counts[name] = {str(value): rows for value, rows in counts.items() if rows}
        return self._counts[name]

    def labels(self, name: str) -> set[str]:
        """Normalise a column's first distinct values as class labels, without the missing-value codes."""
        return set(map(label_key, list(self.counts(name))[:_MOST_LABELS])) - MISSING_WORDS

    def numbers(self, name: str) -> Array | None:
        """Parse a column as floats. None if it is not numeric."""
        if self.source.schema.columns[name].kind != "number":
            return None
        return self.source.schema.numbers(self.cells(name), name)[0]
