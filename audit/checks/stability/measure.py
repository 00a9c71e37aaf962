"""Drift from the training rows to the evaluated ones, in each feature and in the scores."""

import numpy as np

from audit.checks.stability.result import Drift
from audit.core.estimate import Estimate
from audit.core.metrics import ON_REQUEST
from audit.core.task import inner_quantiles
from audit.dataset.binning.features import EMPTY_BIN
from audit.dataset.features import Feature
from audit.dataset.splits import TEST, TRAIN
from audit.scoring.evaluation import Evaluation
from audit.scoring.evaluator import SliceSums
from audit.stats.arrays import Array, bin_of, sum_by
from audit.stats.intervals import Z, g_test, psi
from audit.stats.tally import Tally

_DRIFT_BINS = 10


def feature_drift(feature: Feature, by_split_and_bin: Array, design_effect: float) -> Drift | None:
    """Measure a feature's drift. Dates move on by nature, so they have none."""
    if feature.kind == "date" or not by_split_and_bin[TRAIN].any():
        return None
    return _drift(by_split_and_bin[[TRAIN, TEST]], feature.kind == "number", design_effect)


def score_drift(model: Evaluation, training: SliceSums | None) -> Drift | None:
    """Measure the drift of the model's output, in the deciles that it has on the training rows."""
    if not training or not training.tallies:
        return None
    (tallies,) = training.tallies.values()
    before, after = tallies.output, model.tallies.output
    if not before or not after:
        return None
    edges = np.unique(before.quantiles(inner_quantiles(_DRIFT_BINS)))

    def by_bin(tally: Tally, rows: float) -> Array:
        return sum_by(bin_of(edges, tally.keys), (len(edges) + 2,), tally.weight / tally.weight.sum()) * rows

    counts = [by_bin(before, model.task.class_rows(training.sums).sum()), by_bin(after, model.class_rows.sum())]
    return _drift(np.stack(counts), False, model.design.design_effect)


def psi_estimate(model: Evaluation, training: SliceSums | None) -> Estimate:
    """Give the scores' PSI an interval. Its square root is nearly normal, with a variance of 1/n + 1/m."""
    drift = score_drift(model, training)
    if drift is None or training is None:
        return Estimate(why=ON_REQUEST["psi"].undefined)
    sizes = model.task.class_rows(training.sums).sum(), model.class_rows.sum()
    root, error = np.sqrt(drift.psi), np.sqrt(model.design.design_effect * sum(1 / rows for rows in sizes))
    unbiased = np.sqrt(max(drift.psi - (_DRIFT_BINS - 1) * error**2, 0))  # chance alone gives a PSI above zero
    low, high = max(unbiased - Z * error, 0) ** 2, (root + Z * error) ** 2
    return Estimate(value=drift.psi, low=low, high=high, error=2 * root * error)


def _drift(counts: Array, ordered: bool, design_effect: float) -> Drift:
    """Compute the PSI and a G-test of two rows of bin counts. Thin bins are merged first, but never the empty one."""
    pooled = counts.sum(0)[:EMPTY_BIN]
    if ordered:
        middles = (np.cumsum(pooled) - pooled / 2) / max(pooled.sum(), 1)
        merged = (middles * _DRIFT_BINS).astype(int).clip(max=_DRIFT_BINS - 1)
    else:
        merged = np.minimum(np.argsort(np.argsort(-pooled, kind="stable")), 2 * _DRIFT_BINS)
    codes = np.r_[merged, merged.max() + 1]
    table = np.stack([sum_by(codes, (codes[EMPTY_BIN] + 1,), side) for side in counts])
    table = table[:, table.sum(0) > 0]
    return Drift(psi=psi(*table), p=g_test(table / design_effect))
