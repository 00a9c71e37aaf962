"""CSV and its relatives. Every cell is read as text; the role of its column decides what it means."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from audit import limits
from audit.data.headers import COMMENT, SEARCHED_ROWS, Contents, Request, find_header, is_remark, without_furniture
from audit.errors import InputError

HEAD_BYTES = 2**21
FOOT_BYTES = 5_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: list[str]
    header_lines: int


def decode(content: bytes, encoding: str, name: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"'{name}' is not {encoding} text. Save it as UTF-8, or set dataset.read.encoding "
            "(cp1252 for most Windows files, utf-16 for Excel's Unicode text)."
        ) from None


def find_dialect(text: str, request: Request, name: str) -> Dialect:
    """The header is the first line that holds the spec's columns, and the separator is the one that splits them."""
    candidates = []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text[:HEAD_BYTES], newline=""), delimiter=separator, skipinitialspace=True)
        rows, lines = [], []
        try:
            for row in islice(reader, SEARCHED_ROWS):
                rows.append(row)
                lines.append(reader.line_num)
        except csv.Error:  # a field longer than the module allows: this is not the separator, or the header is past
            pass
        fit, index = find_header(rows, request.required)
        if fit[1]:
            candidates.append((fit, -lines[index], Dialect(separator, rows[index], lines[index])))
    if not candidates:
        raise InputError(f"'{name}' holds no table. It needs a header and at least one row.")
    dialect = max(candidates, key=lambda candidate: candidate[:2])[2]
    if len(dialect.names) > limits.COLUMNS:
        raise InputError(f"'{name}' has {len(dialect.names):,} columns, and the limit is {limits.COLUMNS:,}.")
    return dialect


def read_rows(text: str, dialect: Dialect, name: str, *, has_header: bool = True, has_foot: bool = True) -> Contents:
    titles = list(islice(io.StringIO(text[:HEAD_BYTES], newline=""), dialect.header_lines if has_header else 0))
    body = text[sum(map(len, titles)) :].rstrip("\x1a")
    if f'{dialect.separator} "' in body[:HEAD_BYTES]:  # Arrow takes a quotation mark after a space for text
        body = _quoted_fields(dialect, " *+").sub(r"\g<field>", body)
    foot = body[-FOOT_BYTES:].splitlines()[-10:] if has_foot else []
    ragged: list[Any] = []
    remarks: list[str] = []

    def judge(row: Any) -> str:
        cells = row.text.split(dialect.separator)
        if "".join(cells).strip():
            (remarks if COMMENT.match(row.text) or (row.text in foot and is_remark(cells)) else ragged).append(row)
        return "error" if ragged else "skip"

    numbered = [str(index) for index in range(len(dialect.names))]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer((body + "\n").encode()),
            arrow_csv.ReadOptions(column_names=numbered, block_size=2**24),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator, newlines_in_values='"' in body, invalid_row_handler=judge
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        _refuse_stray_quotes(body, dialect, name, len(titles))
        line = len(titles) + body.count("\n", 0, body.find(f"\n{ragged[0].text}") + 1) + 1
        raise InputError(
            f"'{name}', line {line}: {ragged[0].actual_columns} fields where the header has {len(numbered)}. "
            "Put quotes around values that hold the separator, and check that the file is complete."
        ) from None
    if '"' in body and _may_hide_rows(table, dialect):
        _refuse_stray_quotes(body, dialect, name, len(titles))
    table, furniture = without_furniture(table.rename_columns(dialect.names), has_foot)
    return table, furniture + len(remarks) + sum(bool(line.strip(" \r\n,;\t|")) for line in titles[:-1])


def _may_hide_rows(table: pa.Table, dialect: Dialect) -> bool:
    """Whether a cell has a line break and a row's worth of separators, or the last one runs to the end of the file."""
    for column in table.columns:
        broken = column.filter(pc.or_(pc.match_substring(column, "\n"), pc.match_substring(column, "\r")))
        if len(broken) and pc.max(pc.count_substring(broken, dialect.separator)).as_py() >= len(dialect.names) - 1:
            return True
    return bool(table.num_rows and table.columns[-1][-1].as_py().endswith("\n"))


def _quoted_fields(dialect: Dialect, lead: str = "") -> re.Pattern[str]:
    start = rf"(?<![^{re.escape(dialect.separator)}\r\n])"
    return re.compile(rf'{start}{lead}(?P<field>"(?P<text>[^"]*+(?:""[^"]*+)*+)(?P<closed>"?))')


def _refuse_stray_quotes(body: str, dialect: Dialect, name: str, lines_above: int) -> None:
    """Arrow lets a field run on to the next quotation mark, and so would take the rows between for one cell."""
    ends = (dialect.separator, "\r", "\n")
    for field in _quoted_fields(dialect).finditer(body):
        text, after = field["text"], body[field.end() : field.end() + 1]
        breaks = text.count("\n") or text.count("\r")
        if not field["closed"] or (breaks and (after not in ("", *ends) or _holds_rows(text, breaks, dialect))):
            line = lines_above + len(body[: field.start() + 1].splitlines())
            raise InputError(
                f"'{name}', line {line}: a quotation mark is never closed, so the rows below would be lost in one "
                "cell. Close or remove it."
            )


def _holds_rows(text: str, breaks: int, dialect: Dialect) -> bool:
    """Two stray marks in one column are valid CSV: ditto marks, or one that opens a note and one that means inches."""
    separator, fields = dialect.separator, len(dialect.names)
    if text.count(separator) != breaks * (fields - 1):
        return False
    ends, inner = (separator, "\r", "\n"), text.splitlines()[1:-1]
    like_rows = all(line.count(separator) == fields - 1 and re.search(r"\d", line) for line in inner)
    return (text.startswith(ends) and text.endswith(ends)) or (like_rows and len(inner) * (fields - 1) > 2)
