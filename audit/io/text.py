"""Cells as text: categories and class labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.stats.arrays import Array

_MISSING = (
    "", "NA", "N/A", "NaN", "NULL", "None", "NaT", "<NA>", "-", "--", "–", "?", "\\N",
    "#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!",  # Excel, and SPSS's exports to it
    "#NV", "#N/D", "#N/B", "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "#NOMBRE!", "#VALOR!", "#¡DIV/0!", "#¡VALOR!",
    ".", "._", *(f".{letter}" for letter in ascii_uppercase),  # Stata and SAS
)  # fmt: skip
MISSING_WORDS = frozenset(word.lower() for word in _MISSING)
_BLANKS = pa.array(MISSING_WORDS.union(_MISSING))
_NO_TEXT = pa.scalar(None, pa.string())
LARGEST_EXACT_FLOAT = 2**53


def is_text(kind: Any) -> bool:
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in (pa.string(), pa.large_string())


def matches(text: Any, pattern: str) -> Array:
    return np.array(pc.match_substring_regex(text, pattern).fill_null(False))


def is_missing(text: Any) -> Array:
    return np.asarray(pc.is_in(pc.utf8_lower(text), _BLANKS))


def without_blanks(text: Any) -> Any:
    """The missing codes as nulls, in their usual spellings, which is quicker than `is_missing`."""
    return pc.if_else(pc.is_in(text, _BLANKS), _NO_TEXT, text)


def as_text(column: Any) -> Any:
    """A whole number is written alike, whatever its type."""
    if pa.types.is_float64(column.type):  # Arrow turns to exponents from 1e10
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), float(LARGEST_EXACT_FLOAT)))
        digits = pc.if_else(whole, column, None).cast(pa.int64()).cast(pa.string())
        return pc.coalesce(digits, pc.if_else(pc.or_(whole, pc.is_nan(column)), None, column).cast(pa.string()))
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
    if pa.types.is_decimal(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"^0E-\d+$", "0")
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and bytes
        return printed(column.to_pylist())


def printed(cells: Iterable[Any]) -> Any:
    return pa.chunked_array([[None if cell is None else str(cell) for cell in cells]], pa.string())


def among_text(column: Any) -> Any:
    """For numbers that join a column of text. With an exponent, 7.801 is never taken for 7,801 grouped by a point."""
    return pc.replace_substring_regex(as_text(column), r"^-?\d+\.\d+$", r"\0e0")


def distinct(column: Any) -> tuple[Array, pa.Array]:
    """Each row's code, and the trimmed text of each code. The last code, empty, is that of the nulls."""
    if not (pa.types.is_dictionary(column.type) or pa.types.is_integer(column.type)):
        column = as_text(column)
    coded = (
        column.combine_chunks().dictionary_encode() if len(column) else pa.array([], pa.string()).dictionary_encode()
    )
    values = pc.utf8_trim_whitespace(as_text(pa.chunked_array([coded.dictionary]))).fill_null("").combine_chunks()
    codes = coded.indices.cast(pa.int32()).fill_null(len(values)).to_numpy()
    return codes, pa.concat_arrays([values, pa.array([""])])


def without_padding(values: Any) -> Any:
    """1.0 is 1, and midnight is its date, whichever program wrote them."""
    if any(pc.any(pc.ends_with(values, ending)).as_py() for ending in (".0", "00", "e0")):
        padded = r"^([+-]?\d+)\.0+$|^(-?\d+\.\d+)e0$|^(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?$|^(\d{4}-.{14})\.0+$"
        return pc.replace_substring_regex(values, padded, r"\1\2\3\4")
    return values


def categories(column: Any) -> pd.Categorical:
    """Only an empty cell is missing: `NA` may be Namibia, and `None` a real answer."""
    codes, values = distinct(column)
    values = without_padding(values)
    truth = pc.is_in(values, pa.array(["True", "TRUE", "False", "FALSE"]))
    values = pc.if_else(pc.equal(values, ""), None, pc.if_else(truth, pc.utf8_lower(values), values))
    merged = values.dictionary_encode()
    recoded = merged.indices.fill_null(-1).to_numpy().astype(np.min_scalar_type(-len(values) - 1))
    return pd.Categorical.from_codes(recoded[codes], pd.Index(merged.dictionary.to_pandas()), validate=False)


def label_key(label: str) -> str:
    """What two spellings of one class or group have in common."""
    key = " ".join(unicodedata.normalize("NFC", label).split()).casefold()
    number = re.fullmatch(r"\+?(-?)0*(\d+?)([.,]0{1,2}|\.0+)?", key)
    return number[1] + number[2] if number else key


def commonest_spellings(counts: Counter[str], key_of: Callable[[str], str] = label_key) -> dict[str, str]:
    """For each key, the spelling that has the most rows."""
    ordered = sorted(counts, key=lambda text: (counts[text], text))
    return {key_of(text): text for text in ordered}
