"""Cut a source into pieces for a cluster's workers to read."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO, TYPE_CHECKING, cast

import dask
import numpy as np
from distributed import Client

from audit.engine.dask import Call, DaskFrame, opaque
from audit.engine.local import Partitioned
from audit.io import delimited, formats
from audit.io.headers import Contents, ReadRequest
from audit.io.in_memory import content_hash, is_dask_frame
from audit.io.locations import File
from audit.io.pieces import Output, Piece, Placement, Reader, UnparsedRows

if TYPE_CHECKING:
    from dask.dataframe import DataFrame

PIECE_CELLS = 25_000_000
PIECE_BYTES = 64 * 2**20


@dataclass
class ClusterReader(Reader):
    """Reads sources on the workers of a Dask cluster."""

    client: Client
    versions: list[tuple[File, object]] = field(default_factory=list)

    def check_unchanged(self) -> None:
        """Refuse a file that has changed. Pieces are read on every pass, so it must stay the same throughout."""
        for file, version in self.versions:
            file.check_unchanged(version)

    def read_files(self, files: list[File], request: ReadRequest, name: str) -> Iterator[tuple[str, Sequence[object]]]:
        for file in files:
            self.versions.append((file, file.version()))
            with file.open() as stream:
                reads, digest = _plan_reads(file, stream, request), hashlib.sha256()
                stream.seek(0)
                while block := stream.read(2**24):
                    digest.update(block)
                file.check_complete(stream.tell())
            yield digest.hexdigest(), list(map(opaque, reads))

    def read_table(self, source: object) -> tuple[str, Sequence[object]]:
        """Read a source that is no file, once: a query, or a frame that samples, could answer differently next time."""
        given = cast("DataFrame", source).to_delayed() if is_dask_frame(source) else [opaque(source)]
        pieces = self.client.persist([dask.delayed(formats.read_table)(table) for table in given])
        tables: DaskFrame[Contents] = DaskFrame(self.client, pieces)
        hashes = tables.map(lambda contents: content_hash(contents.table)).collect()
        return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest(), pieces

    def map(self, step: Callable[[Placement, Contents], Output], pieces: Sequence[Piece]) -> list[Output]:
        return self._distribute(step, pieces).collect()

    def partitions(self, pieces: Sequence[Piece]) -> Partitioned[UnparsedRows]:
        return self._distribute(Placement.apply, pieces)

    def _distribute(self, step: Callable[[Placement, Contents], Output], pieces: Sequence[Piece]) -> DaskFrame[Output]:
        shared = opaque(Call(step))
        calls = [dask.delayed(Call)(_apply_step, shared, opaque(piece.placement), piece.contents) for piece in pieces]
        return DaskFrame(self.client, calls)


def _apply_step(step: Call, placement: Placement, contents: Call | Contents) -> object:
    return step(placement, contents() if isinstance(contents, Call) else contents)


def _plan_reads(file: File, stream: IO[bytes], request: ReadRequest) -> list[Call]:
    """Cut a file into pieces, and return for each the call that reads it."""
    kind, encoding = formats.suffix(file.name), request.options.encoding
    if kind in formats.PARQUET:
        with formats.explaining_damage(file.name):
            metadata = formats.open_parquet(stream).metadata
        rows = np.array([metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)], int)
        piece_of = (np.cumsum(rows) - rows) * max(metadata.num_columns, 20) // PIECE_CELLS
        pieces = [np.flatnonzero(piece_of == piece).tolist() for piece in np.unique(piece_of)]
        return [Call(_read_row_groups, file, groups) for groups in pieces or [[]]]
    if kind in formats.DELIMITED and file.size > PIECE_BYTES and "a\n".encode(encoding).endswith(b"a\n"):
        head = delimited.decode(stream.read(delimited.HEAD_BYTES) + stream.readline(), encoding, file.name)
        dialect = delimited.find_dialect(head, request, file.name)
        ends = [0, *_row_ends(stream, dialect, file.size - delimited.FOOT_BYTES), file.size]
        return [Call(_read_block, file, start, end, dialect, encoding) for start, end in pairwise(ends)]
    return [Call(_read_whole_file, file, request)]


def _row_ends(stream: IO[bytes], dialect: delimited.Dialect, before: int) -> Iterator[int]:
    """Yield, about every PIECE_BYTES below the header, the end of a line that is not inside a quoted cell."""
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


def _read_row_groups(file: File, groups: list[int]) -> Contents:
    with file.open() as stream, formats.explaining_damage(file.name):
        return formats.read_row_groups(formats.open_parquet(stream), groups)


def _read_block(file: File, start: int, end: int, dialect: delimited.Dialect, encoding: str) -> Contents:
    with file.open() as stream:
        stream.seek(start)
        text = delimited.decode(stream.read(end - start), encoding, file.name)
    return delimited.read_rows(text, dialect, file.name, has_header=start == 0, has_foot=end == file.size)


def _read_whole_file(file: File, request: ReadRequest) -> Contents:
    return formats.read_file(file.read(), file.name, request)
