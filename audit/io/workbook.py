"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import date, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from audit.errors import InputError, nearest, require_extra
from audit.io.headers import SEARCHED_ROWS, Contents, Request, drop_non_data_rows, find_header, no_table, plain
from audit.io.size import refuse_mostly_empty
from audit.io.text import among_text

_FAR_CELLS = "Delete what stands far below or beside the table; Ctrl+End goes there."


def read_workbook(content: bytes, request: Request, name: str) -> Contents:
    require_extra("python_calamine", "excel", "Reading a workbook")
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _refuse_far_cells(content, name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        merges = not name.lower().endswith(".ods")  # calamine cannot tell them there
        sheets = {
            each.name: book.get_sheet_by_name(each.name, load_merged_cells=merges)
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
            and (each.visible == SheetVisibleEnum.Visible or _is_named(each.name, request))
        }
        tops = {title: sheet.to_python(nrows=SEARCHED_ROWS) for title, sheet in sheets.items()}
        headers = {
            title: find_header([list(map(_text, row)) for row in tops[title]], request.required) for title in tops
        }
        title = _choose({title: fit for title, (fit, _) in headers.items() if fit[1]}, request, name)
        refuse_mostly_empty(sheets[title].height, sheets[title].width, len(content), name, _FAR_CELLS)
        rows, start = sheets[title].to_python(preserve_errors=True), headers[title][1]
        if merges:
            _fill_merged(rows, sheets[title], start)
    except CalamineError as error:
        raise InputError(f"'{name}' is not a readable workbook ({error}). Save it again as .xlsx.") from None
    body = rows[start + 1 :]
    columns = [_column([row[at] for row in body]) for at in range(len(rows[start]))]
    table, remarks = drop_non_data_rows(pa.table(columns, names=list(map(_text, rows[start]))))
    return Contents(table, remarks + sum(any(row) for row in rows[:start]), separator="")


def _refuse_far_cells(content: bytes, name: str) -> None:
    """calamine takes memory for every cell up to the furthest one that has a value."""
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


def _is_named(title: str, request: Request) -> bool:
    return request.options.sheet is not None and plain(title) == plain(request.options.sheet)


def _choose(fits: dict[str, tuple[int, int]], request: Request, name: str) -> str:
    """For predictions or labels, `read.sheet` only settles a tie."""
    if not fits:
        raise no_table(name)
    most = max(fit[0] for fit in fits.values())
    best = [title for title, fit in fits.items() if fit[0] == most]
    named, wanted = [title for title in fits if _is_named(title, request)], request.options.sheet
    if wanted and request.role == "dataset" and not named:
        raise InputError(f"'{name}' has no sheet '{wanted}' with data (dataset.read.sheet). {nearest(wanted, fits)}")
    if named and (request.role == "dataset" or named[0] in best):
        return named[0]
    if len(best) > 1:
        raise InputError(f"Several sheets of '{name}' could be meant: {', '.join(best)}. Set dataset.read.sheet.")
    return best[0]


def _fill_merged(rows: list[list[Any]], sheet: Any, header: int) -> None:
    """A cell that is merged down a column stands for each of its rows, but is stored only in the first."""
    top, left = sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if header < first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]


def _number(cell: Any) -> float | None:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return float(cell) if type(cell) in (float, int) else None


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime) else str(getattr(cell, "value", cell))  # an error has a value


def _column(cells: list[Any]) -> pa.Array:
    if set(map(type, cells)) in ({float}, {str}):
        return pa.array(cells)
    numbers = pa.array(map(_number, cells), pa.float64())
    if numbers.null_count == cells.count(""):
        return numbers
    # Midnight comes back as a bare date, even among times.
    clock = "T00:00:00" if any(isinstance(cell, datetime) for cell in cells) else ""
    texts = pa.array([_text(cell) + (clock if type(cell) is date else "") for cell in cells], pa.string())
    return pc.coalesce(among_text(numbers), texts)
