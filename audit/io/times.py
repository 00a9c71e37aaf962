"""Parse cells as times. A time is its first and last microsecond since 1970, which differ for a bare date."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.arrow import (
    ArrowColumn,
    TextArray,
    null_unless,
    to_mask,
)
from audit.io.clock import DAY, EARLIEST, LATEST, SECOND, microseconds, shifted
from audit.io.numbers import parse_numbers
from audit.io.text import EMPTY, as_text, factorize, is_missing, is_text, matches, null_missing_codes
from audit.spec.values import Length
from audit.stats.arrays import Array

_MICROSECONDS_IN = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_EXCEL_DAYS_BEFORE_1970 = 25_569
_NO_DATE = r"^(0000-00-00|0?0\D0?1\D1900|0?1\D0?0\D1900)"  # as MySQL and Excel write a zero
_DAY_AND_HOUR = r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.*?)(?:(?:,? +|T| at )(?P<hour>\d\d?):)?$"
_PAST_THE_HOUR = (
    r"(?i)^(?:(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap]\.?m\.?)?"
    r"\s*(?P<zone>Z|(?:UTC|GMT)?(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?|UTC|GMT)?)?:?$"
)
_PANDAS_PERIOD = r"(1[7-9]|20)\d\d(-?Q[1-4])?|\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d"
_UNAMBIGUOUS_PATTERNS = (
    "%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%Y %b %d", "%d%b%Y", "%d %b %y",
    "%Y %m", "%b %Y", "%B %Y", "%m %Y",
)  # fmt: skip
# Only the whole column tells apart the patterns of a group.
_AMBIGUOUS_PATTERNS = (("%d %m %Y", "%m %d %Y"), ("%d %m %y", "%m %d %y", "%y %m %d"))


@dataclass(frozen=True)
class TimeFormat:
    """How a column's times are written. The defaults read whatever can be a time, in some way."""

    declared: str | None = None  # dataset.read.date_format
    orders: tuple[str, ...] = (*_AMBIGUOUS_PATTERNS[0], *_AMBIGUOUS_PATTERNS[1])
    epoch_unit: str | None = None  # else each number's own size decides
    last_short_year: int = 2068  # the latest that two digits stand for


@dataclass(frozen=True)
class WallTimes:
    """Times as written: in UTC where they have a zone."""

    first: Array
    # The next three hold one value for each row, or a single one (with no dimensions) for all rows.
    extent: Array = field(default_factory=lambda: np.array(0.0))  # from the first microsecond to the last
    zoned: Array = field(default_factory=lambda: np.array(False))
    unread: Array = field(default_factory=lambda: np.array(False))  # text that is no time
    numeric_days: Collection[str] = ()  # such as 01 02 2025


def read_times(column: ArrowColumn, form: TimeFormat) -> WallTimes:
    """Parse a column of dates, timestamps, text or numbers as times."""
    arrow_type = column.type
    if pa.types.is_date(arrow_type):
        days = column.cast(pa.date32(), safe=False).cast(pa.int32()).cast(pa.float64()).to_numpy()
        return WallTimes(np.clip(days * DAY, EARLIEST, LATEST + SECOND - DAY), np.array(DAY - 1.0))
    if pa.types.is_timestamp(arrow_type):
        ticks, unit = column.cast(pa.int64()), arrow_type.unit
        if unit == "ns":
            ticks, unit = pc.divide(ticks, 1000), "us"
        first = ticks.cast(pa.float64(), safe=False).to_numpy() * _MICROSECONDS_IN[unit]
        return WallTimes(np.clip(first, EARLIEST, LATEST), zoned=np.array(arrow_type.tz is not None))
    if is_text(arrow_type) and not form.declared and (times := _parse_iso(column)):
        return times
    codes, values = factorize(column)
    filled = ~is_missing(values) & ~matches(values, _NO_DATE)
    parsed = _parse_text(null_unless(to_mask(filled), values), form)
    first, unread = np.clip(parsed.first, EARLIEST, LATEST), np.isnan(parsed.first) & filled
    return WallTimes(first[codes], parsed.extent[codes], parsed.zoned[codes], unread[codes], parsed.numeric_days)


