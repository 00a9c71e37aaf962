"""The step of time from one row of a series to the next, and the season that follows from it."""

from dataclasses import dataclass

import numpy as np

from audit.dataset.data import EvaluationData
from audit.dataset.entities import order_in_time
from audit.dataset.loading import DatasetInfo
from audit.errors import InputError
from audit.io.clock import DAY, SECOND, microseconds, to_index
from audit.stats.arrays import Array
from audit.stats.tally import Tally
from audit.utils.wording import count, duration

_MONTH = 30.44 * DAY
_NEAR = 0.12  # of a step. Months differ by this much.
_REGULAR_SHARE = 0.5  # of the gaps. Weekends and missing rows make the others longer.
_SEASONS = {(0, DAY): 7, (0, 7 * DAY): 52, (1, 0): 12, (3, 0): 4, (6, 0): 2}  # by a step's months, else its length


@dataclass(frozen=True, eq=False)
class Gaps:
    """The times between the neighbouring rows of each series."""

    lengths: Tally  # of those above zero, to four digits
    on_weekends: int  # rows


def count_gaps(data: EvaluationData, series: Array, zone: str | None) -> Gaps:
    """Measure a partition that holds whole series."""
    assert data.time is not None
    order = order_in_time(series, data.time.first, data.row)
    keys, times = series[order], data.time.first[order]
    gaps = np.diff(times)[keys[1:] == keys[:-1]]
    lengths, rows = np.unique(gaps[gaps > 0], return_counts=True)
    scale = 10.0 ** (np.floor(np.log10(lengths)) - 3)
    on_weekends = ~np.is_busday(_dates(np.unique(times), zone))
    return Gaps(Tally.of(np.round(lengths / scale) * scale, {"weight": rows}), int(on_weekends.sum()))


def _dates(times: Array, zone: str | None) -> Array:
    return np.asarray(to_index(times, zone).to_numpy().astype("datetime64[D]"))


@dataclass(frozen=True)
class Cadence:
    """How a dataset's series move through time."""

    step: float  # microseconds; a day where the rows are not evenly spaced
    months: int  # in a step, where it is of calendar months
    is_regular: bool
    weekdays_only: bool
    season: int | None  # in steps
    start: float  # a time from which steps are counted
    zone: str | None

    def positions(self, times: Array) -> Array:
        """Count the steps from the start to each time. It is NaN for a missing one."""
        distinct, inverse = np.unique(np.r_[self.start, times], return_inverse=True)
        ticks = np.where(np.isnan(distinct), np.nan, self._ticks(np.nan_to_num(distinct)))[inverse]
        return np.asarray(ticks[1:] - ticks[0])

    def _ticks(self, times: Array) -> Array:
        if self.months:
            return np.asarray(_dates(times, self.zone).astype("datetime64[M]").astype(float) / self.months)
        if self.weekdays_only:  # a weekend counts as its Friday
            return np.asarray(np.busday_count(np.datetime64("1970-01-01"), _dates(times, self.zone) + 1), float)
        if self.step >= DAY:
            return np.asarray(microseconds(to_index(times, self.zone)) // DAY * DAY / self.step)
        return times / self.step

    def words(self, steps: int) -> str:
        """Word a number of steps, such as "7 days"."""
        if self.months:
            return count(steps * self.months, "month")
        if self.weekdays_only:
            return count(steps, "weekday")
        units = {"week": 7 * DAY, "day": DAY, "hour": 3600 * SECOND, "minute": 60 * SECOND}
        unit = next((name for name, length in units.items() if self.step % length == 0), None)
        return count(steps * self.step / units[unit], unit) if unit else duration(steps * self.step / SECOND)


def cadence_of(gaps: Gaps, dataset: DatasetInfo) -> Cadence:
    """Take the median gap as the step, if enough gaps are near it."""
    lengths, declared, zone = gaps.lengths, dataset.spec.forecast.season, dataset.timezone
    step = float(lengths.quantiles(np.array(0.5)))
    is_near = np.abs(lengths.keys / step - 1) <= _NEAR
    if lengths.weight[is_near].sum() < _REGULAR_SHARE * lengths.weight.sum():
        if declared and declared > 1:
            raise InputError("forecast.season counts steps of time, but the rows are not evenly spaced. Remove it.")
        return Cadence(DAY, 0, False, False, None, dataset.summary.tested.low, zone)
    months = round(step / _MONTH)
    # Four weeks are near a month too, but never vary.
    months = months if months and abs(step - months * _MONTH) < 1.5 * DAY else 0
    if abs(step / DAY - round(step / DAY)) < 0.05 < step / DAY / 10:  # a clock that changes or jitters
        step = float(round(step / DAY) * DAY)
    weekdays_only = step == DAY and not gaps.on_weekends and not (declared and declared % 7 == 0)
    season = declared or (5 if weekdays_only else _usual_season(step, months))
    return Cadence(step, months, True, weekdays_only, season if season != 1 else None, dataset.summary.tested.low, zone)


def _usual_season(step: float, months: int) -> int | None:
    """A day for shorter steps, a week for days, and a year for longer steps."""
    if step < DAY:
        return round(DAY / step) if abs(DAY / step - round(DAY / step)) < 0.01 else None
    return _SEASONS.get((months, 0 if months else int(step)))
