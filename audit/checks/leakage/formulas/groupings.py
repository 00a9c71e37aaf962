"""The ways of grouping rows within which a feature may be a statistic: by entity, period, category or its own value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.reproduction import rounding_unit
from audit.checks.leakage.formulas.rows import Outcome, RowReader
from audit.checks.leakage.row_hashes import value_hashes
from audit.dataset.data import EvaluationData
from audit.io.clock import DAY, to_index
from audit.stats.arrays import Array, splitmix64
from audit.utils.wording import listing, quoted

Period = Literal["time", "day", "week", "month", "quarter", "year"]
_PERIODS: tuple[Period, ...] = ("time", "day", "week", "month", "quarter", "year")
_PAIRS = 1_000
_LEAST_PAIRS = 5
_SHARE_OF_PAIRS = 0.95
_MOST_COLUMNS = 60
_MOST_TRIES = 2  # of the groupings in which one feature is constant


@dataclass(frozen=True)
class Grouping:
    by_entity: bool = False
    period: Period | None = None
    column: str | None = None
    leaves_own_out: bool = False  # whether each row's statistic is that of the group's other rows

    @property
    def spans_time(self) -> bool:
        """Whether a group holds rows from before and after one another, so that its statistics look ahead."""
        return self.by_entity or self.period is not None

    def keys(self, data: EvaluationData, reader: RowReader) -> Array:
        """Hash each row's group."""
        keys = data.entity if self.by_entity else np.zeros(len(data), np.uint64)
        if self.period and data.time is not None:
            keys = splitmix64(keys) ^ value_hashes(_periods(data.time.first, self.period, reader.dataset.timezone))
        if self.column:
            keys = value_hashes(data.features[self.column])
        return splitmix64(keys)

    def words(self, feature: str, reader: RowReader) -> str:
        """Word the rows of one group."""
        entity = listing(map(quoted, reader.dataset.spec.dataset.entity))
        rows = "the other rows" if self.leaves_own_out else "all rows"
        if self.column:
            return (
                f"{rows} of its category" if self.column == feature else f"{rows} with the same {quoted(self.column)}"
            )
        if not self.period:
            return f"{rows} with the same {entity}, later ones included"
        period = "at the same time" if self.period == "time" else f"in the same {self.period}"
        return f"{rows} with the same {entity} {period}" if self.by_entity else f"{rows} {period}"


