"""Arithmetic on times, which are microseconds in UTC, by the calendar of a zone."""

from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from audit.spec.values import Length, as_datetime
from audit.stats.arrays import Array

SECOND = 1_000_000
DAY = 86_400 * SECOND


def microseconds(times: Any) -> Array:
    index = pd.DatetimeIndex(times).as_unit("us")
    return np.where(index.isna(), np.nan, index.asi8)


def to_index(micros: Array, zone: str | None) -> pd.DatetimeIndex:
    """On the clock of the given zone."""
    stamps = np.where(np.isnan(micros), np.iinfo(np.int64).min, micros).astype(np.int64).view("datetime64[us]")
    index = pd.DatetimeIndex(stamps)
    return index.tz_localize("UTC").tz_convert(zone).tz_localize(None) if zone else index


def from_wall_clock(first: Array, last: Array, zone: str | None) -> tuple[Array, Array]:
    """The hour that repeats when the clocks go back could be either of two, so it spans both."""
    if not zone:
        return first, last
    readings = [
        [
            microseconds(to_index(wall, None).tz_localize(zone, np.full(len(wall), summer), "shift_forward"))
            for summer in (True, False)
        ]
        for wall in (first, last)
    ]
    return np.minimum(*readings[0]), np.maximum(*readings[1])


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
    return str(to_index(np.array([micros]), zone)[0].date())


def day_starts(low: float, high: float, frequency: str, zone: str | None) -> tuple[pd.PeriodIndex, Array]:
    """The calendar periods that cover a stretch of time, and the instant at which each starts."""
    periods = pd.period_range(*to_index(np.array([low, high]), zone), freq=frequency)
    starts = microseconds(periods.start_time)
    return periods, from_wall_clock(starts, starts, zone)[0]
