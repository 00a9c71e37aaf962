"""Refusing files that will not fit, before reading them."""

import pyarrow as pa
import pyarrow.parquet as pq

from audit import limits
from audit.data.formats import PARQUET, suffix
from audit.data.locations import File
from audit.errors import InputError

_WORKING_BYTES_A_CELL = 12
_WORKING_BYTES_A_ROW = 100
_WORKING_BYTES_A_BYTE = 5  # of a file that does not say how many rows it holds


def refuse_beyond_memory(files: list[File], name: str) -> None:
    needed, available = sum(map(_memory_needed, files)), limits.memory()
    if needed > available:
        raise InputError(
            f"'{name}' would need about {needed / 2**30:.1f} GB of memory, and there is {available / 2**30:.1f} GB. "
            "Run with --cluster local, which reads Parquet and plain CSV piece by piece."
        )


def _memory_needed(file: File) -> int:
    if suffix(file.name) not in PARQUET or file.filesystem:
        return file.size * _WORKING_BYTES_A_BYTE
    with file.open() as stream:
        try:
            shape = pq.read_metadata(stream)
        except (pa.ArrowException, OSError):  # reading it will say what is wrong
            return 0
    return file.size + int(shape.num_rows * (shape.num_columns * _WORKING_BYTES_A_CELL + _WORKING_BYTES_A_ROW))
