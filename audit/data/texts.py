"""Cells as text: categories, class labels and ids."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.stats.arrays import Array, scramble

MISSING_WORDS = ("", "na", "n/a", "nan", "null", "none", "nat", "<na>", "#n/a", "-", "--", "–", "?", ".", "\\n")
_LARGEST_EXACT_FLOAT = 2**53


def as_text(column: Any) -> Any:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column.cast(pa.float64())), None, column)
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs, UUIDs and bytes
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        return pa.array(cells, pa.string()) if isinstance(column, pa.Array) else pa.chunked_array([cells], pa.string())


def distinct(column: Any) -> tuple[Array, pa.Array]:
    """Each row's code, and the trimmed text of each code. The last code, empty, is that of the nulls."""
    if not (pa.types.is_dictionary(column.type) or pa.types.is_integer(column.type)):
        column = as_text(column)
    coded = (
        column.combine_chunks().dictionary_encode() if len(column) else pa.array([], pa.string()).dictionary_encode()
    )
    values = pc.utf8_trim_whitespace(as_text(coded.dictionary)).fill_null("")
    codes = coded.indices.cast(pa.int32()).fill_null(len(values)).to_numpy()
    return codes, pa.concat_arrays([values, pa.array([""])])


def _without_padding(values: Any) -> Any:
    """1.0 is 1, and midnight is its date, whichever program wrote them."""
    if pc.any(pc.or_(pc.ends_with(values, ".0"), pc.ends_with(values, "00"))).as_py():
        padded = r"^([+-]?\d+)\.0+$|^(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?$|^(\d{4}-.{14})\.0+$"
        return pc.replace_substring_regex(values, padded, r"\1\2\3")
    return values


def categories(column: Any) -> pd.Categorical:
    """Only an empty cell is missing: `NA` may be Namibia, and `None` a real answer."""
    codes, values = distinct(column)
    values = _without_padding(values)
    truth = pc.is_in(values, pa.array(["True", "TRUE", "False", "FALSE"]))
    values = pc.if_else(pc.equal(values, ""), None, pc.if_else(truth, pc.utf8_lower(values), values))
    merged = values.dictionary_encode()
    recoded = merged.indices.fill_null(-1).to_numpy().astype(np.min_scalar_type(-len(values) - 1))
    return pd.Categorical.from_codes(recoded[codes], pd.Index(merged.dictionary.to_pandas()), validate=False)


def label_key(label: str) -> str:
    """What two spellings of one class have in common."""
    key = " ".join(label.split()).casefold()
    number = re.fullmatch(r"\+?(-?)0*(\d+?)([.,]0{1,2}|\.0+)?", key)
    return number[1] + number[2] if number else key


def text_hashes(values: Any) -> Array:
    return np.asarray(pd.util.hash_array(np.asarray(values, dtype=object), categorize=False))


def key_hashes(columns: Sequence[tuple[str, Any]], *, zeros_matter: bool) -> tuple[Array, Array]:
    """A 64-bit key for each row from its named columns, and where any of them is empty."""
    combined, missing = np.zeros(len(columns[0][1]), np.uint64), np.zeros(len(columns[0][1]), bool)
    for name, column in columns:
        hashes, empty = _hashes(name, column, zeros_matter)
        combined, missing = scramble(scramble(combined) ^ hashes), missing | empty
    return combined, missing


def _hashes(name: str, column: Any, zeros_matter: bool) -> tuple[Array, Array]:
    """A whole number hashes alike as a number and as text, so that the two join."""
    if pa.types.is_floating(column.type):
        largest = pc.max(pc.abs(column)).as_py() or 0
        if largest >= (_LARGEST_EXACT_FLOAT if column.type == pa.float64() else 2**24):
            raise InputError(
                f"Column '{name}' holds ids as decimal numbers too large to be exact, so digits may have been lost. "
                "Export them again as text or as integers."
            )
        if pc.all(pc.equal(pc.floor(column), column)).as_py():
            column = column.cast(pa.int64())
    if pa.types.is_integer(column.type) and not column.null_count:
        numbers = column.to_numpy()
        if not len(numbers) or max(-int(numbers.min()), int(numbers.max())) < 10**18:
            return numbers.astype(np.int64).view(np.uint64), np.zeros(len(numbers), bool)
    text = _without_padding(pc.utf8_trim_whitespace(as_text(column)).fill_null(""))
    whole = pc.match_substring_regex(text, r"^-?(0|[1-9]\d{0,17})$" if zeros_matter else r"^-?0*\d{1,18}$")
    is_whole = whole.to_numpy()
    hashes = np.empty(len(text), np.uint64)
    hashes[is_whole] = text.filter(whole).cast(pa.int64()).to_numpy().view(np.uint64)
    hashes[~is_whole] = text_hashes(text.filter(pc.invert(whole)).to_numpy())
    return hashes, pc.equal(text, "").to_numpy()
