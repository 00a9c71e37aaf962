"""Typed tables keep their shape through taking rows, stacking, and a shuffle on a cluster."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.core.columns import Columns, RowIds
from audit.engine.dask import DaskFrame, opaque
from audit.engine.local import concatenate


@dataclass(frozen=True)
class Table(Columns):
    key: np.ndarray
    absent: None
    features: dict
    outputs: list
    identity: RowIds


def table(rows, kinds, dtype=float):
    rows = np.array(rows)
    # Users' names may look like the numbers under which columns travel, or like a field.
    features = {"0": (rows / 2).astype(dtype), "key": pd.Categorical(kinds)}
    identity = RowIds(rows, {"key": pd.array([f"c{row}" for row in rows], dtype="str")})
    return Table((rows % 3).astype(np.uint64), None, features, [rows * 10, rows > 1], identity)


def records(rows):
    return list(zip(*(pd.Series(column).astype(object).fillna("empty") for column in rows.columns()), strict=True))


def test_taking_rows_reaches_every_nested_column():
    taken = table([0, 1, 2], ["a", None, "b"]).take(np.array([2, 1]))
    assert (len(taken), taken.absent) == (2, None)
    assert records(taken) == [(2, 1.0, "b", 20, True, 2, "c2"), (1, 0.5, "empty", 10, False, 1, "c1")]


def test_tables_with_their_own_categories_and_widths_stack():
    stacked = concatenate([table([0, 1], ["b", None], np.float32), table([2], ["a"])])
    assert records(stacked) == records(table([0, 1, 2], ["b", None, "a"]))
    assert isinstance(stacked.features["key"], pd.Categorical)


def test_a_shuffle_brings_each_key_together_and_changes_no_row(client):
    parts = [table([0, 1, 2], [None, None, None], np.float32), table([3, 4, 5], ["z", "a", None])]
    shuffled = DaskFrame(client, list(map(opaque, parts))).shuffle("key").collect()
    assert sorted(row for part in shuffled for row in records(part)) == sorted(records(concatenate(parts)))
    assert sum(len(set(part.key)) for part in shuffled) == 3
    assert all(isinstance(part.features["key"], pd.Categorical) for part in shuffled)
