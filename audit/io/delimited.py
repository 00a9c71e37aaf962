"""Read CSV and its relatives. Every cell is read as text; the source's schema decides what it means."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import pyarrow as pa
from pyarrow import csv as arrow_csv

from audit.errors import InputError
from audit.io.headers import (
    COMMENT,
    FOOT_ROWS,
    SEARCHED_ROWS,
    Contents,
    HeaderFit,
    ReadRequest,
    drop_non_data_rows,
    find_header,
    is_footnote,
    no_table,
)
from audit.io.size import refuse_too_wide

HEAD_BYTES = 2**21
FOOT_BYTES = 5_000
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'


@dataclass(frozen=True)
class Dialect:
    """How a text file is laid out. `header_lines` counts the lines down to the end of the header."""

    separator: str
    names: list[str]
    header_lines: int


def decode(content: bytes, encoding: str, name: str) -> str:
    """Decode a text file, without its byte order mark."""
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"'{name}' is not {encoding} text. Save it as UTF-8, or set dataset.read.encoding "
            "(cp1252 for most Windows files, utf-16 for Excel's Unicode text)."
        ) from None


def find_dialect(text: str, request: ReadRequest, name: str) -> Dialect:
    """Find the header, which is the first line that holds the spec's columns, and the separator that splits them."""
    fits: dict[str, HeaderFit] = {}
    dialects: dict[str, Dialect] = {}
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text[:HEAD_BYTES], newline=""), delimiter=separator, skipinitialspace=True)
        rows, lines = [], []
        with suppress(csv.Error):  # a field longer than the module allows: wrong separator, or the header is past
            for row in islice(reader, SEARCHED_ROWS):
                rows.append(row)
                lines.append(reader.line_num)
        fit, index = find_header(rows, request.required)
        if fit.width:
            fits[separator], dialects[separator] = fit, Dialect(separator, rows[index], lines[index])
    if not dialects:
        raise no_table(name)
    dialect = max(dialects.values(), key=lambda dialect: (fits[dialect.separator], -dialect.header_lines))
    refuse_too_wide(len(dialect.names), name)
    return dialect


def read_rows(text: str, dialect: Dialect, name: str, *, has_header: bool = True, has_foot: bool = True) -> Contents:
    """Parse the rows of a text file, or of a block of one, which may lack the file's header or its foot."""
    titles = list(islice(io.StringIO(text[:HEAD_BYTES], newline=""), dialect.header_lines if has_header else 0))
    body = _standardise_quotes(text[sum(map(len, titles)) :].rstrip("\x1a"), dialect.separator)
    _refuse_stray_quotes(body, dialect, name, len(titles))
    foot = body[-FOOT_BYTES:].splitlines()[-FOOT_ROWS:] if has_foot else []
    ragged: list[arrow_csv.InvalidRow] = []
    notes: list[arrow_csv.InvalidRow] = []

    def on_ragged(row: arrow_csv.InvalidRow) -> Literal["error", "skip"]:
        cells = row.text.split(dialect.separator)
        if "".join(cells).strip():
            is_note = COMMENT.match(row.text) or (row.text in foot and is_footnote(cells, len(dialect.names)))
            (notes if is_note else ragged).append(row)
        return "error" if ragged else "skip"

    numbered = [str(index) for index in range(len(dialect.names))]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer((body + "\n").encode()),
            arrow_csv.ReadOptions(column_names=numbered, block_size=2**24),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator, newlines_in_values='"' in body, invalid_row_handler=on_ragged
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        line = len(titles) + body.count("\n", 0, body.find(f"\n{ragged[0].text}") + 1) + 1
        raise InputError(
            f"'{name}', line {line}: {ragged[0].actual_columns} fields where the header has {len(numbered)}. "
            "Put quotes around values that hold the separator, and check that the file is complete."
        ) from None
    table, dropped = drop_non_data_rows(table.rename_columns(dialect.names), has_foot)
    skipped = dropped + len(notes) + sum(bool(line.strip(" \r\n,;\t|")) for line in titles[:-1])
    return Contents(table, skipped, dialect.separator)


def unclosed_field(text: str, separator: str) -> str:
    """Return the quoted field that is still open at the end of the text; empty if there is none."""
    text, start = _standardise_quotes(text, separator), _field_start(separator)
    return text[_first_unmatched_quote(rf'{start}{_QUOTED}|(?!{start})"', text) :]


def _field_start(separator: str) -> str:
    return rf"(?<![^{re.escape(separator)}\r\n])"


def _first_unmatched_quote(quotation: str, text: str) -> int:
    """Find the first quotation mark that the pattern does not account for; else return the text's length."""
    found = re.match(rf'(?:[^"]++|{quotation})*+', text) if '"' in text else None
    return found.end() if found else len(text)


def _standardise_quotes(text: str, separator: str) -> str:
    """Rewrite what Arrow does not know: Spark's backslash before an inner quote, and a space before an opening one."""
    if '\\"' in text:
        doubled = re.sub(r'\\[\\"]', lambda escape: escape[0].replace('\\"', '""'), text)
        whole_field = rf"{_field_start(separator)}{_QUOTED}(?![^{re.escape(separator)}\r\n])"
        text = max(text, doubled, key=lambda reading: _first_unmatched_quote(whole_field, reading))
    if f'{separator} "' in text:
        text = re.sub(rf"{_field_start(separator)} *+({_QUOTED})", r"\1", text)
    return text


def _refuse_stray_quotes(body: str, dialect: Dialect, name: str, lines_above: int) -> None:
    """Refuse an unclosed quote. Arrow would run on to the next one, and take the rows between for one cell."""
    start, ends = _field_start(dialect.separator), (dialect.separator, "\r", "\n")
    within_a_line = re.compile(rf'(?:[^"]++|{start}"[^"\r\n]*+(?:""[^"\r\n]*+)*+"|(?!{start})")*+')
    quoted, position = re.compile(_QUOTED), 0 if '"' in body else len(body)
    while (skipped := within_a_line.match(body, position)) and skipped.end() < len(body):
        field = quoted.match(body, skipped.end())
        is_closed = field and body[field.end() : field.end() + 1] in ("", *ends)
        if not field or not is_closed or _holds_rows(field[0][1:-1], dialect):
            line = lines_above + len(body[: skipped.end() + 1].splitlines())
            raise InputError(
                f"'{name}', line {line}: a quotation mark is never closed, so the rows below would be lost in one "
                "cell. Close or remove it."
            )
        position = field.end()


def _holds_rows(text: str, dialect: Dialect) -> bool:
    """Tell whether a quoted field has swallowed whole rows.

    Two stray marks in one column are valid CSV: ditto marks, or one that opens a note and one that means inches.
    """
    separator, fields = dialect.separator, len(dialect.names)
    if text.count(separator) != (text.count("\n") or text.count("\r")) * (fields - 1):
        return False
    ends, inner = (separator, "\r", "\n"), text.splitlines()[1:-1]
    like_rows = all(line.count(separator) == fields - 1 and re.search(r"\d", line) for line in inner)
    return (text.startswith(ends) and text.endswith(ends)) or (like_rows and len(inner) * (fields - 1) > 2)
