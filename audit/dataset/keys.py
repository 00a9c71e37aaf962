"""Cells as 64-bit keys, by which rows are joined and compared."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.arrow import ArrowColumn
from audit.io.text import LARGEST_EXACT_FLOAT, as_text, strip_zero_padding
from audit.stats.arrays import Array, splitmix64


def key_hashes(columns: Sequence[tuple[str, ArrowColumn]], *, zeros_matter: bool) -> tuple[Array, Array]:
    """Hash named columns into one key for each row. Also mark the rows on which any of them is empty."""
    _, first = columns[0]
    combined, missing = np.zeros(len(first), np.uint64), np.zeros(len(first), bool)
    for name, column in columns:
        hashes, empty = _hashes(name, column, zeros_matter)
        combined, missing = splitmix64(splitmix64(combined) ^ hashes), missing | empty
    return combined, missing


def category_hashes(values: pd.Categorical) -> Array:
    """Hash each row's text. An empty cell gives 0."""
    return np.asarray(np.r_[_text_hashes(values.categories.to_numpy(object)), np.uint64(0)][values.codes])


def _text_hashes(texts: Array) -> Array:
    return np.asarray(pd.util.hash_array(texts, categorize=False))


def _hashes(name: str, column: ArrowColumn, zeros_matter: bool) -> tuple[Array, Array]:
    """Hash one column. A whole number hashes alike as a number and as text, so that the two join."""
    if pa.types.is_floating(column.type):
        numbers = column.drop_null().to_numpy()
        if (np.abs(numbers) >= (LARGEST_EXACT_FLOAT if column.type == pa.float64() else 2**24)).any():
            raise _inexact(name)
        if len(numbers) and (np.floor(numbers) == numbers).all():
            column = column.cast(pa.int64())
    if pa.types.is_integer(column.type) and not column.null_count:
        numbers = column.to_numpy()
        if not len(numbers) or max(-int(numbers.min()), int(numbers.max())) < 10**18:
            return numbers.astype(np.int64).view(np.uint64), np.zeros(len(numbers), bool)
    text = strip_zero_padding(pc.utf8_trim_whitespace(as_text(column)).fill_null(""))
    if pc.any(pc.match_substring_regex(text, r"^\d([.,]\d+)?[eE]\+\d\d$")).as_py():  # as Excel writes a long number
        raise _inexact(name)
    whole = pc.match_substring_regex(text, r"^-?(0|[1-9]\d{0,17})$" if zeros_matter else r"^-?0*\d{1,18}$")
    is_whole = whole.to_numpy()
    hashes = np.empty(len(text), np.uint64)
    hashes[is_whole] = text.filter(whole).cast(pa.int64()).to_numpy().view(np.uint64)
    hashes[~is_whole] = _text_hashes(text.filter(pc.invert(whole)).to_numpy())
    return hashes, pc.equal(text, pa.scalar("")).to_numpy()


def _inexact(name: str) -> InputError:
    return InputError(
        f"Column '{name}' holds ids as decimal numbers too large to be exact, so digits may have been lost. "
        "Export them again as text or as integers."
    )
