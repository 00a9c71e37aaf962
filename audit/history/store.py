"""The history folder: `<history>/<name>/<UTC time>/`, one folder of plain files for each run."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path

from audit.errors import InputError
from audit.history.changes import snapshot, trend_point
from audit.report.formats import RESULT
from audit.result.change import Past
from audit.result.record import Result
from audit.spec.loading import LoadedSpec, load_spec
from audit.utils.files import locked, replace_file, staged

TREND_RUNS = 36
_RUN = re.compile(r"(\d{4}-\d\d-\d\dT\d{6}Z)(?:-(\d+))?")
_OWNER = ".spec"


def folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".-") or "audit"


def runs(folder: Path) -> list[Path]:
    """Latest first."""
    found = [match for run in folder.glob("*T*Z*") if (match := _RUN.fullmatch(run.name))]
    return [
        folder / match[0] for match in sorted(found, key=lambda match: (match[1], int(match[2] or 0)), reverse=True)
    ]


def read_runs(folder: Path) -> Iterator[tuple[Path, Result | None]]:
    """Latest first, and only as far as the caller reads. A damaged result is None."""
    for run in runs(folder):
        try:
            yield run, Result.read(run / RESULT)
        except InputError:
            yield run, None


def read_past(folder: Path, fingerprint: str) -> Past:
    """Each result carries the trend and the latest run on other data, but a run may be missing from its successor's."""
    past = Past()
    seen = {fingerprint}
    for position, (run, result) in enumerate(read_runs(folder)):
        if position >= TREND_RUNS and past.previous:
            break
        if result is None:
            past.damaged.append(run.name)
            continue
        past.previous = past.previous or snapshot(result)
        if result.provenance.fingerprint not in seen and result.rows.evaluated:
            seen.add(result.provenance.fingerprint)
            past.different = past.different or snapshot(result)
            past.trend.insert(0, trend_point(result))
        elif position == TREND_RUNS - 1 and result.past and not past.different:
            past.different = result.past.different
    return past


def claim(history: Path, loaded: LoadedSpec) -> Path:
    """The spec's folder in the history. Two specs that shared one would be compared with each other."""
    folder = history / folder_name(loaded.name)
    folder.mkdir(parents=True, exist_ok=True)
    if loaded.path is None:
        return folder
    own = Path(os.path.relpath(loaded.path.resolve(), folder.resolve())).as_posix()
    with locked(folder):
        marker = folder / _OWNER
        owner = marker.read_text("utf-8") if marker.exists() else None
        if owner not in (None, own) and _still_named(folder / str(owner), folder.name):
            raise InputError(
                f"'{loaded.path}' and '{os.path.normpath(folder / str(owner))}' are both named '{loaded.name}', and "
                "would share one history. Set 'name' in one of them."
            )
        if owner != own:
            replace_file(marker, own.encode())
    return folder


def _still_named(spec: Path, name: str) -> bool:
    """A spec that was moved or renamed hands its history on."""
    try:
        return folder_name(load_spec(spec).name).casefold() == name.casefold()
    except InputError:
        return spec.exists()


def add_run(folder: Path, time: datetime, files: dict[str, bytes]) -> Path:
    """One rename makes the run appear, so it is there whole or not at all."""
    stamp = time.strftime("%Y-%m-%dT%H%M%SZ")
    with staged(folder, files) as stage, locked(folder):
        names = (stamp if number == 1 else f"{stamp}-{number}" for number in count(1))
        return stage.rename(next(folder / name for name in names if not (folder / name).exists()))