def _periods(times: Array, period: Period, zone: str | None) -> Array:
    """Number the calendar periods. Weeks start on Monday."""
    if period == "time":
        return times
    wall = to_index(times, zone).to_numpy()
    if period in ("day", "week"):
        days = wall.astype(np.int64) // DAY
        return np.asarray(days if period == "day" else (days + 3) // 7)
    months = wall.astype("datetime64[M]").astype(np.int64)
    return np.asarray(months // {"month": 1, "quarter": 3, "year": 12}[period])


class GroupingFinder:
    """Tests groupings on pairs of sampled rows that share a group."""

    def __init__(self, sample: EvaluationData, reader: RowReader, features: list[str], outcomes: list[Outcome]) -> None:
        self.sample, self.reader, self.names = sample, reader, np.array(features)
        self.values = np.stack([reader.numbers(sample.features[name]) for name in features]).T
        self.y = reader.outcomes(sample)
        self.outcomes = [outcome.of(self.y) for outcome in outcomes if outcome.function == "same"]
        some = self.values[:: len(sample) // _PAIRS + 1]
        self.usual = np.sort(some, 0)[np.isfinite(some).sum(0) // 2, np.arange(len(features))]
        self.is_whole = ~(np.abs(some - np.round(some)) > 0).any(0)
        self.may_encode = ~self.is_whole | self._lies_among_outcomes(some)

    def _lies_among_outcomes(self, some: Array) -> Array:
        """Whole numbers can be a category's statistic only as the median or extreme of a numeric target."""
        is_outside = ((some < self.y.min()) | (some > self.y.max())).any(0)
        return np.asarray(~is_outside & (self.reader.dataset.classes is None))

    @property
    def fractional(self) -> list[str]:
        """The features that are not whole numbers."""
        return [str(name) for name in self.names[~self.is_whole]]

    def candidates(self) -> dict[str, list[Grouping]]:
        """List for each feature the groupings that are worth a pass over all rows."""
        found: dict[str, list[tuple[bool, int, Grouping]]] = {str(name): [] for name in self.names}
        at_random = self._falls_with_outcome(*_neighbours(len(self.sample)))
        for grouping in self._groupings():
            first, second, groups = self._pairs(grouping)
            fits = self.may_encode | grouping.spans_time
            constant = self._is_constant(first, second) & fits
            leaves_out = self._falls_with_outcome(first, second) & ~at_random & ~self.is_whole
            for marked, leaves_own_out in ((constant, False), (leaves_out, True)):
                for name in self.names[marked & (self.names != grouping.column) & (groups > 1)]:
                    choice = Grouping(grouping.by_entity, grouping.period, grouping.column, leaves_own_out)
                    found[name].append((not grouping.spans_time, groups, choice))
        # The coarsest first, since what is constant in a month is constant in each of its days too.
        ranked = {name: sorted(choices, key=lambda choice: choice[:2]) for name, choices in found.items()}
        chosen = {name: _first_of_each_kind(choices) for name, choices in ranked.items()}
        for index in np.flatnonzero(self.may_encode):
            name = str(self.names[index])
            fewest = min((groups for _, groups, each in found[name] if not each.leaves_own_out), default=np.inf)
            if self._looks_encoded(self.values[:, index], fewer_than=_SHARE_OF_PAIRS * fewest):
                chosen[name].append(Grouping(column=name))
        return chosen

    def _groupings(self) -> Iterator[Grouping]:
        keys, is_dated = self.reader.dataset.spec.dataset, self.sample.time is not None
        if keys.entity:
            yield Grouping(by_entity=True)
        for period in _PERIODS if is_dated else ():
            yield Grouping(period=period)
            if keys.entity and period != "time":
                yield Grouping(by_entity=True, period=period)
        if self.may_encode.any():
            texts = [name for name, column in self.sample.features.items() if isinstance(column, pd.Categorical)]
            columns = dict.fromkeys([*texts, *map(str, self.names[self.is_whole])])
            yield from (Grouping(column=name) for name in list(columns)[:_MOST_COLUMNS])

    def _pairs(self, grouping: Grouping) -> tuple[Array, Array, int]:
        """Pair rows with another of their group, and count the groups."""
        codes, groups = pd.factorize(grouping.keys(self.sample, self.reader))
        rows = np.arange(len(codes))
        partners = np.empty(len(groups), int)
        partners[codes] = rows
        paired = rows[partners[codes] != rows]
        paired = paired[:: len(paired) // _PAIRS + 1]
        return paired, partners[codes[paired]], len(groups)

    def _is_constant(self, first: Array, second: Array) -> Array:
        """Pairs that both hold a feature's usual value say nothing: a rare flag is nearly constant in any group."""
        ours, theirs = self.values[first], self.values[second]
        telling = ((ours != self.usual) | (theirs != self.usual)) & ~np.isnan(ours - theirs)
        return _mostly(telling & (np.abs(ours - theirs) <= 1e-7 * np.abs(ours)), telling)

    def _falls_with_outcome(self, first: Array, second: Array) -> Array:
        """The mean of the other rows is lower where a row's own outcome is higher, and else the same."""
        directions = np.sign(self.values[first] - self.values[second])
        falls = np.zeros(len(self.names), bool)
        for outcome in self.outcomes:
            theirs = np.sign(outcome[first] - outcome[second])[:, None]
            telling = np.abs(directions) + np.abs(theirs) > 0
            falls |= _mostly(telling & (directions == -theirs), telling)
        return falls

    def _looks_encoded(self, feature: Array, fewer_than: float) -> bool:
        """An encoding repeats its values. Unlike a measurement's, they are on the outcome's scale or on no grid.

        With as many values as a known grouping has groups, they would only give that grouping again.
        """
        ordered = np.sort(feature[~np.isnan(feature)])
        gaps = np.diff(ordered)
        gaps = gaps[gaps > 0]
        if not 0 < len(gaps) < min(0.9 * len(ordered), fewer_than - 1):
            return False
        unit = rounding_unit(ordered)
        if unit == 1 and len(gaps) < _LEAST_PAIRS:
            return False
        is_on_grid = unit == 1 or (len(gaps) > 5 and np.mean(gaps < 1.5 * max(gaps.min(), unit)) > 0.3)
        return not is_on_grid or any(_predicts_mean(feature, outcome) for outcome in self.outcomes)


def _predicts_mean(feature: Array, outcome: Array) -> bool:
    """Tell whether a feature lies within the outcome's range, and rises with it beyond chance."""
    present = ~np.isnan(feature)
    feature, outcome = feature[present], outcome[present]
    if feature.min() < outcome.min() or feature.max() > outcome.max():
        return False
    return bool(np.corrcoef(feature, outcome)[0, 1] * np.sqrt(len(feature)) > 3)


def _mostly(agreeing: Array, telling: Array) -> Array:
    return np.asarray(agreeing.sum(0) >= np.maximum(_SHARE_OF_PAIRS * telling.sum(0), _LEAST_PAIRS))


def _neighbours(rows: int) -> tuple[Array, Array]:
    """Pair rows that lie half the sample apart, and so have no group in common."""
    first = np.arange(0, rows // 2, rows // (2 * _PAIRS) + 1)
    return first, first + rows // 2


def _first_of_each_kind(choices: list[tuple[bool, int, Grouping]]) -> list[Grouping]:
    """Of groupings with as many groups, which on monthly rows a week and a day have, only the first is kept."""
    distinct: dict[tuple[bool, int], Grouping] = {}
    for is_column, groups, grouping in choices:
        distinct.setdefault((is_column, groups), grouping)
    of_time = [grouping for grouping in distinct.values() if grouping.spans_time]
    of_columns = [grouping for grouping in distinct.values() if not grouping.spans_time]
    return [*of_time[:_MOST_TRIES], *of_columns[:_MOST_TRIES]]
