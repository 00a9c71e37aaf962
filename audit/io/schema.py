"""How the cells of a source are read. It is inferred once, from all rows, and holds for every file and partition."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from audit.errors import InputError
from audit.io.arrow import (
    ArrowColumn,
    null_where,
    to_mask,
)
from audit.io.clock import DAY, EARLIEST, from_wall_clock
from audit.io.headers import ReadRequest
from audit.io.numbers import MARKS, DecimalMark, parse_numbers
from audit.io.profile import MANY_VALUES, Profile
from audit.io.text import as_text, categories, factorize, is_missing, is_text
from audit.io.times import TimeFormat, epoch_unit, infer_date_orders, read_times
from audit.spec.dataset import Read
from audit.stats.arrays import Array

ColumnKind = Literal["number", "date", "category"]
PlaceholderPolicy = Literal["none", "past", "all"]
_USUAL_SHARE = 0.9
# What databases and statistics packages write for "no date" or "for ever", as days since 1970.
_PLACEHOLDERS = np.array(
    ["0001", "1582-10-14", "1601", "1677-09-21", "1753", "1800", "1858-11-17", "1899-12-31", "1901", "1904", "1960",
     "1970", "2100"], "datetime64[D]"
).astype(float)  # fmt: skip
_FAR_FUTURE = 84_006  # the year 2200, in days since 1970
_TEN_YEARS = 3_660


@dataclass(frozen=True)
class ColumnSchema:
    """How the cells of one column are read."""

    kind: ColumnKind
    decimal: DecimalMark | None  # None where it is in doubt
    time_format: TimeFormat | None  # likewise
    zones: frozenset[bool]  # whether its times have a zone: one answer, both, or none
    only_midnights: bool
    placeholder_days: list[float]
    holds_country_codes: bool


@dataclass(frozen=True)
class Schema:
    """How the cells of every column are read.

    A doubt stops the audit only when its column is read in that way: an id may look like an ambiguous number.
    """

    columns: dict[str, ColumnSchema]
    options: Read

    @classmethod
    def infer(cls, profiles: dict[str, Profile], request: ReadRequest, separators: Collection[str | None]) -> "Schema":
        """Infer the schema from the columns' profiles and the separators of the source's files."""
        kinds = {name: _infer_kind(profile) for name, profile in profiles.items()}
        marks = _DecimalEvidence.gather(profiles, kinds, request.numbers, separators)
        dated = [profile for name, profile in profiles.items() if kinds[name] == "date" or name in request.times]
        shared_orders = infer_date_orders({day for profile in dated for day in profile.numeric_days})
        columns = {}
        for name, profile in profiles.items():
            placeholders = _find_placeholders(profile)
            days = {True: profile.zoned_days - placeholders, False: profile.naive_days - placeholders}
            form = _infer_time_format(
                profile, request.options.date_format, None if name in request.times else shared_orders
            )
            columns[name] = ColumnSchema(
                kind="category" if kinds[name] == "date" and not form and _may_be_versions(profile) else kinds[name],
                decimal=request.options.decimal or marks.mark_of(profile),
                time_format=form,
                zones=frozenset(zoned for zoned in days if days[zoned]),
                only_midnights=not days[True] and profile.clock_days <= placeholders,
                placeholder_days=sorted(placeholders),
                holds_country_codes=profile.country_codes == profile.filled > 0,
            )
        return cls(columns, request.options)

    def numbers(self, column: ArrowColumn, name: str) -> tuple[Array, Array | None]:
        """Parse a column as floats, and mark the rows that hold something else (None if no row does)."""
        if (mark := self.columns[name].decimal) is None:
            raise InputError(
                f"Column '{name}' holds numbers written like 1.234 or 1,234, and nothing shows whether that mark "
                "stands for decimals or thousands. Set dataset.read.decimal to the decimal mark, ',' or '.'."
            )
        return parse_numbers(column, mark, only_mark=self.options.decimal is not None)

    def times(
        self, column: ArrowColumn, name: str, *, strict: bool = True, blank: PlaceholderPolicy = "none"
    ) -> tuple[Array, Array]:
        """Parse a column as the first and last microsecond of each time, in UTC.

        Unless `strict`, text that is no time is missing. `blank` says which placeholders are missing too: 1900-01-01
        is `past`, while minus infinity and 9999-12-31 are only among `all`.
        """
        column_schema, zone = self.columns[name], self.options.timezone
        if column_schema.time_format is None:
            raise InputError(
                f"The dates in column '{name}' do not show which of day, month and year comes first. Set "
                "dataset.read.date_format, such as '%d/%m/%Y', '%m/%d/%y' or '%y-%m-%d'."
            )
        if len(column_schema.zones) > 1 and not zone:
            raise mixed_zones_error(f"Some times in '{name}' have a time zone and others have none.")
        times = read_times(column, column_schema.time_format)
        if strict and np.any(times.unread):
            cell = str(column[int(times.unread.argmax())])[:40]
            raise InputError(
                f"Column '{name}' must hold dates or times, but holds '{cell}'. "
                "Correct it, or set dataset.read.date_format: a pattern such as '%d/%m/%Y', or unix or excel."
            )
        first = _blank_placeholders(times.first, column_schema.placeholder_days, blank)
        extent = np.maximum(times.extent, (DAY - 1) * column_schema.only_midnights)
        last = first + extent if extent.any() else first
        if not zone or np.all(times.zoned):
            return first, last
        local_first, local_last = from_wall_clock(first, last, zone)
        return np.where(times.zoned, first, local_first), np.where(times.zoned, last, local_last)

    def groups(self, column: ArrowColumn, name: str) -> pd.Categorical:
        """Read a column as categories. `NA` and the like are missing among numbers or dates, but not among words."""
        return categories(column if self.columns[name].kind == "category" else _null_missing(column))

    def entities(self, column: ArrowColumn, name: str) -> ArrowColumn:
        """Read a column of entities. `NA` and the like are missing, except among country codes: NA is Namibia."""
        return column if self.columns[name].holds_country_codes else _null_missing(column)


def mixed_zones_error(cause: str) -> InputError:
    """Build the error for times with and without a zone that would have to be compared."""
    return InputError(f"{cause} Set dataset.read.timezone to the zone of those without, such as UTC or Europe/Lisbon.")


def _blank_placeholders(times: Array, placeholder_days: list[float], blank: PlaceholderPolicy) -> Array:
    """Replace with NaN the placeholder dates that `blank` selects."""
    if blank == "all" and np.any(times >= _FAR_FUTURE * DAY):  # also where only the epoch's unit puts it there
        times = np.where(times >= _FAR_FUTURE * DAY, np.nan, times)
    past = [day for day in placeholder_days if EARLIEST < day * DAY <= DAY]
    if days := {"none": [], "past": past, "all": placeholder_days}[blank]:
        return np.where(np.isin(np.floor(times / DAY), days), np.nan, times)
    return times


def _null_missing(column: ArrowColumn) -> ArrowColumn:
    if not is_text(column.type):
        return column
    codes, values = factorize(column)
    return null_where(to_mask(is_missing(values)[codes]), as_text(column))


def _infer_kind(profile: Profile) -> ColumnKind:
    """Decide whether a column holds numbers, dates or categories.

    Words leave a column numeric if they are a small share, or a few codes beside many different numbers.
    """
    filled, numbers = profile.filled, profile.numbers.total()
    many_numbers = len(profile.number_texts) >= MANY_VALUES or profile.numbers["typed"] >= MANY_VALUES
    if profile.numbers and (numbers >= _USUAL_SHARE * filled or (many_numbers and len(profile.words) < MANY_VALUES)):
        return "number"
    is_dated = profile.times is not None and profile.times >= _USUAL_SHARE * filled
    return "date" if is_dated else "category"


def _may_be_versions(profile: Profile) -> bool:
    """Tell whether the supposed dates are only a few values such as 2.1.10."""
    return len(profile.numeric_days) < MANY_VALUES and all(day[-3] == " " for day in profile.numeric_days)


@dataclass(frozen=True)
class _DecimalEvidence:
    """What a source shows of its decimal mark."""

    sure: set[DecimalMark]  # by the columns that the spec says hold numbers
    likely: set[DecimalMark]  # by other columns with many numbers, which could yet be months, codes or lists of tags
    separators: Collection[str | None]

    @classmethod
    def gather(
        cls,
        profiles: dict[str, Profile],
        kinds: dict[str, ColumnKind],
        named: Collection[str],
        separators: Collection[str | None],
    ) -> "_DecimalEvidence":
        varied = [
            name for name in profiles if kinds[name] == "number" and len(profiles[name].number_texts) >= MANY_VALUES
        ]
        sure, likely = (
            {mark for name in names if name in profiles for mark in MARKS if profiles[name].numbers[mark]}
            for names in (named, varied)
        )
        return cls(sure, likely, separators)

    def mark_of(self, profile: Profile) -> DecimalMark | None:
        """Choose the decimal mark by which 1.234 and 1,234 are read in one column. None if that is in doubt."""
        forms, has_semicolons = profile.numbers, ";" in self.separators
        own = {mark for mark in MARKS if forms[mark]}
        if not forms["1.234"] and not forms["1,234"]:
            return "," if own == {","} else "."
        if has_semicolons and set(self.separators) - {";", "", None}:  # files from two countries
            return None
        # One cell typed as 52,5 must not turn hundreds like 55.536 into thousands.
        outnumbered = forms["1.234"] > 20 * forms[","] > 0 or (has_semicolons and forms["1,234"] > 20 * forms["."] > 0)
        if outnumbered and not forms["whole"]:
            return None
        if marks := own or self.sure:
            return next(iter(marks)) if len(marks) == 1 else None
        if has_semicolons:
            return "," if self.likely == {","} and forms["whole"] and not forms["1,234"] else None
        if forms["1,234"]:
            return "." if self.likely == {"."} else None
        # A program that writes 1.234 as a fraction also writes 1.23, or else 987.000.
        return None if "," in self.likely or (forms["whole"] and forms.total() >= 20) else "."


def _infer_time_format(
    profile: Profile, declared: str | None, shared_orders: tuple[str, ...] | None
) -> TimeFormat | None:
    """Infer how a column's times are written. None if the order of day, month and year is in doubt.

    `shared_orders` are those of the source's other dates, by which a feature's are read if they show none.
    """
    orders = () if "%" in (declared or "") else infer_date_orders(profile.numeric_days)
    if orders is None and shared_orders is None:
        return None
    # Beside several years of the last century, as among dates of birth, 55 is not 2055.
    early_years = {day // 365 for day in profile.naive_days if day < 30 * 365}
    return TimeFormat(
        declared,
        orders or shared_orders or (),
        epoch_unit(profile.epoch_digits),
        2029 if len(early_years) >= 5 else 2068,
    )


def _find_placeholders(profile: Profile) -> set[float]:
    """Find the usual placeholder dates that lie over ten years from every other. In a long series, 1970 is real."""
    ordered = np.array(sorted(profile.zoned_days | profile.naive_days))
    is_usual = (np.abs(ordered[:, None] - _PLACEHOLDERS) <= 1).any(1) | (ordered >= _FAR_FUTURE)
    others = ordered[~is_usual]
    if not len(others):
        return {day for day in ordered.tolist() if day >= _FAR_FUTURE or day not in profile.clock_days}
    return {day for day in ordered[is_usual].tolist() if np.abs(others - day).min() > _TEN_YEARS}
