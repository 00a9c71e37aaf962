"""The answer to a query, as Arrow."""

import os
import re
from datetime import UTC, date, datetime
from types import MappingProxyType
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from audit.errors import InputError, require_extra
from audit.io.column_types import plain_types, stacked
from audit.io.in_memory import arrow_column
from audit.spec.values import Query

_SELECT = re.compile(r"(?is)(\s|\(|--[^\n]*|/\*.*?\*/)*+(select|with|values|table|from)\b")
_TEXT_OR_COMMENT = re.compile(r"""(?s)'[^']*'|"[^"]*"|--\s[^\r\n]*|/\*.*?\*/""")
# With these, databases disagree on where a text or a comment ends.
_DIALECTAL = re.compile(r"(?is)[\\$`#\[]|--\S|\r(?!\n)|//|\bn?q'|/\*M?!|/\*((?!\*/).)*/\*|'''|\"\"\"")


def one_statement(query: Query, backend: str) -> str:
    """The query without its closing semicolon. Some drivers would run a COMMIT after it, and then anything at all."""
    code = query.sql if _DIALECTAL.search(query.sql) else _TEXT_OR_COMMENT.sub(_blotted, query.sql)
    code = re.sub(r";(\s|;|--[^\n']*+)*+$", "", code)
    sql = query.sql[: len(code)]
    # These two need no semicolon between statements.
    may_commit = backend in ("mssql", "sybase") and re.search(r"(?i)\b(commit|exec|execute)\b", code)
    if not _SELECT.match(sql) or ";" in code or may_commit:
        raise InputError(f"The query on {query.url_env} must be one SELECT, with no semicolon before its end.")
    return sql


def _blotted(found: re.Match[str]) -> str:
    """As many spaces for a comment, and as many noughts for a text."""
    return ("0" if found[0][0] in "'\"" else " ") * len(found[0])


def _read_infinity(connection: Any) -> None:
    """Python has no date for PostgreSQL's infinity, so it becomes the first or last that there is."""
    from psycopg.types.datetime import DateLoader, TimestampLoader, TimestamptzLoader

    times = datetime(1, 1, 1), datetime(9999, 12, 31)
    for type_name, loader, (first, last) in (
        ("date", DateLoader, (date.min, date.max)),
        ("timestamp", TimestampLoader, times),
        ("timestamptz", TimestamptzLoader, [time.replace(tzinfo=UTC) for time in times]),
    ):

        class Endless(loader):  # type: ignore[valid-type,misc]
            ends = MappingProxyType({b"-infinity": first, b"infinity": last})

            def load(self, data: bytes) -> Any:
                return self.ends.get(bytes(data)) or super().load(data)

        connection.adapters.register_loader(type_name, Endless)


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
        sql = one_statement(query, url.get_backend_name())
        if url.get_backend_name() == "sqlite":  # unescaped, a # in the name would cut off the read-only mode
            file = str(url.database) if "uri" in url.query else f"file:{quote(url.database or '')}"
            url = url.set(database=file, query={"mode": "ro", "uri": "true"})
        connection = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
    except InputError:
        raise
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError) as error:
        # A malformed URL can spill its password into any part of the driver's message.
        causes = ("password authentication failed", "Connection refused", "does not exist", "unable to open", "timeout")
        cause = next((each for each in causes if each in str(error)), getattr(error, "name", type(error).__name__))
        raise InputError(f"Cannot connect to the database in {query.url_env} ({cause}). Check that URL.") from None
    try:
        with connection:
            if connection.dialect.driver == "psycopg":
                _read_infinity(connection.connection.driver_connection)
            options = {"stream_results": True, "no_parameters": True, "postgresql_readonly": True}
            rows = connection.execution_options(**options).exec_driver_sql(sql)
            names = list(rows.keys())
            pieces = [
                plain_types(
                    pa.table({str(at): arrow_column(cells) for at, cells in enumerate(zip(*batch, strict=True))})
                )
                for batch in rows.partitions(100_000)
            ]
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise InputError(f"The query on {query.url_env} failed: {cause}. It must be one SELECT.") from None
    return stacked(pieces).rename_columns(names) if pieces else pa.table([[] for _ in names], names=names)
