"""Opening any source of the spec as numbered Arrow rows, with a hash of what was read."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from audit.data import formats
from audit.data.column_types import plain_types, stacked
from audit.data.database import run_query
from audit.data.headers import Request, is_saved_index, respell
from audit.data.in_memory import content_hash, to_arrow
from audit.data.locations import find_files
from audit.data.memory import refuse_beyond_memory
from audit.data.numbers import decimal_mark
from audit.data.parts import Parts, Whole
from audit.data.texts import as_text, is_text
from audit.errors import InputError, nearest
from audit.result.provenance import Input
from audit.spec.values import Query, members, public_name

SPLIT = "(split)"  # the column that tells which of a spec's tables a row came from


@dataclass(frozen=True)
class Raw:
    """Rows as they were read; `start` is the number of the first, from zero."""

    table: pa.Table
    start: int = 0

    def __getitem__(self, name: str) -> Any:
        if self.table.schema.get_field_index(name) < 0:
            return pa.chunked_array([pa.nulls(self.table.num_rows)])
        return self.table[name]


@dataclass(frozen=True)
class Source:
    name: str
    parts: Parts  # of Raw
    head: pa.Table  # rows from which to tell what each column holds
    split_rows: dict[str | None, int]
    inputs: list[Input]

    @property
    def rows(self) -> int:
        return sum(self.split_rows.values())

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the source's unmistakable numbers use."""
        sample = self.head.slice(0, 500).columns[:200]
        text = [chunk for column in sample if is_text(column.type) for chunk in as_text(column).chunks]
        return decimal_mark(pa.chunked_array(text, pa.string()))

    def require(self, columns: Iterable[tuple[str, str]]) -> None:
        """Each column comes with the spec key that names it."""
        names = [name for name in self.head.column_names if name != SPLIT]
        for key, column in columns:
            if column not in names:
                raise InputError(f"{key}: '{self.name}' has no column '{column}'. {nearest(column, names)}")


def source_name(source: Any) -> str:
    return ", ".join(dict.fromkeys(public_name(each) for each in members(source).values()))


def tidy(table: pa.Table, name: str, request: Request, constants: dict[str, str]) -> pa.Table:
    """`constants` are columns that the file's place gives: its split, or its partition's folders."""
    for key, value in constants.items():
        if key not in table.column_names:
            codes = np.zeros(table.num_rows, np.int32)
            table = table.append_column(key, pa.DictionaryArray.from_arrays(codes, [value]))
    return respell(plain_types(table), request.spellings, name)


def read_whole(source: Any) -> pa.Table:
    """A source that is not a file."""
    return run_query(source) if isinstance(source, Query) else to_arrow(source)


def open_in_memory(source: Any, role: str, request: Request, folder: Path) -> Source:
    pieces: list[pa.Table] = []
    inputs: list[Input] = []
    split_rows: dict[str | None, int] = {}
    for split, member in members(source).items():
        for table, described, partition in _read(member, role, request, folder):
            pieces.append(tidy(table, described.name, request, {**partition, **({SPLIT: split} if split else {})}))
            # Later files take the first one's spelling of each column.
            request = replace(request, spellings=[*request.spellings, *pieces[-1].column_names])
            split_rows[split] = split_rows.get(split, 0) + table.num_rows
            inputs.append(described)
    table = stacked(pieces)
    pa.default_memory_pool().release_unused()  # the readers' buffers
    return non_empty(Source(source_name(source), Whole(Raw(table)), table, split_rows, inputs))


def non_empty(source: Source) -> Source:
    if not source.rows or all(map(is_saved_index, source.head.column_names)):
        raise InputError(f"'{source.name}' has no rows. It needs a header and at least one row below it.")
    return source


def _read(member: Any, role: str, request: Request, folder: Path) -> Iterable[tuple[pa.Table, Input, dict[str, str]]]:
    if not isinstance(member, str):
        table = read_whole(member)
        yield table, Input(role=role, name=public_name(member), sha256=content_hash(table), rows=len(table)), {}
        return
    files = find_files(member, folder)
    refuse_beyond_memory(files, public_name(member))
    with ThreadPoolExecutor(1) as hasher:
        for file in files:
            content = file.read()
            digest = hasher.submit(hashlib.sha256, content)
            table, skipped = formats.read_file(content, file.name, request)
            sha256 = digest.result().hexdigest()
            described = Input(role=role, name=file.name, sha256=sha256, rows=len(table), skipped=skipped)
            yield table, described, file.partition
