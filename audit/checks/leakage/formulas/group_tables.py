"""The statistics of each group, on a partition that holds whole groups."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.groupings import Grouping
from audit.checks.leakage.formulas.rows import FormulaRows, Outcome
from audit.core.columns import Columns
from audit.stats.arrays import Array, centred, splitmix64, sum_by

Source = Outcome | str  # what a statistic is of: a form of the outcome, or another feature
_PLAIN = ("mean", "sum", "median", "max", "min", "std", "count")
_LEAST_CORRELATION = 0.8


class GroupRows:
    def __init__(self, rows: FormulaRows) -> None:
        self.rows = rows
        self.codes, keys = pd.factorize(rows.key)
        self.shape = (len(keys),)

    def statistics(self, source: Source, subset: Array | None, at: Array | slice, leave_out: bool) -> dict[str, Array]:
        """Compute the statistics of the groups of the rows `at`, from a `subset` of the rows or from all."""
        values = self.rows.features[source] if isinstance(source, str) else source.of(self.rows.y)
        if subset is not None:
            values = np.where(subset, values, np.nan)
        is_counted, codes = ~np.isnan(values), self.codes[at]
        filled = np.where(is_counted, values, 0)
        count, total, squares = (
            sum_by(self.codes, self.shape, term)[codes] - (term[at] if leave_out else 0)
            for term in (is_counted * 1.0, filled, filled**2)
        )
        variance = np.maximum(squares - total**2 / count, 0) / np.where(count > 1, count - 1, np.nan)
        found = {"count": count, "sum": np.where(count > 0, total, np.nan), "mean": total / count}
        found |= {"var": variance, "std": np.sqrt(variance)}
        if leave_out:
            return found | dict.fromkeys(("min", "max", "median"), np.full(len(count), np.nan))
        median = pd.Series(values).groupby(self.codes).median().to_numpy()
        extremes = {"min": self._extreme(np.fmin, values), "max": self._extreme(np.fmax, values), "median": median}
        return found | {name: of_groups[codes] for name, of_groups in extremes.items()}

    def _extreme(self, function: np.ufunc, values: Array) -> Array:
        extremes = np.full(self.shape, np.nan)
        function.at(extremes, self.codes, values)
        return extremes

    @property
    def _times(self) -> Array:
        assert self.rows.time is not None
        return self.rows.time.first

    def in_earlier_half(self) -> Array:
        middle = (self._extreme(np.fmin, self._times) + self._extreme(np.fmax, self._times)) / 2
        return np.asarray(self._times <= middle[self.codes])

    def has_later_rows(self) -> Array:
        return np.asarray(self._times < self._extreme(np.fmax, self._times)[self.codes])

    def follows_all_known(self) -> Array:
        """Mark the rows at whose time the outcomes of all their group's training rows were known."""
        assert self.rows.known is not None
        unevaluated = np.where(self.rows.evaluated | np.isnan(self.rows.y), np.nan, self.rows.known)
        return np.asarray(self._times > self._extreme(np.fmax, unevaluated)[self.codes])


@dataclass(frozen=True, eq=False)
class GroupTable(Columns):
    """One evaluated row of each group that has any, with the group's statistics."""

    key: Array
    features: dict[str, Array]
    statistics: dict[str, dict[Source, dict[str, Array]]]  # on "all" rows, on "half" and on the "unevaluated" ones

    def plain_statistics_like(self, feature: Array) -> Iterator[tuple[Source, str]]:
        """Yield each source and statistic that correlates closely with a feature."""
        present = ~np.isnan(feature)
        for source, statistics in self.statistics["all"].items():
            # A counter, such as an age, is known in advance, and its statistics are those of its start and end.
            midrange = (statistics["min"] + statistics["max"]) / 2
            if isinstance(source, str) and np.isclose(statistics["mean"], midrange).mean() > 0.5:
                continue
            columns = np.stack([statistics[name][present] for name in _PLAIN])
            targets = np.where(np.isnan(columns), np.nan, feature[present])
            columns, targets = centred(columns, axis=1), centred(targets, axis=1)
            correlations = (columns * targets).sum(1) / np.sqrt((columns**2).sum(1) * (targets**2).sum(1))
            close = np.abs(correlations) > _LEAST_CORRELATION
            yield from ((source, name) for name, is_close in zip(_PLAIN, close, strict=True) if is_close)


@np.errstate(all="ignore")
def describe_groups(
    rows: FormulaRows, grouping: Grouping, sources: list[Source], features: list[str]
) -> list[GroupTable]:
    """Make the table of a partition's groups, in a list that adds up over partitions."""
    groups, evaluated = GroupRows(rows), np.flatnonzero(rows.evaluated)
    if not len(evaluated):
        return []
    evaluated = evaluated[np.argsort(rows.row[evaluated])]
    chosen = evaluated[np.unique(groups.codes[evaluated], return_index=True)[1]]
    spans_times = grouping.spans_time and grouping.period != "time" and rows.time is not None
    half = groups.in_earlier_half() if spans_times else splitmix64(rows.row) % np.uint64(2) == 0
    subsets = {"all": None, "half": half, "unevaluated": ~rows.evaluated}
    statistics = {
        name: {source: groups.statistics(source, subset, chosen, grouping.leaves_own_out) for source in sources}
        for name, subset in subsets.items()
    }
    return [GroupTable(rows.key[chosen], {name: rows.features[name][chosen] for name in features}, statistics)]
