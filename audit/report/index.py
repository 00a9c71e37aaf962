"""index.html: every model in a history folder, at a glance."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from audit.core.status import SEVERITY
from audit.errors import InputError
from audit.history.changes import trend_point
from audit.history.store import read_runs
from audit.report.formats import FILES
from audit.report.outline import Outline
from audit.report.pages import environment
from audit.report.replacing import replace_while_locked
from audit.utils.files import locked
from audit.utils.wording import printable

INDEX = "index.html"


def _entry(folder: Path) -> dict[str, Any] | None:
    damaged = 0
    for run, result in read_runs(folder):
        if result is None:
            damaged += 1
            continue
        points = [*(result.past.trend if result.past else []), trend_point(result)]
        values = [each.metrics[result.yardstick].value for each in points if result.yardstick in each.metrics]
        written = [FILES[name] for name in ("html", "pdf", "json") if (run / FILES[name]).exists()]
        return {
            "result": result,
            "summary": Outline(result).summary,
            "links": {name: f"{folder.name}/{run.name}/{name}" for name in written},
            "verdicts": [each.verdict for each in points],
            "values": values,
            "damaged": damaged,
        }
    return None


def write_index(history: Path) -> Path | None:
    """An index.html that is somebody else's, or that was edited, is left alone."""
    with locked(history):
        entries = [entry for folder in sorted(history.iterdir()) if (entry := _entry(folder))]
        entries.sort(key=lambda entry: -SEVERITY[entry["result"].verdict])
        page = environment(None).get_template("index.html.j2").render(entries=entries, now=datetime.now(UTC))
        try:
            replace_while_locked(history, {INDEX: printable(page).encode()})
        except InputError:
            return None
    return history / INDEX
