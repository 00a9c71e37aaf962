"""Arithmetic on times, which are microseconds in UTC, by the calendar of a zone."""

from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from audit.spec.values import Length, as_datetime
from audit.stats.arrays import Array

SECOND = 1_000_000
DAY = 86_400 * SECOND
EARLIEST, LATEST = -719_162.0 * DAY, 2_932_897.0 * DAY - SECOND  # the ends of the years 1 to 9999
_ZONED_REACH = 100_000 * DAY  # pandas knows zones only this far from 1970. Beyond, an hour matters to no one.


def microseconds(times: Any) -> Array:
    index = pd.DatetimeIndex(times).as_unit("us")
    return np.where(index.isna(), np.nan, index.asi8)


def to_index(micros: Array, zone: str | None) -> pd.DatetimeIndex:
    """On the clock of the given zone."""
    stamps = np.where(np.isnan(micros), np.iinfo(np.int64).min, micros).astype(np.int64).view("datetime64[us]")
    index = pd.DatetimeIndex(stamps)
    if not zone:
        return index
    is_near = np.abs(micros) < _ZONED_REACH
    return index.where(is_near).tz_localize("UTC").tz_convert(zone).tz_localize(None).where(is_near, index)


def from_wall_clock(first: Array, last: Array, zone: str | None) -> tuple[Array, Array]:
    """The hour that repeats when the clocks go back could be either of two, so it spans both."""
    if not zone:
        return first, last
    return np.minimum(*_readings(first, zone)), np.maximum(*_readings(last, zone))


def _readings(wall: Array, zone: str) -> list[Array]:
    """In summer time, then in winter time."""
    is_near = np.abs(wall) < _ZONED_REACH
    near = to_index(np.where(is_near, wall, np.nan), None)
    readings = (near.tz_localize(zone, np.full(len(wall), summer), "shift_forward") for summer in (True, False))
    return [np.where(is_near, microseconds(reading), wall) for reading in readings]


def instant(moment: date, zone: str | None) -> tuple[float, float]:
    """A date or time from the spec."""
    exact = as_datetime(moment)
    start = microseconds([exact])
    end = start + (0 if isinstance(moment, datetime) else DAY - 1)
    first, last = from_wall_clock(start, end, None if exact.tzinfo else zone)
    return float(first[0]), float(last[0])


def shifted(micros: Array, length: Length, zone: str | None, sign: int = 1) -> Array:
    if length.unit == "hours":
        return micros + sign * length.amount * 3600 * SECOND
    wall = microseconds(to_index(micros, zone) + pd.DateOffset(**{length.unit: sign * length.amount}))
    return from_wall_clock(wall, wall, zone)[0]


def show_time(micros: float, zone: str | None) -> str:
    return str(to_index(np.clip([micros], EARLIEST, LATEST), zone)[0].date())


def day_starts(low: float, high: float, frequency: str, zone: str | None) -> tuple[pd.PeriodIndex, Array]:
    """The calendar periods that cover a stretch of time, and the instant at which each starts."""
    periods = pd.period_range(*to_index(np.array([low, high]), zone), freq=frequency)
    starts = microseconds(periods.start_time)
    return periods, from_wall_clock(starts, starts, zone)[0]
