"""rows.csv: the rows behind the leakage findings, for the engineer who must fix them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from audit.result.record import Result


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value) and not re.fullmatch(r"-\d+", value)
    return f"'{value}" if is_formula else value


def _offending(result: Result, listed: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    problems = {each.key for each in result.findings if each.is_problem}
    for flag, frames in listed.items():
        name, _, subject = flag.partition(":")
        subject = "" if flag == "overlap:copies" else subject
        if (f"leakage.{name}", subject or None) in problems:
            yield from ((f"leakage.{name}", subject, frame.sort_values("row")) for frame in frames)


def rows_csv(result: Result, listed: dict[str, Any]) -> bytes:
    text, ids = io.StringIO(), result.spec["dataset"].get("id", [])
    writer = csv.writer(text)
    writer.writerow(["rule", "subject", "row", *map(_cell, ids)])
    for rule, subject, frame in _offending(result, listed):
        rows = zip(*(frame[name].tolist() for name in ["row", *(f"id:{name}" for name in ids)]), strict=True)
        writer.writerows([rule, _cell(subject), *map(_cell, row)] for row in rows)
    return text.getvalue().encode()
