"""Cells as times. A time is its first and last microsecond since 1970, which differ where only a date is known."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.numbers import parse_numbers
from audit.io.text import as_text, distinct, is_missing, is_text, matches, without_blanks
from audit.spec.values import Length
from audit.stats.arrays import Array
from audit.utils.clock import DAY, EARLIEST, LATEST, SECOND, microseconds, shifted

_TICKS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}  # in microseconds
_EXCEL_DAYS_BEFORE_1970 = 25_569
_NO_DATE = r"^(0000-00-00|0?0\D0?1\D1900|0?1\D0?0\D1900)"  # as MySQL and Excel write a zero
_DAY_AND_HOUR = r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.*?)(?:(?:,? +|T| at )(?P<hour>\d\d?):)?$"
_PAST_THE_HOUR = (
    r"(?i)^(?:(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap]\.?m\.?)?"
    r"\s*(?P<zone>Z|(?:UTC|GMT)?(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?|UTC|GMT)?)?:?$"
)
_PANDAS_PERIOD = r"(1[7-9]|20)\d\d(-?Q[1-4])?|\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d"
_PLAIN = (
    "%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%Y %b %d", "%d%b%Y", "%d %b %y",
    "%Y %m", "%b %Y", "%B %Y", "%m %Y",
)  # fmt: skip
_ORDERS = (("%d %m %Y", "%m %d %Y"), ("%d %m %y", "%m %d %y", "%y %m %d"))  # only the whole column tells them apart


@dataclass(frozen=True)
class TimeFormat:
    """How a column's times are written. The defaults read whatever can be a time, in some way."""

    declared: str | None = None  # dataset.read.date_format
    orders: tuple[str, ...] = (*_ORDERS[0], *_ORDERS[1])
    epoch_unit: str | None = None  # else each number's own size decides
    last_short_year: int = 2068  # the latest that two digits stand for


@dataclass(frozen=True)
class WallTimes:
    """Times as written: in UTC where they have a zone."""

    first: Array
    extent: Any = 0.0  # this and the next are one value for all rows, or one for each
    zoned: Any = False
    unread: Any = False  # text that is no time
    numeric_days: Collection[str] = ()  # such as 01 02 2025


def read_times(column: Any, form: TimeFormat) -> WallTimes:
    if pa.types.is_date(column.type):
        days = column.cast(pa.date32(), safe=False).cast(pa.int32()).cast(pa.float64()).to_numpy()
        return WallTimes(np.clip(days * DAY, EARLIEST, LATEST + SECOND - DAY), DAY - 1.0)
    if pa.types.is_timestamp(column.type):
        ticks = column.cast(pa.int64())
        ticks, unit = (pc.divide(ticks, 1000), "us") if column.type.unit == "ns" else (ticks, column.type.unit)
        first = ticks.cast(pa.float64(), safe=False).to_numpy() * _TICKS[unit]
        return WallTimes(np.clip(first, EARLIEST, LATEST), zoned=column.type.tz is not None)
    for zone in (None, "UTC") if is_text(column.type) and not form.declared else ():
        with suppress(pa.ArrowInvalid):  # Arrow's own parser is quick, and takes only ISO 8601
            text = without_blanks(as_text(column))
            text[:100].cast(pa.timestamp("us", zone))
            typed = read_times(text.cast(pa.timestamp("us", zone)), form)
            return WallTimes(typed.first, (pc.binary_length(text).to_numpy() == 10) * (DAY - 1.0), typed.zoned)
    codes, values = distinct(column)
    filled = ~is_missing(values) & ~matches(values, _NO_DATE)
    read = _from_text(pc.if_else(filled, values, None), form)
    first, unread = np.clip(read.first, EARLIEST, LATEST), np.isnan(read.first) & filled
    return WallTimes(first[codes], read.extent[codes], read.zoned[codes], unread[codes], read.numeric_days)


def epoch_unit(digits: Counter[int]) -> str | None:
    """A column's unit, from how many digits its numbers have. None if it holds recent times in several units."""
    recent = [count for count in (10, 13, 16, 19) if digits[count] > digits[count + 1]]
    usual = max(sorted(digits), key=digits.__getitem__, default=1)
    return None if len(recent) > 1 else str(_epoch_units(np.array(10.0**usual / 2)))


def _epoch_units(numbers: Array) -> Array:
    """The unit that puts each number between 1973 and 5138, or seconds."""
    return np.asarray(np.array(list(_TICKS))[np.searchsorted([1e11, 1e14, 1e17], np.abs(numbers))])


def _from_text(values: pa.Array, form: TimeFormat) -> WallTimes:
    """A time is cut at its first colon. Both halves repeat, so each is read once."""
    first, zoned = _as_declared(values, form)
    rest = np.isnan(first)
    halves = pc.split_pattern(pc.binary_join_element_wise(pc.if_else(rest, values, None), "", ":"), ":", max_splits=1)
    before, after = (pc.list_element(halves, side) for side in (0, 1))
    has_clock = np.asarray(pc.not_equal(after, "").fill_null(False))
    at_hour, day = _parts(pc.if_else(has_clock, pc.binary_join_element_wise(before, "", ":"), before), _DAY_AND_HOUR)
    at_minute, clock = _parts(after, _PAST_THE_HOUR)
    at_day, days = distinct(pa.chunked_array([day["day"]]))
    words = _words(days.to_pandas())
    day_first, day_extent = (each[at_day[at_hour]] for each in _days(days.to_pandas(), words, form))
    hour = _amount(day["hour"])[at_hour]
    morning, afternoon = (matches(clock["half"], letter)[at_minute] for letter in ("[aA]", "[pP]"))
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, np.where(hour > 24, np.nan, hour))
    first = np.where(rest, day_first + np.round((3600 * hour + _seconds(clock)[at_minute]) * SECOND), first)
    endless = matches(values, r"(?i)^[+-]?inf(inity)?$")
    first[endless] = np.where(matches(values.filter(endless), "-"), EARLIEST, LATEST)
    numeric_days = words[words.str.fullmatch(r"\d\d? \d\d? (\d\d){1,2}")].tolist()
    zoned |= matches(clock["zone"], ".")[at_minute]
    return WallTimes(first, np.where(rest & ~has_clock, day_extent, 0), zoned, numeric_days=numeric_days)


