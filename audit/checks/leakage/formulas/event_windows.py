"""Aggregates of an entity's records over a window of time, for each decision."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Literal, Self

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.rows import FormulaRows
from audit.checks.leakage.formulas.series import time_order
from audit.checks.leakage.formulas.series_formulas import STATISTIC_WORDS
from audit.dataset.classes import TRUTH
from audit.dataset.data import Records
from audit.dataset.entities import order_in_time
from audit.dataset.splits import recode
from audit.io.clock import DAY, shifted, to_index
from audit.io.text import label_key
from audit.spec.values import Length
from audit.stats.arrays import Array, pairs
from audit.stats.windows import Statistic, Windows
from audit.utils.wording import quoted

# Which records count: any in the window, or those known at the decision. Dates leave that open for a day.
Known = Literal["any", "surely", "perhaps"]
_DAYS = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 30.44}
_EXPANDED_CELLS = 2**22


@dataclass(frozen=True)
class Edge:
    """One end of a window, which takes in the records from its start up to, but not including, its end."""

    length: Length  # from the decision; negative before it
    after: bool = False  # whether it is measured from just after the decision's instant or day
    anchor: float | None = None  # a fixed time that stands in for the decision's

    @property
    def days(self) -> float:
        return self.length.amount * _DAYS[self.length.unit]

    @property
    def size(self) -> Length:
        return replace(self.length, amount=abs(self.length.amount))

    def words(self) -> str:
        moment = "the decision" if self.anchor is None else "the last record of all"
        return f"{self.size} {'after' if self.days > 0 else 'before'} {moment}" if self.days else moment


DECISION = Edge(Length(0, "days"))


@dataclass(frozen=True)
class Measure:
    """What is computed from the records in a window."""

    statistic: Statistic
    column: str | None = None  # None is the record's time
    where: tuple[str, str] | None = None  # only the records with this value in this column
    # For the first or last time: how the days from it to the decision are counted. None is the time itself.
    days_since: Literal["exact", "whole", "dates"] | None = None
    hides_value: bool = False  # of `where`, since its column is like an identifier
    is_worded: bool = False  # whether `column` is a phrase, and not a name to quote

    def words(self) -> str:
        which = ""
        if self.where:
            name, value = map(quoted, self.where)
            which = f" with one value of {name}" if self.hides_value else f" where {name} is {value}"
        if self.statistic == "count":
            return f"the number of records{which}"
        if self.column is None:
            return f"the time {'since' if self.days_since else 'of'} the {self.statistic} record{which}"
        statistic = {"first": "first value", "last": "last value", **STATISTIC_WORDS}
        column = self.column if self.is_worded else quoted(self.column)
        return f"the {statistic.get(self.statistic, self.statistic)} of {column}{which}"


@dataclass(frozen=True)
class EventFormula:
    measure: Measure
    start: Edge | None  # None is no limit
    end: Edge | None

    def conventions(self) -> Iterator[Self]:
        """Yield the formula itself, and then with each end open or closed the other way, as libraries differ."""
        starts, ends = (
            [edge, replace(edge, after=not edge.after)] if edge else [None] for edge in (self.start, self.end)
        )
        return (replace(self, start=start, end=end) for start, end in product(starts, ends))

    def words(self) -> str:
        if self.start is None:
            stretch = f"up to {self.end.words()}" if self.end else "at any time, before or after the decision"
        else:
            stretch = f"from {self.start.words()} {f'to {self.end.words()}' if self.end else 'on, with no end'}"
        return f"{self.measure.words()} {stretch}"


class Timeline:
    """Dated rows, with all the records of their entities."""

    def __init__(self, rows: FormulaRows, records: Records, zone: str | None) -> None:
        self.rows, self.zone = rows.take(time_order(rows)), zone
        assert self.rows.time is not None
        self.time = self.rows.time
        self.records = records.take(order_in_time(records.entity, records.valid.first, records.row))
        entities = self.records.entity
        is_first = np.r_[True, entities[1:] != entities[:-1]][: len(entities)]
        self._record_entities = np.cumsum(is_first) - 1
        self._row_entities = pd.Index(entities[is_first]).get_indexer(pd.Index(self.rows.key))
        self._windows: dict[Measure, Windows] = {}
        self._positions: dict[Edge | float | Known, Array] = {}

    @property
    def has_records(self) -> Array:
        """Mark the rows whose entity has any record."""
        return np.asarray(self._row_entities >= 0)

    @cached_property
    def _index(self) -> Array:
        return pairs(self._record_entities, self.records.valid.first)

    def position(self, edge: Edge | None, limit: float) -> Array:
        """Find for each row its entity's first record at or after an edge. `limit` is the time of an open edge."""
        if (edge or limit) not in self._positions:
            times = np.full(len(self.rows), limit)
            if edge:
                times = self.time.last + 1 if edge.after else self.time.first
                times = times if edge.anchor is None else np.full(len(times), edge.anchor + edge.after)
                times = shifted(times, edge.length, self.zone)
            self._positions[edge or limit] = np.searchsorted(self._index, pairs(self._row_entities, times))
        return self._positions[edge or limit]

    def values(self, formula: EventFormula, known: Known = "any") -> Array:
        """Compute a formula for every row."""
        start, stop = self.position(formula.start, -np.inf), self.position(formula.end, np.inf)
        if known == "any":
            return self.measure(formula.measure, start, stop)
        known_at, deadline = self._known_at(known), self.time.first if known == "surely" else self.time.last
        if known not in self._positions:  # past this position, no record of the entity is known
            earliest_to_come = np.minimum.accumulate(pairs(self._record_entities, known_at)[::-1])[::-1]
            self._positions[known] = np.searchsorted(earliest_to_come, pairs(self._row_entities, deadline), "right")
        stop = np.minimum(stop, self._positions[known])
        windows = self._windows_of(formula.measure)
        column, values = windows.values, windows.statistic(start, stop, formula.measure.statistic)
        if self.records.recorded is not None:
            # Records that came in out of order leave holes in some windows, which are laid out one by one.
            holed = np.flatnonzero(Windows(known_at).statistic(start, stop, "max") > deadline)
            for rows in np.array_split(holed, (stop - start)[holed].sum() // _EXPANDED_CELLS + 1):
                lengths = (stop - start)[rows]
                ends = np.cumsum(lengths)
                records = np.arange(lengths.sum()) + np.repeat(stop[rows] - ends, lengths)
                laid_out = np.where(known_at[records] <= np.repeat(deadline[rows], lengths), column[records], np.nan)
                values[rows] = Windows(laid_out).statistic(ends - lengths, ends, formula.measure.statistic)
        return self._finished(formula.measure, values)

    def measure(self, measure: Measure, start: Array, stop: Array) -> Array:
        """Compute a measure between positions, whose last axis runs over the rows."""
        start, stop = np.broadcast_arrays(start, stop)
        values = self._windows_of(measure).statistic(start.ravel(), stop.ravel(), measure.statistic)
        return self._finished(measure, values.reshape(start.shape))

    def _known_at(self, known: Known) -> Array:
        """A record that is entered ahead of its time, such as a booking, is known from when it is entered."""
        valid, recorded = self.records.valid, self.records.recorded or self.records.valid
        times, fallback = (recorded.last, valid.last) if known == "surely" else (recorded.first, valid.first)
        return np.where(np.isnan(times), fallback, times)

    def _windows_of(self, measure: Measure) -> Windows:
        """Only the latest column is kept, since on large data each takes several times the memory of its records."""
        if measure not in self._windows:
            self._windows = {measure: Windows(self._column(measure))}
        return self._windows[measure]

    def _column(self, measure: Measure) -> Array:
        column = self.records.valid.first if measure.column is None else self.records.features[measure.column]
        if isinstance(column, pd.Categorical):
            codes = recode(column, lambda text: 1 if measure.statistic == "count" else TRUTH.get(label_key(text), -1))
            column = np.where(codes >= 0, codes, np.nan)
        if measure.where:
            name, value = measure.where
            column = np.where(self.records.features[name] == value, column, np.nan)
        return np.where(np.isinf(column), np.nan, np.asarray(column, float))

    def _finished(self, measure: Measure, values: Array) -> Array:
        """Turn the time of a record into days."""
        if measure.column is not None or measure.statistic == "count":
            return values
        if measure.days_since is None:
            return values / DAY
        if measure.days_since == "dates":
            return np.asarray(self._dates(self.time.first) - self._dates(values.ravel()).reshape(values.shape))
        days = (self.time.first - values) / DAY
        return np.asarray(np.floor(days) if measure.days_since == "whole" else days)

    def _dates(self, times: Array) -> Array:
        return np.where(np.isnan(times), np.nan, to_index(times, self.zone).to_numpy().astype(np.int64) // DAY)
