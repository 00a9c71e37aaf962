"""Cells as times. A time is its first and last microsecond in UTC, which differ where only a date is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.data.clock import DAY, SECOND, from_wall_clock, microseconds, shifted
from audit.data.texts import MISSING_WORDS, distinct
from audit.errors import InputError
from audit.spec.dataset import Read
from audit.spec.values import Length
from audit.stats.arrays import Array

_EXCEL_DAYS_BEFORE_1970 = 25_569
_PLAIN_ISO = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?$"
_PIECES = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.*?)"
    r"(?:(?:,? +|T| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap]\.?m\.?)?"
    r"\s*(?P<zone>Z|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?|UTC|GMT)?)?$"
)
_PLAIN_DAYS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%Y %b %d", "%d%b%Y", "%d %b %y")
_PLAIN_MONTHS = ("%Y %m", "%b %Y", "%B %Y", "%m %Y")
_DOUBTFUL_DAYS = (("%d %m %Y", "%m %d %Y"), ("%d %m %y", "%m %d %y"))


@dataclass(frozen=True)
class Times:
    first: Array
    last: Array
    zoned: bool | None  # None where the column is empty


def parse_times(column: Any, name: str, options: Read, *, strict: bool = True) -> Times:
    """Unless `strict`, text that is no time counts as missing."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"))
    zoned: bool | None
    extent: Any
    if pa.types.is_timestamp(column.type):
        zoned = column.type.tz is not None
        first = column.cast(pa.timestamp("us", column.type.tz), safe=False).cast(pa.int64())
        first, extent = first.cast(pa.float64(), safe=False).to_numpy(), 0.0
    else:
        codes, values = distinct(column)
        values = pc.if_else(pc.is_in(pc.utf8_lower(values), pa.array(MISSING_WORDS)), None, values)
        starts, extents, has_zone = _from_text(values, name, options)
        if strict and (unread := np.isnan(starts) & np.asarray(values.is_valid())).any():
            raise InputError(
                f"Column '{name}' must hold dates or times, but holds '{str(values[int(np.argmax(unread))])[:40]}'. "
                "Correct it, or set dataset.read.date_format: a pattern such as '%d/%m/%Y', or unix or excel."
            )
        given = has_zone[~np.isnan(starts)]
        zoned = bool(given.any())
        if zoned and not given.all():
            if not options.timezone:
                raise mixed_zones(name, name)
            local = from_wall_clock(starts, starts + extents, options.timezone)
            extents, starts = np.where(has_zone, 0, local[1] - local[0]), np.where(has_zone, starts, local[0])
        first, extent = starts[codes], extents[codes]
    known = first[~np.isnan(first)]
    if not zoned and not (known[:100] % DAY).any() and not (known % DAY).any():
        extent = np.maximum(extent, DAY - 1)  # nothing but midnights: these are dates
    last = first + extent if np.any(extent) else first
    return Times(*from_wall_clock(first, last, None if zoned else options.timezone), zoned if len(known) else None)


def mixed_zones(zoned: str, naive: str) -> InputError:
    mixed = f"Times in '{zoned}' have a time zone and times in '{naive}' have none."
    if zoned == naive:
        mixed = f"Some times in '{zoned}' have a time zone and others have none."
    return InputError(f"{mixed} Set dataset.read.timezone to the zone of those without, such as UTC or Europe/Lisbon.")


def _from_text(values: pa.Array, name: str, options: Read) -> tuple[Array, Array, Array]:
    """Each value's start, how long it lasts, and whether it has a zone."""
    if options.date_format in ("unix", "excel") and pc.all(pc.match_substring_regex(values, r"^\d+\.?\d*$")).as_py():
        numbers = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
        unix = options.date_format == "unix"
        starts = np.round(numbers if unix else (numbers - _EXCEL_DAYS_BEFORE_1970) * 86_400, 3) * SECOND
        return np.where(starts < 2**53, starts, np.nan), np.zeros(len(values)), np.full(len(values), unix)
    return _by_pieces(values, name, options.date_format)


def _with_format(values: Any, pattern: str) -> Array:
    try:
        return microseconds(pd.to_datetime(values, format=pattern, errors="coerce", utc=True))
    except Exception as error:  # a pattern becomes a regular expression, which fails in its own ways
        raise InputError(f"dataset.read.date_format is not a valid pattern: {error}") from None


