"""Cells as numbers, in the ways that people and spreadsheets write them."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.io.text import as_text, distinct, is_missing, is_text, matches, without_blanks
from audit.stats.arrays import Array

_DECORATION = r"[\s\x{a0}\x{202f}\x{2009}'’$€£¥₹]|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$"
_ACCOUNTING_ZERO = r"^ ([$€£¥₹] ?)?-   ([$€£¥₹] )?$"  # as Excel pads it
_UNMARKED = r"^[+-]?(\d+%?|\d+(\.\d+)?[eE][+-]?\d+|(?i:inf|infinity))$"  # the same under either decimal mark
_TWO_WAYS = r"^[+-]?[1-9]\d{{0,2}}[{}]\d{{3}}%?$"


def _written_with(mark: str) -> str:
    group = "." if mark == "," else ","
    whole = rf"\d+|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}"
    return rf"^[+-]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+|%)?$"


def _undecorated(values: Any) -> Any:
    values = pc.replace_substring(pc.replace_substring_regex(values, _DECORATION, ""), "−", "-")
    return pc.replace_substring_regex(values, r"^\((.*\d%?)\)$|^(.*\d)-$", r"-\1\2")


def _cast(text: Any, mark: str) -> Any:
    """Arrow's own parser, which is quick. None unless every cell is a bare number with this mark, or blank."""
    if mark == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    with suppress(pa.ArrowInvalid):
        text[:100].cast(pa.float64())  # Arrow is slow to fail on a whole column
        return text.cast(pa.float64())
    return None


def number_forms(values: pa.Array) -> dict[str, Array]:
    """Which texts, of which none is missing, are numbers of each form.

    `.` and `,` show that mark to be the decimal one. `1.234` and `1,234` can be read in two ways.
    """
    for mark in ".,":
        if _cast(values, mark) is not None:  # then fewer tests tell them apart
            forms = {"whole": ~matches(values, f"[{mark}]"), "scientific": matches(values, r"\.\d+[eE]")}
            forms[f"1{mark}234"] = matches(values, _TWO_WAYS.format(mark))
            return forms | {mark: ~np.any(list(forms.values()), 0)}
    values = _undecorated(values)
    unmarked, has_point = matches(values, _UNMARKED), matches(values, r"\.")
    forms = {"whole": unmarked & ~has_point, "scientific": unmarked & has_point}
    forms |= {f"1{mark}234": matches(values, _TWO_WAYS.format(mark)) for mark in ".,"}
    others = ~np.any(list(forms.values()), 0)
    return forms | {mark: matches(values, _written_with(mark)) & others for mark in ".,"}


def parse_numbers(column: Any, mark: str, *, only_mark: bool = False) -> tuple[Array, Array | None]:
    """Floats, and the rows that hold something else, if any do.

    `mark` is the decimal mark of cells that can be read in two ways. With `only_mark`, the other mark makes no number.
    """
    kind = column.type
    if pa.types.is_integer(kind) and not column.null_count:
        return column.to_numpy().astype(float), None
    if kind in (pa.float64(), pa.bool_(), pa.null()) or pa.types.is_integer(kind):
        return column.cast(pa.float64(), safe=False).to_numpy(), None
    # A float32 goes by way of its shortest decimal, so that 0.7 equals a threshold of 0.7.
    if (numbers := _cast(without_blanks(as_text(column)), mark if is_text(kind) else ".")) is not None:
        return numbers.to_numpy(), None
    codes, written = distinct(pc.replace_substring_regex(as_text(column), _ACCOUNTING_ZERO, "0"))
    values = _undecorated(written)
    unmarked = matches(values, _UNMARKED)
    own, other = (matches(values, _written_with(each)) for each in (mark, "." if mark == "," else ","))
    valid = unmarked | own | (other & (not only_mark))
    has_decimal_comma = ~unmarked & (own if mark == "," else ~own)
    with_point = pc.replace_substring(pc.replace_substring(values, ".", ""), ",", ".")
    values = pc.if_else(has_decimal_comma, with_point, pc.replace_substring(values, ",", ""))
    values = pc.replace_substring(pc.replace_substring(values, "%", "e-2"), "+", "")
    numbers = pc.if_else(valid, values, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    stray = (~valid & ~is_missing(written))[codes]
    return numbers[codes], stray if stray.any() else None