def _parse_iso(column: ArrowColumn) -> WallTimes | None:
    """Parse with Arrow, which is quick. None unless every cell is ISO 8601, and all or none have a zone."""
    text = null_missing_codes(as_text(column))
    for timestamp in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            text[:100].cast(timestamp)  # Arrow is slow to fail on a whole column
            times = read_times(text.cast(timestamp), TimeFormat())
            lengths = pc.binary_length(text)  # type: ignore[arg-type]  # the stubs have two names for a string scalar
            is_bare_date = np.asarray(lengths) == len("2025-01-31")
            return WallTimes(times.first, is_bare_date * (DAY - 1.0), times.zoned)
    return None


def epoch_unit(digits: Counter[int]) -> str | None:
    """Infer the unit of Unix times from their counts of digits. None if recent times come in several units."""
    recent = [count for count in (10, 13, 16, 19) if digits[count] > digits[count + 1]]
    usual = max(sorted(digits), key=digits.__getitem__, default=1)
    return None if len(recent) > 1 else str(_epoch_units(np.array(10.0**usual / 2)))


def _epoch_units(numbers: Array) -> Array:
    """Choose the unit that puts each number between 1973 and 5138, or else seconds."""
    return np.asarray(np.array(list(_MICROSECONDS_IN))[np.searchsorted([1e11, 1e14, 1e17], np.abs(numbers))])


def _parse_text(values: TextArray, form: TimeFormat) -> WallTimes:
    """Parse distinct texts as times, by the declared format if that fits, else by their parts.

    A time is cut at its first colon. Both halves repeat from row to row, so each distinct half is parsed once.
    """
    first, zoned = _parse_as_declared(values, form)
    is_left = np.isnan(first)
    up_to_hour, past_hour, has_clock = _cut_at_first_colon(null_unless(to_mask(is_left), values))
    hour_codes, day_and_hour = _extract_groups(up_to_hour, _DAY_AND_HOUR)
    clock_codes, clock = _extract_groups(past_hour, _PAST_THE_HOUR)

    day_codes, days = factorize(pa.chunked_array([day_and_hour["day"]]))
    day_codes = day_codes[hour_codes]
    words = _normalise_days(days.to_pandas())
    period_starts, day_extents = _parse_days(days.to_pandas(), words, form)

    hour = _digits_as_floats(day_and_hour["hour"])[hour_codes]
    is_am, is_pm = (matches(clock["half"], letter)[clock_codes] for letter in ("[aA]", "[pP]"))
    hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, np.where(hour > 24, np.nan, hour))
    seconds = 3600 * hour + _seconds_past_hour(clock)[clock_codes]

    first = np.where(is_left, period_starts[day_codes] + np.round(seconds * SECOND), first)
    is_infinite = matches(values, r"(?i)^[+-]?inf(inity)?$")
    first[is_infinite] = np.where(matches(values.filter(is_infinite), "-"), EARLIEST, LATEST)
    return WallTimes(
        first,
        extent=np.where(is_left & ~has_clock, day_extents[day_codes], 0),
        zoned=zoned | matches(clock["zone"], ".")[clock_codes],
        numeric_days=words[words.str.fullmatch(r"\d\d? \d\d? (\d\d){1,2}")].tolist(),
    )


def _cut_at_first_colon(values: TextArray) -> tuple[TextArray, TextArray, Array]:
    """Split texts after their first colon, and mark those that have one."""
    halves = pc.split_pattern(_append_colon(values), ":", max_splits=1)  # so that every text has two halves
    before, after = pc.list_element(halves, 0), pc.list_element(halves, 1)
    has_colon = np.asarray(pc.not_equal(after, EMPTY).fill_null(False))
    return pc.if_else(to_mask(has_colon), _append_colon(before), before), after, has_colon


def _append_colon(values: TextArray) -> TextArray:
    # The stubs do not allow scalars beside an array.
    return pc.binary_join_element_wise(values, "", ":")  # type: ignore[call-overload,no-any-return]


def _extract_groups(text: TextArray, pattern: str) -> tuple[Array, dict[str, TextArray]]:
    """Compute each row's code, and for each code the pattern's named groups; null where it does not match."""
    codes, values = factorize(pa.chunked_array([text]))
    found = pc.extract_regex(values, pattern)
    return codes, {group.name: pc.struct_field(found, group.name) for group in found.type}


