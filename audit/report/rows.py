"""rows.csv: the rows behind the leakage findings, for the engineer who must fix them."""

import csv
import io
import re

import numpy as np

from audit.core.finding import OffendingRows
from audit.result.record import Result


def rows_csv(result: Result, offending: OffendingRows) -> bytes:
    """List the rows of each finding that warns or fails, by their number from 1 and their ids."""
    text, id_columns = io.StringIO(), result.spec["dataset"].get("id", [])
    writer = csv.writer(text)
    writer.writerow(["rule", "subject", "row", *map(_cell, id_columns)])
    problems = {finding.key for finding in result.findings if finding.is_problem}
    for (rule, subject), partitions in offending.items():
        for partition in partitions if (rule, subject) in problems else ():
            rows = partition.take(np.argsort(partition.row))
            columns = [(rows.row + 1).tolist(), *(rows.ids[name].tolist() for name in id_columns)]
            writer.writerows([rule, _cell(subject or ""), *map(_cell, row)] for row in zip(*columns, strict=True))
    return text.getvalue().encode()


def _cell(value: object) -> object:
    """Quote text that starts like a formula, which a spreadsheet would run."""
    is_formula = isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value) and not re.fullmatch(r"-\d+", value)
    return f"'{value}" if is_formula else value
