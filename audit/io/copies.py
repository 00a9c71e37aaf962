"""Files that hold the same rows as an earlier file of their source."""

from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from audit import limits
from audit.io.formats import stem
from audit.io.headers import Contents
from audit.io.numbers import parse_numbers
from audit.io.pieces import Piece, Placement, Reader
from audit.io.text import categories


def without_copies(pieces: list[Piece], reader: Reader) -> list[Piece]:
    """Only files that look alike have their cells compared. Tiny files may agree by chance, and are kept."""
    first_pieces = {id(piece.input): piece for piece in reversed(pieces) if piece.input.rows >= limits.NAMED_ROWS}
    looks = {file: _looks(piece) for file, piece in first_pieces.items()}
    times_seen = Counter(look for own in looks.values() for look in own)
    alike = [piece for piece in pieces if any(times_seen[look] > 1 for look in looks.get(id(piece.input), ()))]
    digests: dict[int, int] = defaultdict(int)
    for piece, digest in zip(alike, reader.map(_digest, alike), strict=True):
        digests[id(piece.input)] = (digests[id(piece.input)] + digest) % 2**64
    originals = {digests[id(piece.input)]: piece.input for piece in reversed(alike)}
    for piece in alike:
        if (original := originals[digests[id(piece.input)]]) is not piece.input:
            piece.input.copy_of, piece.input.rows = original.name, 0
            piece.input.skipped += piece.rows
    return [piece for piece in pieces if not piece.input.copy_of]


def _looks(piece: Piece) -> list[Any]:
    """A copy has the same number of rows, and the same bytes, name or first values."""
    values = tuple(frozenset(profile.number_texts | profile.words) for profile in piece.profiles.values())
    marks = [piece.input.sha256, stem(piece.input.name), *([values] if piece.separator is not None else [])]
    return [(piece.input.rows, tuple(piece.place.constants.items()), mark) for mark in marks]


def _digest(place: Placement, contents: Contents) -> int:
    """A sum of the rows' hashes, in which a value counts alike in every format."""
    table, cells = place.rows(contents).table, {}
    for name in sorted(table.column_names):
        numbers, stray = parse_numbers(table[name], ".")
        cells[name] = numbers if stray is None else categories(table[name])
    return int(pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy().sum())
