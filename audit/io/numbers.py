"""Parse cells as numbers, in the ways that people and spreadsheets write them."""

from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.io.arrow import (
    ArrowColumn,
    Text,
    TextArray,
    null_unless,
    to_mask,
)
from audit.io.text import as_text, factorize, is_missing, is_text, matches, null_missing_codes
from audit.stats.arrays import Array

_DECORATION = r"[\s\x{a0}\x{202f}\x{2009}'’$€£¥₹]|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$"
_ACCOUNTING_ZERO = r"^ ([$€£¥₹] ?)?-   ([$€£¥₹] )?$"  # as Excel pads it
_UNMARKED = r"^[+-]?(\d+%?|\d+(\.\d+)?[eE][+-]?\d+|(?i:inf|infinity))$"  # the same under either decimal mark
_THOUSAND_OR_DECIMAL = r"^[+-]?[1-9]\d{{0,2}}[{}]\d{{3}}%?$"

DecimalMark = Literal[".", ","]
# How a number is written. A bare mark shows that it is the decimal one; 1.234 and 1,234 can be read in two ways.
# `typed` is for a column that has a numeric type already.
NumberForm = Literal["typed", "whole", "scientific", ".", ",", "1.234", "1,234"]
MARKS: tuple[DecimalMark, ...] = (".", ",")
_OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
_AMBIGUOUS_FORM: dict[DecimalMark, NumberForm] = {".": "1.234", ",": "1,234"}


def _number_pattern(mark: DecimalMark) -> str:
    """Build the pattern of a number with this decimal mark, and perhaps the other between its thousands."""
    group = _OTHER_MARK[mark]
    whole = rf"\d+|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}"
    return rf"^[+-]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+|%)?$"


def _strip_decoration(values: TextArray) -> TextArray:
    """Remove currencies and spaces, and write (5) and 5- as -5."""
    values = pc.replace_substring(pc.replace_substring_regex(values, _DECORATION, ""), "−", "-")
    return pc.replace_substring_regex(values, r"^\((.*\d%?)\)$|^(.*\d)-$", r"-\1\2")


def _parse_bare(text: Text, mark: DecimalMark) -> Array | None:
    """Parse with Arrow, which is quick. None unless every cell is a bare number with this mark, or null."""
    if mark == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    with suppress(pa.ArrowInvalid):
        text[:100].cast(pa.float64())  # Arrow is slow to fail on a whole column
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return None


def number_forms(values: TextArray) -> dict[NumberForm, Array]:
    """Mark, for each form of number, the texts that are written in it. No text may be missing."""
    forms: dict[NumberForm, Array]
    for mark in MARKS:
        if _parse_bare(values, mark) is not None:  # then fewer tests tell the forms apart
            forms = {"whole": ~matches(values, f"[{mark}]"), "scientific": matches(values, r"\.\d+[eE]")}
            forms[_AMBIGUOUS_FORM[mark]] = matches(values, _THOUSAND_OR_DECIMAL.format(mark))
            forms[mark] = ~np.any(list(forms.values()), 0)
            return forms
    values = _strip_decoration(values)
    unmarked, has_point = matches(values, _UNMARKED), matches(values, r"\.")
    forms = {"whole": unmarked & ~has_point, "scientific": unmarked & has_point}
    for mark in MARKS:
        forms[_AMBIGUOUS_FORM[mark]] = matches(values, _THOUSAND_OR_DECIMAL.format(mark))
    unclassified = ~np.any(list(forms.values()), 0)
    for mark in MARKS:
        forms[mark] = matches(values, _number_pattern(mark)) & unclassified
    return forms


def parse_numbers(column: ArrowColumn, mark: DecimalMark, *, only_mark: bool = False) -> tuple[Array, Array | None]:
    """Parse a column as floats, and mark the rows that hold something else (None if no row does).

    `mark` is the decimal mark of cells that can be read in two ways. With `only_mark`, the other mark makes no number.
    """
    arrow_type = column.type
    if pa.types.is_integer(arrow_type) and not column.null_count:
        return column.to_numpy().astype(float), None
    if arrow_type in (pa.float64(), pa.bool_(), pa.null()) or pa.types.is_integer(arrow_type):
        return column.cast(pa.float64(), safe=False).to_numpy(), None
    # A float32 goes by way of its shortest decimal, so that 0.7 equals a threshold of 0.7.
    text = as_text(column)
    if (numbers := _parse_bare(null_missing_codes(text), mark if is_text(arrow_type) else ".")) is not None:
        return numbers, None
    codes, written = factorize(pc.replace_substring_regex(text, _ACCOUNTING_ZERO, "0"))
    numbers, is_number = _parse_decorated(written, mark, only_mark)
    stray = (~is_number & ~is_missing(written))[codes]
    return numbers[codes], stray if stray.any() else None


def _parse_decorated(written: TextArray, mark: DecimalMark, only_mark: bool) -> tuple[Array, Array]:
    """Parse numbers with currencies, grouped thousands or percent signs, and mark the texts that are numbers."""
    values = _strip_decoration(written)
    unmarked = matches(values, _UNMARKED)
    fits_mark = matches(values, _number_pattern(mark))
    fits_other_mark = matches(values, _number_pattern(_OTHER_MARK[mark]))
    is_number = unmarked | fits_mark | (fits_other_mark & (not only_mark))
    has_decimal_comma = ~unmarked & (fits_mark if mark == "," else ~fits_mark)
    comma_as_point = pc.replace_substring(pc.replace_substring(values, ".", ""), ",", ".")
    values = pc.if_else(to_mask(has_decimal_comma), comma_as_point, pc.replace_substring(values, ",", ""))
    values = pc.replace_substring(pc.replace_substring(values, "%", "e-2"), "+", "")
    numbers = null_unless(to_mask(is_number), values).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False), is_number
