"""Sums for each distinct value, and the addition that merges the aggregates of two partitions."""

import operator
from copy import copy
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Self, TypeVar, cast

import numpy as np

from audit.stats.arrays import Array, Sums, bin_of

Aggregate = TypeVar("Aggregate")


@dataclass(frozen=True, eq=False)
class Tally:
    """`keys` ascend, and each column has one sum for each key.

    With a `grid`, a tally that outgrows it moves each key down to the grid point below. The column `moved` then marks
    the keys that hold more than one value.
    """

    keys: Array
    columns: Sums
    grid: Array | None = None

    @classmethod
    def of(cls, keys: Array, columns: Sums, grid: Array | None = None) -> Self:
        """Sum the columns for each distinct key."""
        if (keys[1:] < keys[:-1]).any():
            order = np.argsort(keys)
            keys, columns = keys[order], {name: column[order] for name, column in columns.items()}
        tally = cls._merged(keys, columns, grid)
        return tally._snapped(grid) if grid is not None and len(tally.keys) > len(grid) else tally

    @classmethod
    def _merged(cls, keys: Array, columns: Sums, grid: Array | None) -> Self:
        columns = {name: column.astype(float, copy=False) for name, column in columns.items()}
        new = keys[1:] != keys[:-1]
        if new.all():
            return cls(keys, columns, grid)
        starts = np.flatnonzero(np.r_[True, new])
        return cls(keys[starts], {name: np.add.reduceat(column, starts) for name, column in columns.items()}, grid)

    def _snapped(self, grid: Array) -> Self:
        keys = grid[np.maximum(bin_of(grid, self.keys) - 1, 0)]
        moved = self.columns.get("moved", 0.0) + (keys != self.keys)
        return self._merged(keys, {**self.columns, "moved": moved}, grid)

    def __add__(self, other: Self) -> Self:
        names = {*self.columns, *other.columns}
        columns = {
            name: np.concatenate([tally.columns.get(name, np.zeros(len(tally.keys))) for tally in (self, other)])
            for name in names
        }
        tally = self.of(np.concatenate([self.keys, other.keys]), columns, self.grid)
        return tally._snapped(self.grid) if "moved" in names and self.grid is not None else tally

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    @cached_property
    def ranks(self) -> Array:
        """The weight of negatives and of positives at each key."""
        return np.stack([self["negative"], self["positive"]])

    @property
    def is_weighted(self) -> bool:
        return "negative_rows" in self.columns

    @property
    def row_ranks(self) -> Array:
        """As `ranks`, but rows in place of weights."""
        return np.stack([self["negative_rows"], self["positive_rows"]]) if self.is_weighted else self.ranks

    @property
    def weight(self) -> Array:
        return self["weight"] if "weight" in self.columns else self["negative"] + self["positive"]

    def quantiles(self, shares: Array) -> Array:
        """Return the least keys at or below which these shares of the weight lie."""
        running = np.cumsum(self.weight)
        return np.asarray(self.keys.take(np.searchsorted(running, shares * running[-1]), mode="clip"))


@dataclass(frozen=True)
class Span:
    """The least and greatest of some values."""

    low: float = np.inf
    high: float = -np.inf

    @classmethod
    def of(cls, values: Array) -> Self:
        return cls(float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf)))

    def __add__(self, other: Self) -> Self:
        return type(self)(min(self.low, other.low), max(self.high, other.high))

    def __bool__(self) -> bool:
        return self.low <= self.high


def add(first: Aggregate, second: Aggregate) -> Aggregate:
    """Combine the aggregates of two partitions: dicts by key, plain dataclasses by field, and the rest with `+`."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, dict) and isinstance(second, dict):
        merged = copy(first)
        for key, value in second.items():
            merged[key] = add(first.get(key), value)
        return merged
    if is_dataclass(first) and not isinstance(first, type) and not hasattr(first, "__add__"):
        sums = {field.name: add(getattr(first, field.name), getattr(second, field.name)) for field in fields(first)}
        return replace(first, **sums)
    return cast(Aggregate, operator.add(first, second))


def scaled(aggregate: Aggregate, factor: float) -> Aggregate:
    """Multiply every sum in an aggregate by a factor. Whole counts stay whole."""
    if aggregate is None or factor == 1:
        return aggregate
    if isinstance(aggregate, dict):
        return cast(Aggregate, {key: scaled(value, factor) for key, value in aggregate.items()})
    if isinstance(aggregate, Tally):
        return cast(Aggregate, replace(aggregate, columns=scaled(aggregate.columns, factor)))
    if is_dataclass(aggregate) and not isinstance(aggregate, type):
        sums = {field.name: scaled(getattr(aggregate, field.name), factor) for field in fields(aggregate)}
        return replace(aggregate, **sums)
    product = operator.mul(aggregate, factor)
    return cast(Aggregate, round(product) if isinstance(aggregate, int) else product)
