"""The formats that a run can write."""

from collections.abc import Iterable

from audit.errors import InputError, nearest

FILES = {
    "html": "report.html",
    "pdf": "report.pdf",
    "json": "result.json",
    "md": "summary.md",
    "junit": "junit.xml",
    "rows": "rows.csv",
}
RESULT = FILES["json"]


def parse_formats(given: str | Iterable[str]) -> list[str]:
    """Check the names of formats, given as a list or with commas."""
    formats = [name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    for name in formats or [""]:
        if name not in FILES:
            raise InputError(f"'{name}' is not a format. {nearest(name, FILES)}")
    return formats
