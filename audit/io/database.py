"""Run a read-only query, and return its rows as Arrow."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from types import MappingProxyType
from typing import TYPE_CHECKING
from urllib.parse import quote

import pyarrow as pa

from audit.errors import InputError, require_extra
from audit.io.column_types import simplify_types, stack_tables
from audit.io.in_memory import to_arrow_array
from audit.spec.values import Query

if TYPE_CHECKING:
    from psycopg.adapt import AdaptersMap
    from sqlalchemy import Connection

_BATCH_ROWS = 100_000
_SELECT = re.compile(r"(?is)(\s|\(|--[^\n]*|/\*.*?\*/)*+(select|with|values|table|from)\b")
_TEXT_OR_COMMENT = re.compile(r"""(?s)'[^']*'|"[^"]*"|--\s[^\r\n]*|/\*.*?\*/""")
# With these, databases disagree on where a text or a comment ends.
_DIALECT_SPECIFIC = re.compile(r"(?is)[\\$`#\[]|--\S|\r(?!\n)|//|\bn?q'|/\*M?!|/\*((?!\*/).)*/\*|'''|\"\"\"")


def one_statement(query: Query, backend: str) -> str:
    """Check that a query is one SELECT, and return it without its closing semicolon.

    Some drivers would run a COMMIT after it, and then anything at all.
    """
    code = query.sql if _DIALECT_SPECIFIC.search(query.sql) else _TEXT_OR_COMMENT.sub(_mask_literal, query.sql)
    code = re.sub(r";(\s|;|--[^\n']*+)*+$", "", code)
    sql = query.sql[: len(code)]
    # These two need no semicolon between statements.
    may_commit = backend in ("mssql", "sybase") and re.search(r"(?i)\b(commit|exec|execute)\b", code)
    if not _SELECT.match(sql) or ";" in code or may_commit:
        raise InputError(f"The query on {query.url_env} must be one SELECT, with no semicolon before its end.")
    return sql


def _mask_literal(found: re.Match[str]) -> str:
    """Replace a comment with as many spaces, and a quoted text with as many zeros."""
    return ("0" if found[0][0] in "'\"" else " ") * len(found[0])


def _register_infinity_loaders(adapters: "AdaptersMap") -> None:
    """Read PostgreSQL's infinity as the first or last date that there is, since Python has none for it."""
    from psycopg.types.datetime import DateLoader, TimestampLoader, TimestamptzLoader

    times = datetime(1, 1, 1), datetime(9999, 12, 31)
    for type_name, loader, (first, last) in (
        ("date", DateLoader, (date.min, date.max)),
        ("timestamp", TimestampLoader, times),
        ("timestamptz", TimestamptzLoader, [time.replace(tzinfo=UTC) for time in times]),
    ):

        class InfinityLoader(loader):  # type: ignore[valid-type,misc]
            ends = MappingProxyType({b"-infinity": first, b"infinity": last})

            def load(self, data: bytes) -> object:
                return self.ends.get(bytes(data)) or super().load(data)

        adapters.register_loader(type_name, InfinityLoader)


def run_query(query: Query) -> pa.Table:
    """Run a query on a read-only connection, and return all its rows."""
    require_extra("sqlalchemy", "sql", "Reading from a database")
    import sqlalchemy

    connection, sql = _connect(query)
    try:
        with connection:
            if connection.dialect.driver == "psycopg":
                _register_infinity_loaders(connection.connection.adapters)
            options = {"stream_results": True, "no_parameters": True, "postgresql_readonly": True}
            rows = connection.execution_options(**options).exec_driver_sql(sql)
            names = list(rows.keys())
            batches = [_batch_to_arrow(batch) for batch in rows.partitions(_BATCH_ROWS)]
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise InputError(f"The query on {query.url_env} failed: {cause}. It must be one SELECT.") from None
    if not batches:
        return pa.table([pa.nulls(0) for _ in names], names=names)
    return stack_tables(batches).rename_columns(names)


def _batch_to_arrow(rows: Sequence[Sequence[object]]) -> pa.Table:
    """Convert some rows. The columns are numbered, because a query may repeat a name."""
    columns = [to_arrow_array(cells) for cells in zip(*rows, strict=True)]
    return simplify_types(pa.table(columns, names=[str(index) for index in range(len(columns))]))


def _connect(query: Query) -> tuple["Connection", str]:
    """Open the connection, and return it with the statement as checked for that kind of database."""
    import sqlalchemy

    address = os.environ.get(query.url_env)
    if not address:
        raise InputError(
            f"The environment variable {query.url_env} is not set. Set it to the connection URL, such as "
            "postgresql://user:password@host/database or sqlite:///file.db."
        )
    try:
        url = sqlalchemy.make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", address))
        sql = one_statement(query, url.get_backend_name())
        if url.get_backend_name() == "sqlite":  # unescaped, a # in the name would cut off the read-only mode
            file = str(url.database) if "uri" in url.query else f"file:{quote(url.database or '')}"
            url = url.set(database=file, query={"mode": "ro", "uri": "true"})
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect(), sql
    except InputError:
        raise
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError) as error:
        # A malformed URL can spill its password into any part of the driver's message.
        causes = ("password authentication failed", "Connection refused", "does not exist", "unable to open", "timeout")
        cause = next((cause for cause in causes if cause in str(error)), getattr(error, "name", type(error).__name__))
        raise InputError(f"Cannot connect to the database in {query.url_env} ({cause}). Check that URL.") from None
