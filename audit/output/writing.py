"""Writing files so that a crash, a full disk or a second run leaves nothing half done."""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from audit.errors import OutputError
from audit.output.formats import REPORTS, RESULT

_MARKS = (b"prediction-audit", b"rule,subject,row")
_ABANDONED_SECONDS = 86_400


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write to '{folder}': {error.strerror or error}.") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def staged(folder: Path, files: dict[str, bytes]) -> Iterator[Path]:
    """A hidden folder that holds the files, safely on disk."""
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob(".unfinished-*"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(old)
    stage = folder / f".unfinished-{uuid.uuid4().hex}"
    stage.mkdir()
    try:
        for name, content in files.items():
            with (stage / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def replace_file(path: Path, content: bytes) -> None:
    with staged(path.parent, {path.name: content}) as stage:
        (stage / path.name).replace(path)


def replace_reports(folder: Path, files: dict[str, bytes], result_json: bytes) -> None:
    """Old reports go first and the result comes last, so that a report never stands beside another run's result."""
    with staged(folder, files) as stage, locked(folder):
        stored = folder / RESULT
        if not stored.is_file() or stored.read_bytes() != result_json:
            ours = stored.is_file() and stored.read_bytes().startswith(b'{"format":')
            stale = [name for name in REPORTS if (folder / name).is_file() and _is_ours(folder / name, ours)]
            for name in [RESULT, *stale] if ours else stale:
                (folder / name).unlink()
        for name in sorted(files, key=lambda name: name == RESULT):
            (stage / name).replace(folder / name)


def _is_ours(path: Path, beside_our_result: bool) -> bool:
    if beside_our_result and path.stem == "report":
        return True
    content = path.read_bytes()
    return any(mark in (content if path.suffix == ".pdf" else content[:400]) for mark in _MARKS)
