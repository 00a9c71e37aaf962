"""Arithmetic on times, which are microseconds in UTC, by the calendar of a zone."""

from datetime import date, datetime

import numpy as np
import pandas as pd

from audit.spec.values import Length, as_datetime
from audit.stats.arrays import Array

SECOND = 1_000_000
DAY = 86_400 * SECOND
EARLIEST, LATEST = -719_162.0 * DAY, 2_932_897.0 * DAY - SECOND  # the ends of the years 1 to 9999
_ZONED_REACH = 100_000 * DAY  # pandas knows zones only this far from 1970. Beyond, an hour matters to no one.


def microseconds(times: pd.DatetimeIndex | list[datetime]) -> Array:
    """Convert times to microseconds since 1970, with NaN for those that are missing."""
    index = pd.DatetimeIndex(times).as_unit("us")
    return np.where(index.isna(), np.nan, index.asi8)


def to_index(micros: Array, zone: str | None) -> pd.DatetimeIndex:
    """Convert microseconds in UTC to the times that the zone's clocks show."""
    stamps = np.where(np.isnan(micros), np.iinfo(np.int64).min, micros).astype(np.int64).view("datetime64[us]")
    index = pd.DatetimeIndex(stamps)
    if not zone:
        return index
    is_near = np.abs(micros) < _ZONED_REACH
    near = to_index(np.where(is_near, micros, np.nan), None)
    local = near.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return pd.DatetimeIndex(local.where(is_near, index))


def from_wall_clock(first: Array, last: Array, zone: str | None) -> tuple[Array, Array]:
    """Convert spans of time from the zone's clocks to UTC.

    The hour that repeats when the clocks go back could be either of two, so it spans both.
    """
    if not zone:
        return first, last
    return np.minimum(*_summer_and_winter(first, zone)), np.maximum(*_summer_and_winter(last, zone))


def _summer_and_winter(wall: Array, zone: str) -> list[Array]:
    """Convert clock times to UTC twice: taking an ambiguous one for summer time, then for winter time."""
    is_near = np.abs(wall) < _ZONED_REACH
    near = to_index(np.where(is_near, wall, np.nan), None)
    readings = (near.tz_localize(zone, np.full(len(wall), summer), "shift_forward") for summer in (True, False))
    return [np.where(is_near, microseconds(reading), wall) for reading in readings]


def instant(moment: date, zone: str | None) -> tuple[float, float]:
    """Compute the first and last microsecond of a date or time from the spec."""
    exact = as_datetime(moment)
    start = microseconds([exact])
    end = start + (0 if isinstance(moment, datetime) else DAY - 1)
    first, last = from_wall_clock(start, end, None if exact.tzinfo else zone)
    return float(first[0]), float(last[0])


def shifted(micros: Array, length: Length, zone: str | None, sign: int = 1) -> Array:
    """Move times by a length of calendar time; backwards if `sign` is -1."""
    if length.unit == "hours":
        return micros + sign * length.amount * 3600 * SECOND
    amount = sign * length.amount * (7 if length.unit == "weeks" else 1)
    if length.unit != "months" and not zone:  # every day is as long as the next
        return micros + float(amount * DAY)
    offset = pd.DateOffset(months=amount) if length.unit == "months" else pd.DateOffset(days=amount)
    wall = microseconds(to_index(micros, zone) + offset)
    return from_wall_clock(wall, wall, zone)[0]


def show_time(micros: float, zone: str | None) -> str:
    """Format the date on which a time falls in the zone."""
    return str(to_index(np.clip([micros], EARLIEST, LATEST), zone)[0].date())


def period_starts(low: float, high: float, frequency: str, zone: str | None) -> tuple[pd.PeriodIndex, Array]:
    """List the calendar periods that cover a stretch of time, and the instant at which each starts."""
    first, last = to_index(np.array([low, high]), zone)
    periods = pd.period_range(first, last, freq=frequency)
    starts = microseconds(periods.start_time)
    return periods, from_wall_clock(starts, starts, zone)[0]
