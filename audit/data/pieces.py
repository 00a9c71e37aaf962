"""Opening a source piece by piece, for a cluster's workers to read."""

import hashlib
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

from audit.data import delimited, formats
from audit.data.cluster import Call, Spread, opaque
from audit.data.column_types import stacked
from audit.data.headers import Contents, Request
from audit.data.in_memory import content_hash, is_dask_frame
from audit.data.locations import File, find_files
from audit.data.sources import SPLIT, Raw, Source, non_empty, read_whole, source_name, tidy
from audit.result.provenance import Input
from audit.spec.values import members, public_name

PIECE_CELLS = 25_000_000
PIECE_BYTES = 64 * 2**20
_HEAD_ROWS = 5_000


@dataclass(frozen=True)
class _Piece:
    read: Any  # delayed: a call that returns the contents, or the contents themselves
    rows: int | None = None  # where known without reading


@dataclass(frozen=True)
class _Member:
    """A file, query or table, and its pieces."""

    name: str
    constants: dict[str, str]
    pieces: list[_Piece]
    file: File | None = None


@dataclass(frozen=True)
class _Facts:
    rows: int
    skipped: int = 0
    sha256: str = ""


def _row_groups(file: File, groups: list[int]) -> Contents:
    with file.open() as stream:
        parquet = formats.open_parquet(stream)
        above = sum(parquet.metadata.row_group(at).num_rows for at in range(groups[0]))
        return formats.with_range_index(parquet.read_row_groups(groups), above), 0


def _block(file: File, offset: int, dialect: delimited.Dialect, encoding: str, size: int) -> Contents:
    with file.open() as stream:
        text = delimited.decode(read_block(stream, offset, size, b"\n"), encoding, file.name)
        has_foot = stream.tell() >= file.size - delimited.FOOT_BYTES
    return delimited.read_rows(text, dialect, file.name, has_header=offset == 0, has_foot=has_foot)


def _whole_file(file: File, request: Request) -> Contents:
    return formats.read_file(file.read(), file.name, request)


def _converted(table: Any) -> Contents:
    return read_whole(table), 0


def _file_pieces(file: File, request: Request) -> list[_Piece]:
    kind, encoding = formats.suffix(file.name), request.options.encoding
    if kind in formats.PARQUET:
        with file.open() as stream:
            metadata = formats.open_parquet(stream).metadata
        rows = np.array([metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)], int)
        piece = (np.cumsum(rows) - rows) * max(metadata.num_columns, 20) // PIECE_CELLS
        groups = [np.flatnonzero(piece == each) for each in np.unique(piece)]
        return [_Piece(opaque(Call(_row_groups, file, each.tolist())), int(rows[each].sum())) for each in groups]
    if kind in formats.DELIMITED and file.size > PIECE_BYTES and "a\n".encode(encoding).endswith(b"a\n"):
        with file.open() as stream:
            head = delimited.decode(read_block(stream, 0, delimited.HEAD_BYTES, b"\n"), encoding, file.name)
        dialect = delimited.find_dialect(head, request, file.name)
        return [
            _Piece(opaque(Call(_block, file, at, dialect, encoding, PIECE_BYTES)))
            for at in range(0, file.size, PIECE_BYTES)
        ]
    return [_Piece(opaque(Call(_whole_file, file, request)))]


def _numbered(read: Any, name: str, request: Request, constants: dict[str, str], start: int) -> Raw:
    return Raw(tidy((read() if isinstance(read, Call) else read)[0], name, request, constants), start)


def _head(raw: Raw) -> pa.Table:
    return raw.table.take(np.arange(0, len(raw.table), len(raw.table) // _HEAD_ROWS + 1))


def _facts(read: Contents, hashed: bool) -> _Facts:
    table, skipped = read
    return _Facts(len(table), skipped, content_hash(table) if hashed else "")


def _joint_hash(hashes: list[str]) -> str:
    """One piece hashes as it would on one machine."""
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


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
        # Read once: a query, or a frame that samples, could answer differently the next time.
        tables = source.to_delayed() if is_dask_frame(source) else [opaque(source)]
        reads = self.client.persist([dask.delayed(_converted)(each) for each in tables])
        return [_Member(public_name(source), constants, list(map(_Piece, reads)))]

    def _described(self, member: _Member, role: str) -> tuple[Input, list[int]]:
        """With the rows of each piece."""
        facts = [_Facts(piece.rows) for piece in member.pieces if piece.rows is not None]
        if not facts and member.pieces:
            reads = Spread(self.client, [piece.read for piece in member.pieces])
            facts = reads.each(partial(_facts, hashed=not member.file))
        sha256 = member.file.sha256() if member.file else _joint_hash([each.sha256 for each in facts])
        rows, skipped = [each.rows for each in facts], sum(each.skipped for each in facts)
        return Input(role=role, name=member.name, sha256=sha256, rows=sum(rows), skipped=skipped), rows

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
        head = stacked(heads) if heads else pa.table({})
        return non_empty(Source(source_name(source), self._parts(placed, request), head, split_rows, inputs))

    def _parts(self, placed: list[tuple[Any, _Member, int]], request: Request) -> Spread:
        shared = opaque(request)
        readers = [
            dask.delayed(Call)(_numbered, read, member.name, shared, member.constants, start)
            for read, member, start in placed
        ]
        return Spread(self.client, readers)
