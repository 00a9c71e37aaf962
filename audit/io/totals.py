"""Locate the totals among the rows of a source, wherever its pieces were cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from audit.io.headers import Contents, ReadRequest
from audit.io.numbers import DecimalMark, parse_numbers
from audit.io.pieces import Origin, Placement, ProfiledPiece, Reader, group_by_origin
from audit.io.schema import Schema
from audit.io.sums import condense, find_totals
from audit.stats.arrays import Array

_SHEET_ROWS = 2**20  # the most that a spreadsheet holds. Past it, only the largest rows of text files are tried.
_FEW_ROWS = 10  # with fewer, a frame is more likely an example than a sheet
_COLUMNS = 4
_LISTED_ROWS = 10


@dataclass(frozen=True)
class FileTotals:
    """The totals of one file."""

    by_piece: list[list[int]]  # their indexes within each of the file's pieces
    listed: list[int]  # the first few, as row numbers that count from the row below the header


@dataclass(frozen=True)
class _Excerpt:
    """The numbers that are searched. An entry is a row, or in a very long source the sum of a run of small rows."""

    starts: Array  # each entry's first row within its piece
    rows: Array  # how many rows it stands for
    values: Array


def locate_totals(
    pieces: Sequence[ProfiledPiece], schema: Schema, request: ReadRequest, reader: Reader, name: str
) -> dict[Origin, FileTotals]:
    """Search all files as one table, then each alone. Files with no totals are left out of the answer."""
    if not _FEW_ROWS <= sum(piece.rows for piece in pieces) <= _SHEET_ROWS:
        pieces = [piece for piece in pieces if piece.separator is not None]
    checked, others = _searched_columns(pieces, schema, request)
    if not pieces or not checked + others:
        return {}
    marks: dict[str, DecimalMark] = {column: schema.columns[column].decimal or "." for column in checked + others}
    share = _SHEET_ROWS / sum(piece.rows for piece in pieces)
    excerpts = reader.map(partial(_excerpt, marks=marks, share=share), pieces)
    rows = np.concatenate([excerpt.rows for excerpt in excerpts])
    values = np.concatenate([excerpt.values for excerpt in excerpts])
    is_total = np.zeros(len(values), bool)
    is_total[find_totals(values, rows, len(checked), name)] = True

    files, remaining = group_by_origin(pieces), iter(excerpts)
    totals, start = {}, 0
    for origin, file in files.items():
        file_excerpts = [next(remaining) for _ in file]
        end = start + sum(len(excerpt.rows) for excerpt in file_excerpts)
        if len(files) > 1:
            cases = start + np.flatnonzero(~is_total[start:end])
            is_total[cases[find_totals(values[cases], rows[cases], len(checked), origin.name)]] = True
        if is_total[start:end].any():
            totals[origin] = _file_totals(file_excerpts, is_total[start:end])
        start = end
    return totals


def _file_totals(excerpts: list[_Excerpt], is_total: Array) -> FileTotals:
    """Translate the marked entries of a file's excerpts into its rows."""
    bounds = pairwise(np.cumsum([0, *(len(excerpt.rows) for excerpt in excerpts)]))
    by_piece = [
        excerpt.starts[is_total[start:end]].tolist() for excerpt, (start, end) in zip(excerpts, bounds, strict=True)
    ]
    row_numbers = np.concatenate([excerpt.rows for excerpt in excerpts]).cumsum()
    return FileTotals(by_piece, row_numbers[is_total][:_LISTED_ROWS].tolist())


def _searched_columns(
    pieces: Sequence[ProfiledPiece], schema: Schema, request: ReadRequest
) -> tuple[list[str], list[str]]:
    """Choose the numeric outcome and predictions; and, if some row lacks them, other columns that may hold a total."""
    numeric = [name for name, column in schema.columns.items() if column.kind == "number"]
    wanted = [name for name in dict.fromkeys(request.summed) if name in schema.columns]
    checked = [name for name in wanted if name in numeric][:_COLUMNS]
    has_gaps = not wanted or any(
        wanted[0] in piece.profiles and piece.profiles[wanted[0]].filled < piece.rows for piece in pieces
    )
    others = [name for name in numeric if name not in checked][: 2 * _COLUMNS]
    return checked, others if has_gaps else []


def _excerpt(placement: Placement, contents: Contents, marks: dict[str, DecimalMark], share: float) -> _Excerpt:
    """Parse the searched columns of a piece, and condense them to about `share` of its rows."""
    raw = placement.apply(contents)
    values = np.stack([parse_numbers(raw[name], mark)[0] for name, mark in marks.items()], 1)
    values[np.abs(values) > 1e100] = np.nan
    starts, values = condense(values, max(int(share * len(values)), 1_000))
    return _Excerpt(starts, np.diff(np.r_[starts, len(raw.table)]), values)
