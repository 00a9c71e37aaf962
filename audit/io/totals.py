"""Marking the totals among the rows of a source, wherever its pieces were cut."""

from functools import partial
from itertools import groupby

import numpy as np

from audit.io.headers import Contents, Request
from audit.io.numbers import parse_numbers
from audit.io.pieces import Piece, Placement, Reader
from audit.io.schema import Schema
from audit.io.sums import condensed, find_totals
from audit.stats.arrays import Array

_SHEET_ROWS = 2**20  # the most that a spreadsheet holds. Past it, only the largest rows of text files are tried.
_FEW_ROWS = 10  # with fewer, a frame is more likely an example than a sheet
_COLUMNS = 4
_LISTED_ROWS = 10


def mark_totals(pieces: list[Piece], schema: Schema, request: Request, reader: Reader, name: str) -> bool:
    """Looks in all files as one table, then in each alone. Returns whether there were any."""
    if not _FEW_ROWS <= sum(piece.rows for piece in pieces) <= _SHEET_ROWS:
        pieces = [piece for piece in pieces if piece.separator is not None]
    named, others = _columns(pieces, schema, request)
    if not pieces or not named + others:
        return False
    marks = {column: schema.columns[column].decimal or "." for column in named + others}
    share = _SHEET_ROWS / sum(piece.rows for piece in pieces)
    excerpts = reader.map(partial(_excerpt, marks=marks, share=share), pieces)
    starts, rows, values = map(np.concatenate, zip(*excerpts, strict=True))
    ends = np.cumsum([0, *(len(excerpt[0]) for excerpt in excerpts)])
    is_total = np.zeros(len(values), bool)
    is_total[find_totals(values, rows, len(named), name)] = True
    for _, group in groupby(range(len(pieces)), lambda index: id(pieces[index].input)):
        indexes = list(group)
        file, own = pieces[indexes[0]].input, np.arange(ends[indexes[0]], ends[indexes[-1] + 1])
        if len(indexes) < len(pieces):
            cases = own[~is_total[own]]
            is_total[cases[find_totals(values[cases], rows[cases], len(named), file.name)]] = True
        file.total_rows = rows[own].cumsum()[is_total[own]][:_LISTED_ROWS].tolist()
    for piece, start, end in zip(pieces, ends, ends[1:], strict=False):
        piece.place.totals = starts[start:end][is_total[start:end]].tolist()
    return bool(is_total.any())


def _columns(pieces: list[Piece], schema: Schema, request: Request) -> tuple[list[str], list[str]]:
    """The outcome and the predictions, where numeric. If some row lacks them, a total may stand in other columns."""
    numeric = [name for name, column in schema.columns.items() if column.kind == "number"]
    wanted = [name for name in dict.fromkeys(request.summed) if name in schema.columns]
    named = [name for name in wanted if name in numeric][:_COLUMNS]
    has_gaps = not wanted or any(
        wanted[0] in piece.profiles and piece.profiles[wanted[0]].cells["filled"] < piece.rows for piece in pieces
    )
    return named, [name for name in numeric if name not in named][: 2 * _COLUMNS] if has_gaps else []


def _excerpt(place: Placement, contents: Contents, marks: dict[str, str], share: float) -> tuple[Array, Array, Array]:
    """For each entry: its first row, the rows that it stands for, and its values."""
    raw = place.rows(contents)
    values = np.stack([parse_numbers(raw[name], mark)[0] for name, mark in marks.items()], 1)
    values[np.abs(values) > 1e100] = np.nan
    starts, values = condensed(values, max(int(share * len(values)), 1_000))
    return starts, np.diff(np.r_[starts, len(raw.table)]), values
