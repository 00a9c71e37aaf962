"""For two classes: every figure at every threshold, and what a small move of the threshold does."""

import numpy as np

from audit.checks.threshold.result import Curve, Move
from audit.core.estimate import Confusion
from audit.core.metrics import METRICS
from audit.scoring.evaluation import Evaluation
from audit.stats.arrays import Array, Sums, from_top, ratio
from audit.stats.confusion import confusion_at_thresholds, cuts_at, stored_cut
from audit.stats.tally import Tally
from audit.tasks.binary import Binary
from audit.tasks.classification import class_edges

CELLS = ("tp", "fp", "fn", "tn")
_RATES = ("precision", "recall", "f1", "flagged", "false_positive_rate")
_CURVE_POINTS = 150  # from each class
_ROWS_PER_POINT = 5  # so that the curve of a small table does not list its rows
_MOVE = 0.1


def threshold_curve(model: Evaluation, also: list[float]) -> Curve:
    """Compute exact counts and rates at thresholds that cover both classes' scores, and at those in `also`."""
    tally, thresholds = model.score_tally, _curve_thresholds(model, also)
    positions = _positions(model, thresholds)
    sums, rows = _sums_at(model, positions), confusion_at_thresholds(tally.row_ranks, positions)
    columns = {cell: rows[cell].round().astype(int) for cell in CELLS}
    columns |= {name: METRICS[name].compute(sums) for name in (*_RATES, "cost") if METRICS[name].needs in sums}
    if model.predictor.probability:
        net_benefit, odds = METRICS["net_benefit"].compute, {"odds": ratio(thresholds, np.maximum(1 - thresholds, 0))}
        columns["net_benefit"] = net_benefit(sums | odds)
        columns["net_benefit_all"] = net_benefit(_sums_at(model, np.zeros_like(positions)) | odds)
    weighted = {cell: (sums[cell] / sums["total"]).tolist() for cell in CELLS} if tally.is_weighted else None
    lists = {name: column.tolist() for name, column in columns.items()}
    return Curve(thresholds=thresholds.tolist(), weighted=weighted, **lists)


def small_moves(model: Evaluation) -> list[Move]:
    """Measure the decisions just below, at and just above the threshold.

    A step is a tenth of the way to 0 or 1 for a probability, and else a tenth of the scores' standard deviation.
    """
    tally, threshold = model.score_tally, model.predictor.threshold
    if not threshold or threshold.tie_share < 1:
        return []
    value = threshold.value
    if model.predictor.probability and 0 < value < 1:
        step = _MOVE * min(value, 1 - value)
    else:
        step = _MOVE * float(np.sqrt(np.cov(tally.keys, aweights=tally.weight, ddof=0)))
    step = float(f"{step:.1g}")
    thresholds = np.array([float(f"{value - step:.12g}"), value, float(f"{value + step:.12g}")])
    positions = _positions(model, thresholds)
    sums, rows = _sums_at(model, positions), confusion_at_thresholds(tally.row_ranks, positions)
    return [
        Move(
            threshold=moved,
            confusion=Confusion(**{cell: rows[cell][index] for cell in CELLS}),
            metrics={name: METRICS[name].compute(sums)[index] for name in _RATES},
        )
        for index, moved in enumerate(thresholds)
    ]


def feasible_ranges(model: Evaluation, task: Binary) -> list[tuple[float, float]] | None:
    """Find the thresholds whose estimates meet the capacity, and every requirement that a threshold can affect."""
    requirements = task.decision.requirements
    movable = [metric for metric in task.metrics if metric.name in requirements and metric.by_threshold]
    if not movable:
        return None
    sums = _sums_at(model, slice(None)) | ({} if task.odds is None else {"odds": np.asarray(task.odds)})
    meets = METRICS["flagged"].compute(sums) <= task.policy.most_flagged + 1e-12
    for metric in movable:
        required, values = requirements[metric.name], metric.compute(sums) if metric.needs in sums else np.nan
        meets &= values >= (-np.inf if required.min is None else required.min - 1e-12)
        meets &= values <= (np.inf if required.max is None else required.max + 1e-12)
    return ranges_of(model.score_tally, meets, model.predictor.sign)


def ranges_of(tally: Tally, chosen: Array, sign: int) -> list[tuple[float, float]]:
    """Return the thresholds at the ends of the three longest runs of chosen positions, the longest first."""
    runs = np.flatnonzero(np.diff(np.r_[False, chosen, False])).reshape(-1, 2) - [0, 1]  # first and last of each
    longest = runs[np.argsort(runs[:, 0] - runs[:, 1], kind="stable")[:3]]
    return [(float(min(ends)), float(max(ends))) for ends in (cuts_at(tally, run, sign) for run in longest)]


def _curve_thresholds(model: Evaluation, also: list[float]) -> Array:
    tally, sign, rows = model.score_tally, model.predictor.sign, model.class_rows.sum()
    points = int(np.clip(rows // (2 * _ROWS_PER_POINT), 5, _CURVE_POINTS))
    positions = np.unique(np.r_[0, np.searchsorted(tally.keys, class_edges(tally, points)), len(tally.keys)])
    thresholds = np.r_[cuts_at(tally, positions, sign), also]
    if model.predictor.probability:
        in_range = (thresholds >= 0) & ((thresholds <= 1) | (tally.keys[-1] == 1))  # one must flag nobody
        thresholds = np.r_[thresholds[in_range], np.arange(0, 101, 1 if rows >= 500 else 5) / 100]
    thresholds = np.unique(thresholds)
    if "moved" not in tally.columns:
        return thresholds
    positions = _positions(model, thresholds)  # counts are exact only between the keys that a cluster kept
    is_inexact = np.r_[0, tally["moved"]][positions] > 0
    return np.unique(np.where(is_inexact, cuts_at(tally, positions, sign), thresholds))


def _positions(model: Evaluation, thresholds: Array) -> Array:
    """Find the lowest of the tally's scores that each threshold flags."""
    cuts = [stored_cut(threshold, model.predictor.sign) for threshold in thresholds]
    return np.searchsorted(model.score_tally.keys, cuts)


def _sums_at(model: Evaluation, positions: Array | slice) -> Sums:
    tally = model.score_tally
    sums = confusion_at_thresholds(tally.ranks, positions)
    if "extra_cost" in tally.columns:
        sums["cost"] = model.inputs.point["all_passed"] + from_top(tally["extra_cost"])[positions]
    return sums
