"""From a path, glob, folder or URL to its files."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

from audit.errors import InputError, nearest
from audit.io import remote
from audit.io.lakes import DeltaFolder, find_lake
from audit.spec.values import public_name
from audit.utils.wording import natural_order


@dataclass(frozen=True)
class File:
    path: str = field(repr=False)
    name: str
    size: int
    partition: dict[str, str]  # from folders such as year=2026
    filesystem: Any = field(default=None, repr=False)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        opener = self.filesystem.open if self.filesystem else open
        with explained(self.name), opener(self.path, "rb") as stream:
            yield stream

    def version(self) -> Any:
        """Changes when the file does."""
        with explained(self.name):
            if self.filesystem:
                self.filesystem.invalidate_cache()
                facts = self.filesystem.info(self.path)  # over HTTP, `ukey` would hash only the URL
                return [facts.get(key) for key in ("size", "ETag", "Last-Modified")]
            status = Path(self.path).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns

    def check_unchanged(self, version: Any) -> None:
        if self.version() != version:
            raise InputError(f"'{self.name}' changed while it was being read. Run again once it is complete.")

    def check_whole(self, size: int) -> None:
        if size < self.size:
            raise InputError(f"Only {size:,} of the {self.size:,} bytes of '{self.name}' arrived. Run again.")

    def read(self) -> bytes:
        """One read serves the hash and the parser, so the hash is always that of the rows audited."""
        with explained(self.name):
            if self.filesystem:
                content = bytes(self.filesystem.cat_file(self.path))
                self.check_whole(len(content))
                return content
            version, content = self.version(), Path(self.path).read_bytes()
        self.check_unchanged(version)
        return content


@contextmanager
def explained(name: str) -> Iterator[None]:
    """The errors of remote stores quote the URL, signature included, so only their kind is passed on."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        status = getattr(error, "status", None) or getattr(error.__cause__, "status", None)
        cause = f"HTTP status {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        raise InputError(f"Cannot read '{name}': {cause}. Check its address and your access to it.") from None


def find_files(source: str, folder: Path) -> list[File] | DeltaFolder:
    """In their natural order, which matters to predictions that are joined by position."""
    with explained(public_name(source)):
        filesystem = remote.filesystem(source) if "://" in source else None
        root, sizes = remote.listing(source, filesystem) if filesystem else _listing(source, folder)
        if root in sizes:
            return [File(root, public_name(source), sizes[root], {}, filesystem)]
        if lake := find_lake(source, root, sizes, filesystem):
            return lake
    relative = {path: path.removeprefix(root) for path in sorted(sizes, key=natural_order) if sizes[path]}
    files = [
        File(path, PurePosixPath(path).name, sizes[path], _partition(below), filesystem)
        for path, below in relative.items()
        if _is_data(below)
    ]
    if not files:
        raise InputError(f"No data file matches '{public_name(source)}'. Paths are relative to the spec.")
    return files


def _is_data(relative: str) -> bool:
    """Leaves out markers such as _SUCCESS, checksums and Excel's lock files."""
    return not any(step.startswith((".", "_", "~$")) and "=" not in step for step in relative.split("/") if step)


def _partition(relative: str) -> dict[str, str]:
    pairs = (step.split("=", 1) for step in PurePosixPath(relative).parent.parts if "=" in step)
    return {unquote(key): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}


def _listing(source: str, folder: Path) -> tuple[str, dict[str, int]]:
    """The file, the folder, or the last folder before a glob's first wildcard; and the size of each file found."""
    root, pattern = (folder / Path(source).expanduser()).absolute(), "*"
    if root.is_file():
        return root.as_posix(), {root.as_posix(): root.stat().st_size}
    if not root.is_dir() and glob.has_magic(source):
        steps = Path(source).expanduser().parts
        first = next(index for index, step in enumerate(steps) if glob.has_magic(step))
        root, pattern = folder.joinpath(*steps[:first]).absolute(), "/".join(steps[first:])
    elif not root.is_dir():
        beside = [each.name for each in root.parent.iterdir()] if root.parent.is_dir() else []
        hint = nearest(root.name, beside) if beside else ""
        raise InputError(f"There is no file '{source}'. Paths are relative to the spec. {hint}".strip())
    found = [path for match in root.glob(pattern) for path in (match.rglob("*") if match.is_dir() else [match])]
    return root.as_posix(), {path.as_posix(): path.stat().st_size for path in found if path.is_file()}
