"""Find the header among titles, match its names with the spec's, and drop rows that are not data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.arrow import (
    ArrowColumn,
)
from audit.io.size import refuse_too_wide
from audit.io.text import EMPTY
from audit.spec.dataset import Read
from audit.stats.arrays import Array

SEARCHED_ROWS = 100  # for the header
FOOT_ROWS = 10  # searched for footnotes
_TOTAL = re.compile(r"\W*((grand |sub-?)?totals?|sum|summe|gesamt|totale?s?|totaal)\W*", re.IGNORECASE)
COMMENT = re.compile(r"#\s|##")  # and not an id such as #123, or a column named #
_PROSE = re.compile(r"\s*#|.*[^\W\d].*[ :]")
INDEX = "(index)"  # a pandas index with no name, however it was saved
_FIRST_INDEX = ("column 1 (no name)", "Unnamed: 0", "__index_level_0__")
_SAVED_INDEX = re.compile(r"\(index\)|Unnamed: [\d.]+|__index_level_\d+__|__null_dask_index__|column \d+ \(no name\)")


@dataclass(frozen=True)
class ReadRequest:
    """What the spec tells a reader about a source."""

    options: Read
    role: str = "dataset"
    required: Sequence[str] = ()  # the columns by which the header is recognised
    spellings: Sequence[str] = ()  # every column that the spec names
    numbers: Sequence[str] = ()  # this and the next: the columns that the spec says hold such
    times: Sequence[str] = ()
    summed: Sequence[str] = ()  # the outcome and the predictions, by which a total is told from a case


@dataclass(frozen=True)
class Contents:
    """The table that was read from a file, or from a piece of one."""

    table: pa.Table
    skipped: int = 0  # lines passed over as titles or notes
    separator: str | None = None  # of a text file; empty for a workbook


class HeaderFit(NamedTuple):
    """How well a row serves as the header. The greater is the better."""

    required_names: int
    width: int  # zero where there is no table


def no_table(name: str) -> InputError:
    """Build the error for a source that holds no table."""
    return InputError(f"'{name}' holds no table. It needs a header and at least one row.")


def normalise_name(name: str) -> str:
    """Normalise a column's name, so that case, underscores and spacing make no difference."""
    return " ".join(name.replace("_", " ").split()).casefold()


def is_saved_index(name: str) -> bool:
    """Tell whether a column's name is one that pandas or Dask gives to an unnamed index."""
    return bool(_SAVED_INDEX.fullmatch(name))


def is_footnote(cells: Sequence[str], width: int) -> bool:
    """Tell whether a row is a note, or has gaps and opens with the bare word Total, whatever it adds up to."""
    filled = [cell for cell in cells if cell.strip()]
    is_note = len(filled) == 1 and _PROSE.match(filled[0])
    return not filled or bool(is_note or (len(filled) < width and _TOTAL.fullmatch(filled[0])))


def find_header(rows: Sequence[Sequence[str]], required: Iterable[str]) -> tuple[HeaderFit, int]:
    """Find the first full row that holds the most required names, and return its fit and its index."""
    wanted = {normalise_name(name) for name in required}
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    commonest = Counter(count for count in filled if count).most_common(1)
    width = commonest[0][0] if commonest else 0
    most_names, best_is_full, best_index = 0, False, 0
    for index, (row, count) in enumerate(zip(rows, filled, strict=True)):
        names = len(wanted.intersection(map(normalise_name, row)))
        is_full = _is_full(row, count, width) and not COMMENT.match(row[0])
        if (names, is_full) > (most_names, best_is_full):
            most_names, best_is_full, best_index = names, is_full, index
        if most_names == len(wanted) and best_is_full:
            break
    return HeaderFit(most_names, min(filled[best_index], width) if rows else 0), best_index


def _is_full(row: Sequence[str], filled: int, width: int) -> bool:
    """Tell whether a row is wide enough for a header, which may lack one name, as a saved index does.

    A title fills only the first cell.
    """
    return filled >= max(width - 1, 1) and (filled >= min(width, 2) or not row[0].strip())


def respell_columns(written: Sequence[str], spellings: Sequence[str], source: str) -> list[str]:
    """Give columns the spec's spelling of their names, where they differ from it only in case and spaces."""
    refuse_too_wide(len(written), source)
    names = [" ".join(name.split()) or f"column {at + 1} (no name)" for at, name in enumerate(written)]
    if INDEX not in names and (saved := [name for name in names if name in _FIRST_INDEX and name not in spellings]):
        names[names.index(saved[0])] = INDEX
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"'{source}' has more than one column named '{repeated[0]}'. Rename or remove one of them.")
    present, in_spec = set(names), set(spellings)
    lookalikes = Counter(map(normalise_name, names))
    unmatched = {normalise_name(name): name for name in reversed(spellings) if name not in present}

    def respell(name: str) -> str:
        key = normalise_name(name)
        return name if name in in_spec or lookalikes[key] > 1 else unmatched.get(key, name)

    return list(map(respell, names))


def drop_non_data_rows(table: pa.Table, has_foot: bool = True) -> tuple[pa.Table, int]:
    """Drop blank rows, repeated headers and footnotes, and count the dropped rows that were not blank."""
    if table.num_columns < 2:
        return table, 0
    blank, headers = _rows_where_all(table, _is_empty), _rows_where_all(table, _repeats_name)
    keep = np.ones(table.num_rows, bool)
    keep[blank] = keep[headers] = False
    footnotes = _find_footnotes(table, np.flatnonzero(keep)) if has_foot else []
    keep[footnotes] = False
    return table if keep.all() else table.filter(keep), len(footnotes) + len(headers)


def _find_footnotes(table: pa.Table, rows: Array) -> list[int]:
    """Find the notes among the last of these rows, going up until one holds data."""
    foot = rows[::-1][:FOOT_ROWS]
    columns = [
        ["" if cell is None else str(cell) for cell in column.to_pylist()] for column in table.take(foot).columns
    ]
    footnotes = []
    for row, cells in zip(foot.tolist(), zip(*columns, strict=True), strict=True):
        first = next(index for index, cell in enumerate(cells) if cell.strip())
        is_repeated = columns[first].count(cells[first]) > 1
        if is_repeated or not is_footnote(cells, table.num_columns):
            break
        footnotes.append(row)
    return footnotes


def _is_empty(column: ArrowColumn, name: str) -> Array:
    if not pa.types.is_string(column.type):
        return np.asarray(column.is_null())
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(column.cast(pa.string())), EMPTY).fill_null(True))


def _repeats_name(column: ArrowColumn, name: str) -> Array:
    if not pa.types.is_string(column.type):
        return np.zeros(len(column), bool)
    return np.asarray(pc.equal(column, pa.scalar(name)).fill_null(False))


def _rows_where_all(table: pa.Table, test: Callable[[ArrowColumn, str], Array]) -> Array:
    """Find the rows where a test holds in every column. The first column rules out nearly all."""
    (first_name, first), *others = zip(table.column_names, table.columns, strict=True)
    rows = np.flatnonzero(test(first, first_name))
    for name, column in others:
        if not len(rows):
            break
        rows = rows[test(column.take(rows), name)]
    return rows
