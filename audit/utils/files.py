"""Write files so that a crash, a full disk or a second run leaves nothing half done."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from audit.errors import OutputError

LOCK_FILE = ".audit-lock"
_ABANDONED_SECONDS = 86_400


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure to write into an OutputError that names the folder."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write to '{folder}': {error.strerror or error}.") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes and threads from locking a folder, waiting first for any that has it locked.

    The lock is an empty hidden file, which may stay behind; the system releases it when its holder dies. Where it
    cannot be taken, the work goes on without it: some network file systems cannot lock, and in a folder that cannot
    be written the write that follows says so.
    """
    from filelock import FileLock

    folder.stat()  # filelock would create a folder that is missing
    # Every user who shares the folder must be able to open the file for writing, whatever its creator's umask.
    # filelock's fallback is a marker file, which a crash on another machine would leave locked for good.
    lock = FileLock(folder / LOCK_FILE, mode=0o666, fallback_to_soft=False)
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(lock)
        yield


@contextmanager
def staged(folder: Path, files: dict[str, bytes]) -> Iterator[Path]:
    """Write files safely to disk in a hidden folder, from which the caller renames them into place."""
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
    """Write a file atomically: a reader sees the old content or the new."""
    with staged(path.parent, {path.name: content}) as stage:
        (stage / path.name).replace(path)
