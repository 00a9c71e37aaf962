"""Cells as 64-bit keys, by which rows are joined and compared."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.text import LARGEST_EXACT_FLOAT, as_text, without_padding
from audit.stats.arrays import Array, splitmix64


def _text_hashes(values: Any) -> Array:
    return np.asarray(pd.util.hash_array(np.asarray(values, dtype=object), categorize=False))


def category_hashes(values: pd.Categorical) -> Array:
    return np.asarray(np.r_[_text_hashes(values.categories), np.uint64(0)][values.codes])


def key_hashes(columns: Sequence[tuple[str, Any]], *, zeros_matter: bool) -> tuple[Array, Array]:
    """A 64-bit key for each row from its named columns, and where any of them is empty."""
    combined, missing = np.zeros(len(columns[0][1]), np.uint64), np.zeros(len(columns[0][1]), bool)
    for name, column in columns:
        hashes, empty = _hashes(name, column, zeros_matter)
        combined, missing = splitmix64(splitmix64(combined) ^ hashes), missing | empty
    return combined, missing


def _hashes(name: str, column: Any, zeros_matter: bool) -> tuple[Array, Array]:
    """A whole number hashes alike as a number and as text, so that the two join."""
    if pa.types.is_floating(column.type):
        largest = pc.max(pc.abs(column)).as_py() or 0
        if largest >= (LARGEST_EXACT_FLOAT if column.type == pa.float64() else 2**24):
            raise _inexact(name)
        if pc.all(pc.equal(pc.floor(column), column)).as_py():
            column = column.cast(pa.int64())
    if pa.types.is_integer(column.type) and not column.null_count:
        numbers = column.to_numpy()
        if not len(numbers) or max(-int(numbers.min()), int(numbers.max())) < 10**18:
            return numbers.astype(np.int64).view(np.uint64), np.zeros(len(numbers), bool)
    text = without_padding(pc.utf8_trim_whitespace(as_text(column)).fill_null(""))
    if pc.any(pc.match_substring_regex(text, r"^\d([.,]\d+)?[eE]\+\d\d$")).as_py():  # as Excel writes a long number
        raise _inexact(name)
    whole = pc.match_substring_regex(text, r"^-?(0|[1-9]\d{0,17})$" if zeros_matter else r"^-?0*\d{1,18}$")
    is_whole = whole.to_numpy()
    hashes = np.empty(len(text), np.uint64)
    hashes[is_whole] = text.filter(whole).cast(pa.int64()).to_numpy().view(np.uint64)
    hashes[~is_whole] = _text_hashes(text.filter(pc.invert(whole)).to_numpy())
    return hashes, pc.equal(text, "").to_numpy()


def _inexact(name: str) -> InputError:
    return InputError(
        f"Column '{name}' holds ids as decimal numbers too large to be exact, so digits may have been lost. "
        "Export them again as text or as integers."
    )
