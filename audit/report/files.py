"""From a result to the contents of its files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from audit.core.finding import OffendingRows
from audit.core.status import Gate
from audit.errors import InputError, OutputError
from audit.report.formats import FILES
from audit.report.junit import junit_xml
from audit.report.markdown import summary_markdown
from audit.report.pdf import report_pdf
from audit.report.rows import rows_csv
from audit.result.record import Result

# Rendering changes and restores settings of the whole process: matplotlib's, the warning filters and standard output.
_RENDERING = Lock()


@dataclass
class Rendered:
    files: dict[str, bytes] = field(default_factory=dict)
    problem: OutputError | None = None  # why a file is missing; the others are still written


def render_pages(result: Result, formats: list[str], house: Path | None) -> Rendered:
    """Render the HTML and the PDF: the slow formats, which the command makes in a process of its own."""
    rendered = Rendered()
    if not {"html", "pdf"} & set(formats):
        return rendered
    with _RENDERING:
        from audit.report.pages import report_html

        html = report_html(result, house)
        rendered.files = {FILES["html"]: html.encode()} if "html" in formats else {}
        try:
            rendered.files |= {FILES["pdf"]: report_pdf(result, html)} if "pdf" in formats else {}
        except OutputError as error:
            rendered.problem = error
    return rendered


def render_text(result: Result, formats: list[str], fail_on: Gate, offending: OffendingRows | None) -> dict[str, bytes]:
    if "rows" in formats and offending is None:
        raise InputError("A result holds no rows, so rows.csv needs a run: audit run --format rows SPEC.")
    makers: dict[str, Callable[[], bytes]] = {
        "json": lambda: result.to_json().encode(),
        "md": lambda: summary_markdown(result).encode(),
        "junit": lambda: junit_xml(result, fail_on),
        "rows": lambda: rows_csv(result, offending or {}),
    }
    return {FILES[name]: make() for name, make in makers.items() if name in formats}
