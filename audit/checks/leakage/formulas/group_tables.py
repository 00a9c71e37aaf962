"""The statistics of each group, on a partition that holds whole groups."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.groupings import Grouping
from audit.checks.leakage.formulas.rows import FormulaRows, Outcome
from audit.core.columns import Columns
from audit.engine.local import Partitioned, concatenate
from audit.stats.arrays import Array, splitmix64, squared_correlations, sum_by

Source = Outcome | str  # what a statistic is of: a form of the outcome, or another feature
Subset = Literal["all", "half", "unevaluated"]  # of each group's rows
Statistics = dict[str, Array]  # count, mean, var and so on
_PLAIN = ("mean", "sum", "median", "max", "min", "std", "count")
_LEAST_FIT = 0.65  # R²
_MOST_TRIES = 12


class GroupRows:
    def __init__(self, rows: FormulaRows) -> None:
        self.rows = rows
        self.codes, keys = pd.factorize(rows.key)
        self.shape = (len(keys),)

    def statistics(self, source: Source, subset: Array | None, at: Array | slice, leave_out: bool) -> Statistics:
        """Compute the statistics of the groups of the rows `at`, from a `subset` of the rows or from all."""
        values = self.rows.feature(source) if isinstance(source, str) else source.of(self.rows.y)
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
class _Described(Columns):
    """One evaluated row of each group that has any, with some of the group's statistics."""

    key: Array
    features: dict[str, Array]
    statistics: dict[Source, Statistics]


class GroupTable:
    """One row for each group, whose statistics are computed when they are first needed."""

    def __init__(
        self, rows: Partitioned[FormulaRows], grouping: Grouping, sources: list[Source], features: list[str]
    ) -> None:
        self._groups, self._grouping = rows.shuffle("key", reused=True).map(GroupRows), grouping
        described = self._describe(sources, "all", features)
        self.features = described.features
        self._statistics = {(source, "all"): found for source, found in described.statistics.items()}
        self.sources = sources

    def statistics(self, source: Source, subset: Subset = "all") -> Statistics:
        if (source, subset) not in self._statistics:
            self._statistics[source, subset] = self._describe([source], subset, []).statistics[source]
        return self._statistics[source, subset]

    def _describe(self, sources: list[Source], subset: Subset, features: list[str]) -> _Described:
        describe = partial(_describe, grouping=self._grouping, sources=sources, subset=subset, features=features)
        described = concatenate(self._groups.sum(describe))
        return described.take(np.argsort(described.key))

    @cached_property
    def _plain(self) -> tuple[list[tuple[Source, str]], Array]:
        """Every source's plain statistics, and their values as rows."""
        names = [(source, name) for source in self.sources if not self.is_counter(source) for name in _PLAIN]
        return names, np.array([self.statistics(source)[name] for source, name in names])

    def is_counter(self, source: Source) -> bool:
        """A counter, such as an age, is known in advance, and its statistics are those of its start and end."""
        found = self.statistics(source)
        is_even = np.isclose(found["mean"], (found["min"] + found["max"]) / 2)
        if not isinstance(source, str):  # a class is often constant in a group, or split in half
            is_even &= (found["count"] > 2) & (found["max"] - found["min"] > 1)
        return bool(is_even.mean() > 0.5)

    def plain_statistics_like(self, feature: Array) -> list[tuple[Source, str]]:
        """List the sources and statistics that correlate closely with a feature, the closest first."""
        names, columns = self._plain
        if not names:
            return []
        fits = squared_correlations(columns, feature[:, None])[:, 0].round(6)
        return [names[index] for index in np.argsort(-fits, kind="stable")[:_MOST_TRIES] if fits[index] > _LEAST_FIT]


@np.errstate(all="ignore")
def _describe(
    groups: GroupRows, grouping: Grouping, sources: list[Source], subset: Subset, features: list[str]
) -> list[_Described]:
    rows = groups.rows
    evaluated = np.flatnonzero(rows.evaluated)
    evaluated = evaluated[np.argsort(rows.row[evaluated], kind="stable")]
    chosen = evaluated[~pd.Index(groups.codes[evaluated]).duplicated()]
    marked = None if subset == "all" else ~rows.evaluated
    if subset == "half":
        spans_times = grouping.spans_time and grouping.period != "time" and rows.time is not None
        marked = groups.in_earlier_half() if spans_times else splitmix64(rows.row) % np.uint64(2) == 0
    statistics = {source: groups.statistics(source, marked, chosen, grouping.leaves_own_out) for source in sources}
    return [_Described(rows.key[chosen], {name: rows.feature(name)[chosen] for name in features}, statistics)]
