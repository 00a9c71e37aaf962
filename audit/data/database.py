"""The answer to a query, as Arrow."""

import os
import re
from urllib.parse import quote

import pyarrow as pa

from audit.data.column_types import plain_types, stacked
from audit.data.in_memory import arrow_column
from audit.errors import InputError, require_extra
from audit.spec.values import Query

_SELECT = re.compile(r"(?is)(\s|\(|--[^\n]*|/\*.*?\*/)*+(select|with|values|table|from)\b")


def run_query(query: Query) -> pa.Table:
    require_extra("sqlalchemy", "sql", "Reading from a database")
    import sqlalchemy

    if not _SELECT.match(query.sql):  # some databases commit a DROP at once, whatever the transaction
        raise InputError(f"The query on {query.url_env} must be one SELECT.")
    address = os.environ.get(query.url_env)
    if not address:
        raise InputError(
            f"The environment variable {query.url_env} is not set. Set it to the connection URL, such as "
            "postgresql://user:password@host/database or sqlite:///file.db."
        )
    try:
        url = sqlalchemy.make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", address))
        if url.get_backend_name() == "sqlite":  # unescaped, a # in the name would cut off the read-only mode
            file = str(url.database) if "uri" in url.query else f"file:{quote(url.database or '')}"
            url = url.set(database=file, query={"mode": "ro", "uri": "true"})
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
                plain_types(
                    pa.table({str(at): arrow_column(cells) for at, cells in enumerate(zip(*batch, strict=True))})
                )
                for batch in rows.partitions(100_000)
            ]
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise InputError(f"The query on {query.url_env} failed: {cause}. It must be one SELECT.") from None
    return stacked(pieces).rename_columns(names) if pieces else pa.table([[] for _ in names], names=names)
