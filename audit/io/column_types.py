"""Arrow has many types. These functions leave only those that the readers of cells expect."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.io.text import among_text, as_text, is_text, printed
from audit.io.times import TimeFormat, read_times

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
    mixed = {name: kinds for name, kinds in types.items() if len(kinds) > 1}
    return pa.concat_tables([with_shared_types(table, mixed) for table in tables], promote_options="default")


def with_shared_types(table: pa.Table, mixed: dict[str, set[Any]]) -> pa.Table:
    """`mixed` has the types that some columns take in different tables."""
    names = table.column_names
    return pa.table([_as_shared(table[name], mixed[name]) if name in mixed else table[name] for name in names], names)


def _as_shared(column: Any, kinds: set[Any]) -> Any:
    kind = column.type
    if pa.types.is_boolean(kind) and not any(map(is_text, kinds)):
        column = column.cast(pa.int8())
    elif pa.types.is_timestamp(kind) or pa.types.is_date(kind):  # Arrow cannot print infinity, nor a zone's far dates
        times = pa.array(read_times(column, TimeFormat()).first, from_pandas=True).cast(pa.int64(), safe=False)
        times = times.cast(pa.timestamp("us", "UTC" if getattr(kind, "tz", None) else None))
        column = pa.chunked_array([times.cast(pa.date32()) if pa.types.is_date(kind) else times])
    return as_text(column) if is_text(kind) else among_text(column)
