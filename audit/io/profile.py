"""Summarise what the cells of a column look like. The profiles of pieces merge into that of the whole column."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from audit.io.arrow import (
    ArrowColumn,
    to_strings,
)
from audit.io.clock import DAY
from audit.io.numbers import NumberForm, number_forms, parse_numbers
from audit.io.text import factorize, is_missing, is_text, matches
from audit.io.times import TimeFormat, read_times

MANY_VALUES = 50  # distinct values are kept only until there are this many
_SAMPLED_VALUES = 200
_COUNTRY_CODE = "^[A-Z]{2}$"

Key = TypeVar("Key")


@dataclass(frozen=True)
class Profile:
    """The evidence from which a column's schema is inferred."""

    types: frozenset[pa.DataType] = frozenset()
    filled: int = 0  # this and the next three count cells
    country_codes: int = 0
    times: int | None = None  # None where the cells were not tried as times
    numbers: Counter[NumberForm] = field(default_factory=Counter)
    number_texts: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()  # the text that is no number
    numeric_days: frozenset[str] = frozenset()  # such as 01 02 2025
    epoch_digits: Counter[int] = field(default_factory=Counter)
    zoned_days: frozenset[float] = frozenset()  # this and the next two hold days since 1970
    naive_days: frozenset[float] = frozenset()
    clock_days: frozenset[float] = frozenset()  # with a time other than midnight


def merge_profiles(profiles: Sequence[Profile]) -> Profile:
    """Merge the profiles of one column in several pieces."""
    if len(profiles) == 1:
        return profiles[0]
    times = [profile.times for profile in profiles if profile.times is not None]
    return Profile(
        types=_union(profile.types for profile in profiles),
        filled=sum(profile.filled for profile in profiles),
        country_codes=sum(profile.country_codes for profile in profiles),
        times=sum(times) if times else None,
        numbers=_sum_counts(profile.numbers for profile in profiles),
        number_texts=_union(profile.number_texts for profile in profiles),
        words=_union(profile.words for profile in profiles),
        numeric_days=_union(profile.numeric_days for profile in profiles),
        epoch_digits=_sum_counts(profile.epoch_digits for profile in profiles),
        zoned_days=_union(profile.zoned_days for profile in profiles),
        naive_days=_union(profile.naive_days for profile in profiles),
        clock_days=_union(profile.clock_days for profile in profiles),
    )


def _union(sets: Iterable[frozenset[Key]]) -> frozenset[Key]:
    return frozenset[Key]().union(*sets)


def _sum_counts(counters: Iterable[Counter[Key]]) -> Counter[Key]:
    """Add counters. Unlike `+`, this keeps a count of zero, which marks a numeric column that has no values."""
    total: Counter[Key] = Counter()
    for counter in counters:
        total.update(counter)
    return total


def profile_column(column: ArrowColumn, date_format: str | None, holds_times: bool) -> Profile:
    """Profile one column. With `holds_times` the spec says that it does, and then a number may be a time too."""
    arrow_type, filled = column.type, len(column) - column.null_count
    if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type):
        profile, may_hold_times = Profile(filled=filled, numbers=Counter({"typed": filled})), False
    elif pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type):
        profile, may_hold_times = Profile(filled=filled), True
    elif is_text(arrow_type):
        profile, may_hold_times = _profile_text(column, date_format)
    else:
        profile, may_hold_times = Profile(filled=filled, words=frozenset({str(arrow_type)})), False
    if holds_times or may_hold_times:
        profile = merge_profiles([profile, _profile_times(column, date_format)])
    return replace(profile, types=frozenset({arrow_type} - {pa.null()}))


def _profile_text(column: ArrowColumn, date_format: str | None) -> tuple[Profile, bool]:
    """Profile the numbers and words of a text column, and tell whether it may hold times."""
    codes, values = factorize(column)
    rows = np.bincount(codes, minlength=len(values)) * ~is_missing(values)
    values, rows = values.filter(rows > 0), rows[rows > 0]
    if not len(values):
        return Profile(), False
    # A spread of the values, and the commonest, spare a column of free text the closer looks.
    sample = values.take(np.r_[rows.argmax(), 0 : len(values) : len(values) // _SAMPLED_VALUES + 1])
    has_digits = matches(sample, r"\d").any()
    may_hold_numbers = has_digits and (len(values) < _SAMPLED_VALUES or any(map(np.any, number_forms(sample).values())))
    forms = number_forms(values) if may_hold_numbers else {}
    is_number = np.any([np.zeros(len(values), bool), *forms.values()], 0)
    may_hold_countries = matches(values[:1], _COUNTRY_CODE).all()
    profile = Profile(
        filled=int(rows.sum()),
        country_codes=int(rows[matches(values, _COUNTRY_CODE)].sum()) if may_hold_countries else 0,
        numbers=Counter({form: int(rows[found].sum()) for form, found in forms.items() if found.any()}),
        number_texts=frozenset(to_strings(values.filter(is_number)[:MANY_VALUES])),
        words=frozenset(to_strings(values.filter(~is_number)[:MANY_VALUES])),
    )
    if not has_digits or is_number.all():
        return profile, False
    sampled_times = read_times(pa.chunked_array([sample]), TimeFormat(date_format)).first
    return profile, not np.isnan(sampled_times).all()


def _profile_times(column: ArrowColumn, date_format: str | None) -> Profile:
    times = read_times(column, TimeFormat(date_format))
    days, is_time = np.floor(times.first / DAY), ~np.isnan(times.first)
    return Profile(
        times=int(is_time.sum()),
        numeric_days=frozenset(times.numeric_days),
        epoch_digits=_count_digits(column) if date_format == "unix" else Counter(),
        zoned_days=frozenset(pd.unique(days[is_time & times.zoned]).tolist()),
        naive_days=frozenset(pd.unique(days[is_time & ~times.zoned]).tolist()),
        clock_days=frozenset(pd.unique(days[is_time & (days * DAY != times.first)]).tolist()),
    )


def _count_digits(column: ArrowColumn) -> Counter[int]:
    """Count the numbers of a column by how many digits they have before the decimal mark."""
    sizes = np.abs(parse_numbers(column, ".")[0])
    digits = np.log10(sizes[(sizes >= 1) & np.isfinite(sizes)]).astype(int) + 1
    return Counter({length: count for length, count in enumerate(np.bincount(digits).tolist()) if count})
