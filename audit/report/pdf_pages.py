"""Whether a PDF's pages say what the result inside it says.

Other fonts break lines and pages elsewhere, so this compares what does not depend on that: the statuses in their
order, and the figures.
"""

import io
import re
from itertools import zip_longest
from pathlib import Path

from pypdf import PdfReader

from audit.errors import OutputError
from audit.report.files import render_pages
from audit.report.formats import FILES
from audit.result.record import Result
from audit.utils.wording import listing

_STATUS = re.compile(r"FAIL|WARN|PASS|NOTE|WAIVED|DECLARED")
_PROBLEM = re.compile(r"FAIL|WARN|WAIVED")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)+%?|\d+%")


def altered_pages(path: Path, result: Result, house: Path | None, is_earlier: bool) -> list[str]:
    """Render the result again, and describe how the pages of the PDF at `path` differ.

    An earlier version laid a result out otherwise, so its pages need only show every problem and no other figure.
    """
    rendered = render_pages(result, ["pdf"], house)
    if rendered.problem:
        raise OutputError("Checking a PDF's pages needs Pango, as making them does. Install it, or verify result.json.")
    printed, expected = (_text(content) for content in (path.read_bytes(), rendered.files[FILES["pdf"]]))
    status = _PROBLEM if is_earlier else _STATUS
    statuses = zip_longest(status.findall(printed), status.findall(expected), fillvalue="nothing")
    found = [f"The pages say {one} where the result gives {other}." for one, other in statuses if one != other][:1]
    shown, due = (set(_FIGURE.findall(text)) for text in (printed, expected))
    if shown - due:
        found.append(f"The pages show {listing(sorted(shown - due))}, which the result does not give.")
    if due - shown and not is_earlier:
        found.append(f"The pages lack {listing(sorted(due - shown))}, which the result gives.")
    return [*found, "If the PDF came from 'audit render --templates', verify it with the same option."] if found else []


def _text(content: bytes) -> str:
    """Extract a PDF's text run by run, since pypdf's own joining guesses at the spaces from the fonts."""
    runs: list[str] = []
    for page in PdfReader(io.BytesIO(content)).pages:
        page.extract_text(visitor_text=lambda text, *_: runs.append(text))
    return " ".join(runs).replace("\0", "")  # a font that lacks some letter is read as two bytes for each
