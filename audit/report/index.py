"""index.html: every model in a history folder, at a glance."""

from datetime import UTC, datetime
from pathlib import Path

from audit.core.status import SEVERITY
from audit.errors import InputError
from audit.history.store import read_runs
from audit.report.formats import FILES
from audit.report.pages import environment
from audit.report.replacing import replace_while_locked
from audit.report.views.index import IndexEntry, index_entry
from audit.utils.files import locked
from audit.utils.wording import printable

INDEX = "index.html"


def write_index(history: Path) -> Path | None:
    """Write the index and return its path. One that is somebody else's, or that was edited, is left alone."""
    with locked(history):
        now = datetime.now(UTC)
        entries = [entry for folder in sorted(history.iterdir()) if (entry := _latest_entry(folder, now))]
        entries.sort(key=lambda entry: -SEVERITY[entry.result.verdict])
        page = environment().get_template("index.html.j2").render(entries=entries, now=now)
        try:
            replace_while_locked(history, {INDEX: printable(page).encode()})
        except InputError:
            return None
    return history / INDEX


def _latest_entry(folder: Path, now: datetime) -> IndexEntry | None:
    """Make the entry of a model's latest run that can be read."""
    for damaged, (run, result) in enumerate(read_runs(folder)):
        if result is not None:
            written = [name for name in ("html", "pdf", "json") if (run / FILES[name]).exists()]
            links = {name: f"{folder.name}/{run.name}/{FILES[name]}" for name in written}
            return index_entry(result, links, damaged, now)
    return None
