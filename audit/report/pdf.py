"""PDF/A-3a from the report's HTML, with the result and the spec inside it."""

import contextlib
import importlib
import io
import logging
import sys
from collections.abc import Iterator
from types import ModuleType

from ruamel.yaml import YAML

from audit.errors import OutputError
from audit.result.record import RESULT_FILE, Result
from audit.utils.wording import listing, printable

_INSTALL_PANGO = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
    "linux": "apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (Fedora: dnf install pango)",
}


def load_renderer() -> ModuleType:
    """Import WeasyPrint, or say how to install what it lacks."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints advice of its own
            return importlib.import_module("weasyprint")
    except (OSError, ImportError):
        command = _INSTALL_PANGO.get(sys.platform, _INSTALL_PANGO["linux"])
        raise OutputError(
            f"The PDF was not written, because WeasyPrint cannot load Pango. Install it with: {command}. "
            "Then 'audit render' makes the PDF from result.json."
        ) from None


def _spec_yaml(result: Result) -> str:
    text = io.StringIO()
    text.write(f"# Without folders, addresses or queries. SHA-256 of the original: {result.provenance.spec_sha256}\n")
    YAML(pure=True).dump(result.spec, text)
    return text.getvalue()


@contextlib.contextmanager
def _warning_of_missing_glyphs() -> Iterator[None]:
    """Warn of letters that no font has. WeasyPrint prints a box, and says so only in a log that nobody sees."""
    missing: dict[str, None] = {}

    def note(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            missing[str(record.args[0])] = None
        return record.levelno >= logging.ERROR  # the other warnings are of styles that are meant for screens

    log = logging.getLogger("weasyprint")
    log.addFilter(note)
    try:
        yield
    finally:
        log.removeFilter(note)
    if missing:
        logging.getLogger("audit").warning(
            "No font here has %s, so a PDF rendered here shows boxes. Install one, such as Noto.",
            printable(listing(missing)),
        )


def report_pdf(result: Result, html: str) -> bytes:
    """Print the HTML as PDF/A-3a, fetching nothing, and attach the result and the spec."""
    weasyprint, time = load_renderer(), result.provenance.time
    files = {RESULT_FILE: (result.to_json(), "Data"), "spec.yaml": (_spec_yaml(result), "Source")}
    attachments = [
        weasyprint.Attachment(
            string=text, name=name, description=name, created=time, modified=time, relationship=relationship
        )
        for name, (text, relationship) in files.items()
    ]
    own_assets_only = weasyprint.URLFetcher(allowed_protocols={"data"})
    document = weasyprint.HTML(string=html, url_fetcher=own_assets_only)
    with _warning_of_missing_glyphs():
        return bytes(document.write_pdf(pdf_variant="pdf/a-3a", attachments=attachments))
