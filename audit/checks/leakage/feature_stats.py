"""Each feature's bins, counted against the outcome. The screen, drift and the checks for empty features read them."""

from dataclasses import dataclass

import numpy as np

from audit.dataset.binning.plan import Plan
from audit.dataset.data import EvaluationData
from audit.dataset.splits import NONE, SPLIT_COUNT, TEST, TRAIN
from audit.stats.arrays import Array, sum_by
from audit.utils.threads import thread_map

FOLDS = 5


@dataclass(frozen=True, eq=False)
class FeatureStats:
    """With no training rows, the earlier and the later rows stand in for the splits TRAIN and TEST."""

    counts: dict[int, Array]  # by place among the plan's features: rows by split, fold, bin and outcome

    def by_bin_and_outcome(self, feature: int) -> Array:
        return np.asarray(self.counts[feature].sum((0, 1)))

    def by_split_and_bin(self, feature: int) -> Array:
        return np.asarray(self.counts[feature].sum((1, 3)))


def count_features(data: EvaluationData, bins: Array, bucket: Array, outcome: Array, plan: Plan) -> FeatureStats:
    """Count one partition's usable rows, unweighted."""
    split, outcomes = data.split, len(plan.outcomes.names)
    if plan.midpoint is not None and data.time is not None:
        split = np.where(data.time.first < plan.midpoint, TRAIN, TEST)
    cells = SPLIT_COUNT * FOLDS * outcomes
    cell = (split.astype(np.intp) * FOLDS + bucket % FOLDS) * outcomes + outcome
    cell[data.split == NONE] = cells  # one more cell, which is dropped

    def count(feature: int) -> Array:
        size = plan.features[feature].size
        counts = sum_by(cell * size + bins[feature], (cells + 1, size))[:-1]
        return counts.reshape(SPLIT_COUNT, FOLDS, outcomes, size).swapaxes(-1, -2)

    return FeatureStats(dict(enumerate(thread_map(count, range(len(plan.features)), len(data)))))
