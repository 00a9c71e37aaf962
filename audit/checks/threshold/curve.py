"""For two classes: every figure at every threshold, and what a small move of the threshold does."""

import numpy as np

from audit.checks.threshold.result import Curve, Move
from audit.core.estimate import Confusion
from audit.core.metrics import METRICS
from audit.scoring.scores import Scored
from audit.spec.decision import Decision
from audit.stats.arrays import Array, Sums, from_top, ratio
from audit.stats.confusion import confusion_at_thresholds, cuts_at, stored_cut
from audit.stats.tally import Tally
from audit.tasks.binary import Binary
from audit.tasks.classification import class_edges

CELLS = ("tp", "fp", "fn", "tn")
_RATES = ("precision", "recall", "f1", "flagged", "false_positive_rate")
_CURVE_POINTS = 150  # from each class
_ROWS_A_POINT = 5  # so that the curve of a small table does not list its rows
_MOVE = 0.1


def _positions(tally: Tally, thresholds: Array, sign: int) -> Array:
    return np.searchsorted(tally.keys, [stored_cut(threshold, sign) for threshold in thresholds])


def _view_at(scored: Scored, at: Array | slice) -> Sums:
    tally = scored.tallies["score"]
    view = confusion_at_thresholds(tally.ranks, at)
    if "extra_cost" in tally.columns:
        view["cost"] = scored.view.point["all_passed"] + from_top(tally["extra_cost"])[at]
    return view


def curve(scored: Scored, also: list[float]) -> Curve:
    tally, predictor = scored.tallies["score"], scored.predictor
    points = int(np.clip(scored.class_rows.sum() // (2 * _ROWS_A_POINT), 5, _CURVE_POINTS))
    positions = np.unique(np.r_[0, np.searchsorted(tally.keys, class_edges(tally, points)), len(tally.keys)])
    thresholds = np.r_[cuts_at(tally, positions, predictor.sign), also]
    if predictor.probability:
        thresholds = np.r_[
            thresholds[(thresholds >= 0) & ((thresholds <= 1) | (tally.keys[-1] == 1))],
            np.arange(0, 101, 1 if scored.class_rows.sum() >= 500 else 5) / 100,
        ]
    thresholds = np.unique(thresholds)
    if "moved" in tally.columns:  # counts are exact only between the keys that a cluster kept
        at = _positions(tally, thresholds, predictor.sign)
        thresholds = np.unique(
            np.where(np.r_[0, tally["moved"]][at] > 0, cuts_at(tally, at, predictor.sign), thresholds)
        )
    at = _positions(tally, thresholds, predictor.sign)
    view, rows = _view_at(scored, at), confusion_at_thresholds(tally.row_ranks, at)
    columns = {name: rows[name].round().astype(int) for name in CELLS}
    columns |= {name: METRICS[name].compute(view) for name in (*_RATES, "cost") if METRICS[name].needs in view}
    if predictor.probability:
        odds = ratio(thresholds, np.maximum(1 - thresholds, 0))
        columns["net_benefit"] = METRICS["net_benefit"].compute(view | {"odds": odds})
        columns["net_benefit_all"] = METRICS["net_benefit"].compute(_view_at(scored, at * 0) | {"odds": odds})
    weighted = (
        {name: (view[name] / view["total"]).tolist() for name in CELLS} if "negative_rows" in tally.columns else None
    )
    return Curve(
        thresholds=thresholds.tolist(), weighted=weighted, **{name: each.tolist() for name, each in columns.items()}
    )


def moves(scored: Scored) -> list[Move]:
    """A tenth of the way to 0 or 1 for a probability, else a tenth of the scores' standard deviation."""
    tally, predictor = scored.tallies["score"], scored.predictor
    if not predictor.threshold or predictor.threshold.tie_share < 1:
        return []
    value = predictor.threshold.value
    if predictor.probability and 0 < value < 1:
        step = _MOVE * min(value, 1 - value)
    else:
        step = _MOVE * float(np.sqrt(np.cov(tally.keys, aweights=tally.weight, ddof=0)))
    step = float(f"{step:.1g}")
    thresholds = np.array([float(f"{value - step:.12g}"), value, float(f"{value + step:.12g}")])
    at = _positions(tally, thresholds, predictor.sign)
    view, rows = _view_at(scored, at), confusion_at_thresholds(tally.row_ranks, at)
    return [
        Move(
            threshold=threshold,
            confusion=Confusion(**{name: rows[name][index] for name in CELLS}),
            metrics={name: METRICS[name].compute(view)[index] for name in _RATES},
        )
        for index, threshold in enumerate(thresholds)
    ]


def ranges_of(tally: Tally, chosen: Array, sign: int) -> list[tuple[float, float]]:
    """The thresholds at the ends of each run of chosen positions, the run with most rows first."""
    changes = np.flatnonzero(np.diff(np.r_[False, chosen, False])).reshape(-1, 2) - [0, 1]
    longest = changes[np.argsort(changes[:, 0] - changes[:, 1], kind="stable")[:3]]
    return [(float(min(ends)), float(max(ends))) for ends in (cuts_at(tally, run, sign) for run in longest)]


def feasible(scored: Scored, decision: Decision) -> list[tuple[float, float]] | None:
    """The thresholds whose estimates meet every requirement that a threshold can affect, and the capacity."""
    task = scored.task
    assert isinstance(task, Binary)
    movable = {name: each for name, each in decision.requirements.items() if METRICS[name].by_threshold}
    if not movable:
        return None
    view = _view_at(scored, slice(None)) | ({} if task.odds is None else {"odds": np.asarray(task.odds)})
    meets = METRICS["flagged"].compute(view) <= (task.policy.capacity or 1) + 1e-12
    for name, requirement in movable.items():
        values = METRICS[name].compute(view) if METRICS[name].needs in view else np.nan
        meets &= values >= (-np.inf if requirement.min is None else requirement.min - 1e-12)
        meets &= values <= (np.inf if requirement.max is None else requirement.max + 1e-12)
    return ranges_of(scored.tallies["score"], meets, scored.predictor.sign)


def disagreements(scored: Scored) -> int:
    """Rows whose hard decision is not what the threshold gives; with none declared, the one that fits best."""
    tally = scored.tallies["score"]
    rows = tally.row_ranks.sum(0)
    wrong = tally["decided"].sum() + from_top(rows - 2 * tally["decided"])
    cut = scored.predictor.cut
    return int(wrong.min() if cut is None else wrong[np.searchsorted(tally.keys, cut)])
