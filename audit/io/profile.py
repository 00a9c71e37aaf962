"""What the cells of a column look like. The profiles of partitions add up to that of the whole column."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from audit.io.numbers import number_forms, parse_numbers
from audit.io.text import distinct, is_missing, is_text, matches
from audit.io.times import TimeFormat, read_times
from audit.utils.clock import DAY

MANY_VALUES = 50  # distinct values are kept only until there are this many
_TRIED_VALUES = 200


@dataclass
class Profile:
    types: set[Any] = field(default_factory=set)  # Arrow's
    cells: Counter[str] = field(default_factory=Counter)  # `filled`; of those, `time` and `two capitals`
    numbers: Counter[str] = field(default_factory=Counter)  # cells, by the forms of `number_forms`
    number_texts: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # the text that is no number
    numeric_days: set[str] = field(default_factory=set)
    epoch_digits: Counter[int] = field(default_factory=Counter)
    zoned_days: set[float] = field(default_factory=set)  # this and the next two count days since 1970
    naive_days: set[float] = field(default_factory=set)
    clock_days: set[float] = field(default_factory=set)  # with a time other than midnight

    def add(self, other: Self) -> None:
        for name in (each.name for each in fields(self)):
            getattr(self, name).update(getattr(other, name))


def profile_column(column: Any, date_format: str | None, holds_times: bool) -> Profile:
    """`holds_times`: the spec says so, and then a number may be a time too."""
    kind = column.type
    profile = Profile(types={kind} - {pa.null()})
    profile.cells["filled"] = filled = len(column) - column.null_count
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        profile.numbers["typed"] = filled
    elif pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        holds_times = True
    elif is_text(kind):
        holds_times |= _add_text(profile, column, date_format)
    else:
        profile.words.add(str(kind))
    if holds_times:
        _add_times(profile, column, date_format)
    return profile


def _add_text(profile: Profile, column: Any, date_format: str | None) -> bool:
    """Returns whether the column may hold times."""
    codes, values = distinct(column)
    rows = np.bincount(codes, minlength=len(values)) * ~is_missing(values)
    values, rows = values.filter(rows > 0), rows[rows > 0]
    profile.cells["filled"] = int(rows.sum())
    if not len(values):
        return False
    if matches(values[:1], "^[A-Z]{2}$").all():
        profile.cells["two capitals"] = int(rows[matches(values, "^[A-Z]{2}$")].sum())
    # A spread of the values, and the commonest, spare a column of free text the closer looks.
    tried = values.take(np.r_[rows.argmax(), 0 : len(values) : len(values) // _TRIED_VALUES + 1])
    has_digits, is_number = matches(tried, r"\d").any(), np.zeros(len(values), bool)
    if has_digits and (len(values) < _TRIED_VALUES or any(map(np.any, number_forms(tried).values()))):
        for form, found in number_forms(values).items():
            profile.numbers += Counter({form: int(rows[found].sum())})
            is_number |= found
    profile.number_texts = set(values.filter(is_number)[:MANY_VALUES].to_pylist())
    profile.words = set(values.filter(~is_number)[:MANY_VALUES].to_pylist())
    if not has_digits or is_number.all():
        return False
    return not np.isnan(read_times(pa.chunked_array([tried]), TimeFormat(date_format)).first).all()


def _add_times(profile: Profile, column: Any, date_format: str | None) -> None:
    times = read_times(column, TimeFormat(date_format))
    days, known = np.floor(times.first / DAY), ~np.isnan(times.first)
    profile.cells["time"] = int(known.sum())
    profile.numeric_days = set(times.numeric_days)
    profile.zoned_days = set(pd.unique(days[known & times.zoned]).tolist())
    profile.naive_days = set(pd.unique(days[known & ~np.asarray(times.zoned)]).tolist())
    profile.clock_days = set(pd.unique(days[known & (days * DAY != times.first)]).tolist())
    if date_format == "unix":
        sizes = np.abs(parse_numbers(column, ".")[0])
        digits = np.log10(sizes[(sizes >= 1) & np.isfinite(sizes)]).astype(int) + 1
        profile.epoch_digits.update(pd.Series(digits).value_counts().to_dict())
