"""Files behind https:// and s3://."""

import glob
import re
from contextlib import suppress
from typing import Any

from audit.errors import InputError, require_extra

_SILENT_SECONDS = 120  # a download may take any time, so long as it flows
_RETRY_SECONDS = (1, 2, 4, 8)
_BUSY = (429, 500, 502, 503, 504)


def filesystem(url: str) -> Any:
    scheme = url.split("://")[0]
    if scheme not in ("http", "https", "s3"):
        raise InputError(
            "A source's URL starts with https://, http:// or s3://. For a database, write "
            "{sql: SELECT ..., url_env: NAME} and put the connection URL in that environment variable."
        )
    for module in ("s3fs" if scheme == "s3" else "aiohttp", "fsspec"):
        require_extra(module, "remote", f"Reading from {scheme}://")
    import fsspec

    if scheme == "s3":
        return fsspec.filesystem(scheme, use_listings_cache=False)
    return fsspec.filesystem(scheme, encoded="%" in url, get_client=_session)  # a signed URL keeps its escapes


async def _session(**options: Any) -> Any:
    import aiohttp

    timeout = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=_SILENT_SECONDS)
    return aiohttp.ClientSession(
        timeout=timeout, requote_redirect_url=False, middlewares=[_retry], trust_env=True, **options
    )


async def _retry(request: Any, send: Any) -> Any:
    import asyncio  # here, since every run imports this module

    response = await send(request)
    for seconds in _RETRY_SECONDS:
        if response.status in _BUSY:
            response.release()
            await asyncio.sleep(seconds)
            response = await send(request)
    return response


def listing(url: str, store: Any) -> tuple[str, dict[str, int]]:
    """The object, the folder, or the last folder before a glob's first wildcard; and the size of each object found."""
    if not url.startswith("s3://"):
        return url, {url: store.info(url)["size"] or 0}
    path = url.removeprefix("s3://").rstrip("/")
    with suppress(OSError):  # this needs no right to list. An empty object may only mark a folder.
        if size := store.info(path)["size"]:
            return path, {path: size}
    found: dict[str, Any] = {}
    matches = store.glob(path, detail=True) if glob.has_magic(path) else {path: {"type": "directory"}}
    for match, facts in matches.items():
        found |= store.find(f"{match}/", detail=True) if facts["type"] == "directory" else {match: facts}
    return re.split(r"/[^/]*[*?\[]", path)[0], {key: facts["size"] for key, facts in found.items() if facts["size"]}
