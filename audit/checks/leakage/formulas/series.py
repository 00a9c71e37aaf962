"""Rows in the order of time, as one series for each entity."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from audit.checks.leakage.formulas.rows import FormulaRows, Outcome, as_floats
from audit.dataset.entities import order_in_time
from audit.io.clock import DAY
from audit.stats.arrays import Array
from audit.stats.windows import Windows
from audit.utils.wording import count

_UNITS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30.4, "quarter": 91.3, "year": 365.25}
_GAP = 1.5  # steps
_REGULAR_SHARE = 0.9


@dataclass(frozen=True)
class Spacing:
    """The usual time from one row of a series to the next."""

    step: float
    is_regular: bool

    @property
    def unit(self) -> str:
        """The word for one step."""
        named = [name for name, days in _UNITS.items() if abs(self.step / DAY / days - 1) < 0.05]
        return named[0] if named and self.is_regular else "row"

    @property
    def slack(self) -> float:
        """How long after a decision a label may settle and still be in time, since months differ in length."""
        return self.step / 8 if self.is_regular else 0.0

    def words(self, shift: int) -> str:
        """Word a number of steps from the row's own, such as "2 months before"."""
        if not shift:
            return f"the same {self.unit}"
        return f"{count(abs(shift), self.unit)} {'after' if shift > 0 else 'before'}"


class Series:
    """The dated rows of a partition that holds whole series. A shift counts rows, and a positive one looks ahead.

    Its methods take arrays with a value for every row, and give one for each row of `index`, which `at` narrows.
    """

    def __init__(self, rows: FormulaRows) -> None:
        self._features, self._sources = rows.features, time_order(rows)
        self.rows = replace(rows, features={}).take(self._sources)
        assert self.rows.time is not None and self.rows.known is not None
        self.time, self.known = self.rows.time, self.rows.known
        is_first = np.r_[True, self.rows.key[1:] != self.rows.key[:-1]][: len(self.rows)]
        self.number = np.cumsum(is_first) - 1  # of each row's series
        edges = np.r_[np.flatnonzero(is_first), len(self.rows)]
        self.index, self.start, self.stop = np.arange(len(self.rows)), edges[self.number], edges[self.number + 1]
        self.steps = self.time.first - self.shifted(self.time.first, -1)  # the time since the series' previous row
        self._windows: dict[Outcome, Windows] = {}

    def __len__(self) -> int:
        return len(self.index)

    def at(self, marked: Array) -> "Series":
        """Return the same series, answering only for the rows that are marked or numbered."""
        narrowed = copy(self)
        narrowed.index, narrowed.start, narrowed.stop = self.index[marked], self.start[marked], self.stop[marked]
        narrowed._sources = self._sources[marked]
        return narrowed

    def feature(self, name: str) -> Array:
        return as_floats(self._features[name][self._sources])

    def outcomes(self, outcome: Outcome) -> Windows:
        """Return a form of the outcome, ready for windows. Many formulas share it."""
        if outcome not in self._windows:
            self._windows[outcome] = Windows(outcome.of(self.rows.y))
        return self._windows[outcome]

    @property
    def position(self) -> Array:
        """Each row's place in its series, from 0."""
        return np.asarray(self.index - self.start)

    def spacing(self) -> Spacing:
        steps = self.steps[self.steps > 0]
        step = float(np.median(steps)) if len(steps) else np.inf
        usual = np.count_nonzero((steps > step / _GAP) & (steps < step * _GAP))
        return Spacing(step, bool(usual >= _REGULAR_SHARE * np.count_nonzero(self.position)))

    def deadline(self, spacing: Spacing) -> Array:
        """Compute for each row the time after which an outcome surely came too late for it."""
        own = np.maximum(self.time.last[self.index], self.time.first[self.index] + spacing.slack)
        return np.asarray(own if self.rows.origin is None else np.fmin(own, self.rows.origin[self.index]))

    def decided(self) -> Array:
        """Compute for each row the time before which an outcome was surely in time for it."""
        own = self.time.first[self.index]
        return np.asarray(own if self.rows.origin is None else np.fmin(own, self.rows.origin[self.index] + 1))

    def shifted(self, values: Array, shift: int) -> Array:
        """Give each row the value of the row `shift` further on in its series, or NaN."""
        source = self.index + shift
        is_inside = source >= self.start if shift < 0 else source < self.stop
        return np.where(is_inside, values.take(source, mode="clip"), np.nan)

    def at_shifts(self, values: Array, shifts: Array, outside: float) -> Array:
        """Lay out the values of all rows at consecutive shifts about 0, as a column for each."""
        padded = np.pad(values, (-shifts[0], shifts[-1]))
        in_series = (shifts >= (self.start - self.index)[:, None]) & (shifts < (self.stop - self.index)[:, None])
        return np.where(in_series, np.lib.stride_tricks.sliding_window_view(padded, len(shifts)), outside)

    def bounds(self, first: int | None, last: int | None) -> tuple[Array, Array]:
        """Find where each row's window starts and stops. An end that is None is that of the series."""
        return self.start if first is None else self._within(first), self.stop if last is None else self._within(
            last + 1
        )

    def _within(self, shift: int) -> Array:
        moved = self.index + shift
        return np.asarray(np.maximum(moved, self.start) if shift < 0 else np.minimum(moved, self.stop))

    def has_rows(self, first: int | None, last: int | None) -> Array:
        """Mark the rows whose window lies within their series."""
        return np.asarray((self.index + (first or 0) >= self.start) & (self.index + (last or 0) < self.stop))

    def is_unbroken(self, first: int | None, last: int | None, spacing: Spacing) -> Array:
        """Mark the rows from which the window is reached without a gap in time, and that border on no repeated time."""
        first, last = (None if first is None else min(first, 0)), (None if last is None else max(last, 0))
        start, stop = self.bounds(first, last)
        gaps, repeats = np.flatnonzero(self.steps > _GAP * spacing.step), np.flatnonzero(self.steps == 0)
        has_gap = np.searchsorted(gaps, stop) > np.searchsorted(gaps, start + 1)
        has_repeat = np.searchsorted(repeats, np.minimum(stop + 1, self.stop)) > np.searchsorted(repeats, start)
        return np.asarray(~has_gap & ~has_repeat)


def time_order(rows: FormulaRows) -> Array:
    """List the positions of the rows that have a time, by their key and then by time."""
    assert rows.time is not None
    return order_in_time(rows.key, rows.time.first, rows.row)