def _digits_as_floats(digits: TextArray) -> Array:
    """Parse one part of a clock time. A part that was left out, such as the seconds of 10:30, is zero."""
    digits = pc.replace_substring_regex(digits, "^$", "0")
    return np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()))


def _seconds_past_hour(clock: dict[str, TextArray]) -> Array:
    """Compute the seconds past the hour, less the zone's offset."""
    minute, second, hours, minutes = (_digits_as_floats(clock[key]) for key in ("minute", "second", "hours", "minutes"))
    offset = hours * 60 + np.where(matches(clock["hours"], "-"), -minutes, minutes)
    return np.where((minute < 60) & (second < 61), (minute - offset) * 60 + second, np.nan)


def _parse_as_declared(values: TextArray, form: TimeFormat) -> tuple[Array, Array]:
    """Parse the times that the spec's format reads whole, and mark those that have a zone."""
    first, declared = np.full(len(values), np.nan), form.declared or ""
    if declared in ("unix", "excel"):
        numbers = parse_numbers(pa.chunked_array([values]), ".")[0]
        units = [form.epoch_unit] if form.epoch_unit else _epoch_units(numbers)
        first = numbers.clip(-1e25, 1e25) * pd.Series(units).map(_MICROSECONDS_IN).to_numpy()
        if declared == "excel":
            first = np.round((numbers.clip(-1e9, 1e9) - _EXCEL_DAYS_BEFORE_1970) * 86_400, 3) * SECOND
    elif "%H" in declared or "%I" in declared:
        first = _parse_with_pattern(values.to_pandas(), declared, form)
    return np.round(first), ~np.isnan(first) & (declared == "unix" or "%z" in declared)


def _normalise_days(days: "pd.Series[str]") -> "pd.Series[str]":
    """Put single spaces between day, month and year, whatever stood there."""
    words = days.str.replace(r"(?i)(\d)(st|nd|rd|th)\b", r"\1", regex=True)
    words = words.str.replace(r"(?i)\bsept\b", "Sep", regex=True)
    words = words.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    return words.str.replace(r"[-/., ]+", " ", regex=True).str.strip()


def _parse_days(texts: "pd.Series[str]", words: "pd.Series[str]", form: TimeFormat) -> tuple[Array, Array]:
    """Compute the start and the extent of each day, month or other period. `words` are the normalised `texts`."""
    first, extent = np.full(len(texts), np.nan), np.full(len(texts), DAY - 1.0)
    declared = (form.declared or "").split("%H")[0].split("%I")[0].rstrip(" T,")
    if "%" in declared:
        attempts = [(texts, declared), *((words, pattern) for pattern in _UNAMBIGUOUS_PATTERNS)]
    else:
        attempts = [(words, pattern) for pattern in (*_UNAMBIGUOUS_PATTERNS, *form.orders)]
    for given, pattern in attempts:
        if not (unread := np.isnan(first) & (texts != "").to_numpy()).any():
            break
        first[unread] = _parse_with_pattern(given[unread], pattern, form)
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


def _parse_with_pattern(values: "pd.Series[str]", pattern: str, form: TimeFormat) -> Array:
    try:
        times = pd.DatetimeIndex(pd.to_datetime(values, format=pattern, errors="coerce", utc=True))
    except Exception as error:  # a pattern becomes a regular expression, which fails in its own ways
        raise InputError(f"dataset.read.date_format is not a valid pattern: {error}") from None
    if "%y" in pattern:
        times = times.where(~(times.year > form.last_short_year), times - pd.DateOffset(years=100))
    return microseconds(times)


def infer_date_orders(numeric_days: Collection[str]) -> tuple[str, ...] | None:
    """Find the order of day, month and year that alone fits all these dates. None if several do, or none does."""
    if not numeric_days:
        return ()
    words, orders = pd.Series(sorted(numeric_days), dtype="str"), []
    for patterns in _AMBIGUOUS_PATTERNS:
        readings = np.stack([_parse_with_pattern(words, pattern, TimeFormat()) for pattern in patterns])
        readings = readings[:, ~np.isnan(readings).all(0)]
        fitting = np.flatnonzero(~np.isnan(readings).any(1))
        if not len(fitting) or (readings[fitting] != readings[fitting[0]]).any():
            return None
        orders.append(patterns[fitting[0]])
    return tuple(orders)
