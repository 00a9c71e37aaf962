"""From a path, glob, folder or URL to its files."""

import glob
import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

from audit.errors import InputError, nearest, require_extra
from audit.spec.values import public_name
from audit.wording import natural_order

_SCHEMES = ("http", "https", "s3")


@dataclass(frozen=True)
class File:
    path: str = field(repr=False)
    name: str
    size: int
    partition: dict[str, str]  # from folders such as year=2026
    filesystem: Any = field(default=None, repr=False)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with (
            _explained(self.name),
            self.filesystem.open(self.path) if self.filesystem else Path(self.path).open("rb") as f,
        ):
            yield f

    def version(self) -> Any:
        """Changes when the file does."""
        with _explained(self.name):
            if self.filesystem:
                self.filesystem.invalidate_cache()
                facts = self.filesystem.info(self.path)  # over HTTP, `ukey` would hash only the URL
                return [facts.get(key) for key in ("size", "ETag", "Last-Modified")]
            status = Path(self.path).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns

    def check_unchanged(self, version: Any) -> None:
        if self.version() != version:
            raise InputError(f"'{self.name}' changed while it was being read. Run again once it is complete.")

    def read(self) -> bytes:
        """One read serves the hash and the parser, so the hash is always that of the rows audited."""
        with _explained(self.name):
            if self.filesystem:
                return bytes(self.filesystem.cat_file(self.path))
            version, content = self.version(), Path(self.path).read_bytes()
        self.check_unchanged(version)
        return content

    def sha256(self) -> str:
        digest = hashlib.sha256()
        with self.open() as stream:
            while block := stream.read(2**24):
                digest.update(block)
        return digest.hexdigest()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """The errors of remote stores quote the URL, signature included, so only their kind is passed on."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        status = getattr(error, "status", None) or getattr(error.__cause__, "status", None)
        cause = f"HTTP status {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        raise InputError(f"Cannot read '{name}': {cause}. Check its address and your access to it.") from None


def find_files(source: str, folder: Path) -> list[File]:
    """In their natural order, which matters to predictions that are joined by position."""
    files = _remote_files(source) if "://" in source else _local_files(source, folder)
    if not files:
        raise InputError(f"No data file matches '{public_name(source)}'. Paths are relative to the spec.")
    return files


def _is_data(relative: str) -> bool:
    """Leaves out markers such as _SUCCESS, checksums and Excel's lock files."""
    return not any(step.startswith((".", "_", "~$")) and "=" not in step for step in relative.split("/") if step)


def _partition(relative: str) -> dict[str, str]:
    pairs = (step.split("=", 1) for step in PurePosixPath(relative).parent.parts if "=" in step)
    return {unquote(key): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}


def _local_files(source: str, folder: Path) -> list[File]:
    with _explained(public_name(source)):
        path = (folder / Path(source).expanduser()).absolute()
        if path.is_file():
            return [File(str(path), path.name, path.stat().st_size, {})]
        if path.is_dir():
            root, pattern = path, "**/*"
        elif glob.has_magic(source):
            steps = Path(source).expanduser().parts
            first = next(index for index, step in enumerate(steps) if glob.has_magic(step))
            root, pattern = folder.joinpath(*steps[:first]).absolute(), "/".join(steps[first:])
        else:
            beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
            hint = nearest(path.name, beside) if beside else ""
            raise InputError(f"There is no file '{source}'. Paths are relative to the spec. {hint}".strip())
        matches = [each for match in root.glob(pattern) for each in (match.rglob("*") if match.is_dir() else [match])]
        found = sorted({each.relative_to(root).as_posix() for each in matches if each.is_file()}, key=natural_order)
        return [
            File(str(root / each), Path(each).name, (root / each).stat().st_size, _partition(each))
            for each in found
            if _is_data(each)
        ]


def _remote_files(url: str) -> list[File]:
    scheme = url.split("://")[0]
    if scheme not in _SCHEMES:
        raise InputError(
            "A source's URL starts with https://, http:// or s3://. For a database, write "
            "{sql: SELECT ..., url_env: NAME} and put the connection URL in that environment variable."
        )
    require_extra("s3fs" if scheme == "s3" else "aiohttp", "remote", f"Reading from {scheme}://")
    require_extra("fsspec", "remote", f"Reading from {scheme}://")
    import fsspec

    with _explained(public_name(url)):
        if scheme != "s3":
            # `encoded` keeps a signed URL's escapes as they were signed.
            web = fsspec.filesystem(scheme, encoded="%" in url, client_kwargs={"trust_env": True})
            return [File(url, public_name(url), web.info(url)["size"] or 0, {}, web)]
        store = fsspec.filesystem(scheme, use_listings_cache=False)
        path = url.removeprefix("s3://")
        is_glob = glob.has_magic(path) and not store.isfile(path)
        root = re.split(r"[^/]*[*?\[]", path)[0] if is_glob else path
        found: dict[str, Any] = {}
        for match, facts in (store.glob(path, detail=True) if is_glob else {path: {"type": "directory"}}).items():
            found |= store.find(match, detail=True) if facts["type"] == "directory" else {match: facts}
        return [
            File(each, public_name(each), found[each]["size"], _partition(each[len(root) :]), store)
            for each in sorted(found, key=natural_order)
            if found[each]["type"] == "file" and _is_data(each[len(root) :])
        ]
