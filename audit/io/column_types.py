"""Reduce Arrow's many types to the few that the parsers expect, and stack tables whose types differ."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import cast

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit.io.arrow import (
    ArrowColumn,
    TextColumn,
)
from audit.io.text import as_text, as_unambiguous_text, is_text, stringify
from audit.io.times import TimeFormat, read_times

_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
# pandas makes periods known to Arrow on their first use. Until then, those of a file would be read as integers.
pa.array(pd.Series([], dtype="period[D]"))

MixedTypes = Mapping[str, Collection[pa.DataType]]  # the types of each column whose type differs between tables


def simplify_types(table: pa.Table) -> pa.Table:
    """Convert every column to a type that the parsers of numbers, times and text accept."""
    return pa.table([_simplify(column) for column in table.columns], names=table.column_names)


def _simplify(column: ArrowColumn) -> ArrowColumn:
    arrow_type = column.type
    if pa.types.is_dictionary(arrow_type):
        return _simplify_dictionary(column)
    if pa.types.is_run_end_encoded(arrow_type):
        return _simplify(pc.run_end_decode(column))  # type: ignore[arg-type]  # the stubs narrow only the type
    if arrow_type == pa.float16():  # by way of the shortest decimal, which widening would lose
        return pa.chunked_array([pa.array(column.to_numpy().astype(str).astype(float), from_pandas=True)])
    if pa.types.is_duration(arrow_type):
        ticks_per_second = pa.scalar(timedelta(seconds=1), arrow_type).cast(pa.int64())
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), ticks_per_second)
    if isinstance(arrow_type, pa.ExtensionType):
        return _pandas_extension_as_text(column)
    if arrow_type == pa.string_view():  # polars's text, which few kernels take
        return column.cast(pa.string())
    if arrow_type == pa.binary_view():
        return column.cast(pa.binary())
    if isinstance(arrow_type, pa.BaseExtensionType) or "_view" in str(arrow_type):  # UUIDs; views inside lists
        return stringify(column.to_pylist())
    return column


def _pandas_extension_as_text(column: ArrowColumn) -> TextColumn:
    """Write out pandas's periods and intervals."""
    values = column.to_pandas()
    if re.fullmatch(r"period\[([QY]-(?!DEC).*|\d+[DWMQY].*)\]", str(values.dtype)):  # its name hides its days
        values = values.dt.start_time.dt.strftime("%Y-%m-%d/") + values.dt.end_time.dt.strftime("%Y-%m-%d")
    return stringify(values.astype(object).where(column.is_valid().to_numpy(), None))


def _simplify_dictionary(column: ArrowColumn) -> ArrowColumn:
    """Decode all but text, whose codes get room for the values of every file that it may be stacked with."""
    # The stubs do not know that the chunks are dictionaries too. Those of other types have the same methods.
    chunks = cast("list[pa.DictionaryArray[pa.lib.Int32Type, pa.lib.StringType]]", column.chunks)
    if column.type == _CODED_TEXT and not any(chunk.dictionary.null_count for chunk in chunks):
        return column
    parts = [(chunk.indices, _simplify(pa.chunked_array([chunk.dictionary]))) for chunk in chunks]
    if not all(is_text(values.type) and not values.null_count for _, values in parts):
        return pa.chunked_array([values.combine_chunks().take(codes) for codes, values in parts])
    recoded = [
        pa.DictionaryArray.from_arrays(codes.cast(pa.int32()), values.cast(pa.string()).combine_chunks())
        for codes, values in parts
    ]
    return pa.chunked_array(recoded, _CODED_TEXT)


def stack_tables(tables: Sequence[pa.Table]) -> pa.Table:
    """Concatenate tables. A column whose type differs between them becomes text."""
    if len(tables) == 1:
        return tables[0]
    types: dict[str, set[pa.DataType]] = {}
    for table in tables:
        for field in table.schema:
            types.setdefault(field.name, set()).update({field.type} - {pa.null()})
    mixed = {name: found for name, found in types.items() if len(found) > 1}
    return pa.concat_tables([mixed_columns_as_text(table, mixed) for table in tables], promote_options="default")


def mixed_columns_as_text(table: pa.Table, mixed: MixedTypes) -> pa.Table:
    """Convert to text the columns that have other types in other tables."""
    names = table.column_names
    columns = [_as_common_text(table[name], mixed[name]) if name in mixed else table[name] for name in names]
    return pa.table(columns, names=names)


def _as_common_text(column: ArrowColumn, all_types: Collection[pa.DataType]) -> TextColumn:
    arrow_type = column.type
    if is_text(arrow_type):
        return as_text(column)
    if pa.types.is_boolean(arrow_type) and not any(map(is_text, all_types)):
        column = column.cast(pa.int8())
    elif pa.types.is_timestamp(arrow_type):
        column = _clip_times(column).cast(pa.timestamp("us", "UTC") if arrow_type.tz else pa.timestamp("us"))
    elif pa.types.is_date(arrow_type):
        column = _clip_times(column).cast(pa.timestamp("us")).cast(pa.date32())
    return as_unambiguous_text(column)


def _clip_times(column: ArrowColumn) -> ArrowColumn:
    """Convert times to microseconds in the years 1 to 9999: Arrow cannot print infinity, nor a zone's far dates."""
    micros = pa.array(read_times(column, TimeFormat()).first, from_pandas=True)
    return pa.chunked_array([micros.cast(pa.int64(), safe=False)])
