"""Resolve a path, glob, folder or URL to its files."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote

from audit.errors import InputError, nearest
from audit.io import remote
from audit.io.lakes import DeltaFolder, find_lake
from audit.spec.values import public_name
from audit.utils.wording import natural_order


@dataclass(frozen=True)
class File:
    """A local or remote file. `name` is safe to show, whereas `path` may hold a signature."""

    path: str = field(repr=False)
    name: str
    size: int
    partition: dict[str, str]  # from folders such as year=2026
    filesystem: remote.FileSystem | None = field(default=None, repr=False)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file for reading bytes."""
        store = self.filesystem
        with (
            explaining_access_errors(self.name),
            store.open(self.path, "rb") if store else Path(self.path).open("rb") as stream,
        ):
            yield stream

    def version(self) -> object:
        """Return a value that changes when the file does."""
        with explaining_access_errors(self.name):
            if self.filesystem:
                self.filesystem.invalidate_cache()
                info = self.filesystem.info(self.path)  # over HTTP, `ukey` would hash only the URL
                return [info.get(key) for key in ("size", "ETag", "Last-Modified")]
            status = Path(self.path).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns

    def check_unchanged(self, version: object) -> None:
        """Refuse a file that has changed since `version` was taken."""
        if self.version() != version:
            raise InputError(f"'{self.name}' changed while it was being read. Run again once it is complete.")

    def check_complete(self, size: int) -> None:
        """Refuse a file of which fewer bytes arrived than were listed."""
        if size < self.size:
            raise InputError(f"Only {size:,} of the {self.size:,} bytes of '{self.name}' arrived. Run again.")

    def read(self) -> bytes:
        """Read the whole file. One read serves the hash and the parser, so the hash is that of the rows audited."""
        with explaining_access_errors(self.name):
            if self.filesystem:
                content = bytes(self.filesystem.cat_file(self.path))
                self.check_complete(len(content))
                return content
            version, content = self.version(), Path(self.path).read_bytes()
        self.check_unchanged(version)
        return content


@contextmanager
def explaining_access_errors(name: str) -> Iterator[None]:
    """Turn a failure to read into an InputError.

    The errors of remote stores quote the URL, signature included, so only their kind is passed on.
    """
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        status = getattr(error, "status", None) or getattr(error.__cause__, "status", None)
        cause = f"HTTP status {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        raise InputError(f"Cannot read '{name}': {cause}. Check its address and your access to it.") from None


def find_files(source: str, folder: Path) -> list[File] | DeltaFolder:
    """List the files of a source in their natural order, which matters to predictions that are joined by position."""
    with explaining_access_errors(public_name(source)):
        filesystem = remote.open_filesystem(source) if "://" in source else None
        root, sizes = remote.list_objects(source, filesystem) if filesystem else _list_files(source, folder)
        if root in sizes:
            return [File(root, public_name(source), sizes[root], {}, filesystem)]
        if lake := find_lake(source, root, sizes, filesystem):
            return lake
    relative = {path: path.removeprefix(root) for path in sorted(sizes, key=natural_order) if sizes[path]}
    files = [
        File(path, PurePosixPath(path).name, sizes[path], _partition_values(below), filesystem)
        for path, below in relative.items()
        if _is_data(below)
    ]
    if not files:
        raise InputError(f"No data file matches '{public_name(source)}'. Paths are relative to the spec.")
    return files


def _is_data(relative: str) -> bool:
    """Tell data from markers such as _SUCCESS, checksums and Excel's lock files."""
    return not any(step.startswith((".", "_", "~$")) and "=" not in step for step in relative.split("/") if step)


def _partition_values(relative: str) -> dict[str, str]:
    pairs = (step.split("=", 1) for step in PurePosixPath(relative).parent.parts if "=" in step)
    return {unquote(key): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}


def _list_files(source: str, folder: Path) -> tuple[str, dict[str, int]]:
    """Return the root of a local source, and the size of each file that it names.

    The root is the file, the folder, or the last folder before a glob's first wildcard.
    """
    root, pattern = (folder / Path(source).expanduser()).absolute(), "*"
    if root.is_file():
        return root.as_posix(), {root.as_posix(): root.stat().st_size}
    if not root.is_dir() and glob.has_magic(source):
        steps = Path(source).expanduser().parts
        first = next(index for index, step in enumerate(steps) if glob.has_magic(step))
        root, pattern = folder.joinpath(*steps[:first]).absolute(), "/".join(steps[first:])
    elif not root.is_dir():
        siblings = [path.name for path in root.parent.iterdir()] if root.parent.is_dir() else []
        hint = nearest(root.name, siblings) if siblings else ""
        raise InputError(f"There is no file '{source}'. Paths are relative to the spec. {hint}".strip())
    found = [path for match in root.glob(pattern) for path in (match.rglob("*") if match.is_dir() else [match])]
    return root.as_posix(), {path.as_posix(): path.stat().st_size for path in found if path.is_file()}
