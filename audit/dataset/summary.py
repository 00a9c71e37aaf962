"""What must be known of the whole table before its evidence can be planned."""

from collections import Counter
from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd

from audit import limits
from audit.dataset.account import REASONS
from audit.dataset.splits import TEST
from audit.errors import InputError
from audit.stats.arrays import Array, splitmix64, sum_by
from audit.stats.tally import Span


class DatasetSummary(TypedDict):
    reasons: Array  # rows, by their index into REASONS
    rows: Array  # by part, then class
    outputs: dict[str, Span]  # this and the next three are of the evaluated rows
    values: dict[str, Counter[str]]  # of each segment, and of the folds
    absent: int  # from the labels' table
    fingerprint: int
    labels_joined: int
    time: NotRequired[dict[int | str, Span]]  # by part; `read` for all rows; `ended` for the evaluated dates' ends


def take_census(rows: pd.DataFrame, classes: int) -> DatasetSummary:
    part = rows["part"].to_numpy()
    evaluated = np.flatnonzero(part == TEST)
    strata, size = (np.maximum(rows["y"].to_numpy(), 0), classes) if classes else (0, 1)
    grouping = [name for name in rows if name.startswith(("segment:", "fold"))]
    census = DatasetSummary(
        reasons=sum_by(rows["reason"].to_numpy(), (len(REASONS),)),
        rows=sum_by((part + 1).astype(int) * size + strata, (TEST + 2, size))[1:],
        outputs={name: Span.of(rows[name].to_numpy()[evaluated]) for name in rows if name.startswith("output:")},
        values={name: _values(rows[name].iloc[evaluated], name) for name in grouping},
        absent=int(rows["absent"].to_numpy()[evaluated].sum()) if "absent" in rows else 0,
        fingerprint=_fingerprint(rows, evaluated),
        labels_joined=int((~rows["absent"].to_numpy()).sum()) if "absent" in rows else 0,
    )
    if "time" in rows:
        time = rows["time"].to_numpy()
        census["time"] = {code: Span.of(time[part == code]) for code in range(TEST + 1)}
        census["time"] |= {"read": Span.of(time), "ended": Span.of(rows["time:last"].to_numpy()[evaluated])}
    return census


def _fingerprint(rows: pd.DataFrame, evaluated: Array) -> int:
    """A sum of each row's hash, so that neither order nor partitioning matters."""
    marks = np.zeros(len(evaluated), np.uint64)
    for name in sorted(rows.columns):
        if name in ("y", "time", "weight") or name.startswith(("output:0:", "decision:0")):
            marks = splitmix64(marks ^ rows[name].to_numpy()[evaluated].astype(float).view(np.uint64))
    return int(marks.sum())


def _values(column: pd.Series, name: str) -> Counter[str]:
    counts = column.value_counts(sort=False, dropna=False)
    counts = counts[counts > 0]
    refuse_many_values(name, len(counts))
    return Counter({"" if pd.isna(value) else value: int(count) for value, count in counts.items()})


def refuse_many_values(name: str, values: int) -> None:
    """Asked of each partition, which keeps its tally small, and again of the whole."""
    if values > limits.SEGMENT_VALUES:
        raise InputError(
            f"The {name.replace(':', ' ')} has {values:,} different values, and the limit is "
            f"{limits.SEGMENT_VALUES:,}. Group its values first."
        )
