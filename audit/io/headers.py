"""Finding the header among titles, matching its names with the spec's, and dropping rows that are not data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError
from audit.io.size import refuse_too_wide
from audit.spec.dataset import Read

SEARCHED_ROWS = 100
_TOTAL = re.compile(r"\W*((grand |sub-?)?totals?|sum|summe|gesamt|totale?s?|totaal)\W*", re.IGNORECASE)
COMMENT = re.compile(r"#\s|##")  # and not an id such as #123, or a column named #
_PROSE = re.compile(r"\s*#|.*[^\W\d].*[ :]")
INDEX = "(index)"  # a pandas index with no name, however it was saved
_FIRST_INDEX = ("column 1 (no name)", "Unnamed: 0", "__index_level_0__")
_SAVED_INDEX = re.compile(r"\(index\)|Unnamed: [\d.]+|__index_level_\d+__|__null_dask_index__|column \d+ \(no name\)")


@dataclass(frozen=True)
class Request:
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
    table: pa.Table
    skipped: int = 0  # lines passed over as titles or notes
    separator: str | None = None  # of a text file; empty for a workbook


def no_table(name: str) -> InputError:
    return InputError(f"'{name}' holds no table. It needs a header and at least one row.")


def plain(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def is_saved_index(name: str) -> bool:
    return bool(_SAVED_INDEX.fullmatch(name))


def is_remark(cells: Sequence[str], width: int) -> bool:
    """A note on a line of its own, or a row with gaps that opens with the bare word Total, whatever it adds up to."""
    filled = [cell for cell in cells if cell.strip()]
    is_note = len(filled) == 1 and _PROSE.match(filled[0])
    return not filled or bool(is_note or (len(filled) < width and _TOTAL.fullmatch(filled[0])))


def find_header(rows: Sequence[Sequence[str]], required: Iterable[str]) -> tuple[tuple[int, int], int]:
    """How well the best row fits as a header (required names held, then width), and its index."""
    wanted = {plain(name) for name in required}
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    usual = Counter(count for count in filled if count).most_common(1)
    width = usual[0][0] if usual else 0
    best, index = (0, False), 0
    for at, (row, count) in enumerate(zip(rows, filled, strict=True)):
        fit = len(wanted.intersection(map(plain, row))), _is_full(row, count, width) and not COMMENT.match(row[0])
        if fit > best:
            best, index = fit, at
        if best == (len(wanted), True):
            break
    return (best[0], min(filled[index], width) if rows else 0), index


def _is_full(row: Sequence[str], filled: int, width: int) -> bool:
    """A header may lack one name, as a saved index does. A title fills only the first cell."""
    return filled >= max(width - 1, 1) and (filled >= min(width, 2) or not row[0].strip())


def respelled(written: Sequence[str], spellings: Sequence[str], source: str) -> list[str]:
    """Columns' names in the spec's spelling, where they differ from it only in case and spaces."""
    refuse_too_wide(len(written), source)
    names = [" ".join(name.split()) or f"column {at + 1} (no name)" for at, name in enumerate(written)]
    if INDEX not in names and (saved := [name for name in names if name in _FIRST_INDEX and name not in spellings]):
        names[names.index(saved[0])] = INDEX
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"'{source}' has more than one column named '{repeated[0]}'. Rename or remove one of them.")
    present, alike = set(names), Counter(map(plain, names))
    spelled = {plain(name): name for name in reversed(spellings) if name not in present}
    taken = set(spellings)
    return [spelled.get(plain(name), name) if alike[plain(name)] == 1 and name not in taken else name for name in names]


def drop_non_data_rows(table: pa.Table, has_foot: bool = True) -> tuple[pa.Table, int]:
    """Drops blank rows, repeated headers, and notes at the foot. Also counts those that were not blank."""
    if table.num_columns < 2:
        return table, 0
    blank = _rows_where(table, lambda column, _: _is_empty(column))
    header = _rows_where(table, lambda column, name: pc.equal(column, name) if column.type == pa.string() else None)
    keep = np.ones(table.num_rows, bool)
    keep[blank] = keep[header] = False
    foot = np.flatnonzero(keep)[:-11:-1] if has_foot else np.zeros(0, int)
    columns = [["" if cell is None else str(cell) for cell in each.to_pylist()] for each in table.take(foot).columns]
    remarks = 0
    for index, cells in zip(foot, zip(*columns, strict=True), strict=True):
        first = next(at for at, cell in enumerate(cells) if cell.strip())
        if not is_remark(cells, table.num_columns) or columns[first].count(cells[first]) > 1:
            break
        keep[index], remarks = False, remarks + 1
    return table if keep.all() else table.filter(keep), remarks + len(header)


def _is_empty(column: Any) -> Any:
    return (
        pc.equal(pc.utf8_trim_whitespace(column), "").fill_null(True)
        if pa.types.is_string(column.type)
        else column.is_null()
    )


def _rows_where(table: pa.Table, holds: Any) -> Any:
    """The rows where a test holds in every column. The first column rules out nearly all."""
    rows = None
    for name, column in zip(table.column_names, table.columns, strict=True):
        found = holds(column if rows is None else column.take(rows), name)
        matches = np.flatnonzero([] if found is None else found.fill_null(False).to_numpy())
        rows = matches if rows is None else rows[matches]
        if not len(rows):
            break
    return rows
