"""Excel and OpenDocument workbooks."""

import io
from datetime import datetime
from typing import Any

import pyarrow as pa

from audit.data.headers import SEARCHED_ROWS, Contents, Request, find_header, plain, without_furniture
from audit.errors import InputError, nearest, require_extra


def read_workbook(content: bytes, request: Request, name: str) -> Contents:
    require_extra("python_calamine", "excel", "Reading a workbook")
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names}
        headers = {
            title: find_header(
                [list(map(_text, row)) for row in sheet.to_python(nrows=SEARCHED_ROWS)], request.required
            )
            for title, sheet in sheets.items()
        }
        title = _choose({title: fit for title, (fit, _) in headers.items() if fit[1]}, request, name)
        rows = sheets[title].to_python()
    except CalamineError as error:
        raise InputError(f"'{name}' is not a readable workbook ({error}). Save it again as .xlsx.") from None
    start = headers[title][1]
    body = rows[start + 1 :]
    columns = [_column([row[at] for row in body]) for at in range(len(rows[start]))]
    table, remarks = without_furniture(pa.table(columns, names=list(map(_text, rows[start]))))
    return table, remarks + sum(any(row) for row in rows[:start])


def _choose(fits: dict[str, tuple[int, int]], request: Request, name: str) -> str:
    """`read.sheet` settles a tie. Predictions or labels may sit on another sheet of the same workbook."""
    if not fits:
        raise InputError(f"'{name}' holds no table. It needs a header and at least one row.")
    most = max(fit[0] for fit in fits.values())
    best = [title for title, fit in fits.items() if fit[0] == most]
    wanted = request.options.sheet
    named = [title for title in fits if wanted and plain(title) == plain(wanted)]
    if wanted and not named:
        raise InputError(f"'{name}' has no sheet '{wanted}' with data (dataset.read.sheet). {nearest(wanted, fits)}")
    if named and (named[0] in best or len(best) > 1):
        return named[0]
    if len(best) > 1:
        raise InputError(f"Several sheets of '{name}' could be meant: {', '.join(best)}. Set dataset.read.sheet.")
    return best[0]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime) else str(cell)


def _column(cells: list[Any]) -> pa.Array:
    if all(type(cell) is float or cell == "" for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    # Midnight comes back as a bare date, even among times.
    clock = "T00:00:00" if any(isinstance(cell, datetime) for cell in cells) else ""
    return pa.array([_text(cell) + (clock if type(cell).__name__ == "date" else "") for cell in cells], pa.string())
