"""Cutting a source into pieces for a cluster's workers to read."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO, Any

import dask
import numpy as np
from distributed import Client

from audit.engine.dask import Call, DaskFrame, opaque
from audit.io import delimited, formats
from audit.io.headers import Contents, Request
from audit.io.in_memory import content_hash, is_dask_frame
from audit.io.locations import File
from audit.io.pieces import Piece, Placement, Reader

PIECE_CELLS = 25_000_000
PIECE_BYTES = 64 * 2**20


@dataclass
class ClusterReader(Reader):
    client: Client
    versions: list[tuple[File, Any]] = field(default_factory=list)

    def check_unchanged(self) -> None:
        """Pieces are read on every pass, so a file must stay the same from the first to the last."""
        for file, version in self.versions:
            file.check_unchanged(version)

    def read_files(self, files: list[File], request: Request, name: str) -> Iterator[tuple[str, list[Any]]]:
        for file in files:
            self.versions.append((file, file.version()))
            with file.open() as stream:
                reads, digest = _cut(file, stream, request), hashlib.sha256()
                stream.seek(0)
                while block := stream.read(2**24):
                    digest.update(block)
                file.check_whole(stream.tell())
            yield digest.hexdigest(), list(map(opaque, reads))

    def read_table(self, source: Any) -> tuple[str, list[Any]]:
        """Read once: a query, or a frame that samples, could answer differently the next time."""
        given = source.to_delayed() if is_dask_frame(source) else [opaque(source)]
        pieces = self.client.persist([dask.delayed(formats.read_table)(table) for table in given])
        tables: DaskFrame[Contents] = DaskFrame(self.client, pieces)
        hashes = tables.map(lambda contents: content_hash(contents.table)).collect()
        return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest(), pieces

    def map(self, step: Callable[[Placement, Contents], Any], pieces: Sequence[Piece]) -> list[Any]:
        return self._spread(step, pieces).collect()

    def parts(self, pieces: Sequence[Piece]) -> DaskFrame:
        return self._spread(Placement.rows, pieces)

    def _spread(self, step: Callable[[Placement, Contents], Any], pieces: Sequence[Piece]) -> DaskFrame:
        shared = opaque(Call(step))
        calls = [dask.delayed(Call)(_applied, shared, opaque(piece.place), piece.contents) for piece in pieces]
        return DaskFrame(self.client, calls)


def _applied(step: Call, place: Placement, contents: Call | Contents) -> Any:
    return step(place, contents() if isinstance(contents, Call) else contents)


def _cut(file: File, stream: IO[bytes], request: Request) -> list[Call]:
    """For each piece of a file, the call that reads it."""
    kind, encoding = formats.suffix(file.name), request.options.encoding
    if kind in formats.PARQUET:
        with formats.explaining_damage(file.name):
            metadata = formats.open_parquet(stream).metadata
        rows = np.array([metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)], int)
        piece = (np.cumsum(rows) - rows) * max(metadata.num_columns, 20) // PIECE_CELLS
        groups = [np.flatnonzero(piece == each).tolist() for each in np.unique(piece)]
        return [Call(_row_groups, file, each) for each in groups or [[]]]
    if kind in formats.DELIMITED and file.size > PIECE_BYTES and "a\n".encode(encoding).endswith(b"a\n"):
        head = delimited.decode(stream.read(delimited.HEAD_BYTES) + stream.readline(), encoding, file.name)
        dialect = delimited.find_dialect(head, request, file.name)
        ends = [0, *_row_ends(stream, dialect, file.size - delimited.FOOT_BYTES), file.size]
        return [Call(_block, file, start, end, dialect, encoding) for start, end in pairwise(ends)]
    return [Call(_whole_file, file, request)]


def _row_ends(stream: IO[bytes], dialect: delimited.Dialect, before: int) -> Iterator[int]:
    """About every PIECE_BYTES below the header, the end of a line that is not inside a quoted cell."""
    stream.seek(0)
    for _ in range(dialect.header_lines):
        stream.readline()
    while stream.tell() + PIECE_BYTES < before:
        lines = (stream.read(PIECE_BYTES) + stream.readline()).decode("latin-1")
        while (cell := delimited.unclosed_field(lines, dialect.separator)) and len(cell) < delimited.HEAD_BYTES:
            if stream.tell() >= before:
                return
            lines = cell + (stream.read(len(cell)) + stream.readline()).decode("latin-1")
        if stream.tell() < before:
            yield stream.tell()


def _row_groups(file: File, groups: list[int]) -> Contents:
    with file.open() as stream, formats.explaining_damage(file.name):
        return formats.read_row_groups(formats.open_parquet(stream), groups)


def _block(file: File, start: int, end: int, dialect: delimited.Dialect, encoding: str) -> Contents:
    with file.open() as stream:
        stream.seek(start)
        text = delimited.decode(stream.read(end - start), encoding, file.name)
    return delimited.read_rows(text, dialect, file.name, has_header=start == 0, has_foot=end == file.size)


def _whole_file(file: File, request: Request) -> Contents:
    return formats.read_file(file.read(), file.name, request)
