"""How the cells of a source are read. It is inferred once, from all rows, and holds for every file and partition."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.headers import Request
from audit.io.numbers import parse_numbers
from audit.io.profile import MANY_VALUES, Profile
from audit.io.text import as_text, categories, distinct, is_missing, is_text
from audit.io.times import TimeFormat, epoch_unit, orders_of, read_times
from audit.spec.dataset import Read
from audit.stats.arrays import Array
from audit.utils.clock import DAY, EARLIEST, from_wall_clock

Kind = Literal["number", "date", "category"]
Blank = Literal["none", "past", "all"]
_USUAL_SHARE = 0.9
# What databases and statistics packages write for "no date" or "for ever", as days since 1970.
_PLACEHOLDERS = np.array(
    ["0001", "1582-10-14", "1601", "1677-09-21", "1753", "1800", "1858-11-17", "1899-12-31", "1901", "1904", "1960",
     "1970", "2100"], "datetime64[D]"
).astype(float)  # fmt: skip
_FAR_FUTURE, _TEN_YEARS = 84_006, 3_660  # the first is the year 2200


@dataclass(frozen=True)
class ColumnSchema:
    kind: Kind
    decimal: str | None  # None where it is in doubt
    time_format: TimeFormat | None  # likewise
    zones: frozenset[bool]  # whether its times have a zone: one answer, both, or none
    only_midnights: bool
    placeholder_days: list[float]
    holds_country_codes: bool


@dataclass(frozen=True)
class Schema:
    """A doubt stops the audit only when its column is read in that way: an id may look like an ambiguous number."""

    columns: dict[str, ColumnSchema]
    options: Read

    @classmethod
    def infer(cls, profiles: dict[str, Profile], request: Request, separators: Collection[str | None]) -> "Schema":
        kinds = {name: _kind(profile) for name, profile in profiles.items()}
        marks = _Marks.shown_by(profiles, kinds, request.numbers, separators)
        dated = [profile for name, profile in profiles.items() if kinds[name] == "date" or name in request.times]
        shared_orders = orders_of({day for profile in dated for day in profile.numeric_days})
        columns = {}
        for name, profile in profiles.items():
            placeholders = _placeholders(profile)
            days = {True: profile.zoned_days - placeholders, False: profile.naive_days - placeholders}
            form = _time_format(profile, request.options.date_format, None if name in request.times else shared_orders)
            columns[name] = ColumnSchema(
                kind="category" if kinds[name] == "date" and not form and _may_be_versions(profile) else kinds[name],
                decimal=request.options.decimal or marks.decimal_of(profile),
                time_format=form,
                zones=frozenset(zoned for zoned in days if days[zoned]),
                only_midnights=not days[True] and profile.clock_days <= placeholders,
                placeholder_days=sorted(placeholders),
                holds_country_codes=profile.cells["two capitals"] == profile.cells["filled"] > 0,
            )
        return cls(columns, request.options)

    def numbers(self, column: Any, name: str) -> tuple[Array, Array | None]:
        """Floats, and the rows that hold something else, if any do."""
        if (mark := self.columns[name].decimal) is None:
            raise InputError(
                f"Column '{name}' holds numbers written like 1.234 or 1,234, and nothing shows whether that mark "
                "stands for decimals or thousands. Set dataset.read.decimal to the decimal mark, ',' or '.'."
            )
        return parse_numbers(column, mark, only_mark=self.options.decimal is not None)

    def times(self, column: Any, name: str, *, strict: bool = True, blank: Blank = "none") -> tuple[Array, Array]:
        """The first and last microsecond of each time, in UTC.

        Unless `strict`, text that is no time is missing. `blank` says which placeholders are: 1900-01-01 is
        `past`, while minus infinity and 9999-12-31 are only among `all`.
        """
        known, zone = self.columns[name], self.options.timezone
        if known.time_format is None:
            raise InputError(
                f"The dates in column '{name}' do not show which of day, month and year comes first. Set "
                "dataset.read.date_format, such as '%d/%m/%Y', '%m/%d/%y' or '%y-%m-%d'."
            )
        if len(known.zones) > 1 and not zone:
            raise mixed_zones(f"Some times in '{name}' have a time zone and others have none.")
        times = read_times(column, known.time_format)
        if strict and np.any(times.unread):
            cell = str(column[int(times.unread.argmax())])[:40]
            raise InputError(
                f"Column '{name}' must hold dates or times, but holds '{cell}'. "
                "Correct it, or set dataset.read.date_format: a pattern such as '%d/%m/%Y', or unix or excel."
            )
        first, extent = times.first, np.maximum(times.extent, (DAY - 1) * known.only_midnights)
        if blank == "all" and np.any(first >= _FAR_FUTURE * DAY):  # also where only the epoch's unit puts it there
            first = np.where(first >= _FAR_FUTURE * DAY, np.nan, first)
        past = [day for day in known.placeholder_days if EARLIEST < day * DAY <= DAY]
        if days := {"none": [], "past": past, "all": known.placeholder_days}[blank]:
            first = np.where(np.isin(np.floor(first / DAY), days), np.nan, first)
        last = first + extent if extent.any() else first
        if not zone or np.all(times.zoned):
            return first, last
        local_first, local_last = from_wall_clock(first, last, zone)
        return np.where(times.zoned, first, local_first), np.where(times.zoned, last, local_last)

    def groups(self, column: Any, name: str) -> pd.Categorical:
        """Among numbers or dates, `NA` and its kin are missing. Among categories they may be real."""
        return categories(column if self.columns[name].kind == "category" else _without_missing(column))

    def entities(self, column: Any, name: str) -> Any:
        """`NA` and its kin name nobody, unless they stand among two-letter codes, where NA is Namibia."""
        return column if self.columns[name].holds_country_codes else _without_missing(column)


def mixed_zones(cause: str) -> InputError:
    return InputError(f"{cause} Set dataset.read.timezone to the zone of those without, such as UTC or Europe/Lisbon.")


def _without_missing(column: Any) -> Any:
    if not is_text(column.type):
        return column
    codes, values = distinct(column)
    return pc.if_else(pa.array(is_missing(values)[codes]), None, as_text(column))


def _kind(profile: Profile) -> Kind:
    """Words leave a column numeric if they are a small share, or a few codes beside many different numbers."""
    filled, numbers = profile.cells["filled"], profile.numbers.total()
    many_numbers = len(profile.number_texts) >= MANY_VALUES or profile.numbers["typed"] >= MANY_VALUES
    if profile.numbers and (numbers >= _USUAL_SHARE * filled or (many_numbers and len(profile.words) < MANY_VALUES)):
        return "number"
    is_dated = profile.cells["time"] >= _USUAL_SHARE * filled and "time" in profile.cells
    return "date" if is_dated else "category"


def _may_be_versions(profile: Profile) -> bool:
    """A few values such as 2.1.10."""
    return len(profile.numeric_days) < MANY_VALUES and all(day[-3] == " " for day in profile.numeric_days)


@dataclass(frozen=True)
class _Marks:
    """What a source shows of its decimal mark."""

    sure: set[str]  # by the columns that the spec says hold numbers
    likely: set[str]  # by other columns with many numbers, which could yet be months, codes or lists of tags
    separators: Collection[str | None]

    @classmethod
    def shown_by(
        cls,
        profiles: dict[str, Profile],
        kinds: dict[str, Kind],
        named: Collection[str],
        separators: Collection[str | None],
    ) -> "_Marks":
        varied = [
            name for name in profiles if kinds[name] == "number" and len(profiles[name].number_texts) >= MANY_VALUES
        ]
        sure, likely = (
            {mark for name in names if name in profiles for mark in ".," if profiles[name].numbers[mark]}
            for names in (named, varied)
        )
        return cls(sure, likely, separators)

    def decimal_of(self, profile: Profile) -> str | None:
        """The mark by which 1.234 and 1,234 are read in one column. None if that is in doubt."""
        forms, has_semicolons = profile.numbers, ";" in self.separators
        own = {mark for mark in ".," if forms[mark]}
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


def _time_format(profile: Profile, declared: str | None, shared_orders: tuple[str, ...] | None) -> TimeFormat | None:
    """`shared_orders` are those of the source's other dates, by which a feature's are read if they show none."""
    orders = () if "%" in (declared or "") else orders_of(profile.numeric_days)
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


def _placeholders(profile: Profile) -> set[float]:
    """Those of the usual placeholders that lie over ten years from every other date. In a long series, 1970 is real."""
    ordered = np.array(sorted(profile.zoned_days | profile.naive_days))
    is_usual = (np.abs(ordered[:, None] - _PLACEHOLDERS) <= 1).any(1) | (ordered >= _FAR_FUTURE)
    others = ordered[~is_usual]
    if not len(others):
        return {day for day in ordered.tolist() if day >= _FAR_FUTURE or day not in profile.clock_days}
    return {day for day in ordered[is_usual].tolist() if np.abs(others - day).min() > _TEN_YEARS}
