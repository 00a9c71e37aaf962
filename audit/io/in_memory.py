"""Tables that are already in memory as Arrow, and a hash of their contents."""

import hashlib
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.column_types import plain_types
from audit.io.headers import INDEX
from audit.io.text import among_text, as_text


def is_dask_frame(source: Any) -> bool:
    return type(source).__module__.startswith("dask.")


def to_arrow(table: Any) -> pa.Table:
    if isinstance(table, pd.DataFrame):
        return plain_types(_from_pandas(table))
    try:
        return plain_types(pa.table(table))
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
    columns = [each.sparse.to_dense() if isinstance(each.dtype, pd.SparseDtype) else each for _, each in table.items()]
    return pa.table(list(map(arrow_column, columns)), names=[str(name) for name in table.columns])


def arrow_column(values: Any) -> Any:
    """Values of mixed kinds are read as a CSV file's would be."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        column = pa.array(values, from_pandas=True)
        if not (pa.types.is_temporal(column.type) and _mixes_times(values)):
            return column
    cells = pd.Series(values, dtype=object)
    is_number = cells.map(lambda cell: isinstance(cell, float | np.floating)).to_numpy(bool)
    numbers = among_text(pa.array(cells.where(is_number), pa.float64(), from_pandas=True))
    return pc.if_else(is_number, numbers, pa.array(cells.map(str, na_action="ignore"), pa.string(), from_pandas=True))


def _mixes_times(values: Any) -> bool:
    """Arrow would take the first value's kind for all, and drop the others' clocks or zones."""
    if getattr(values, "dtype", np.dtype(object)) != np.dtype(object):
        return False
    kinds = {(isinstance(each, datetime), getattr(each, "tzinfo", None) is None) for each in values if pd.notna(each)}
    return len(kinds) > 1


def content_hash(table: pa.Table) -> str:
    """For a table that is not a file: the SHA-256 of its names and values, whatever its layout in memory."""
    digest = hashlib.sha256()
    for name, column in zip(table.column_names, table.columns, strict=True):
        digest.update(f"{name}\0".encode())
        if pa.types.is_primitive(column.type) and not column.null_count and not pa.types.is_date(column.type):
            digest.update(str(column.type).encode() + column.to_numpy().tobytes())
            continue
        coded = (column if pa.types.is_dictionary(column.type) else as_text(column)).combine_chunks()
        coded = coded.dictionary_encode()
        digest.update("\0".join(coded.dictionary.fill_null("").to_pylist()).encode())
        digest.update(coded.indices.cast(pa.int32()).fill_null(-1).to_numpy().tobytes())
    return digest.hexdigest()
