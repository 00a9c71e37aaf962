"""Opening a source piece by piece, for a cluster's workers to read."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pyarrow as pa
from distributed import Client
from fsspec.utils import read_block

from audit.data import delimited, formats, tables
from audit.data.cluster import Spread, opaque
from audit.data.headers import Request
from audit.data.locations import File, find_files
from audit.data.sources import SPLIT, Raw, Source, members, non_empty, source_name, tidy
from audit.result.provenance import Input
from audit.spec.values import public_name

PIECE_CELLS = 25_000_000
PIECE_BYTES = 64 * 2**20
_HEAD_ROWS = 5_000
Read = tuple[pa.Table, int]  # and the lines passed over


@dataclass(frozen=True)
class _Piece:
    read: Any  # delayed: a function that returns a `Read`, or a `Read` itself
    rows: int | None = None  # where known without reading


@dataclass(frozen=True)
class _Member:
    """A file, query or table, and its pieces."""

    name: str
    constants: dict[str, str]
    pieces: list[_Piece]
    file: File | None = None


def _row_groups(file: File, groups: list[int]) -> Read:
    with file.open() as stream:
        return formats.open_parquet(stream).read_row_groups(groups), 0


def _block(file: File, offset: int, dialect: delimited.Dialect, encoding: str, size: int) -> Read:
    with file.open() as stream:
        text = delimited.decode(read_block(stream, offset, size, b"\n"), encoding, file.name)
    return delimited.read_rows(text, dialect, file.name, has_header=offset == 0, has_foot=offset + size >= file.size)


def _whole_file(file: File, request: Request) -> Read:
    return formats.read_file(file.read(), file.name, request)


def _converted(table: Any) -> Read:
    return tables.read_whole(table), 0


def _file_pieces(file: File, request: Request) -> list[_Piece]:
    kind, encoding = formats.suffix(file.name), request.options.encoding
    if kind in formats.PARQUET:
        with file.open() as stream:
            metadata = formats.open_parquet(stream).metadata
        rows = np.array([metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)], int)
        piece = (np.cumsum(rows) - rows) * max(metadata.num_columns, 20) // PIECE_CELLS
        groups = [np.flatnonzero(piece == each) for each in np.unique(piece)]
        return [_Piece(opaque(_Reader(_row_groups, file, each.tolist())), int(rows[each].sum())) for each in groups]
    if kind in formats.DELIMITED and file.size > PIECE_BYTES and "a\n".encode(encoding).endswith(b"a\n"):
        with file.open() as stream:
            head = delimited.decode(read_block(stream, 0, delimited.HEAD_BYTES, b"\n"), encoding, file.name)
        dialect = delimited.find_dialect(head, request, file.name)
        return [
            _Piece(opaque(_Reader(_block, file, at, dialect, encoding, PIECE_BYTES)))
            for at in range(0, file.size, PIECE_BYTES)
        ]
    return [_Piece(opaque(_Reader(_whole_file, file, request)))]


class _Reader:
    """A call that Dask passes along without making it, so that it happens inside the task that uses the rows."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __call__(self) -> Any:
        return self.function(*self.arguments)


def _numbered(read: Any, name: str, request: Request, constants: dict[str, str], start: int) -> Raw:
    return Raw(tidy((read() if callable(read) else read)[0], name, request, constants), start)


def _head(raw: Raw) -> pa.Table:
    return raw.table.take(np.arange(0, len(raw.table), len(raw.table) // _HEAD_ROWS + 1))


def _facts(read: Read, hashed: bool) -> tuple[int, int, str]:
    return len(read[0]), read[1], tables.content_hash(read[0]) if hashed else ""


@dataclass
class PieceOpener:
    client: Client
    folder: Path
    versions: list[tuple[File, Any]] = field(default_factory=list)

    def check_unchanged(self) -> None:
        """Pieces are read on every pass, so a file must stay the same from the first to the last."""
        for file, version in self.versions:
            file.check_unchanged(version)

    def _members(self, source: Any, constants: dict[str, str], request: Request) -> list[_Member]:
        if isinstance(source, str):
            files = find_files(source, self.folder)
            self.versions += [(file, file.version()) for file in files]
            return [_Member(file.name, file.partition | constants, _file_pieces(file, request), file) for file in files]
        if tables.is_dask_frame(source):
            reads = [dask.delayed(_converted)(each) for each in source.to_delayed()]
        else:  # read once, on one worker: a query could answer differently the next time
            reads = [self.client.persist(dask.delayed(_converted)(opaque(source)))]
        return [_Member(public_name(source), constants, list(map(_Piece, reads)))]

    def _described(self, member: _Member, role: str) -> tuple[Input, list[int]]:
        rows = [piece.rows for piece in member.pieces if piece.rows is not None]
        facts = [(each, 0, "") for each in rows]
        if not rows and member.pieces:
            facts = Spread(self.client, [piece.read for piece in member.pieces]).each(
                partial(_facts, hashed=not member.file)
            )
        hashes = [each[2] for each in facts]
        sha256 = (
            member.file.sha256()
            if member.file
            else hashes[0]
            if len(hashes) == 1
            else hashlib.sha256("".join(hashes).encode()).hexdigest()
        )
        rows = [each[0] for each in facts]
        return Input(
            role=role, name=member.name, sha256=sha256, rows=sum(rows), skipped=sum(each[1] for each in facts)
        ), rows

    def __call__(self, source: Any, role: str, request: Request) -> Source:
        inputs, heads = [], []
        placed: list[tuple[Any, _Member, int]] = []
        split_rows: dict[str | None, int] = {}
        for split, each in members(source).items():
            first = len(placed)
            for member in self._members(each, {SPLIT: split} if split else {}, request):
                described, rows = self._described(member, role)
                starts = accumulate(rows, initial=sum(split_rows.values()))
                placed += [
                    (piece.read, member, start)
                    for piece, start, size in zip(member.pieces, starts, rows, strict=False)
                    if size
                ]
                split_rows[split] = split_rows.get(split, 0) + sum(rows)
                inputs.append(described)
            if placed[first:]:
                heads += self._parts([placed[first], placed[-1]][: len(placed) - first], request).each(_head)
                request = replace(request, spellings=[*request.spellings, *heads[-1].column_names])
        head = tables.stacked(heads) if heads else pa.table({})
        return non_empty(Source(source_name(source), self._parts(placed, request), head, split_rows, inputs))

    def _parts(self, placed: list[tuple[Any, _Member, int]], request: Request) -> Spread:
        shared = opaque(request)
        readers = [
            dask.delayed(_Reader)(_numbered, read, member.name, shared, member.constants, start)
            for read, member, start in placed
        ]
        return Spread(self.client, readers)
