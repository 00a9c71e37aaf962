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
    for old in folder.glob(".unfinished-" + "[0-9a-f]" * 32):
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
