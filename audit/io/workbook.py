"""Read Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, cast

import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError, nearest, require_extra
from audit.io.arrow import (
    ArrowArray,
    ArrowColumn,
)
from audit.io.headers import (
    SEARCHED_ROWS,
    Contents,
    HeaderFit,
    ReadRequest,
    drop_non_data_rows,
    find_header,
    no_table,
    normalise_name,
)
from audit.io.size import refuse_mostly_empty
from audit.io.text import as_unambiguous_text

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_FAR_CELLS = "Delete what stands far below or beside the table; Ctrl+End goes there."


def read_workbook(content: bytes, request: ReadRequest, name: str) -> Contents:
    """Read the one sheet of a workbook that holds the spec's columns."""
    require_extra("python_calamine", "excel", "Reading a workbook")
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _refuse_far_cells(content, name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        has_merges = not name.lower().endswith(".ods")  # calamine cannot tell them there
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=has_merges)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (sheet.visible == SheetVisibleEnum.Visible or _is_named(sheet.name, request))
        }
        tops = {title: sheet.to_python(nrows=SEARCHED_ROWS) for title, sheet in sheets.items()}
        headers = {
            title: find_header([list(map(_cell_as_text, row)) for row in tops[title]], request.required)
            for title in tops
        }
        title = _choose_sheet({title: fit for title, (fit, _) in headers.items() if fit.width}, request, name)
        refuse_mostly_empty(sheets[title].height, sheets[title].width, len(content), name, _FAR_CELLS)
        # The stubs list every type of cell, and lists are invariant.
        rows = cast(list[list[object]], sheets[title].to_python(preserve_errors=True))
        _, start = headers[title]
        if has_merges:
            _fill_merged(rows, sheets[title], start)
    except CalamineError as error:
        raise InputError(f"'{name}' is not a readable workbook ({error}). Save it again as .xlsx.") from None
    body = rows[start + 1 :]
    columns = [_to_column([row[at] for row in body]) for at in range(len(rows[start]))]
    table, dropped = drop_non_data_rows(pa.table(columns, names=list(map(_cell_as_text, rows[start]))))
    return Contents(table, dropped + sum(any(row) for row in rows[:start]), separator="")


def _refuse_far_cells(content: bytes, name: str) -> None:
    """Refuse a sheet with a stray value far from its table: calamine takes memory for every cell up to there."""
    if not content.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(content))
    for part in (part for part in archive.namelist() if re.search(r"worksheets/[^/]*\.xml$", part)):
        xml = archive.read(part)
        last_value = max(xml.rfind(b"v>"), xml.rfind(b"is>"))  # cells are stored row by row
        last = re.match(rb' r="[A-Z]*(\d{1,7})"', xml[xml.rfind(b' r="', 0, last_value) :])
        beyond_z = re.findall(rb' r="([A-Z]{2,3})\d+"[^/>]*>', xml)
        letters = max(beyond_z, key=lambda name: (len(name), name), default=b"Z")
        columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
        refuse_mostly_empty(int(last[1]) if last else 0, columns, xml.count(b"c>"), f"{name}, {part}", _FAR_CELLS)


def _is_named(title: str, request: ReadRequest) -> bool:
    return request.options.sheet is not None and normalise_name(title) == normalise_name(request.options.sheet)


def _choose_sheet(fits: dict[str, HeaderFit], request: ReadRequest, name: str) -> str:
    """Choose the sheet whose header fits best. For predictions or labels, `read.sheet` only settles a tie."""
    if not fits:
        raise no_table(name)
    most = max(fit.required_names for fit in fits.values())
    best = [title for title, fit in fits.items() if fit.required_names == most]
    named, wanted = [title for title in fits if _is_named(title, request)], request.options.sheet
    if wanted and request.role == "dataset" and not named:
        raise InputError(f"'{name}' has no sheet '{wanted}' with data (dataset.read.sheet). {nearest(wanted, fits)}")
    if named and (request.role == "dataset" or named[0] in best):
        return named[0]
    if len(best) > 1:
        raise InputError(f"Several sheets of '{name}' could be meant: {', '.join(best)}. Set dataset.read.sheet.")
    return best[0]


def _fill_merged(rows: list[list[object]], sheet: "CalamineSheet", header: int) -> None:
    """Copy a cell that is merged down a column into each of its rows, since only the first stores it."""
    if sheet.start is None or sheet.merged_cell_ranges is None:
        return
    top, left = sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if header < first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]


def _cell_as_number(cell: object) -> float | None:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return float(cell) if isinstance(cell, float | int) and not isinstance(cell, bool) else None


def _cell_as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime) else str(getattr(cell, "value", cell))  # an error has a value


def _to_column(cells: Sequence[object]) -> ArrowArray | ArrowColumn:
    """Convert cells to a numeric column if all the filled ones are numbers, else to text."""
    if (types := set(map(type, cells))) in ({float}, {str}):
        return pa.array(cells, pa.float64() if float in types else pa.string())
    numbers = pa.array(map(_cell_as_number, cells), pa.float64())
    if numbers.null_count == cells.count(""):
        return numbers
    # Midnight comes back as a bare date, even among times.
    clock = "T00:00:00" if any(isinstance(cell, datetime) for cell in cells) else ""
    texts = pa.array([_cell_as_text(cell) + (clock if type(cell) is date else "") for cell in cells], pa.string())
    return pc.coalesce(as_unambiguous_text(pa.chunked_array([numbers])), pa.chunked_array([texts]))
