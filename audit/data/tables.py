"""Tables that are already in memory, or come from a database, as Arrow."""

import hashlib
import os
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from audit.data.texts import as_text
from audit.errors import InputError, require_extra
from audit.spec.values import Query


def is_dask_frame(source: Any) -> bool:
    return type(source).__module__.startswith("dask.")


def read_whole(source: Any) -> pa.Table:
    return run_query(source) if isinstance(source, Query) else to_arrow(source)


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


def run_query(query: Query) -> pa.Table:
    require_extra("sqlalchemy", "sql", "Reading from a database")
    import sqlalchemy

    address = os.environ.get(query.url_env)
    if not address:
        raise InputError(
            f"The environment variable {query.url_env} is not set. Set it to the connection URL, such as "
            "postgresql://user:password@host/database or sqlite:///file.db."
        )
    try:
        url = sqlalchemy.make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", address))
        if url.get_backend_name() == "sqlite":
            url = url.set(database=f"file:{url.database}", query={"mode": "ro", "uri": "true"})
        connection = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError) as error:
        # A malformed URL can spill its password into any part of the driver's message.
        causes = ("password authentication failed", "Connection refused", "does not exist", "unable to open", "timeout")
        cause = next((each for each in causes if each in str(error)), getattr(error, "name", type(error).__name__))
        raise InputError(f"Cannot connect to the database in {query.url_env} ({cause}). Check that URL.") from None
    try:
        with connection:
            options = {"stream_results": True, "no_parameters": True, "postgresql_readonly": True}
            rows = connection.execution_options(**options).exec_driver_sql(query.sql.strip().rstrip(";"))
            names = list(rows.keys())
            pieces = [
                pa.table({str(at): arrow_column(cells) for at, cells in enumerate(zip(*batch, strict=True))})
                for batch in rows.partitions(100_000)
            ]
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise InputError(f"The query on {query.url_env} failed: {cause}. It must be one SELECT.") from None
    return stacked(pieces).rename_columns(names) if pieces else pa.table([[] for _ in names], names=names)
