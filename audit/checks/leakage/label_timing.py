"""Whether the labels fit their horizon: events that are dated after it, and labels that thin out at the end."""

from dataclasses import dataclass

import numpy as np

from audit.checks.leakage.result import LastRows
from audit.core.predictor import Prediction
from audit.dataset.binning.plan import Plan
from audit.dataset.data import EvaluationData
from audit.dataset.splits import TEST
from audit.io.clock import show_time
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array, bin_of, sum_by
from audit.stats.intervals import binomial_sf

_TAILS = 0.5 ** np.arange(2, 8)  # the last quarter of the period, its last eighth, and so on


@dataclass(frozen=True, eq=False)
class LabelTiming:
    """Of the evaluated rows."""

    dated_events: int  # positives that have a time of their outcome
    beyond_horizon: int  # of those
    by_stretch: Array  # the rows, the positives and the sum of the scores; before the first tail, and from each on


def _tail_starts(plan: Plan) -> Array:
    span = plan.usual_span
    return np.asarray(span.high - (span.high - span.low) * _TAILS)


def count_label_timing(data: EvaluationData, prediction: Prediction, plan: Plan) -> LabelTiming | None:
    """Count one partition of a dated outcome with two classes."""
    if data.time is None or not plan.dataset.task.has_positive_class or not plan.usual_span:
        return None
    rows = np.flatnonzero((data.split == TEST) & ~np.isnan(data.time.first))
    time, positive = data.time.take(rows), data.y[rows] == 1
    dated = beyond = 0
    if data.outcome_at is not None:
        happened = np.where(positive, data.outcome_at.first[rows], np.nan)
        dated = int(np.isfinite(happened).sum())
        if data.settles is not None:  # a decision that is only a date may have been made at its end
            beyond = int((happened > data.settles[rows] + (time.last - time.first)).sum())
    stretch, scores = bin_of(_tail_starts(plan), time.first), prediction.score[rows] if prediction.outputs else None
    sums = [sum_by(stretch, (len(_TAILS) + 1,), values) for values in (None, positive, scores)]
    return LabelTiming(dated, beyond, np.stack(sums))


def last_rows(counts: LabelTiming, plan: Plan, has_probabilities: bool, design_effect: float) -> list[LastRows]:
    """Compare the share of positives in each tail of the period with that in its first three quarters.

    Where the scores are probabilities, a fall that they predict is no sign of missing labels.
    """
    early_rows, early_events, early_expected = counts.by_stretch[:, 0]
    if early_rows < NAMED_ROWS or not early_events:
        return []
    tails = []
    for index, start in enumerate(_tail_starts(plan), start=1):
        rows, events, expected = counts.by_stretch[:, index:].sum(1)
        due = rows / early_rows  # the tail's events, for each early one
        if has_probabilities and early_expected > 0:
            due = min(due, expected / early_expected)
        if rows >= NAMED_ROWS and due > 0:
            tail = LastRows(
                since=show_time(start, plan.dataset.timezone),
                rows=int(rows),
                share=events / rows,
                earlier_share=early_events / early_rows,
                ratio=events / (due * early_events),
                p=binomial_sf(early_events / design_effect, (events + early_events) / design_effect, 1 / (1 + due)),
            )
            tails.append(tail)
    return tails
