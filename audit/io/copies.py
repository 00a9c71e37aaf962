"""Find the files that hold the same rows as an earlier file of their source."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from audit import limits
from audit.io.formats import stem
from audit.io.headers import Contents
from audit.io.numbers import parse_numbers
from audit.io.pieces import Origin, Placement, ProfiledPiece, Reader, group_by_origin
from audit.io.text import categories
from audit.stats.arrays import Array, splitmix64

_BASE = 0x9E3779B97F4A7C15
_LEAST_CHANGES = limits.NAMED_ROWS - 1  # from one row to the next. Files with fewer may agree by chance.


@dataclass(frozen=True)
class _RowHash:
    """A polynomial hash of rows in their order, so that the hashes of a file's pieces combine into that of the file."""

    value: int
    rows: int
    changes: int  # how many rows differ from the row before

    def followed_by(self, other: "_RowHash") -> "_RowHash":
        value = (self.value * pow(_BASE, other.rows, 2**64) + other.value) % 2**64
        return _RowHash(value, self.rows + other.rows, self.changes + other.changes)


def find_copies(pieces: Sequence[ProfiledPiece], reader: Reader) -> dict[Origin, Origin]:
    """Map each file that is a copy to its original. Only files that look alike are compared."""
    candidates = _lookalikes(group_by_origin(pieces))
    hashes = iter(reader.map(_hash_rows, [piece for file in candidates.values() for piece in file]))
    originals: dict[int, Origin] = {}
    copies = {}
    for origin, file in candidates.items():
        file_hash = reduce(_RowHash.followed_by, [next(hashes) for _ in file])
        original = originals.setdefault(file_hash.value, origin)
        if original != origin and file_hash.changes >= _LEAST_CHANGES:
            copies[origin] = original
    return copies


def _lookalikes(files: dict[Origin, list[ProfiledPiece]]) -> dict[Origin, list[ProfiledPiece]]:
    """Keep the files that share a signature with another."""
    signatures = {origin: _signatures(file) for origin, file in files.items()}
    times_seen = Counter(signature for of_file in signatures.values() for signature in of_file)
    return {
        origin: file
        for origin, file in files.items()
        if any(times_seen[signature] > 1 for signature in signatures[origin])
    }


def _signatures(file: list[ProfiledPiece]) -> list[Hashable]:
    """List cheap signs of a copy: the same number of rows, and the same bytes, name or first values."""
    first, rows = file[0], sum(piece.rows for piece in file)
    signs: list[Hashable] = [first.origin.sha256, stem(first.origin.name)]
    if first.separator is not None:
        signs.append(tuple(profile.number_texts | profile.words for profile in first.profiles.values()))
    return [(rows, tuple(first.placement.constants.items()), sign) for sign in signs]


def _hash_rows(placement: Placement, contents: Contents) -> _RowHash:
    """Hash the rows of a piece. A value hashes alike in every format."""
    table = placement.apply(contents).table
    cells: dict[str, Array | pd.Categorical] = {}
    for name in sorted(table.column_names):
        numbers, stray = parse_numbers(table[name], ".")
        cells[name] = numbers if stray is None else categories(table[name])
    hashes = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy()
    powers = np.uint64(_BASE) ** np.arange(len(hashes), dtype=np.uint64)
    return _RowHash(int(splitmix64(hashes) @ powers[::-1]), len(table), int(np.count_nonzero(np.diff(hashes))))
