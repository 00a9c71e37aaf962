"""Tables that are already in memory as Arrow; stacking them; and a hash of their contents."""

import hashlib
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from audit.data.texts import as_text


def is_dask_frame(source: Any) -> bool:
    return type(source).__module__.startswith("dask.")


def to_arrow(table: Any) -> pa.Table:
    if not isinstance(table, pd.DataFrame):
        return pa.table(table)
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index([name for name in table.index.names if name not in (None, *table.columns)])
    return pa.table([arrow_column(column) for _, column in table.items()], names=[str(name) for name in table.columns])


def arrow_column(values: Any) -> Any:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # values of mixed kinds are read as a CSV file's would be
        return pa.array(pd.Series(values, dtype=object).map(str, na_action="ignore"), pa.string(), from_pandas=True)


def without_views(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        return column.cast(pa.dictionary(pa.int32(), pa.string()))
    return column.cast(pa.string()) if column.type == pa.string_view() else column


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """One table below another. A column whose type differs between them is read as text."""
    if len(tables) == 1:
        return tables[0]
    types: dict[str, set[Any]] = {}
    for table in tables:
        for field in table.schema:
            types.setdefault(field.name, set()).update({field.type} - {pa.null()})
    aligned = [
        pa.table({name: as_text(table[name]) if len(types[name]) > 1 else table[name] for name in table.column_names})
        for table in tables
    ]
    return pa.concat_tables(aligned, promote_options="default")


def content_hash(table: pa.Table) -> str:
    """For a table that is not a file: the SHA-256 of its names and values, whatever its layout in memory."""
    digest = hashlib.sha256()
    for name, column in zip(table.column_names, table.columns, strict=True):
        digest.update(f"{name}\0".encode())
        if pa.types.is_primitive(column.type) and not column.null_count and not pa.types.is_date(column.type):
            digest.update(str(column.type).encode() + column.to_numpy().tobytes())
            continue
        coded = (
            (column if pa.types.is_dictionary(column.type) else as_text(column)).combine_chunks().dictionary_encode()
        )
        digest.update("\0".join(as_text(coded.dictionary).fill_null("").to_pylist()).encode())
        digest.update(coded.indices.cast(pa.int32()).fill_null(-1).to_numpy().tobytes())
    return digest.hexdigest()
