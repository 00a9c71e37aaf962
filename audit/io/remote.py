"""Reach files behind https:// and s3://."""

import glob
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, Literal, Protocol, TypedDict, overload

from audit.errors import InputError, require_extra

if TYPE_CHECKING:
    from aiohttp import ClientRequest, ClientResponse, ClientSession

_SILENT_SECONDS = 120  # a download may take any time, so long as it flows
_RETRY_SECONDS = (1, 2, 4, 8)
_BUSY = (429, 500, 502, 503, 504)
_UNKNOWN_SIZE = 0  # a size serves as a lower bound, which this one never breaks


class FileInfo(TypedDict):
    """What a store tells of an object. It may tell more, such as an ETag."""

    type: str
    size: int | None


class FileSystem(Protocol):
    """The part of fsspec's interface that is used here. fsspec has no type stubs."""

    def open(self, path: str, mode: Literal["rb"]) -> IO[bytes]: ...
    def cat_file(self, path: str) -> bytes: ...
    def info(self, path: str) -> FileInfo: ...
    def find(self, path: str, *, detail: Literal[True]) -> dict[str, FileInfo]: ...
    @overload
    def glob(self, path: str) -> list[str]: ...
    @overload
    def glob(self, path: str, *, detail: Literal[True]) -> dict[str, FileInfo]: ...
    def invalidate_cache(self) -> None: ...


def open_filesystem(url: str) -> FileSystem:
    """Open the store that a URL points into."""
    scheme = url.split("://")[0]
    if scheme not in ("http", "https", "s3"):
        raise InputError(
            "A source's URL starts with https://, http:// or s3://. For a database, write "
            "{sql: SELECT ..., url_env: NAME} and put the connection URL in that environment variable."
        )
    for module in ("s3fs" if scheme == "s3" else "aiohttp", "fsspec"):
        require_extra(module, "remote", f"Reading from {scheme}://")
    import fsspec

    # A signed URL keeps its escapes.
    options = {"use_listings_cache": False} if scheme == "s3" else {"encoded": "%" in url, "get_client": _session}
    store: FileSystem = fsspec.filesystem(scheme, **options)
    return store


async def _session(**options: Any) -> "ClientSession":
    import aiohttp

    timeout = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=_SILENT_SECONDS)
    return aiohttp.ClientSession(
        timeout=timeout, requote_redirect_url=False, middlewares=[_retry], trust_env=True, **options
    )


async def _retry(
    request: "ClientRequest", send: Callable[["ClientRequest"], Awaitable["ClientResponse"]]
) -> "ClientResponse":
    import asyncio  # here, since every run imports this module

    response = await send(request)
    for seconds in _RETRY_SECONDS:
        if response.status in _BUSY:
            response.release()
            await asyncio.sleep(seconds)
            response = await send(request)
    return response


def list_objects(url: str, store: FileSystem) -> tuple[str, dict[str, int]]:
    """Return the root of a URL, and the size of each object that it names.

    The root is the object, the folder, or the last folder before a glob's first wildcard.
    """
    if not url.startswith("s3://"):
        size = store.info(url)["size"]
        return url, {url: _UNKNOWN_SIZE if size is None else size}
    path = url.removeprefix("s3://").rstrip("/")
    with suppress(OSError):  # this needs no right to list. An empty object may only mark a folder.
        if size := store.info(path)["size"]:
            return path, {path: size}
    found: dict[str, FileInfo] = {}
    matches = store.glob(path, detail=True) if glob.has_magic(path) else {path: FileInfo(type="directory", size=None)}
    for match, info in matches.items():
        found |= store.find(f"{match}/", detail=True) if info["type"] == "directory" else {match: info}
    root = re.split(r"/[^/]*[*?\[]", path)[0]
    return root, {key: info["size"] for key, info in found.items() if info["size"]}
