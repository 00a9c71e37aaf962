"""Partitions on a Dask cluster. Only tallies and the planning sample come back to the client."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, get_client

from audit.engine.local import Partitioned
from audit.errors import InputError
from audit.stats.tally import add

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

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __call__(self, *more: Any) -> Any:
        return self.function(*self.arguments, *more)


def _in_turn(steps: tuple[Callable[[Any], Any], ...], piece: Any) -> Any:
    """Reading and all steps are one task, so that nothing in between is stored or sent."""
    piece = piece() if isinstance(piece, Call) else piece
    for step in steps:
        piece = step(piece)
    return piece


def _apply(call: Call, *arguments: Any) -> Any:
    return call(*arguments)


def _add_all(*tallies: Any) -> Any:
    return reduce(add, tallies)


def _portable(rows: pd.DataFrame) -> pd.DataFrame:
    """Each partition has categories and widths of its own, so they travel as text and in full."""
    common = {"category": "str", "float32": "float64"}
    return rows.astype({name: common[str(kind)] for name, kind in rows.dtypes.items() if str(kind) in common})


def _empty(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.iloc[:0].copy()


def _renumbered(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reset_index(drop=True)


def opaque(value: Any) -> Any:
    return dask.delayed(value, traverse=False)


@dataclass(frozen=True)
class DaskFrame:
    """Pieces are read again on every pass, so memory holds only the ones in hand. Shuffled rows spill to disk."""

    client: Client
    pieces: list[Any]  # delayed partitions, or delayed calls that read one
    steps: tuple[Callable[[Any], Any], ...] = ()
    key: str | None = None
    in_memory = False

    def map(self, step: Callable[[Any], Any]) -> "DaskFrame":
        return replace(self, steps=(*self.steps, step))

    def _tasks(self) -> list[Any]:
        steps = opaque(Call(_in_turn, self.steps))
        return [dask.delayed(_apply)(steps, piece) for piece in self.pieces]

    def each(self, step: Callable[[Any], Any]) -> list[Any]:
        return list(self.client.compute(self.map(step)._tasks(), sync=True))

    def sum(self, tally: Callable[[Any], Any]) -> Any:
        level = self.map(tally)._tasks()
        while len(level) > 1:
            level = [dask.delayed(_add_all)(*level[start : start + _FAN_IN]) for start in range(0, len(level), _FAN_IN)]
        return self.client.compute(level[0], sync=True)

    def by_key(self, key: str, *, reused: bool = False, partitions: int = 0) -> "DaskFrame":
        partitions = partitions or len(self.pieces)
        if (self.key == key and partitions == len(self.pieces)) or partitions == len(self.pieces) == 1:
            return self
        portable = self.map(_portable)
        meta = replace(portable, pieces=self.pieces[:1]).each(_empty)[0]
        table = dd.from_delayed(portable._tasks(), meta=meta, verify_meta=False)
        table = table.shuffle(key, npartitions=partitions, ignore_index=True)
        table = self.client.persist(table) if reused else table
        return DaskFrame(self.client, list(table.to_delayed()), (_renumbered,), key)

    def beside(self, other: Partitioned, key: str, join: Callable[[Any, Any], Any]) -> "DaskFrame":
        assert isinstance(other, DaskFrame)
        partitions = max(len(self.pieces), len(other.pieces))
        ours, theirs = (each.by_key(key, partitions=partitions)._tasks() for each in (self, other))
        shared = opaque(Call(join))
        joined = [dask.delayed(_apply)(shared, *pair) for pair in zip(ours, theirs, strict=True)]
        return DaskFrame(self.client, list(self.client.persist(joined)), (), key)
