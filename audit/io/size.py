"""Refuse a table that is too large, before it is built."""

from audit import limits
from audit.errors import InputError

BYTES_PER_CELL, BYTES_PER_ROW = 12, 100  # of working memory


def refuse_too_wide(columns: int, name: str) -> None:
    """Refuse a table with more columns than the limit."""
    if columns > limits.COLUMNS:
        raise InputError(f"'{name}' has {columns:,} columns or more, and the limit is {limits.COLUMNS:,}.")


def refuse_beyond_memory(needed: float, name: str) -> None:
    """Refuse a source that needs more bytes of memory than this process may use."""
    if needed > (available := limits.memory()):
        raise InputError(
            f"'{name}' would need about {needed / 2**30:.1f} GB of memory, and there is {available / 2**30:.1f} GB. "
            "Run with --cluster local, which reads Parquet and plain CSV piece by piece."
        )


def refuse_mostly_empty(rows: int, columns: int, filled: int, name: str, advice: str) -> None:
    """Refuse a large table with few filled cells, whose empty ones would take up the memory."""
    if rows * columns > max(limits.SPARSE_CELLS, limits.SPARSE_RATIO * filled):
        raise InputError(
            f"'{name}' spreads {filled:,} values over {rows:,} rows and {columns:,} columns, which is past the limit "
            f"for a table that is mostly empty. {advice}"
        )
