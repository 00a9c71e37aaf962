"""Convert tables that are already in memory to Arrow, and hash their contents."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.arrow import (
    ArrowArray,
    ArrowColumn,
    TextColumn,
    to_mask,
)
from audit.io.column_types import simplify_types
from audit.io.headers import INDEX
from audit.io.text import as_text, as_unambiguous_text


def is_dask_frame(source: object) -> bool:
    """Tell whether a source is a Dask frame, without importing Dask."""
    return type(source).__module__.startswith("dask.")


def to_arrow(table: object) -> pa.Table:
    """Convert a pandas frame, or whatever else Arrow takes for a table."""
    if isinstance(table, pd.DataFrame):
        return simplify_types(_from_pandas(table))
    try:
        return simplify_types(pa.table(table))  # type: ignore[call-overload]  # Arrow finds out if it is a table
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read the {type(table).__name__} in memory ({str(error)[:200]}). Collect it if it is lazy, and "
            "drop or cast any column of a type that Arrow lacks."
        ) from None


def _from_pandas(table: pd.DataFrame) -> pa.Table:
    index = table.index
    if index.names == [None] and not index.equals(pd.RangeIndex(len(index))):
        table = table.rename_axis(INDEX)
    if named := [name for name in table.index.names if name not in (None, *table.columns)]:
        table = table.reset_index(named)
    columns = [to_arrow_array(_densify(series)) for _, series in table.items()]
    return pa.table(columns, names=[str(name) for name in table.columns])


def _densify(series: pd.Series) -> pd.Series:
    return pd.Series(series.array.to_dense()) if isinstance(series.array, pd.arrays.SparseArray) else series


def to_arrow_array(values: Sequence[object] | pd.Series) -> ArrowArray | ArrowColumn:
    """Convert the cells of one column. Values of mixed kinds become text, and are read as a CSV file's would be."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        column: ArrowArray | ArrowColumn = pa.array(values, from_pandas=True)
        if not (pa.types.is_temporal(column.type) and _mixes_times(values)):
            return column
    cells = pd.Series(values, dtype=object)
    is_float = cells.map(lambda cell: isinstance(cell, float | np.floating)).to_numpy(bool)
    floats = pa.chunked_array([pa.array(cells.where(is_float), pa.float64(), from_pandas=True)])
    texts: TextColumn = pa.chunked_array([pa.array(cells.map(str, na_action="ignore"), pa.string(), from_pandas=True)])
    return pc.if_else(to_mask(is_float), as_unambiguous_text(floats), texts)


def _mixes_times(values: Sequence[object] | pd.Series) -> bool:
    """Tell whether dates stand among times, or zoned times among naive ones.

    Arrow would take the first value's kind for all, and drop the others' clocks or zones.
    """
    if isinstance(values, pd.Series) and values.dtype != np.dtype(object):
        return False
    present = pd.Series(values, dtype=object).dropna()
    return len({(isinstance(time, datetime), getattr(time, "tzinfo", None) is None) for time in present}) > 1


def content_hash(table: pa.Table) -> str:
    """Compute the SHA-256 of a table's names and values, whatever its layout in memory."""
    digest = hashlib.sha256()
    for name, column in zip(table.column_names, table.columns, strict=True):
        digest.update(f"{name}\0".encode())
        if pa.types.is_primitive(column.type) and not column.null_count and not pa.types.is_date(column.type):
            digest.update(str(column.type).encode() + column.to_numpy().tobytes())
            continue
        cells = column if pa.types.is_dictionary(column.type) else as_text(column)
        encoded = cells.combine_chunks().dictionary_encode()
        digest.update("\0".join("" if text is None else text for text in encoded.dictionary.to_pylist()).encode())
        digest.update(encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy().tobytes())
    return digest.hexdigest()