def _parts(text: pa.Array, pattern: str) -> tuple[Array, dict[str, Any]]:
    """Each row's code, and for each code the groups of the pattern; null where it does not match."""
    codes, values = distinct(pa.chunked_array([text]))
    found = pc.extract_regex(values, pattern)
    return codes, {group.name: pc.struct_field(found, group.name) for group in found.type}


def _amount(digits: Any) -> Array:
    return np.asarray(pc.replace_substring(pc.if_else(pc.equal(digits, ""), "0", digits), ",", ".").cast(pa.float64()))


def _seconds(clock: dict[str, Any]) -> Array:
    """Past the hour, less the zone's offset."""
    minute, second, hours, minutes = (_amount(clock[key]) for key in ("minute", "second", "hours", "minutes"))
    offset = hours * 60 + np.where(matches(clock["hours"], "-"), -minutes, minutes)
    return np.where((minute < 60) & (second < 61), (minute - offset) * 60 + second, np.nan)


def _as_declared(values: pa.Array, form: TimeFormat) -> tuple[Array, Array]:
    """The times that the spec's format reads whole, and which of them have a zone."""
    first, declared = np.full(len(values), np.nan), form.declared or ""
    if declared in ("unix", "excel"):
        numbers = parse_numbers(pa.chunked_array([values]), ".")[0]
        units = [form.epoch_unit] if form.epoch_unit else _epoch_units(numbers)
        first = numbers.clip(-1e25, 1e25) * pd.Series(units).map(_TICKS).to_numpy()
        if declared == "excel":
            first = np.round((numbers.clip(-1e9, 1e9) - _EXCEL_DAYS_BEFORE_1970) * 86_400, 3) * SECOND
    elif "%H" in declared or "%I" in declared:
        first = _with_format(values.to_pandas(), declared, form)
    return np.round(first), ~np.isnan(first) & (declared == "unix" or "%z" in declared)


def _words(days: pd.Series) -> pd.Series:
    """With single spaces between day, month and year, whatever stood there."""
    words = days.str.replace(r"(?i)(\d)(st|nd|rd|th)\b", r"\1", regex=True)
    words = words.str.replace(r"(?i)\bsept\b", "Sep", regex=True)
    words = words.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    return words.str.replace(r"[-/., ]+", " ", regex=True).str.strip()


def _days(texts: pd.Series, words: pd.Series, form: TimeFormat) -> tuple[Array, Array]:
    """The start and the length of each day, month or other period."""
    first, extent = np.full(len(texts), np.nan), np.full(len(texts), DAY - 1.0)
    declared = (form.declared or "").split("%H")[0].split("%I")[0].rstrip(" T,")
    readings = [(words, pattern) for pattern in (_PLAIN if "%" in declared else (*_PLAIN, *form.orders))]
    for given, pattern in [(texts, declared), *readings] if "%" in declared else readings:
        if not (unread := np.isnan(first) & (texts != "").to_numpy()).any():
            break
        first[unread] = _with_format(given[unread], pattern, form)
        if "%d" not in pattern and "%j" not in pattern:
            months = 1 if any(code in pattern for code in ("%m", "%b", "%B")) else 12
            read = unread & ~np.isnan(first)
            extent[read] = shifted(first[read], Length(months, "months"), None) - first[read] - 1
    for at in np.flatnonzero(np.isnan(first) & texts.str.fullmatch(_PANDAS_PERIOD).to_numpy()):
        with suppress(ValueError):
            start, end = (pd.Period(texts[at].split("/")[side]) for side in (0, -1))
            first[at], last = microseconds([start.start_time, end.end_time])
            extent[at] = last - first[at]
    return first, extent


def _with_format(values: pd.Series, pattern: str, form: TimeFormat) -> Array:
    try:
        times = pd.DatetimeIndex(pd.to_datetime(values, format=pattern, errors="coerce", utc=True))
    except Exception as error:  # a pattern becomes a regular expression, which fails in its own ways
        raise InputError(f"dataset.read.date_format is not a valid pattern: {error}") from None
    if "%y" in pattern:
        times = times.where(~(times.year > form.last_short_year), times - pd.DateOffset(years=100))
    return microseconds(times)


def orders_of(numeric_days: Collection[str]) -> tuple[str, ...] | None:
    """The order of day, month and year that alone fits all of these dates. None if several do, or none does."""
    words, orders = pd.Series(sorted(numeric_days), dtype="str"), []
    for rivals in _ORDERS if numeric_days else ():
        readings = np.stack([_with_format(words, pattern, TimeFormat()) for pattern in rivals])
        readings = readings[:, ~np.isnan(readings).all(0)]
        fitting = np.flatnonzero(~np.isnan(readings).any(1))
        if not len(fitting) or (readings[fitting] != readings[fitting[0]]).any():
            return None
        orders.append(rivals[fitting[0]])
    return tuple(orders)
