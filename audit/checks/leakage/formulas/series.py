"""Rows in the order of time, as one series for each entity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.checks.leakage.formulas.rows import FormulaRows
from audit.io.clock import DAY
from audit.stats.arrays import Array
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
    """The dated rows of a partition that holds whole series. A shift counts rows, and a positive one looks ahead."""

    def __init__(self, rows: FormulaRows) -> None:
        self.rows = in_time_order(rows)
        assert self.rows.time is not None and self.rows.known is not None
        self.time, self.known = self.rows.time, self.rows.known
        is_first = np.r_[True, self.rows.key[1:] != self.rows.key[:-1]][: len(self)]
        self.number = np.cumsum(is_first) - 1  # of each row's series
        edges = np.r_[np.flatnonzero(is_first), len(self)]
        self.index, self.start, self.stop = np.arange(len(self)), edges[self.number], edges[self.number + 1]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def position(self) -> Array:
        """Each row's place in its series, from 0."""
        return np.asarray(self.index - self.start)

    @cached_property
    def steps(self) -> Array:
        """The time since the series' previous row."""
        return np.asarray(self.time.first - self.shifted(self.time.first, -1))

    def spacing(self) -> Spacing:
        steps = self.steps[self.steps > 0]
        step = float(np.median(steps)) if len(steps) else np.inf
        usual = np.count_nonzero((steps > step / _GAP) & (steps < step * _GAP))
        return Spacing(step, bool(usual >= _REGULAR_SHARE * np.count_nonzero(self.position)))

    def deadline(self, spacing: Spacing) -> Array:
        """Compute for each row the time after which an outcome surely came too late for it."""
        return np.asarray(np.maximum(self.time.last, self.time.first + spacing.slack))

    def shifted(self, values: Array, shift: int) -> Array:
        """Give each row the value of the row `shift` further on in its series, or NaN."""
        source = self.index + shift
        return np.where((source >= self.start) & (source < self.stop), np.roll(values, -shift), np.nan)

    def at_shifts(self, values: Array, shifts: Array, outside: float) -> Array:
        """Lay out the values at consecutive shifts about 0, as a column for each."""
        padded = np.pad(values, (-shifts[0], shifts[-1]))
        in_series = (shifts >= (self.start - self.index)[:, None]) & (shifts < (self.stop - self.index)[:, None])
        return np.where(in_series, np.lib.stride_tricks.sliding_window_view(padded, len(shifts)), outside)

    def bounds(self, first: int | None, last: int | None) -> tuple[Array, Array]:
        """Find where each row's window starts and stops. An end that is None is that of the series."""
        start = self.start if first is None else np.clip(self.index + first, self.start, self.stop)
        stop = self.stop if last is None else np.clip(self.index + last + 1, self.start, self.stop)
        return start, stop

    def has_rows(self, first: int | None, last: int | None) -> Array:
        """Mark the rows whose window lies within their series."""
        return np.asarray((self.index + (first or 0) >= self.start) & (self.index + (last or 0) < self.stop))

    def is_unbroken(self, first: int | None, last: int | None, spacing: Spacing) -> Array:
        """Mark the rows from which the window is reached without a gap in time, and that border on no repeated time."""
        first, last = (None if first is None else min(first, 0)), (None if last is None else max(last, 0))
        start, stop = self.bounds(first, last)
        gaps = np.r_[0, np.cumsum(self.steps > _GAP * spacing.step)]
        repeats = np.r_[0, np.cumsum(self.steps == 0)]
        has_gap = gaps[stop] > gaps[start + 1]
        has_repeat = repeats[np.minimum(stop + 1, self.stop)] > repeats[start]
        return np.asarray(~has_gap & ~has_repeat)


def in_time_order(rows: FormulaRows) -> FormulaRows:
    """Sort the rows by their key and then by time, and drop those with no time."""
    assert rows.time is not None
    order = np.lexsort((rows.row, rows.time.first, rows.key))
    return rows.take(order[~np.isnan(rows.time.first[order])])
