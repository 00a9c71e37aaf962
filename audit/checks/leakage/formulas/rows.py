"""The few columns that a search for formulas reads, and what it returns."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from audit.checks.leakage.result import Formula
from audit.core.columns import Columns, RowIds
from audit.dataset.categories import count_values
from audit.dataset.classes import TRUTH
from audit.dataset.data import EvaluationData, FeatureColumn, Timestamps
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import TEST, recode
from audit.io.text import label_key
from audit.stats.arrays import Array
from audit.utils.wording import quoted

_MOST_CLASSES = 10


@dataclass(frozen=True)
class Explanation:
    """The formula that was confirmed for a feature."""

    formula: Formula
    offending: list[RowIds] = field(default_factory=list)  # from each partition, if rows are to be listed


@dataclass(frozen=True, eq=False)
class FormulaRows(Columns):
    key: Array  # of the row's series or group
    row: Array
    evaluated: Array
    y: Array  # the value or the class's code, as a float; NaN without a label
    time: Timestamps | None
    origin: Array | None  # the last instant whose outcomes a forecast could know; NaN where a row has none
    known: Array | None  # when the outcome became known, as far as the spec says
    features: dict[str, Array]  # as stored, so that reading many copies none; see `feature`
    ids: RowIds | None

    def feature(self, name: str) -> Array:
        return as_floats(self.features[name])

    def listed(self, marked: Array) -> list[RowIds]:
        """Return the ids of the marked rows, if rows are to be listed."""
        return [] if self.ids is None else [self.ids.take(marked)]


@dataclass(frozen=True)
class RowReader:
    """Takes `FormulaRows` from a partition."""

    dataset: DatasetInfo
    list_rows: bool

    def read(self, data: EvaluationData, key: Array, features: Collection[str]) -> FormulaRows:
        known = None if data.time is None else np.fmax(data.time.first, _settling_times(data))
        return FormulaRows(
            key=key,
            row=data.row,
            evaluated=data.split == TEST,
            y=self.outcomes(data),
            time=data.time,
            origin=None if data.origin is None else data.origin.last,
            known=known,
            features={name: self._coded(data.features[name]) for name in features},
            ids=RowIds(data.row, data.ids) if self.list_rows else None,
        )

    def outcomes(self, data: EvaluationData) -> Array:
        is_labelled = data.y >= 0 if self.dataset.classes else np.isfinite(data.y)
        return np.where(is_labelled, data.y, np.nan)

    def numbers(self, column: FeatureColumn) -> Array:
        """Convert a feature to floats. Text that names a class stands for its code, and other text is NaN."""
        return as_floats(self._coded(column))

    def _coded(self, column: FeatureColumn) -> Array:
        if not isinstance(column, pd.Categorical):
            return column
        codes = recode(column, self._code_of)
        return np.where(codes >= 0, codes, np.nan)

    def numeric_features(self, sample: EvaluationData) -> list[str]:
        """List the features that a formula could give: numbers, classes, and words for yes and no."""

        def is_numeric(column: FeatureColumn) -> bool:
            if not isinstance(column, pd.Categorical):
                return True
            texts = count_values(column)
            return len(texts) <= _MOST_CLASSES + 1 and sum(self._code_of(text) >= 0 for text in texts) > 1

        features = self.dataset.features
        return [each.name for each in features if each.kind != "date" and is_numeric(sample.features[each.name])]

    def _code_of(self, text: str) -> int:
        classes = self.dataset.classes
        if classes and classes.key_of(text) in classes.codes:
            return classes.codes[classes.key_of(text)]
        return TRUTH.get(label_key(text), -1)


def as_floats(values: Array) -> Array:
    """Convert to double precision, with NaN for stray text, which is stored as infinity."""
    values = np.asarray(values, float)
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _settling_times(data: EvaluationData) -> Array | float:
    """An outcome is known when it happens or, failing that, when its horizon has passed."""
    settles = np.nan if data.settles is None else data.settles
    if data.outcome_at is None:
        return settles
    return np.where(np.isnan(data.outcome_at.first), settles, data.outcome_at.first)


@dataclass(frozen=True)
class Outcome:
    """A form of the outcome from which a feature may have been computed."""

    words: str
    function: Literal["same", "log", "log1p", "exp"] = "same"
    by_class: tuple[float, ...] = ()  # the number that stands for each class

    def of(self, y: Array) -> Array:
        if self.by_class:
            return np.asarray(np.r_[self.by_class, np.nan][np.nan_to_num(y, nan=-1).astype(int)])
        if self.function == "same":
            return y
        values = getattr(np, self.function)(y)
        return np.where(np.isfinite(values), values, np.nan)


def outcome_forms(dataset: DatasetInfo, sample_y: Array) -> list[Outcome]:
    """List the outcome itself; for a quantity its logarithm and exponential too, and past two classes each class."""
    target = quoted(dataset.spec.dataset.target)
    if dataset.task.has_positive_class:
        return [Outcome(target)]
    if not dataset.classes:
        forms = [Outcome(target)]
        if sample_y.min() >= 0:
            forms.append(Outcome(f"log(1 + {target})", "log1p"))
        if sample_y.min() > 0:
            forms.append(Outcome(f"log({target})", "log"))
        if np.abs(sample_y).max() < 25:  # the target may be a logarithm itself
            forms.append(Outcome(f"exp({target})", "exp"))
        return forms
    names = dataset.classes.names
    numbers = pd.to_numeric(pd.Series(names), errors="coerce").to_numpy(float)
    codes = numbers if np.isfinite(numbers).all() else np.arange(len(names), dtype=float)
    commonest = np.argsort(-dataset.summary.rows.sum(0), kind="stable")[:_MOST_CLASSES]
    indicators = [
        Outcome(f"whether {target} is {quoted(names[code])}", by_class=tuple(np.arange(len(names)) == code))
        for code in commonest
    ]
    return [Outcome(target, by_class=tuple(codes)), *indicators]
