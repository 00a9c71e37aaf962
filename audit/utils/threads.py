"""Work on several columns at once. numpy and Arrow release the interpreter's lock on long arrays."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_WORTHWHILE_ROWS = 50_000


def thread_map(work: Callable[[Item], Outcome], items: Iterable[Item], rows: int) -> list[Outcome]:
    """Apply a function to every item, in order; on threads if the columns have enough `rows` to gain from them."""
    if rows < _WORTHWHILE_ROWS:
        return list(map(work, items))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(work, items))


def run_all(jobs: Mapping[Item, Callable[[], Outcome]], rows: int) -> dict[Item, Outcome]:
    """Run jobs as `thread_map` does, and return each one's answer under its key."""
    return dict(zip(jobs, thread_map(lambda job: job(), jobs.values(), rows), strict=True))
