"""Partitions on a Dask cluster. Only aggregates and the planning sample come back to the client."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, cast

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, get_client

from audit.core.columns import Column, Columns
from audit.engine.local import Other, Output, Partitioned, Rows_co
from audit.errors import InputError
from audit.stats.tally import add

Delayed = Any  # a task of Dask's, which has no type stubs
Step = Callable[..., object]
CURRENT = "current"  # the caller's own client if there is one, else a local cluster
_FAN_IN = 4
_SETTINGS = {"dataframe.convert-string": False, "distributed.admin.large-graph-warning-threshold": "1GB"}
_QUIET = {"distributed.logging.distributed": "critical", "logging.distributed": "critical"}


@contextmanager
def connected(address: str) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        stack.enter_context(warnings.catch_warnings(action="ignore", category=UserWarning))
        yield _client(address, stack)


def _client(address: str, stack: ExitStack) -> Client:
    if address == CURRENT:
        try:
            return get_client()
        except ValueError:
            address = "local"
    if address == "local":
        stack.enter_context(dask.config.set(_QUIET))
        # Whoever can reach a scheduler can run code on it, so even on loopback it asks for a certificate.
        local = LocalCluster(
            n_workers=CPU_COUNT, threads_per_worker=1, host="127.0.0.1", security=True, silence_logs=logging.CRITICAL,
            dashboard_address=None, worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        )  # fmt: skip
        return stack.enter_context(Client(stack.enter_context(local)))
    try:
        return stack.enter_context(Client(address, timeout=10))
    except (OSError, ValueError):
        raise InputError(
            "--cluster: no Dask scheduler answers there. Give 'local', or an address such as tcp://host:8786."
        ) from None


class Call:
    """Like `functools.partial`, but Dask passes it along without looking inside or making the call."""

    def __init__(self, function: Step, *arguments: object) -> None:
        self.function, self.arguments = function, arguments

    def __call__(self, *more: object) -> object:
        return self.function(*self.arguments, *more)


def opaque(value: object) -> Delayed:
    """Wrap a value as a task, which Dask does not search for other tasks."""
    return dask.delayed(value, traverse=False)


@dataclass(frozen=True)
class DaskFrame(Partitioned[Rows_co]):
    """Pieces are read again on every pass, so memory holds only the ones in hand. Shuffled rows spill to disk."""

    client: Client
    pieces: list[Delayed]  # partitions, or calls that read one
    steps: tuple[Step, ...] = ()
    key: str | None = None  # the field by which the rows are already shuffled
    in_memory = False

    def map(self, step: Callable[[Rows_co], Output]) -> "DaskFrame[Output]":
        return DaskFrame(self.client, self.pieces, (*self.steps, step), self.key)

    def collect(self) -> list[Rows_co]:
        """Compute the partitions, and bring them to the client."""
        return list(self.client.compute(self._tasks(), sync=True))

    def sum(self, aggregate: Callable[[Rows_co], Output]) -> Output:
        level = self.map(aggregate)._tasks()
        while len(level) > 1:
            starts = range(0, len(level), _FAN_IN)
            level = [dask.delayed(_add_all)(*level[start : start + _FAN_IN]) for start in starts]
        return cast(Output, self.client.compute(level[0], sync=True))

    def shuffle(self, key: str, *, reused: bool = False, partitions: int = 0) -> "DaskFrame[Rows_co]":
        partitions = partitions or len(self.pieces)
        if partitions == len(self.pieces) and (self.key == key or partitions == 1):
            return self
        tables = cast("DaskFrame[Columns]", self)
        (empty,) = replace(tables, pieces=self.pieces[:1]).map(_without_rows).collect()
        key_position = [column is getattr(empty, key) for column in empty.columns()].index(True)
        shuffled = dd.from_delayed(tables.map(_to_frame)._tasks(), meta=_to_frame(empty), verify_meta=False)
        shuffled = shuffled.shuffle(str(key_position), npartitions=partitions, ignore_index=True)
        if reused:
            shuffled = self.client.persist(shuffled)
        return DaskFrame(self.client, list(shuffled.to_delayed()), (partial(_from_frame, like=empty),), key)

    def join(
        self, other: Partitioned[Other], key: str, combine: Callable[[Rows_co, Other], Output]
    ) -> "DaskFrame[Output]":
        assert isinstance(other, DaskFrame)
        partitions = max(len(self.pieces), len(other.pieces))
        ours = self.shuffle(key, partitions=partitions)._tasks()
        theirs = other.shuffle(key, partitions=partitions)._tasks()
        shared = opaque(Call(combine))
        joined = [dask.delayed(_apply)(shared, *pair) for pair in zip(ours, theirs, strict=True)]
        return DaskFrame(self.client, list(self.client.persist(joined)), (), key)

    def _tasks(self) -> list[Delayed]:
        steps = opaque(Call(_run_steps, self.steps))
        return [dask.delayed(_apply)(steps, piece) for piece in self.pieces]


def _run_steps(steps: tuple[Step, ...], piece: object) -> object:
    """Reading and all steps are one task, so that nothing in between is stored or sent."""
    piece = piece() if isinstance(piece, Call) else piece
    for step in steps:
        piece = step(piece)
    return piece


def _apply(call: Call, *arguments: object) -> object:
    return call(*arguments)


def _add_all(*aggregates: Output) -> Output:
    return reduce(add, aggregates)


def _without_rows(table: Columns) -> Columns:
    return table.take(np.zeros(0, int))


def _to_frame(table: Columns) -> pd.DataFrame:
    """Lay the columns side by side, numbered, as Dask's shuffle needs them.

    Each partition has categories and float widths of its own, so they travel as text and as float64.
    """
    frame = pd.DataFrame(dict(enumerate(table.columns())), copy=False).rename(columns=str)
    common = {"category": "str", "float32": "float64"}
    return frame.astype({name: common[str(dtype)] for name, dtype in frame.dtypes.items() if str(dtype) in common})


def _from_frame(frame: pd.DataFrame, like: Columns) -> Columns:
    """Undo `_to_frame`, given a table with the same columns."""
    shuffled = (series for _, series in frame.items())

    def restore(original: Column) -> Column:
        series = next(shuffled)
        if isinstance(original, np.ndarray):
            return series.to_numpy()
        return pd.Categorical(series) if isinstance(original, pd.Categorical) else series.array

    return like.map_columns(restore)