def _by_pieces(values: pa.Array, name: str, declared: str | None) -> tuple[Array, Array, Array]:
    """Days repeat, so each is read once. Clock and zone are arithmetic."""
    if not declared and pc.all(pc.match_substring_regex(values, _PLAIN_ISO)).as_py():
        return _with_format(values.to_pandas(), "ISO8601"), np.zeros(len(values)), np.zeros(len(values), bool)
    pieces = pc.extract_regex(values, _PIECES)

    def piece(key: str) -> Any:
        return pc.struct_field(pieces, key).fill_null("")

    def amount(text: Any) -> Array:
        digits = pc.replace_substring(pc.if_else(pc.equal(text, ""), None, text), ",", ".")
        return np.asarray(digits.cast(pa.float64()).fill_null(0))

    hour, minute, second = (amount(piece(key)) for key in ("hour", "minute", "second"))
    morning, afternoon = (np.asarray(pc.starts_with(piece("half"), letter, ignore_case=True)) for letter in "ap")
    clock = (np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour) * 60 + minute) * 60 + second
    clock[(hour > 24) | (minute > 59) | (second >= 61)] = np.nan
    zone = pc.extract_regex(piece("zone"), r"(?P<hours>\d\d):?(?P<minutes>\d*)")
    hours, minutes = (amount(pc.struct_field(zone, key)) for key in ("hours", "minutes"))
    offset = np.where(np.asarray(pc.match_substring(piece("zone"), "-")), -1, 1) * (hours * 60 + minutes) * 60
    codes, days = distinct(pa.chunked_array([piece("day")]))
    starts, extents = np.full(len(values), np.nan), np.zeros(len(values))
    zoned = np.array(pc.not_equal(piece("zone"), ""))
    if declared and "%" in declared and any(code in declared for code in ("%H", "%I")):
        starts = _with_format(values.to_pandas(), declared)
        zoned |= ~np.isnan(starts) & ("%z" in declared)
        declared = declared.split("%H")[0].split("%I")[0].rstrip(" T,")
    rest = np.isnan(starts)
    needed = np.bincount(codes[rest], minlength=len(days)) > 0
    day_first, day_extent = _days(days.to_pandas().where(needed, ""), name, declared)
    starts[rest] = (day_first[codes] + np.round((clock - offset) * SECOND))[rest]
    extents[rest] = np.where(np.asarray(pc.equal(piece("hour"), "")), day_extent[codes], 0)[rest]
    return starts, extents, zoned


def _days(texts: pd.Series, name: str, declared: str | None) -> tuple[Array, Array]:
    """Day and month are never guessed: the spec says which comes first, or only one order fits every value."""
    words = texts.str.replace(r"(?i)(\d)(st|nd|rd|th)\b", r"\1", regex=True)
    words = words.str.replace(r"(?i)\bsept\b", "Sep", regex=True)
    words = words.str.replace(r"^([12]\d{3})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    words = words.str.replace(r"[-/., ]+", " ", regex=True).str.strip()
    starts, extents = np.full(len(texts), np.nan), np.full(len(texts), DAY - 1.0)
    patterns = [(texts, declared)] if declared and "%" in declared else []
    for given, pattern in [*patterns, *((words, each) for each in (*_PLAIN_DAYS, *_PLAIN_MONTHS))]:
        if not (unread := np.isnan(starts) & (texts != "").to_numpy()).any():
            break
        starts[unread] = _with_format(given[unread], pattern)
        if "%d" not in pattern and "%j" not in pattern:
            months = 1 if any(code in pattern for code in ("%m", "%b", "%B")) else 12
            read = unread & ~np.isnan(starts)
            extents[read] = shifted(starts[read], Length(months, "months"), None) - starts[read] - 1
    for orders in () if declared else _DOUBTFUL_DAYS:
        unread = np.isnan(starts)
        one, other = (_with_format(words[unread], pattern) for pattern in orders)
        readable = ~np.isnan(np.fmin(one, other))
        fitting = [reading for reading in (one, other) if not np.isnan(reading[readable]).any()]
        if readable.any() and (not fitting or (fitting[0] != fitting[-1])[readable].any()):
            raise InputError(
                f"Column '{name}' holds dates such as '{texts[unread][readable & (one != other)].iloc[0]}', and they "
                "do not show whether day or month comes first. Set dataset.read.date_format, such as '%d/%m/%Y' or "
                "'%m/%d/%Y'."
            )
        starts[unread] = fitting[0]
    return starts, extents
