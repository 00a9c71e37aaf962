"""The first counts of a dataset, from which the later passes are planned."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit import limits
from audit.dataset.account import REASONS
from audit.dataset.categories import count_values
from audit.dataset.data import EvaluationData, Timestamps
from audit.dataset.splits import SPLIT_COUNT, TEST
from audit.errors import InputError
from audit.stats.arrays import Array, splitmix64, sum_by, weigh
from audit.stats.tally import Span


@dataclass(frozen=True)
class TimeSummary:
    by_split: dict[int, Span]
    read: Span  # of all rows
    ended: Span  # of the evaluated rows, with a date standing for its end


@dataclass(frozen=True)
class TargetSummary:
    """Of a numeric target."""

    span: Span
    total: float  # weighted
    exposure: float  # weighted too; without one, each row has 1


@dataclass(frozen=True, eq=False)
class DatasetSummary:
    reasons: Array  # rows, by their index into REASONS
    rows: Array  # by split, then class, with each case counted once
    labels_joined: int
    time: TimeSummary | None
    # The rest are of the evaluated rows.
    outputs: dict[int, dict[int, Span]]  # by model, then output
    segments: dict[str, Counter[str]]
    grades: Counter[str]
    folds: Counter[str]
    repeats: Counter[str]
    target: TargetSummary | None
    labels_absent: int
    fingerprint: int

    @property
    def tested(self) -> Span:
        """The times of the evaluated rows; empty if they have none."""
        return self.time.by_split[TEST] if self.time else Span()

    @property
    def has_training_rows(self) -> bool:
        """Whether there are training or validation rows."""
        return bool(self.rows[:TEST].any())

    def refuse_many_values(self) -> None:
        """Refuse a column of groups that has more values than can be reported on."""
        columns = {"The fold": self.folds, "The repeat": self.repeats, "The grade": self.grades}
        columns |= {f"The segment {name}": rows for name, rows in self.segments.items()}
        for subject, counts in columns.items():
            if len(counts) > limits.SEGMENT_VALUES:
                raise InputError(
                    f"{subject} has {len(counts):,} different values, and the limit is {limits.SEGMENT_VALUES:,}. "
                    "Group its values first."
                )


def summarise(data: EvaluationData, classes: int) -> DatasetSummary:
    """Summarise one partition. `classes` is 0 for a numeric target."""
    once = data.counted_once().split
    evaluated, cases = np.flatnonzero(data.split == TEST), np.flatnonzero(once == TEST)
    strata, size = (np.maximum(data.y, 0), classes) if classes else (0, 1)
    absent = data.label_absent
    summary = DatasetSummary(
        reasons=sum_by(data.reason, (len(REASONS),)),
        rows=sum_by((once + 1).astype(int) * size + strata, (SPLIT_COUNT + 1, size))[1:],  # without NONE
        labels_joined=0 if absent is None else int((~absent).sum()),
        time=None if data.time is None else _summarise_time(data.time, data.split),
        outputs={
            index: {position: Span.of(output[evaluated]) for position, output in enumerate(prediction.outputs)}
            for index, prediction in enumerate(data.predictions)
        },
        segments={name: _count_with_empty(column[cases]) for name, column in data.segments.items()},
        folds=Counter() if data.fold is None else _count_with_empty(data.fold[evaluated]),
        repeats=Counter() if data.repeat is None else _count_with_empty(data.repeat[evaluated]),
        grades=Counter() if data.grade is None else _count_with_empty(data.grade[evaluated]),
        target=None if classes else _summarise_target(data, evaluated),
        labels_absent=0 if absent is None else int(absent[evaluated].sum()),
        fingerprint=_fingerprint(data, evaluated),
    )
    summary.refuse_many_values()  # here too, which keeps what a partition returns small
    return summary


def _summarise_time(time: Timestamps, split: Array) -> TimeSummary:
    by_split = {code: Span.of(time.first[split == code]) for code in range(SPLIT_COUNT)}
    return TimeSummary(by_split, read=Span.of(time.first), ended=Span.of(time.last[split == TEST]))


def _summarise_target(data: EvaluationData, evaluated: Array) -> TargetSummary:
    y, weight = data.y[evaluated], None if data.weight is None else data.weight[evaluated]
    exposure = np.ones(len(y)) if data.exposure is None else data.exposure[evaluated]
    return TargetSummary(Span.of(y), float(weigh(y, weight).sum()), float(weigh(exposure, weight).sum()))


def _count_with_empty(column: pd.Categorical) -> Counter[str]:
    counts = count_values(column)
    if empty := int(column.isna().sum()):
        counts[""] += empty
    return counts


def _fingerprint(data: EvaluationData, evaluated: Array) -> int:
    """Add up a hash of each evaluated row, so that neither order nor partitioning matters.

    Stored histories compare fingerprints, so the columns and their order, with output 10 before output 2, are fixed.
    """
    columns: list[Array | None] = []
    if data.predictions:
        model = data.predictions[0]
        columns += [
            model.decision,
            *(model.outputs[position] for position in sorted(range(len(model.outputs)), key=str)),
        ]
    columns += [None if data.time is None else data.time.first, data.weight, data.y]
    hashes = np.zeros(len(evaluated), np.uint64)
    for column in columns:
        if column is not None:
            hashes = splitmix64(hashes ^ column[evaluated].astype(float).view(np.uint64))
    return int(hashes.sum())
