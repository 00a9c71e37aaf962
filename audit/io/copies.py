"""Files that hold the same rows as an earlier file of their source."""

from collections import Counter
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from audit import limits
from audit.io.formats import stem
from audit.io.headers import Contents
from audit.io.numbers import parse_numbers
from audit.io.pieces import Piece, Placement, Reader
from audit.io.text import categories
from audit.result.provenance import Input
from audit.stats.arrays import splitmix64

_BASE = 0x9E3779B97F4A7C15
_LEAST_CHANGES = limits.NAMED_ROWS - 1  # from one row to the next. Files with fewer may agree by chance.


def without_copies(pieces: list[Piece], reader: Reader) -> list[Piece]:
    """Marks each copy in its `Input`, and returns the other pieces. Only files that look alike are compared."""
    files = [list(own) for _, own in groupby(pieces, lambda piece: id(piece.input))]
    looks = [_looks(file[0]) for file in files]
    times_seen = Counter(look for own in looks for look in own)
    alike = [file for file, own in zip(files, looks, strict=True) if any(times_seen[look] > 1 for look in own)]
    found = iter(reader.map(_digest, [piece for file in alike for piece in file]))
    originals: dict[int, Input] = {}
    for file in alike:
        described, digest, changes = file[0].input, 0, 0
        for piece in file:
            own_digest, own_changes = next(found)
            digest = (digest * pow(_BASE, piece.rows, 2**64) + own_digest) % 2**64
            changes += own_changes
        original = originals.setdefault(digest, described)
        if original is not described and changes >= _LEAST_CHANGES:
            described.copy_of, described.skipped, described.rows = original.name, described.skipped + described.rows, 0
    return [piece for piece in pieces if not piece.input.copy_of]


def _looks(piece: Piece) -> list[Any]:
    """A copy has the same number of rows, and the same bytes, name or first values."""
    values = tuple(frozenset(profile.number_texts | profile.words) for profile in piece.profiles.values())
    marks = [piece.input.sha256, stem(piece.input.name), *([values] if piece.separator is not None else [])]
    return [(piece.input.rows, tuple(piece.place.constants.items()), mark) for mark in marks]


def _digest(place: Placement, contents: Contents) -> tuple[int, int]:
    """A polynomial hash of the rows in their order, and how many differ from the row before.

    A value hashes alike in every format, and the hashes of a file's pieces combine into that of the whole.
    """
    table, cells = place.rows(contents).table, {}
    for name in sorted(table.column_names):
        numbers, stray = parse_numbers(table[name], ".")
        cells[name] = numbers if stray is None else categories(table[name])
    hashes = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy()
    powers = np.uint64(_BASE) ** np.arange(len(hashes), dtype=np.uint64)
    return int(splitmix64(hashes) @ powers[::-1]), int(np.count_nonzero(np.diff(hashes)))
