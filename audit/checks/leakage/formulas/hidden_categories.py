"""The categories of a leave-one-out encoding whose column is gone, recovered from the encoding's own values.

In a category of n rows whose outcomes add up to S, a row's value is (S - y) / (n - 1). Its rows therefore lie on one
falling line of the feature against the outcome.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.groupings import Grouping
from audit.checks.leakage.formulas.reproduction import Precision
from audit.checks.leakage.formulas.rows import RowReader
from audit.dataset.data import EvaluationData
from audit.engine.local import Partitioned
from audit.stats.arrays import Array, splitmix64
from audit.stats.tally import Tally

_LEAST_ROWS = 4  # on one line
_MOST_LINES = 300
_SMALL_CATEGORY = 600  # rows; larger ones are found by their slopes alone


@dataclass(frozen=True)
class HiddenCategories(Grouping):
    lines: tuple[tuple[int, float], ...] = ()  # each category's rows and total
    tolerance: float = 0.0

    def keys(self, data: EvaluationData, reader: RowReader) -> Array:
        """Hash each row's nearest line. A row that is on none makes a group of its own."""
        assert self.column
        feature, y = reader.numbers(data.features[self.column]), reader.outcomes(data)
        groups, nearest = -1 - data.row, np.full(len(data), self.tolerance)
        for number, (rows, total) in enumerate(self.lines):
            distances = np.abs(feature - (total - y) / (rows - 1))
            groups[distances <= nearest], nearest = number, np.fmin(nearest, distances)
        return splitmix64(groups)


def find_hidden_categories(
    rows: Partitioned[EvaluationData], sample: EvaluationData, reader: RowReader, name: str
) -> HiddenCategories | None:
    """Recover the categories of a feature that has the shape of such an encoding, of a quantity or of two classes."""
    feature, y = reader.numbers(sample.features[name]), reader.outcomes(sample)
    present = ~np.isnan(feature)
    feature, y = feature[present], y[present]
    if len(feature) < 2 * _LEAST_ROWS or feature.min() < y.min() or feature.max() > y.max():
        return None
    order = np.argsort(feature)
    feature, y = feature[order], y[order]
    if reader.dataset.classes:
        has_shape = reader.dataset.task.has_positive_class and _values_give_class(feature, y)
    else:
        has_shape = _falls_locally(feature, y)
    if not has_shape:
        return None
    precision = Precision.of(feature)
    tolerance = 2 * precision.exact + min(precision.rounded, 1e-4 * feature.std())
    if reader.dataset.classes:
        lines = _lines_of_classes(rows.sum(partial(_tally_values, reader=reader, name=name)), tolerance)
    else:
        lines = _lines_of_quantity(feature, y, tolerance)
    if not lines:
        return None
    largest = tuple(sorted(lines, reverse=True)[:_MOST_LINES])
    return HiddenCategories(column=name, leaves_own_out=True, lines=largest, tolerance=tolerance)


def _falls_locally(feature: Array, y: Array) -> bool:
    """Between rows with neighbouring values of an honest feature, the outcome rises as often as it falls."""
    directions = np.sign(np.diff(feature) * np.diff(y))
    return bool(directions.sum() < -5 * np.sqrt(np.count_nonzero(directions)))


def _lines_of_quantity(feature: Array, y: Array, tolerance: float) -> list[tuple[int, float]]:
    """For each size of category, look for rows that imply the same total."""
    slopes = -np.diff(y) / np.diff(feature)
    sizes, votes = np.unique(np.round(slopes[np.isfinite(slopes) & (slopes > 0)]) + 1, return_counts=True)
    voted = sizes[np.argsort(-votes, kind="stable")[:_MOST_LINES]]
    candidates = []
    for size in np.union1d(np.arange(_LEAST_ROWS, _SMALL_CATEGORY), voted[voted >= _LEAST_ROWS]):
        totals = feature * (size - 1) + y
        order = np.argsort(totals)
        starts = np.flatnonzero(np.r_[True, np.diff(totals[order]) > tolerance * (size - 1)])
        counts = np.diff(np.r_[starts, len(totals)])
        spreads = np.maximum.reduceat(y[order], starts) - np.minimum.reduceat(y[order], starts)
        # Rows with nearly the same outcome lie on lines of many slopes, so it takes a wide spread or the exact count.
        signs = [spreads > 2 * tolerance * (size - 1) ** 2, counts == size, counts >= 3 * _LEAST_ROWS]
        is_line = (counts <= size) & (np.sum(signs, 0) >= 2)
        for start, rows in zip(starts[is_line], counts[is_line], strict=True):
            members = order[start : start + rows].copy()
            candidates.append((int(size), float(np.median(totals[members])), members))
    # A part of a category also lies on lines of nearly its slope, so each row goes to the fullest line.
    lines, is_taken = [], np.zeros(len(y), bool)
    for size, total, members in sorted(candidates, key=lambda line: (-len(line[2]) / line[0], -line[0])):
        if is_taken[members].mean() < 0.5:
            is_taken[members] = True
            lines.append((size, total))
    return lines


def _values_give_class(feature: Array, y: Array) -> bool:
    """Tell whether rows that share a value nearly always share their class, though the values do not sort them."""
    is_repeat, changes = np.diff(feature) == 0, np.diff(y) != 0
    by_chance = 2 * y.mean() * (1 - y.mean()) * is_repeat.sum()
    return bool(is_repeat.mean() > 0.3 and changes[is_repeat].sum() < by_chance / 2 and changes[~is_repeat].sum() > 2)


def _tally_values(data: EvaluationData, reader: RowReader, name: str) -> Tally:
    feature, y = reader.numbers(data.features[name]), reader.outcomes(data)
    present = ~np.isnan(feature + y)
    return Tally.of(feature[present], {"negative": 1 - y[present], "positive": y[present]})


def _lines_of_classes(values: Tally, tolerance: float) -> list[tuple[int, float]]:
    """The negatives' value and number imply those of the positives, which must then be there."""
    negatives = values["negative"]
    positives = np.round(values.keys * (negatives - 1) / (1 - values.keys))
    others = negatives + positives - 1
    nearest = pd.Index(values.keys).get_indexer(pd.Index(np.nan_to_num((positives - 1) / others)), method="nearest")
    is_line = (np.abs(positives / others - values.keys) <= tolerance) & (negatives > 1) & (positives > 0)
    is_line &= np.abs((positives - 1) / others - values.keys[nearest]) <= tolerance
    is_line &= (values["positive"][nearest] == positives) & (others + 1 >= _LEAST_ROWS)
    return [(int(rows) + 1, float(total)) for rows, total in zip(others[is_line], positives[is_line], strict=True)]
