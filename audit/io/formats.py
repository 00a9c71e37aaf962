"""From the bytes of one file, or from a source that is no file, to an Arrow table."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from audit import limits
from audit.errors import InputError
from audit.io import delimited
from audit.io.column_types import plain_types
from audit.io.database import run_query
from audit.io.headers import INDEX, Contents, Request
from audit.io.in_memory import to_arrow
from audit.io.lakes import DeltaFolder
from audit.io.locations import File, explained
from audit.io.records import read_json
from audit.io.size import BYTES_A_CELL, BYTES_A_ROW
from audit.io.workbook import read_workbook
from audit.spec.values import Query, public_name

PARQUET = (".parquet", ".parq", ".pq")
DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ".data")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_BYTES_A_BYTE = 5  # of working memory, for a file that does not say how many rows it holds


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def stem(name: str) -> str:
    """Without the endings that give its format."""
    return stem(name[: -len(suffix(name))]) if suffix(name) in (*_READERS, ".gz", ".zip") else name


def read_table(source: Any) -> Contents:
    if isinstance(source, DeltaFolder):
        with explained(public_name(source.address)):
            source = source.read()
    return Contents(run_query(source) if isinstance(source, Query) else to_arrow(source))


def read_file(content: bytes, name: str, request: Request) -> Contents:
    with explaining_damage(name):
        content, inner = _unpacked(content, name)
        kind = suffix(inner) or (".parquet" if content.startswith(b"PAR1") else ".csv")
        if kind not in _READERS:
            raise InputError(f"Cannot tell the format of '{name}'. Its name must end in one of: {' '.join(_READERS)}.")
        if kind not in _WORKBOOKS and len(content) < 100 and not content.strip(b" \r\n\xef\xbb\xbf"):
            return Contents(pa.table({}))
        return _READERS[kind](content, request, inner if kind in _WORKBOOKS else name)


@contextmanager
def explaining_damage(name: str) -> Iterator[None]:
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
    if suffix(file.name) in PARQUET and not file.filesystem:
        with file.open() as stream, suppress(pa.ArrowException, OSError):  # reading it will say what is wrong
            shape = pq.read_metadata(stream)
            return file.size + int(shape.num_rows * (shape.num_columns * BYTES_A_CELL + BYTES_A_ROW))
    return file.size * _BYTES_A_BYTE


def open_parquet(stream: Any) -> pq.ParquetFile:
    """Text comes as dictionaries, whose codes are quick to tally. In nanoseconds, Spark's year 9999 would wrap."""
    metadata = pq.read_metadata(stream)
    text = [field.name for field in metadata.schema.to_arrow_schema() if field.type in (pa.string(), pa.large_string())]
    options = {"coerce_int96_timestamp_unit": "us", "page_checksum_verification": True}
    return pq.ParquetFile(stream, metadata=metadata, read_dictionary=text, **options)


def read_row_groups(parquet: pq.ParquetFile, groups: Sequence[int]) -> Contents:
    above = sum(parquet.metadata.row_group(at).num_rows for at in range(groups[0] if groups else 0))
    return _with_range_index(parquet.read_row_groups(groups), above, parquet.metadata.num_rows)


def _with_range_index(table: pa.Table, first_row: int, file_rows: int) -> Contents:
    """pandas stores an index that counts in even steps as a note. Arrow keeps the note when it drops or adds rows."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if not isinstance(index, dict) or (index["name"], index["start"], index["step"]) == (None, 0, 1):
            continue
        name = INDEX if index["name"] is None else str(index["name"])
        if len(range(index["start"], index["stop"], index["step"])) == file_rows and name not in table.column_names:
            table = table.append_column(name, [index["start"] + index["step"] * (first_row + np.arange(len(table)))])
    return Contents(plain_types(table))


def _unpacked(content: bytes, name: str) -> tuple[bytes, str]:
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
            members = [each for each in archive.namelist() if suffix(each) in _READERS and "__MACOSX" not in each]
            members = [each for each in members if suffix(each) != ".txt"] or members
            if len(members) != 1:
                raise InputError(f"'{name}' holds {len(members)} data files, not one. Unpack it and name the file.")
            return _unpacked(archive.read(members[0]), members[0])
    return content, name


def _parquet(content: bytes, request: Request, name: str) -> Contents:
    parquet = open_parquet(pa.BufferReader(content))
    return read_row_groups(parquet, range(parquet.num_row_groups))


def _arrow(content: bytes, request: Request, name: str) -> Contents:
    opener = pa.ipc.open_file if content.startswith(b"ARROW1") else pa.ipc.open_stream
    table = opener(content).read_all()
    table.validate(full=True)  # the format is mapped, not parsed, so damage would otherwise go unseen
    return _with_range_index(table, 0, len(table))


def _delimited(content: bytes, request: Request, name: str) -> Contents:
    text = delimited.decode(content, request.options.encoding, name)
    return delimited.read_rows(text, delimited.find_dialect(text, request, name), name)


_READERS: dict[str, Callable[[bytes, Request, str], Contents]] = {
    **dict.fromkeys(DELIMITED, _delimited),
    **dict.fromkeys(PARQUET, _parquet),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), _arrow),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys(_WORKBOOKS, read_workbook),
}
