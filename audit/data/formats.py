"""From the bytes of one file to an Arrow table."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import from_json

from audit import limits
from audit.data import delimited
from audit.data.headers import INDEX, Contents, Request
from audit.data.in_memory import arrow_column
from audit.data.workbook import read_workbook
from audit.errors import InputError

PARQUET = (".parquet", ".parq", ".pq")
DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ".data")


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def read_file(content: bytes, name: str, request: Request) -> Contents:
    try:
        content, inner = _unpacked(content, name)
        kind = suffix(inner) or (".parquet" if content.startswith(b"PAR1") else ".csv")
        if kind not in _READERS:
            raise InputError(f"Cannot tell the format of '{name}'. Its name must end in one of: {' '.join(_READERS)}.")
        return _READERS[kind](content, request, inner if kind in _WORKBOOKS else name)
    except (pa.ArrowException, OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
        if isinstance(error, MemoryError):
            raise
        if isinstance(error, pa.ArrowNotImplementedError):
            raise InputError(f"'{name}' holds something that Arrow cannot read: {str(error)[:200]}") from None
        raise InputError(f"'{name}' is damaged, or is not what its name says: {str(error)[:200]}") from None


def open_parquet(stream: Any) -> pq.ParquetFile:
    """Text columns come as dictionaries, whose codes are quick to tally."""
    metadata = pq.read_metadata(stream)
    text = [field.name for field in metadata.schema.to_arrow_schema() if field.type in (pa.string(), pa.large_string())]
    return pq.ParquetFile(stream, metadata=metadata, read_dictionary=text)


def with_range_index(table: pa.Table, first_row: int = 0) -> pa.Table:
    """pandas stores an index that counts in even steps as a note, and not as a column."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if not isinstance(index, dict) or (index["name"], index["start"], index["step"]) == (None, 0, 1):
            continue
        if (name := INDEX if index["name"] is None else str(index["name"])) not in table.column_names:
            values = index["start"] + index["step"] * (first_row + np.arange(table.num_rows))
            table = table.append_column(name, pa.array(values))
    return table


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
    return with_range_index(open_parquet(pa.BufferReader(content)).read()), 0


def _arrow(content: bytes, request: Request, name: str) -> Contents:
    opener = pa.ipc.open_file if content.startswith(b"ARROW1") else pa.ipc.open_stream
    table = opener(content).read_all()
    table.validate(full=True)  # the format is mapped, not parsed, so damage would otherwise go unseen
    return with_range_index(table), 0


def _json_lines(content: bytes, request: Request, name: str) -> Contents:
    """Arrow's own reader is quicker, but refuses the NaN that Python writes, and forgets that a time had a zone."""
    records = []
    for number, line in enumerate(delimited.decode(content, request.options.encoding, name).split("\n"), 1):
        with suppress(ValueError):
            records += [from_json(line)] if line.strip() else []
            if not records or isinstance(records[-1], dict):
                continue
        raise InputError(f"'{name}', line {number}: not a JSON object. JSON Lines has one object on each line.")
    names = list(dict.fromkeys(chain.from_iterable(records)))
    return pa.table([arrow_column([record.get(key) for record in records]) for key in names], names=names), 0


def _delimited(content: bytes, request: Request, name: str) -> Contents:
    text = delimited.decode(content, request.options.encoding, name)
    return delimited.read_rows(text, delimited.find_dialect(text, request, name), name)


_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_READERS: dict[str, Callable[[bytes, Request, str], Contents]] = {
    **dict.fromkeys(DELIMITED, _delimited),
    **dict.fromkeys(PARQUET, _parquet),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), _arrow),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _json_lines),
    **dict.fromkeys(_WORKBOOKS, read_workbook),
}
