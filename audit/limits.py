"""Limits on input, set well above real use. docs/data.md states them."""

import os
import sys
from pathlib import Path

SPEC_BYTES = 500_000
SPEC_DEPTH = 20
SPEC_VALUES = 100_000
COLUMNS = 25_000
CLASSES = 1_000
SEGMENT_VALUES = 5_000
LOGO_BYTES = 200_000
UNPACKED_RATIO = 200  # ordinary tables pack about tenfold
UNPACKED_ALWAYS_ALLOWED = 256 * 2**20
SPARSE_CELLS = 5_000_000  # a larger sheet or JSON table needs a value in one cell of SPARSE_RATIO
SPARSE_RATIO = 100
NAMED_ROWS = 10  # a report neither names a category with fewer rows, nor gives a figure for a group of fewer


def memory() -> float:
    """Find the bytes that this process may use: the machine's, its container's or its own cap, whichever is least."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    caps = [
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        *(resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)),
    ]
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (cap := container.read_text().strip()).isdigit():
        caps.append(int(cap))
    return min(cap for cap in caps if cap > 0)
