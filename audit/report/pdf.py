"""PDF/A-3a from the report's HTML, with the result and the spec inside it."""

import contextlib
import io
import sys
from typing import Any

from ruamel.yaml import YAML

from audit.errors import OutputError
from audit.result.record import Result

_INSTALL_PANGO = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
    "linux": "apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (Fedora: dnf install pango)",
}


def load_renderer() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints advice of its own
            import weasyprint
    except (OSError, ImportError):
        command = _INSTALL_PANGO.get(sys.platform, _INSTALL_PANGO["linux"])
        raise OutputError(
            f"The PDF was not written, because WeasyPrint cannot load Pango. Install it with: {command}. "
            "Then 'audit render' makes the PDF from result.json."
        ) from None
    return weasyprint


def _spec_yaml(result: Result) -> str:
    text = io.StringIO()
    text.write(f"# Without folders, addresses or queries. SHA-256 of the original: {result.provenance.spec_sha256}\n")
    YAML(pure=True).dump(result.spec, text)
    return text.getvalue()


def report_pdf(result: Result, html: str) -> bytes:
    weasyprint, time = load_renderer(), result.provenance.time
    files = {"result.json": (result.to_json(), "Data"), "spec.yaml": (_spec_yaml(result), "Source")}
    attachments = [
        weasyprint.Attachment(
            string=text, name=name, description=name, created=time, modified=time, relationship=relationship
        )
        for name, (text, relationship) in files.items()
    ]
    own_assets_only = weasyprint.URLFetcher(allowed_protocols={"data"})
    document = weasyprint.HTML(string=html, url_fetcher=own_assets_only)
    return bytes(document.write_pdf(pdf_variant="pdf/a-3a", attachments=attachments))
