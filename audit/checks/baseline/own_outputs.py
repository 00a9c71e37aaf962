"""Features that are the model's own output in another form, such as points, a grade or a decision."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from audit.checks.baseline.scorecard import FittingRows, cross_fit
from audit.dataset.binning.plan import Plan
from audit.dataset.data import EvaluationData, FeatureColumn
from audit.dataset.splits import TEST
from audit.stats.arrays import Array

_ROWS = 2_000
_LEAST_ROWS = 50
_MOST_GRADES = 50
_MOST_CLASS_SCORES = 10
_EXPLAINED = 0.5  # of the variance of the output's ranks


def find_own_outputs(sample: EvaluationData) -> list[str]:
    """List the features that put the evaluated rows in the same order as the model does, or in the reverse."""
    rows = sample.take(np.flatnonzero(sample.split == TEST)[:_ROWS])
    if not rows.predictions or len(rows) < _LEAST_ROWS:
        return []
    outputs = [output for output in _outputs(rows) if np.ptp(output)]
    return [name for name, column in rows.features.items() if any(_follows(column, output) for output in outputs)]


def _outputs(rows: EvaluationData) -> Iterator[Array]:
    prediction = rows.predictions[0]
    yield from prediction.outputs[:_MOST_CLASS_SCORES]
    if len(prediction.outputs) > 1:
        yield np.argmax(prediction.outputs, 0)
    if prediction.decision is not None:
        yield prediction.decision


def _follows(column: FeatureColumn, output: Array) -> bool:
    if isinstance(column, pd.Categorical):
        if len(np.unique(column.codes)) > _MOST_GRADES:
            return False
        column = pd.Series(output).groupby(column.codes).transform("mean").to_numpy()
    if not np.isfinite(column).all() or not np.ptp(column):
        return False
    # Rows that tie in the output are sorted by the feature, since either of the two may have been rounded.
    return any((np.diff(values[np.lexsort((values, output))]) >= 0).all() for values in (column, -column))


def are_derived(own_outputs: list[str], plan: Plan, sample: EvaluationData, bins: Array, bucket: Array) -> bool:
    """Tell whether the other features explain those outputs. If not, one of them may be the model's only input."""
    others = [index for index, feature in enumerate(plan.dataset.features) if feature.name not in own_outputs]
    evaluated = sample.split == TEST
    if not own_outputs or not others:
        return False
    ranks = pd.Series(next(_outputs(sample.take(evaluated)))).rank().to_numpy()
    rows = FittingRows(bins[:, evaluated], ranks, bucket[evaluated], np.ones(len(ranks), bool))
    fitted = cross_fit(rows, plan.features, others, np.zeros(1), len(others)).predict(rows.bins, rows.bucket)
    return bool(np.var(ranks - fitted) < (1 - _EXPLAINED) * np.var(ranks))
