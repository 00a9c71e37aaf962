"""index.html: every model in a history folder, at a glance."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from audit.history.changes import trend_point
from audit.history.files import locked, replace_file
from audit.history.store import read_runs
from audit.report.outline import Outline
from audit.report.pages import environment
from audit.result.base import SEVERITY, Estimate
from audit.wording import printable

_MARK = b'content="prediction-audit'


def _entry(folder: Path) -> dict[str, Any] | None:
    damaged = 0
    for run, result in read_runs(folder):
        if result is None:
            damaged += 1
            continue
        points = [*(result.past.trend if result.past else []), trend_point(result)]
        return {
            "result": result,
            "summary": Outline(result).summary,
            "links": {
                name: f"{folder.name}/{run.name}/{name}"
                for name in ("report.html", "report.pdf", "result.json")
                if (run / name).exists()
            },
            "verdicts": [each.verdict for each in points],
            "values": [
                value
                for each in points
                if (value := each.metrics.get(result.yardstick or "", Estimate()).value) is not None
            ],
            "damaged": damaged,
        }
    return None


def write_index(history: Path) -> Path | None:
    """Somebody else's index.html is left alone."""
    path = history / "index.html"
    with locked(history):
        if path.exists() and _MARK not in path.read_bytes():
            return None
        entries = [entry for folder in sorted(history.iterdir()) if (entry := _entry(folder))]
        entries.sort(key=lambda entry: -SEVERITY[entry["result"].verdict])
        page = environment(None).get_template("index.html.j2").render(entries=entries, now=datetime.now(UTC))
        replace_file(path, printable(page).encode())
    return path
