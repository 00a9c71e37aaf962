"""A table in partitions: the only thing that differs between one machine and a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from audit.core.columns import Column, Columns

Rows_co = TypeVar("Rows_co", covariant=True)
Other = TypeVar("Other")
Output = TypeVar("Output")
Table = TypeVar("Table", bound=Columns)


class Partitioned(ABC, Generic[Rows_co]):
    """The four operations that a pass over the rows may use."""

    in_memory: ClassVar[bool]

    @abstractmethod
    def map(self, step: Callable[[Rows_co], Output]) -> "Partitioned[Output]":
        """Apply a step to each partition."""

    @abstractmethod
    def sum(self, aggregate: Callable[[Rows_co], Output]) -> Output:
        """Aggregate each partition, and combine the answers with `stats.tally.add`."""

    @abstractmethod
    def shuffle(self, key: str, *, reused: bool = False) -> "Partitioned[Rows_co]":
        """Arrange `Columns` so that rows which agree in the field `key` share a partition.

        With `reused`, the arrangement is kept for several passes.
        """

    @abstractmethod
    def join(
        self, other: "Partitioned[Other]", key: str, combine: Callable[[Rows_co, Other], Output]
    ) -> "Partitioned[Output]":
        """Combine each partition with the rows of another table that have its values in the field `key`."""


@dataclass(frozen=True)
class LocalFrame(Partitioned[Rows_co]):
    """One partition, in memory."""

    rows: Rows_co
    in_memory = True

    def map(self, step: Callable[[Rows_co], Output]) -> Partitioned[Output]:
        return LocalFrame(step(self.rows))

    def sum(self, aggregate: Callable[[Rows_co], Output]) -> Output:
        return aggregate(self.rows)

    def shuffle(self, key: str, *, reused: bool = False) -> Partitioned[Rows_co]:
        return self

    def join(
        self, other: Partitioned[Other], key: str, combine: Callable[[Rows_co, Other], Output]
    ) -> Partitioned[Output]:
        return other.map(lambda other_rows: combine(self.rows, other_rows))


def concatenate(tables: Sequence[Table]) -> Table:
    """Stack tables that have the same columns."""
    if len(tables) == 1:
        return tables[0]
    pieces_by_column = zip(*(table.columns() for table in tables), strict=True)
    return tables[0].map_columns(lambda _: _stacked(next(pieces_by_column)))


def _stacked(pieces: Sequence[Column]) -> Column:
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate([np.asarray(piece) for piece in pieces])
    text = pd.concat([pd.Series(piece).astype("str") for piece in pieces])
    return pd.Categorical(text) if isinstance(pieces[0], pd.Categorical) else text.array
