"""Cells as numbers, in the ways that people and spreadsheets write them."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.data.texts import MISSING_WORDS, as_text, distinct, is_text
from audit.errors import InputError
from audit.stats.arrays import Array

_MISSING = (*MISSING_WORDS, "#div/0!", "#value!", "#num!", "#ref!")
_DECORATION = r"[\s\x{a0}\x{202f}\x{2009}'’$€£¥₹]|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$"
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}%?$"  # 1,234 and 1.234 can each be read in two ways


def _written_with(mark: str) -> str:
    group = "." if mark == "," else ","
    whole = rf"\d+|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}"
    return rf"^[+-]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?%?$"


def _undecorated(values: Any) -> Any:
    values = pc.replace_substring(pc.replace_substring_regex(values, _DECORATION, ""), "−", "-")
    return pc.replace_substring_regex(values, r"^\((.*\d%?)\)$|^(.*\d)-$", r"-\1\2")


def decimal_mark(values: Any) -> str | None:
    """The mark shown by the values that can be read in only one way, if they agree."""
    values = _undecorated(values.filter(pc.invert(pc.ends_with(values, "e0"))))  # those were never typed
    point, comma = (pc.match_substring_regex(values, _written_with(mark)) for mark in ".,")
    shown = [
        mark
        for mark, one, other in ((".", point, comma), (",", comma, point))
        if pc.any(pc.and_not(one, other)).as_py()
    ]
    return shown[0] if len(shown) == 1 else None


def parse_numbers(column: Any, name: str, declared: str | None, usual: str | None) -> tuple[Array, Array | None]:
    """Floats, and the rows that hold something else. `usual` is the decimal mark of the source's other columns."""
    kind = column.type
    if kind == pa.float32():
        # By way of the shortest decimal, so that a float32 0.7 equals a threshold of 0.7.
        column = column.cast(pa.string())
    elif pa.types.is_integer(kind) and not column.null_count:
        return column.to_numpy().astype(float), None
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return column.cast(pa.float64(), safe=False).to_numpy(), None
    if not is_text(kind) or (declared or usual) != ",":
        with suppress(pa.ArrowInvalid):
            text = as_text(column)
            return pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64()).to_numpy(), None
    codes, values = distinct(column)
    missing = pc.is_in(pc.utf8_lower(values), pa.array(_MISSING))
    values = _undecorated(values)
    mark = declared or decimal_mark(values) or usual or _only_reading(values, name)
    values = pc.replace_substring_regex(values, r"^([+-]?\d+)\.(\d+[eE])", rf"\1{mark}\2")  # that point groups nothing
    valid = pc.match_substring_regex(values, rf"{_written_with(mark)}|^[+-]?(?i:inf|infinity)$")
    valid = pc.and_not(valid, pc.match_substring_regex(values, "[eE].*%"))
    for old, new in (("." if mark == "," else ",", ""), (mark, "."), ("%", "e-2"), ("+", "")):
        values = pc.replace_substring(values, old, new)
    numbers = pc.if_else(valid, values, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    stray = pc.invert(pc.or_(valid, missing)).to_numpy(zero_copy_only=False)[codes]
    return numbers[codes], stray if stray.any() else None


def _only_reading(values: Any, name: str) -> str:
    doubtful = values.filter(pc.and_(pc.match_substring_regex(values, _EITHER), pc.match_substring(values, ",")))
    if len(doubtful):
        raise InputError(
            f"Column '{name}' holds '{doubtful[0]}', where the comma may mark decimals or thousands. "
            "Set dataset.read.decimal to ',' or '.'."
        )
    return "."


def strict_numbers(column: Any, name: str, declared: str | None, usual: str | None, start: int) -> Array:
    numbers, stray = parse_numbers(column, name, declared, usual)
    if stray is not None:
        first = int(np.argmax(stray))
        raise InputError(
            f"Column '{name}' must hold numbers, but row {start + first + 1:,} holds '{str(column[first])[:40]}' "
            f"({stray.sum():,} such in all). Correct or empty those cells; if it is a matter of decimal commas, set "
            "dataset.read.decimal."
        )
    return numbers
