"""Open any source of the spec as numbered Arrow rows, with its schema and a hash of what was read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import pyarrow as pa

from audit.engine.local import Partitioned
from audit.errors import InputError, nearest
from audit.io.column_types import stack_tables
from audit.io.copies import find_copies
from audit.io.headers import Contents, ReadRequest, is_saved_index, no_table, respell_columns
from audit.io.lakes import DeltaFolder
from audit.io.locations import find_files
from audit.io.pieces import Origin, Piece, Placement, ProfiledPiece, Reader, UnparsedRows, group_by_origin
from audit.io.profile import Profile, merge_profiles, profile_column
from audit.io.schema import Schema
from audit.io.totals import FileTotals, locate_totals
from audit.result.provenance import Input
from audit.spec.values import BySplit, SingleSource, members, public_name
from audit.utils.threads import thread_map

SPLIT = "(split)"  # the column that tells which of a spec's tables a row came from
_TAIL_ROWS = 2_000


@dataclass(frozen=True)
class Source:
    """An opened source: its rows in partitions, how their cells are read, and the files that they came from."""

    name: str
    partitions: Partitioned[UnparsedRows]
    schema: Schema
    tail: UnparsedRows  # the last rows
    split_rows: dict[str | None, int]
    inputs: list[Input]
    is_ordered: bool  # whether the rows come as they were written

    @property
    def rows(self) -> int:
        return sum(self.split_rows.values())

    @property
    def columns(self) -> list[str]:
        return [name for name in self.schema.columns if name != SPLIT]

    def require(self, columns: Iterable[tuple[str, str]]) -> None:
        """Refuse a source that lacks a column. Each column comes after the spec key that names it."""
        for key, column in columns:
            if column == SPLIT or column not in self.schema.columns:
                raise InputError(f"{key}: '{self.name}' has no column '{column}'. {nearest(column, self.columns)}")


def open_source(source: SingleSource | BySplit | None, request: ReadRequest, reader: Reader) -> Source:
    """Read a source, drop its copied files and its totals, and infer its schema from the rows that are left."""
    tables = members(source)
    names = {split: public_name(table) for split, table in tables.items()}
    name = ", ".join(dict.fromkeys(names.values()))
    located = {
        split: find_files(table, reader.folder) if isinstance(table, str) else table for split, table in tables.items()
    }
    as_read = _profile(list(_read(located, names, request, reader)), request, reader)
    if not any(piece.profiles.keys() - piece.placement.constants for piece in as_read):
        raise no_table(name)

    pieces = [piece for piece in as_read if piece.rows]
    copies = find_copies(pieces, reader)
    pieces, schema = _unify([piece for piece in pieces if piece.origin not in copies], request)
    if all(map(is_saved_index, schema.columns)):
        raise InputError(f"'{name}' has no rows. It needs a header and at least one row below it.")

    totals = locate_totals(pieces, schema, request, reader, name) if request.options.totals == "skip" else {}
    if totals:  # they may have swayed the schema
        pieces, schema = _unify(_profile(_without_totals(pieces, totals), request, reader), request)

    pieces = _number_rows(pieces)
    split_rows = Counter(dict.fromkeys(tables, 0))
    for piece in pieces:
        split_rows[piece.placement.constants.get(SPLIT)] += piece.rows
    return Source(
        name=name,
        tail=_tail(pieces, reader),
        partitions=reader.partitions(pieces),
        schema=schema,
        split_rows=dict(split_rows),
        inputs=[
            _describe_input(file, request.role, copies.get(origin), totals.get(origin))
            for origin, file in group_by_origin(as_read).items()
        ],
        is_ordered=not any(isinstance(table, DeltaFolder) for table in located.values()),
    )


def _read(
    located: Mapping[str | None, object], names: Mapping[str | None, str], request: ReadRequest, reader: Reader
) -> Iterator[Piece]:
    """Read each split's list of files, or its table, as pieces."""
    indexes = count()
    for split, found in located.items():
        if isinstance(found, list):
            places = [(file.name, file.partition) for file in found]
            read = reader.read_files(found, request, names[split])
        else:
            places = [(names[split], {})]
            read = iter([reader.read_table(found)])
        for (name, partition), (sha256, piece_contents) in zip(places, read, strict=True):
            origin = Origin(next(indexes), name, sha256)
            placement = Placement(name, partition | ({SPLIT: split} if split else {}), request.spellings)
            yield from (Piece(contents, origin, placement) for contents in piece_contents)


