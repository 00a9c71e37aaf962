"""Arrow has many types. These functions leave only those that the readers of cells expect."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.io.text import among_text, as_text, is_text, printed

_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
# pandas makes periods known to Arrow on their first use. Until then, those of a file would be read as integers.
pa.array(pd.array([], dtype="period[D]"))


def plain_types(table: pa.Table) -> pa.Table:
    return pa.table([_plain(column) for column in table.columns], names=table.column_names)


def _plain(column: Any) -> Any:
    kind = column.type
    if kind == _CODED_TEXT and not any(chunk.dictionary.null_count for chunk in column.chunks):
        return column
    if pa.types.is_dictionary(kind):
        return _plain_dictionary(column)
    if pa.types.is_run_end_encoded(kind):
        return _plain(pc.run_end_decode(column))
    if kind == pa.float16():  # by way of the shortest decimal, which widening would lose
        return pa.chunked_array([pa.array(column.to_numpy().astype(str).astype(float), from_pandas=True)])
    if pa.types.is_duration(kind):
        ticks = pa.scalar(timedelta(seconds=1), kind).value
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), ticks)
    if isinstance(kind, pa.ExtensionType):  # pandas's periods and intervals
        values = column.to_pandas()
        if re.fullmatch(r"period\[([QY]-(?!DEC).*|\d+[DWMQY].*)\]", str(values.dtype)):  # its name hides its days
            values = values.dt.start_time.dt.strftime("%Y-%m-%d/") + values.dt.end_time.dt.strftime("%Y-%m-%d")
        return printed(values.astype(object).where(column.is_valid().to_numpy(), None))
    if isinstance(kind, pa.BaseExtensionType) or "_view" in str(kind):  # UUIDs; polars's text, which few kernels take
        plain = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(kind)
        return column.cast(plain) if plain else printed(column.to_pylist())
    return column


def _plain_dictionary(column: Any) -> Any:
    """Only text stays coded, with room for the values of every file that it may be stacked with."""
    chunks = [(chunk.indices, _plain(pa.chunked_array([chunk.dictionary]))) for chunk in column.chunks]
    if all(is_text(values.type) and not values.null_count for _, values in chunks):
        coded = [pa.DictionaryArray.from_arrays(codes.cast(pa.int32()), _whole(values)) for codes, values in chunks]
        return pa.chunked_array(coded, _CODED_TEXT)
    return pa.chunked_array([values.take(codes) for codes, values in chunks])


def _whole(text: Any) -> pa.Array:
    return text.cast(pa.string()).combine_chunks()


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """One table below another. A column whose type differs between them is read as text."""
    if len(tables) == 1:
        return tables[0]
    types: dict[str, set[Any]] = {}
    for table in tables:
        for field in table.schema:
            types.setdefault(field.name, set()).update({field.type} - {pa.null()})
    aligned = [
        pa.table(
            {name: _as_shared(table[name]) if len(types[name]) > 1 else table[name] for name in table.column_names}
        )
        for table in tables
    ]
    return pa.concat_tables(aligned, promote_options="default")


def _as_shared(column: Any) -> Any:
    return as_text(column) if is_text(column.type) else among_text(column)
