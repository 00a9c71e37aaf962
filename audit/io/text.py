"""Read cells as text: missing-value codes, categories and class labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.io.arrow import (
    ArrowColumn,
    Text,
    TextArray,
    TextColumn,
    null_unless,
    null_where,
)
from audit.stats.arrays import Array

_MISSING = (
    "", "NA", "N/A", "NaN", "NULL", "None", "NaT", "<NA>", "-", "--", "–", "?", "\\N",
    "#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!",  # Excel, and SPSS's exports to it
    "#NV", "#N/D", "#N/B", "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "#NOMBRE!", "#VALOR!", "#¡DIV/0!", "#¡VALOR!",
    ".", "._", *(f".{letter}" for letter in ascii_uppercase),  # Stata and SAS
)  # fmt: skip
MISSING_WORDS = frozenset(word.lower() for word in _MISSING)
_MISSING_CODES = pa.array(MISSING_WORDS.union(_MISSING), pa.string())
_BOOLEANS = pa.array(["True", "TRUE", "False", "FALSE"], pa.string())
EMPTY = pa.scalar("")
LARGEST_EXACT_FLOAT = 2**53


def is_text(arrow_type: pa.DataType) -> bool:
    """Tell whether a type holds strings, dictionary-encoded or not."""
    value_type = arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type
    return value_type in (pa.string(), pa.large_string())


def matches(text: TextColumn | TextArray, pattern: str) -> Array:
    """Mark the cells in which a regular expression is found. A null does not match."""
    return np.array(pc.match_substring_regex(text, pattern).fill_null(False))


def is_missing(text: TextArray) -> Array:
    """Mark the cells that are empty or hold a missing-value code such as `NA`, in any case."""
    return np.asarray(pc.is_in(pc.utf8_lower(text), _MISSING_CODES))


def null_missing_codes(text: TextColumn) -> TextColumn:
    """Replace missing-value codes with nulls. Only their usual spellings count, which is quicker than `is_missing`."""
    return null_where(pc.is_in(text, _MISSING_CODES), text)


def as_text(column: ArrowColumn) -> TextColumn:
    """Convert a column of any type to strings. A whole number is written alike, whatever its type."""
    if pa.types.is_float64(column.type):
        return _doubles_as_text(column)
    if pa.types.is_floating(column.type):
        return null_where(column.is_nan(), column).cast(pa.string())
    if pa.types.is_decimal(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"^0E-\d+$", "0")
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and bytes
        return stringify(column.to_pylist())


def _doubles_as_text(column: ArrowColumn) -> TextColumn:
    """Write whole numbers by way of integers, because Arrow writes doubles from 1e10 up with an exponent."""
    doubles = column.cast(pa.float64())
    is_exact = pc.less(pc.abs(doubles), pa.scalar(float(LARGEST_EXACT_FLOAT)))
    is_whole = pc.and_(pc.equal(pc.floor(doubles), doubles), is_exact)
    integers = null_unless(is_whole, doubles).cast(pa.int64())
    others = null_where(pc.or_(is_whole, pc.is_nan(doubles)), doubles)
    return pc.coalesce(integers.cast(pa.string()), others.cast(pa.string()))


def stringify(cells: Iterable[object]) -> TextColumn:
    """Build a text column from Python's `str` of every cell. None stays null."""
    return pa.chunked_array([[None if cell is None else str(cell) for cell in cells]], pa.string())


def as_unambiguous_text(column: ArrowColumn) -> TextColumn:
    """Convert values that will join a column of text.

    Decimals get an exponent, so that 7.801 is never taken for 7,801 with a point between the thousands.
    """
    return pc.replace_substring_regex(as_text(column), r"^-?\d+\.\d+$", r"\0e0")


def factorize(column: ArrowColumn) -> tuple[Array, TextArray]:
    """Compute each row's code, and the trimmed text of each code. The last code, empty, is that of the nulls."""
    if not (pa.types.is_dictionary(column.type) or pa.types.is_integer(column.type)):
        column = as_text(column)
    cells = column.combine_chunks() if len(column) else pa.array([], pa.string())
    encoded = cells.dictionary_encode()
    values = pc.utf8_trim_whitespace(as_text(pa.chunked_array([encoded.dictionary]))).fill_null("").combine_chunks()
    codes = encoded.indices.cast(pa.int32()).fill_null(len(values)).to_numpy()
    return codes, pa.concat_arrays([values, pa.array([""], pa.string())])


def strip_zero_padding(values: Text) -> Text:
    """Strip the zeros that some programs add: 1.0 becomes 1, and midnight becomes its date."""
    if any(pc.any(pc.ends_with(values, ending)).as_py() for ending in (".0", "00", "e0")):
        padded = r"^([+-]?\d+)\.0+$|^(-?\d+\.\d+)e0$|^(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?$|^(\d{4}-.{14})\.0+$"
        return pc.replace_substring_regex(values, padded, r"\1\2\3\4")
    return values


def categories(column: ArrowColumn) -> pd.Categorical:
    """Read a column as categories. Only an empty cell is missing: `NA` may be Namibia, and `None` a real answer."""
    codes, values = factorize(column)
    values = strip_zero_padding(values)
    values = pc.if_else(pc.is_in(values, _BOOLEANS), pc.utf8_lower(values), values)
    merged = null_where(pc.equal(values, EMPTY), values).dictionary_encode()
    recoded = merged.indices.fill_null(-1).to_numpy().astype(np.min_scalar_type(-len(values) - 1))
    return pd.Categorical.from_codes(recoded[codes], pd.Index(merged.dictionary.to_pandas()), validate=False)


def label_key(label: str) -> str:
    """Normalise a class or group label, so that spellings which differ in case, spaces or zeros are equal."""
    key = " ".join(unicodedata.normalize("NFC", label).split()).casefold()
    number = re.fullmatch(r"\+?(-?)0*(\d+?)([.,]0{1,2}|\.0+)?", key)
    return number[1] + number[2] if number else key


def commonest_spellings(counts: Counter[str], key_of: Callable[[str], str] = label_key) -> dict[str, str]:
    """Map each normalised label to the spelling of it that has the most rows."""
    ordered = sorted(counts, key=lambda text: (counts[text], text))
    return {key_of(text): text for text in ordered}