def _profile(pieces: Sequence[Piece], request: ReadRequest, reader: Reader) -> list[ProfiledPiece]:
    """Count the rows of every piece, and profile its columns."""
    found = reader.map(partial(_profile_contents, request=request), pieces)
    return [
        ProfiledPiece(piece.contents, piece.origin, piece.placement, rows, skipped, separator, profiles)
        for piece, (rows, skipped, separator, profiles) in zip(pieces, found, strict=True)
    ]


def _profile_contents(
    placement: Placement, contents: Contents, request: ReadRequest
) -> tuple[int, int, str | None, dict[str, Profile]]:
    table = replace(placement, mixed_types={}).apply(contents).table  # with the file's own types

    def profile(name: str) -> Profile:
        return profile_column(table[name], request.options.date_format, name in request.times)

    profiles = dict(zip(table.column_names, thread_map(profile, table.column_names, len(table)), strict=True))
    return len(table), contents.skipped, contents.separator, profiles


def _unify(pieces: Sequence[ProfiledPiece], request: ReadRequest) -> tuple[list[ProfiledPiece], Schema]:
    """Infer one schema, and give the pieces its names and types. Later files take the first one's spellings."""
    by_column: dict[str, list[Profile]] = {}
    placements = []
    for piece in pieces:
        placement = piece.placement
        if by_column and not piece.profiles.keys() <= by_column.keys():
            placement = replace(placement, spellings=[*request.spellings, *by_column])
        placements.append(placement)
        names = respell_columns(list(piece.profiles), placement.spellings, placement.name)
        for name, profile in zip(names, piece.profiles.values(), strict=True):
            by_column.setdefault(name, []).append(profile)
    profiles = {name: merge_profiles(of_pieces) for name, of_pieces in by_column.items()}
    mixed_types = {name: profile.types for name, profile in profiles.items() if len(profile.types) > 1}
    unified = [
        replace(piece, placement=replace(placement, mixed_types=mixed_types))
        for piece, placement in zip(pieces, placements, strict=True)
    ]
    return unified, Schema.infer(profiles, request, {piece.separator for piece in pieces})


def _without_totals(pieces: Sequence[ProfiledPiece], totals: Mapping[Origin, FileTotals]) -> list[Piece]:
    """Have every piece drop its totals. Its counts and profiles then no longer hold."""
    trimmed = []
    for origin, file in group_by_origin(pieces).items():
        for index, piece in enumerate(file):
            dropped = totals[origin].by_piece[index] if origin in totals else []
            trimmed.append(Piece(piece.contents, origin, replace(piece.placement, totals=dropped)))
    return trimmed


def _number_rows(pieces: Sequence[ProfiledPiece]) -> list[ProfiledPiece]:
    """Give every piece the number of its first row."""
    numbered, start = [], 0
    for piece in pieces:
        numbered.append(replace(piece, placement=replace(piece.placement, start=start)))
        start += piece.rows
    return numbered


def _tail(pieces: Sequence[ProfiledPiece], reader: Reader) -> UnparsedRows:
    """Fetch the last rows of the source."""
    first_wanted = sum(piece.rows for piece in pieces) - _TAIL_ROWS
    last_pieces = [piece for piece in pieces if piece.placement.start + piece.rows > first_wanted]
    return UnparsedRows(stack_tables(reader.map(_last_rows, last_pieces))[-_TAIL_ROWS:])


def _last_rows(placement: Placement, contents: Contents) -> pa.Table:
    table = placement.apply(contents).table
    return table.take(pa.array(range(len(table))[-_TAIL_ROWS:], pa.int64()))  # a slice would carry the whole along


def _describe_input(
    file: Sequence[ProfiledPiece], role: str, original: Origin | None, totals: FileTotals | None
) -> Input:
    """Describe a file for the provenance, from its pieces as they were read."""
    rows = sum(piece.rows for piece in file)
    total_count = sum(map(len, totals.by_piece)) if totals else 0
    dropped = rows if original else total_count
    return Input(
        role=role,
        name=file[0].origin.name,
        sha256=file[0].origin.sha256,
        rows=rows - dropped,
        skipped=sum(piece.skipped for piece in file) + dropped,
        total_rows=totals.listed if totals else [],
        copy_of=original.name if original else None,
    )
