"""What tells one series from another, and the sample of whole series on which formulas are sought."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.rows import FormulaRows, RowReader
from audit.checks.leakage.formulas.series import time_order
from audit.checks.leakage.row_hashes import value_hashes
from audit.dataset.data import EvaluationData
from audit.dataset.entities import order_in_time
from audit.engine.local import Partitioned, concatenate
from audit.stats.arrays import Array, splitmix64

_ROWS, _MOST_ROWS = 6_000, 40_000
_RARE_CASES = 60  # that the sample should hold, of the classes other than the commonest
_MOST_CELLS = 10_000_000


@dataclass(frozen=True)
class SeriesKey:
    """The entity; else a column with one row for each of its values and times; else nothing, for a single series."""

    by_entity: bool
    column: str | None = None

    @classmethod
    def of(cls, sample: EvaluationData, reader: RowReader) -> Self:
        assert sample.time is not None
        if reader.dataset.spec.dataset.entity:
            return cls(by_entity=True)
        times, distinct = pd.factorize(sample.time.first, use_na_sentinel=False)
        if len(distinct) > 0.9 * len(sample):
            return cls(by_entity=False)
        sizes = {}
        for name, column in sample.features.items():
            if isinstance(column, pd.Categorical) or (column[:100] % 1 == 0).all():
                codes, levels = pd.factorize(value_hashes(column))
                if len(pd.unique(codes * len(distinct) + times)) >= 0.999 * len(sample) > 2 * len(levels):
                    sizes[name] = len(levels)
        return cls(by_entity=False, column=min(sizes, key=sizes.__getitem__, default=None))

    def keys(self, data: EvaluationData) -> Array:
        if self.column:
            return splitmix64(value_hashes(data.features[self.column]))
        return data.entity if self.by_entity else np.zeros(len(data), np.uint64)

    def read(self, data: EvaluationData, features: list[str], reader: RowReader) -> FormulaRows:
        return reader.read(data, self.keys(data), features)


@dataclass(frozen=True, eq=False)
class _FirstRows:
    """The first rows by series and then by time. Adding two keeps the first of both."""

    rows: FormulaRows
    most: int

    def __add__(self, other: "_FirstRows") -> "_FirstRows":
        rows = concatenate([self.rows, other.rows])
        return _FirstRows(rows.take(time_order(rows)[: self.most]), self.most)


def sample_series(
    rows: Partitioned[EvaluationData], key: SeriesKey, features: list[str], reader: RowReader
) -> FormulaRows:
    """Draw whole series in the order of their hashes, and the start of the next. A rare outcome gets more rows."""
    by_class = reader.dataset.summary.rows.sum(0)
    rare_share = 1 - by_class.max() / by_class.sum()
    wanted = _RARE_CASES / rare_share if rare_share else 0
    most = int(np.clip(min(wanted, _MOST_CELLS / len(features)), _ROWS, _MOST_ROWS))
    return rows.sum(partial(_first_rows, key=key, features=features, reader=reader, most=most)).rows


def _first_rows(data: EvaluationData, key: SeriesKey, features: list[str], reader: RowReader, most: int) -> _FirstRows:
    assert data.time is not None
    keys, times = key.keys(data), data.time.first
    leading = keys if key.by_entity or key.column else times
    # Only a few rows are sorted, and have their features read.
    last = np.partition(leading, most)[most] if len(data) > most else np.nan
    chosen = np.flatnonzero(~(leading > last))
    order = order_in_time(keys[chosen], times[chosen], data.row[chosen])
    return _FirstRows(key.read(data.take(chosen[order[:most]]), features, reader), most)
