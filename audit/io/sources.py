"""Opening any source of the spec as numbered Arrow rows, with its schema and a hash of what was read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from audit.engine.local import Partitioned
from audit.errors import InputError, nearest
from audit.io.column_types import stacked
from audit.io.copies import without_copies
from audit.io.headers import Contents, Request, is_saved_index, no_table, respelled
from audit.io.lakes import DeltaFolder
from audit.io.locations import find_files
from audit.io.pieces import Piece, Placement, Raw, Reader
from audit.io.profile import Profile, profile_column
from audit.io.schema import Schema
from audit.io.totals import mark_totals
from audit.result.provenance import Input
from audit.spec.values import members, public_name
from audit.utils.threads import thread_map

SPLIT = "(split)"  # the column that tells which of a spec's tables a row came from
_TAIL_ROWS = 2_000


@dataclass(frozen=True)
class Source:
    name: str
    parts: Partitioned  # of Raw
    schema: Schema
    tail: Raw  # the last rows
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
        """Each column comes with the spec key that names it."""
        for key, column in columns:
            if column == SPLIT or column not in self.schema.columns:
                raise InputError(f"{key}: '{self.name}' has no column '{column}'. {nearest(column, self.columns)}")


def open_source(source: Any, request: Request, reader: Reader) -> Source:
    given = members(source)
    name = ", ".join(dict.fromkeys(map(public_name, given.values())))
    found = {split: find_files(each, reader.folder) if isinstance(each, str) else each for split, each in given.items()}
    pieces = [
        piece for split in given for piece in _read(found[split], public_name(given[split]), split, request, reader)
    ]
    inputs = list({id(piece.input): piece.input for piece in pieces}.values())
    _profile(pieces, request, reader)
    if not any(piece.profiles.keys() - piece.place.constants for piece in pieces):
        raise no_table(name)
    pieces = without_copies([piece for piece in pieces if piece.rows], reader)
    schema = _infer_schema(pieces, request)
    if all(map(is_saved_index, schema.columns)):
        raise InputError(f"'{name}' has no rows. It needs a header and at least one row below it.")
    if request.options.totals == "skip" and mark_totals(pieces, schema, request, reader, name):
        _profile(pieces, request, reader)
        schema = _infer_schema(pieces, request)
    split_rows = Counter(dict.fromkeys(given, 0))
    for piece in pieces:
        piece.place.start = split_rows.total()
        split_rows[piece.place.constants.get(SPLIT)] += piece.rows
    last = [piece for piece in pieces if piece.place.start + piece.rows > split_rows.total() - _TAIL_ROWS]
    tail = Raw(stacked(reader.map(_tail, last))[-_TAIL_ROWS:])
    is_ordered = not any(isinstance(each, DeltaFolder) for each in found.values())
    return Source(name, reader.parts(pieces), schema, tail, dict(split_rows), inputs, is_ordered)


def _read(found: Any, name: str, split: str | None, request: Request, reader: Reader) -> Iterator[Piece]:
    is_files = isinstance(found, list)
    places = [(file.name, file.partition) for file in found] if is_files else [(name, {})]
    read = reader.read_files(found, request, name) if is_files else [reader.read_table(found)]
    for (file, partition), (sha256, pieces) in zip(places, read, strict=True):
        described = Input(role=request.role, name=file, sha256=sha256, rows=0)
        constants = partition | ({SPLIT: split} if split else {})
        yield from (Piece(contents, described, Placement(file, constants, request.spellings)) for contents in pieces)


def _profile(pieces: list[Piece], request: Request, reader: Reader) -> None:
    """Counts the rows of each piece, and profiles its columns."""
    for piece in pieces:
        piece.input.rows = piece.input.skipped = 0
    for piece, found in zip(pieces, reader.map(partial(_profiled, request=request), pieces), strict=True):
        piece.rows, skipped, piece.separator, piece.profiles = found
        piece.input.rows += piece.rows
        piece.input.skipped += skipped + len(piece.place.totals)


def _profiled(
    place: Placement, contents: Contents, request: Request
) -> tuple[int, int, str | None, dict[str, Profile]]:
    table = replace(place, mixed_types={}).rows(contents).table

    def profile(name: str) -> Profile:
        return profile_column(table[name], request.options.date_format, name in request.times)

    profiles = dict(zip(table.column_names, thread_map(profile, table.column_names, len(table)), strict=True))
    return len(table), contents.skipped, contents.separator, profiles


def _tail(place: Placement, contents: Contents) -> pa.Table:
    table = place.rows(contents).table
    return table.take(pa.array(range(len(table))[-_TAIL_ROWS:], pa.int64()))  # a slice would carry the whole along


def _infer_schema(pieces: list[Piece], request: Request) -> Schema:
    """Later files take the first one's spelling of each column."""
    profiles: dict[str, Profile] = defaultdict(Profile)
    for piece in pieces:
        if profiles and not piece.profiles.keys() <= profiles.keys():
            piece.place.spellings = [*request.spellings, *profiles]
        names = respelled(list(piece.profiles), piece.place.spellings, piece.place.name)
        for name, profile in zip(names, piece.profiles.values(), strict=True):
            profiles[name].add(profile)
    mixed = {name: profile.types for name, profile in profiles.items() if len(profile.types) > 1}
    for piece in pieces:
        piece.place.mixed_types = mixed
    return Schema.infer(profiles, request, {piece.separator for piece in pieces})
