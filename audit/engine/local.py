"""A table in partitions: the only thing that differs between one machine and a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol


class Partitioned(Protocol):
    @property
    def in_memory(self) -> bool: ...

    def map(self, step: Callable[[Any], Any]) -> "Partitioned":
        """Applies a step to each partition."""

    def sum(self, tally: Callable[[Any], Any]) -> Any:
        """Tallies each partition and adds the tallies up."""

    def by_key(self, key: str, *, reused: bool = False) -> "Partitioned":
        """The same data frames, arranged so that rows with one key share a partition. `reused`: by several sums."""

    def beside(self, other: "Partitioned", key: str, join: Callable[[Any, Any], Any]) -> "Partitioned":
        """Joins each partition with the rows of another table that have its keys."""


@dataclass(frozen=True)
class LocalFrame:
    """One partition, in memory."""

    rows: Any
    in_memory = True

    def map(self, step: Callable[[Any], Any]) -> Partitioned:
        return LocalFrame(step(self.rows))

    def sum(self, tally: Callable[[Any], Any]) -> Any:
        return tally(self.rows)

    def by_key(self, key: str, *, reused: bool = False) -> Partitioned:
        return self

    def beside(self, other: Partitioned, key: str, join: Callable[[Any, Any], Any]) -> Partitioned:
        return other.map(lambda theirs: join(self.rows, theirs))
