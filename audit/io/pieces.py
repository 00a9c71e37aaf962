"""A source as pieces, and the reader that works on them in this process."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from audit.engine.local import LocalFrame, Partitioned
from audit.io import formats
from audit.io.column_types import stacked, with_shared_types
from audit.io.headers import Contents, Request, respelled
from audit.io.in_memory import content_hash
from audit.io.locations import File
from audit.io.profile import Profile
from audit.io.size import refuse_beyond_memory
from audit.result.provenance import Input


@dataclass(frozen=True)
class Raw:
    """Rows as they were read; `start` is the number of the first, from zero."""

    table: pa.Table
    start: int = 0

    def __getitem__(self, name: str) -> Any:
        if self.table.schema.get_field_index(name) < 0:
            return pa.chunked_array([pa.nulls(self.table.num_rows)])
        return self.table[name]


@dataclass
class Placement:
    """What turns the contents of a piece into rows of its source."""

    name: str
    constants: dict[str, str]  # the columns that the file's place gives: its split, or its partition's folders
    spellings: Sequence[str]
    mixed_types: dict[str, set[Any]] = field(default_factory=dict)  # of the columns whose type differs between files
    totals: list[int] = field(default_factory=list)
    start: int = 0

    def rows(self, contents: Contents) -> Raw:
        table = contents.table
        for key in (key for key in self.constants if key not in contents.table.column_names):
            codes = np.zeros(table.num_rows, np.int32)
            table = table.append_column(key, pa.DictionaryArray.from_arrays(codes, [self.constants[key]]))
        table = table.rename_columns(respelled(table.column_names, self.spellings, self.name))
        table = with_shared_types(table, self.mixed_types) if self.mixed_types else table
        return Raw(table.take(np.delete(np.arange(len(table)), self.totals)) if self.totals else table, self.start)


@dataclass
class Piece:
    """A file or a table, or on a cluster a part of one."""

    contents: Any  # `Contents`, or on a cluster the task that reads them
    input: Input  # one for all the pieces of a file
    place: Placement
    rows: int = 0
    separator: str | None = None
    profiles: dict[str, Profile] = field(default_factory=dict)


@dataclass
class Reader:
    """`ClusterReader` has the same four steps done by workers."""

    folder: Path

    def read_files(self, files: list[File], request: Request, name: str) -> Iterator[tuple[str, list[Any]]]:
        """Each file's SHA-256, and the contents of its pieces."""
        refuse_beyond_memory(sum(map(formats.memory_needed, files)), name)
        with ThreadPoolExecutor(1) as hasher:
            for file in files:
                content = file.read()
                digest = hasher.submit(hashlib.sha256, content)
                contents = formats.read_file(content, file.name, request)
                yield digest.result().hexdigest(), [contents]

    def read_table(self, source: Any) -> tuple[str, list[Any]]:
        contents = formats.read_table(source)
        return content_hash(contents.table), [contents]

    def map(self, step: Callable[[Placement, Contents], Any], pieces: Sequence[Piece]) -> list[Any]:
        return [step(piece.place, piece.contents) for piece in pieces]

    def parts(self, pieces: Sequence[Piece]) -> Partitioned:
        table = stacked([raw.table for raw in self.map(Placement.rows, pieces)])
        pa.default_memory_pool().release_unused()  # the parsers' buffers
        return LocalFrame(Raw(table))
