"""The pieces of a source, and the reader that works on them in this process."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from audit.engine.local import LocalFrame, Partitioned
from audit.io import formats
from audit.io.arrow import (
    ArrowColumn,
)
from audit.io.column_types import MixedTypes, mixed_columns_as_text, stack_tables
from audit.io.headers import Contents, ReadRequest, respell_columns
from audit.io.in_memory import content_hash
from audit.io.locations import File
from audit.io.profile import Profile
from audit.io.size import refuse_beyond_memory

Output = TypeVar("Output")


@dataclass(frozen=True)
class UnparsedRows:
    """Rows whose cells are not yet parsed. `start` is the number of the first within its source, from zero."""

    table: pa.Table
    start: int = 0

    def __getitem__(self, name: str) -> ArrowColumn:
        """Return a column. One that only other files of the source have is all nulls."""
        if self.table.schema.get_field_index(name) < 0:
            return pa.chunked_array([pa.nulls(self.table.num_rows)])
        return self.table[name]


@dataclass(frozen=True)
class Origin:
    """The file, query or table in memory that a piece comes from."""

    index: int  # among those of the source, since two may share a name and a hash
    name: str
    sha256: str


@dataclass(frozen=True)
class Placement:
    """How the contents of a piece become rows of its source. It is all that a worker needs besides the contents."""

    name: str
    constants: dict[str, str]  # the columns that the file's place gives: its split, or its partition's folders
    spellings: Sequence[str]  # of column names
    mixed_types: MixedTypes = field(default_factory=dict)
    totals: Sequence[int] = ()  # the rows of the piece to drop
    start: int = 0  # the number of its first row within the source

    def apply(self, contents: Contents) -> UnparsedRows:
        """Add the constant columns, give all columns the source's names and types, and drop the totals."""
        table = contents.table
        for name, value in self.constants.items():
            if name not in contents.table.column_names:
                codes = np.zeros(table.num_rows, np.int32)
                table = table.append_column(name, pa.DictionaryArray.from_arrays(codes, pa.array([value])))
        table = table.rename_columns(respell_columns(table.column_names, self.spellings, self.name))
        if self.mixed_types:
            table = mixed_columns_as_text(table, self.mixed_types)
        if self.totals:
            table = table.take(np.delete(np.arange(len(table)), self.totals))
        return UnparsedRows(table, self.start)


@dataclass(frozen=True)
class Piece:
    """A file or a table, or on a cluster a part of one."""

    contents: object  # only its reader looks inside: `Contents`, or on a cluster the task that reads them
    origin: Origin
    placement: Placement


@dataclass(frozen=True)
class ProfiledPiece(Piece):
    """A piece, with what a pass over its rows found."""

    rows: int
    skipped: int  # lines passed over as titles or notes
    separator: str | None  # as in `Contents`
    profiles: dict[str, Profile]


def group_by_origin(pieces: Sequence[ProfiledPiece]) -> dict[Origin, list[ProfiledPiece]]:
    """Collect the pieces of each file, in order."""
    groups: dict[Origin, list[ProfiledPiece]] = {}
    for piece in pieces:
        groups.setdefault(piece.origin, []).append(piece)
    return groups


@dataclass
class Reader:
    """Reads sources into this process's memory. `ClusterReader` has the same four steps done by workers."""

    folder: Path  # to which paths are relative

    def read_files(self, files: list[File], request: ReadRequest, name: str) -> Iterator[tuple[str, Sequence[object]]]:
        """Yield each file's SHA-256, and the contents of its pieces."""
        refuse_beyond_memory(sum(map(formats.memory_needed, files)), name)
        with ThreadPoolExecutor(1) as hasher:
            for file in files:
                content = file.read()
                digest = hasher.submit(hashlib.sha256, content)
                contents = formats.read_file(content, file.name, request)
                yield digest.result().hexdigest(), [contents]

    def read_table(self, source: object) -> tuple[str, Sequence[object]]:
        """Read a source that is no file, and return a hash of its values and the contents of its pieces."""
        contents = formats.read_table(source)
        return content_hash(contents.table), [contents]

    def map(self, step: Callable[[Placement, Contents], Output], pieces: Sequence[Piece]) -> list[Output]:
        """Apply a step to every piece, and collect the answers."""
        outputs = []
        for piece in pieces:
            assert isinstance(piece.contents, Contents)
            outputs.append(step(piece.placement, piece.contents))
        return outputs

    def partitions(self, pieces: Sequence[Piece]) -> Partitioned[UnparsedRows]:
        """Turn the pieces into the partitions that later passes work on."""
        table = stack_tables([raw.table for raw in self.map(Placement.apply, pieces)])
        pa.default_memory_pool().release_unused()  # the parsers' buffers
        return LocalFrame(UnparsedRows(table))
