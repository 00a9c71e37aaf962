"""The history folder: `<history>/<name>/<UTC time>/`, one folder of plain files for each run."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path

from audit.errors import InputError
from audit.history.changes import snapshot, trend_point
from audit.result.change import Past, Snapshot, TrendPoint
from audit.result.record import RESULT_FILE, Result
from audit.spec.loading import LoadedSpec, load_spec
from audit.utils.files import locked, replace_file, staged

TREND_RUNS = 36
_RUN = re.compile(r"(?P<time>\d{4}-\d\d-\d\dT\d{6}Z)(?:-(?P<number>\d+))?")  # numbered from a second's second run
_OWNER = ".spec"  # the file that holds the path of the spec whose history this is


def folder_name(name: str) -> str:
    """Make an audit's name safe as the name of a folder."""
    return re.sub(r"[^\w.-]+", "-", name).strip(".-") or "audit"


def runs(folder: Path) -> list[Path]:
    """List the runs' folders in one audit's history, latest first."""
    order = {}
    for run in folder.glob("*T*Z*"):
        if match := _RUN.fullmatch(run.name):
            order[run] = match["time"], int(match["number"]) if match["number"] else 1
    return sorted(order, key=lambda run: order[run], reverse=True)


def read_runs(folder: Path) -> Iterator[tuple[Path, Result | None]]:
    """Read the runs' results, latest first and only as far as the caller goes. A damaged result is None."""
    for run in runs(folder):
        try:
            yield run, Result.read(run / RESULT_FILE)
        except InputError:
            yield run, None


def read_past(folder: Path, fingerprint: str) -> Past:
    """Read what an audit of the rows with this fingerprint needs of the runs before it.

    Each result carries the trend and the latest run on other data, but a run may be missing from its successor's. So
    the latest runs are read one by one, and only the oldest of them is asked for what lies further back.
    """
    previous: Snapshot | None = None
    different: Snapshot | None = None
    trend: list[TrendPoint] = []
    damaged = []
    seen = {fingerprint}
    for position, (run, result) in enumerate(read_runs(folder)):
        if position >= TREND_RUNS and previous:
            break
        if result is None:
            damaged.append(run.name)
            continue
        previous = previous or snapshot(result)
        if result.provenance.fingerprint not in seen and result.rows.evaluated:
            seen.add(result.provenance.fingerprint)
            different = different or snapshot(result)
            trend.insert(0, trend_point(result))
        elif position == TREND_RUNS - 1 and result.past and not different:
            different = result.past.different
    return Past(previous=previous, different=different, trend=trend, damaged=damaged)


def claim(history: Path, loaded: LoadedSpec) -> Path:
    """Make the spec's folder in the history, unless it is another's: the two would be compared with each other."""
    folder = history / folder_name(loaded.name)
    folder.mkdir(parents=True, exist_ok=True)
    if loaded.path is None:
        return folder
    own = Path(os.path.relpath(loaded.path.resolve(), folder.resolve())).as_posix()
    with locked(folder):
        marker = folder / _OWNER
        owner = marker.read_text("utf-8") if marker.exists() else None
        if owner is not None and owner != own and _still_named(folder / owner, folder.name):
            raise InputError(
                f"'{loaded.path}' and '{os.path.normpath(folder / owner)}' are both named '{loaded.name}', and "
                "would share one history. Set 'name' in one of them."
            )
        if owner != own:
            replace_file(marker, own.encode())
    return folder


def _still_named(spec: Path, name: str) -> bool:
    """Tell whether a spec is still there under this name. One that was moved or renamed hands its history on."""
    try:
        return folder_name(load_spec(spec).name).casefold() == name.casefold()
    except InputError:
        return spec.exists()


def add_run(folder: Path, time: datetime, files: dict[str, bytes]) -> Path:
    """Store a run's files in a new folder. One rename makes it appear, so it is there whole or not at all."""
    stamp = time.strftime("%Y-%m-%dT%H%M%SZ")
    with staged(folder, files) as stage, locked(folder):
        names = (stamp if number == 1 else f"{stamp}-{number}" for number in count(1))
        return stage.rename(next(folder / name for name in names if not (folder / name).exists()))
