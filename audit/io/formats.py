"""Read the bytes of one file, or a source that is no file, as an Arrow table."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from audit import limits
from audit.errors import InputError
from audit.io import delimited
from audit.io.column_types import simplify_types
from audit.io.database import run_query
from audit.io.headers import INDEX, Contents, ReadRequest
from audit.io.in_memory import to_arrow
from audit.io.lakes import DeltaFolder
from audit.io.locations import File, explaining_access_errors
from audit.io.records import read_json
from audit.io.size import BYTES_PER_CELL, BYTES_PER_ROW
from audit.io.workbook import read_workbook
from audit.spec.values import Query, public_name

PARQUET = (".parquet", ".parq", ".pq")
DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ".data")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MEMORY_PER_FILE_BYTE = 5  # for a file that does not say how many rows it holds


def suffix(name: str) -> str:
    """Return a file name's last ending, in lower case."""
    return PurePosixPath(name).suffix.lower()


def stem(name: str) -> str:
    """Strip from a file name the endings that give its format."""
    return stem(name[: -len(suffix(name))]) if suffix(name) in (*_READERS, ".gz", ".zip") else name


def read_table(source: object) -> Contents:
    """Read a source that is no file: a query, a Delta table or a table in memory."""
    if isinstance(source, DeltaFolder):
        with explaining_access_errors(public_name(source.address)):
            source = source.read()
    return Contents(run_query(source) if isinstance(source, Query) else to_arrow(source))


def read_file(content: bytes, name: str, request: ReadRequest) -> Contents:
    """Parse the bytes of a file, in the format that its name gives."""
    with explaining_damage(name):
        content, inner = _unpack(content, name)
        kind = suffix(inner) or (".parquet" if content.startswith(b"PAR1") else ".csv")
        if kind not in _READERS:
            raise InputError(f"Cannot tell the format of '{name}'. Its name must end in one of: {' '.join(_READERS)}.")
        if kind not in _WORKBOOKS and len(content) < 100 and not content.strip(b" \r\n\xef\xbb\xbf"):
            return Contents(pa.table({}))
        return _READERS[kind](content, request, inner if kind in _WORKBOOKS else name)


@contextmanager
def explaining_damage(name: str) -> Iterator[None]:
    """Turn the errors of parsing a damaged file into an InputError."""
    try:
        yield
    except MemoryError:
        raise
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"'{name}' holds something that Arrow cannot read: {str(error)[:200]}") from None
    except (pa.ArrowException, OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
        if type(error).__module__.startswith(("aiohttp", "botocore")):  # those quote the URL
            raise
        raise InputError(f"'{name}' is damaged, or is not what its name says: {str(error)[:200]}") from None


def memory_needed(file: File) -> int:
    """Estimate the bytes of working memory that an audit of a file needs."""
    if suffix(file.name) in PARQUET and not file.filesystem:
        with file.open() as stream, suppress(pa.ArrowException, OSError):  # reading it will say what is wrong
            shape = pq.read_metadata(stream)
            return file.size + int(shape.num_rows * (shape.num_columns * BYTES_PER_CELL + BYTES_PER_ROW))
    return file.size * _MEMORY_PER_FILE_BYTE


def open_parquet(stream: IO[bytes] | pa.NativeFile) -> pq.ParquetFile:
    """Open a Parquet file.

    Text comes as dictionaries, whose codes are quick to tally. In nanoseconds, Spark's year 9999 would wrap.
    """
    metadata = pq.read_metadata(stream)
    text = [field.name for field in metadata.schema.to_arrow_schema() if field.type in (pa.string(), pa.large_string())]
    return pq.ParquetFile(
        stream,
        metadata=metadata,
        read_dictionary=text,
        coerce_int96_timestamp_unit="us",
        page_checksum_verification=True,
    )


def read_row_groups(parquet: pq.ParquetFile, groups: list[int]) -> Contents:
    """Read consecutive row groups of a Parquet file."""
    first_row = sum(parquet.metadata.row_group(group).num_rows for group in range(groups[0] if groups else 0))
    return _restore_range_index(parquet.read_row_groups(groups), first_row, parquet.metadata.num_rows)


def _restore_range_index(table: pa.Table, first_row: int, file_rows: int) -> Contents:
    """Add as a column the index that pandas stores only as metadata, because it counts in even steps.

    Arrow keeps that metadata when it drops or adds rows, so it is trusted only if its length is the file's.
    """
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if not isinstance(index, dict) or (index["name"], index["start"], index["step"]) == (None, 0, 1):
            continue
        name = INDEX if index["name"] is None else str(index["name"])
        if len(range(index["start"], index["stop"], index["step"])) == file_rows and name not in table.column_names:
            table = table.append_column(name, [index["start"] + index["step"] * (first_row + np.arange(len(table)))])
    return Contents(simplify_types(table))


def _unpack(content: bytes, name: str) -> tuple[bytes, str]:
    """Decompress a .gz or .zip file within the limits, and return the inner file's bytes and name."""
    allowed = int(min(max(limits.UNPACKED_ALWAYS_ALLOWED, len(content) * limits.UNPACKED_RATIO), limits.memory() / 8))
    too_large = InputError(
        f"'{name}' unpacks to more than the limit of {allowed / 2**20:,.0f} MB. Unpack it first, and use "
        "--cluster local if it does not fit in memory."
    )
    if suffix(name) == ".gz":
        content, name = gzip.GzipFile(fileobj=io.BytesIO(content)).read(allowed + 1), name[:-3]
        if len(content) > allowed:
            raise too_large
    if suffix(name) == ".zip" or (suffix(name) in _WORKBOOKS and content.startswith(b"PK")):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > allowed:
            raise too_large
        if suffix(name) == ".zip":
            members = [
                member for member in archive.namelist() if suffix(member) in _READERS and "__MACOSX" not in member
            ]
            members = [member for member in members if suffix(member) != ".txt"] or members
            if len(members) != 1:
                raise InputError(f"'{name}' holds {len(members)} data files, not one. Unpack it and name the file.")
            return _unpack(archive.read(members[0]), members[0])
    return content, name


def _read_parquet(content: bytes, request: ReadRequest, name: str) -> Contents:
    parquet = open_parquet(pa.BufferReader(content))
    return read_row_groups(parquet, list(range(parquet.num_row_groups)))


def _read_arrow(content: bytes, request: ReadRequest, name: str) -> Contents:
    opener = pa.ipc.open_file if content.startswith(b"ARROW1") else pa.ipc.open_stream
    table = opener(content).read_all()
    table.validate(full=True)  # the format is mapped, not parsed, so damage would otherwise go unseen
    return _restore_range_index(table, 0, len(table))


def _read_delimited(content: bytes, request: ReadRequest, name: str) -> Contents:
    text = delimited.decode(content, request.options.encoding, name)
    return delimited.read_rows(text, delimited.find_dialect(text, request, name), name)


_READERS: dict[str, Callable[[bytes, ReadRequest, str], Contents]] = {
    **dict.fromkeys(DELIMITED, _read_delimited),
    **dict.fromkeys(PARQUET, _read_parquet),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), _read_arrow),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys(_WORKBOOKS, read_workbook),
}
