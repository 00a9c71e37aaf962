"""The parts of a result that only one task has."""

from collections.abc import Callable

import numpy as np

from audit.evidence.gather import Evidence
from audit.measures import calibration, decisions, thresholds
from audit.measures.scoring import Scored
from audit.measures.slices import confusion_of
from audit.result.performance import ClassDetail, Errors, Operating, TargetShape, TradeOff
from audit.result.record import Result
from audit.stats import ranking
from audit.stats.arrays import Array, bin_of, from_top, ratio, sum_by
from audit.stats.metrics import ONE_CLASS, by_class
from audit.stats.tally import Tally
from audit.tasks.base import MAIN, shares_of
from audit.tasks.binary import Binary
from audit.tasks.regression import Regression


def _binary(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    model, task = scored[MAIN], evidence.task
    assert isinstance(task, Binary)
    if not result.model:
        return
    result.threshold, result.confusion = model.predictor.threshold, confusion_of(model)
    if result.confusion and (result.data.weighted or task.decision.prevalence):
        result.confusion_weighted = {name: float(model.view.point[name]) for name in thresholds.CELLS}
    if result.confusion:
        sides = evidence.sums["labels_by_side"].astype(int).tolist()
        result.data.labelled_by_side = {"not flagged": tuple(sides[0]), "flagged": tuple(sides[1])}
    result.operating = operating = Operating(
        cost_ratios=decisions.cost_ratios(model),
        capacity=decisions.capacity_use(evidence, scored, task),
        value_caught=decisions.value_caught(model),
    )
    if not model.predictor.scored:
        return
    operating.moves, operating.feasible = thresholds.moves(model), thresholds.feasible(model, task.decision)
    operating.cheapest = decisions.cheapest(evidence, model, task)
    marked = [move.threshold for move in operating.moves] + (
        [operating.cheapest.threshold] if operating.cheapest else []
    )
    result.curve, result.calibration = thresholds.curve(model, marked), calibration.of_probabilities(model)
    if model.predictor.decided:
        result.model.disagreements = thresholds.disagreements(model)


def _multiclass(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    model = scored[MAIN]
    if not result.model:
        return
    result.confusion_matrix = evidence.sums["matrix"].tolist()
    figures = {
        name: [by_class(name, view) for view in (model.view.point, model.view.draws)]
        for name in ("precision", "recall", "f1")
    }
    if model.predictor.scored:
        figures["roc_auc"] = [model.view.point["class_auc"], model.view.draws["class_auc"]]
    whys = {
        "precision": "it is never predicted",
        "recall": "it never occurs",
        "f1": "it neither occurs nor is predicted",
    }
    for code, name in enumerate(evidence.task.classes):
        metrics, rows = {}, model.sums["rows"][:, code]
        for key, (point, draws) in figures.items():
            reading = model.reading(point[code], draws[:, code], (0, 1), cases=max(rows[0], 1))
            if key in ("recall", "precision") and np.isfinite(reading.value):
                margin = int(key == "precision")
                reading = model.proportion(reading, rows[margin], model.by_bucket["confusion"][:, margin, code])
            metrics[key] = model.design.estimate(reading, whys.get(key, ONE_CLASS))
        result.class_details.append(ClassDetail(name=name, rows=int(rows[0]), predicted=rows[1], metrics=metrics))
    if model.predictor.scored:
        tally = model.tallies["score"]
        result.trade_off, result.calibration = _coverage(tally, result), calibration.of_probabilities(model)
        result.model.disagreements = int(tally["overruled"].sum()) if model.predictor.decided else None


def _coverage(tally: Tally, result: Result) -> TradeOff:
    """Accuracy on the most confident share of the rows. A share that cuts through a tie takes its expected part."""
    kept, right = (from_top(each)[::-1] / tally.weight.sum() for each in (tally.weight, tally["positive"]))
    shares = np.arange(1, 51) / 50
    accuracy = np.interp(shares, kept, right) / shares
    marks = [
        (share, float(np.interp(share, kept, right) / share), float(tally.quantiles(np.array(1 - share))))
        for share in (0.5, 0.8, 0.9)
    ]
    return TradeOff(
        x=shares.tolist(), model=accuracy.tolist(), trivial=[result.data.outcome.value] * len(shares), marks=marks
    )


def _top_share(weight: Array, values: Array, share: float) -> float:
    """How much of the summed values the first rows hold, up to a share of the weight."""
    held = np.interp(share * weight.sum(), np.r_[0, np.cumsum(weight)], np.r_[0, np.cumsum(values)])
    return float(ratio(held, values.sum()))


def _regression(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    model, task = scored[MAIN], evidence.task
    assert isinstance(task, Regression)
    target, edges = model.tallies["target"], model.predictor.edges["target"]
    weight = target.weight / target.weight.sum()
    centred = target.keys - target.keys @ weight
    scaled = centred / (np.abs(centred).max() or 1)
    furthest, smallest = np.argsort(-np.abs(centred)), np.argsort(np.abs(target.keys))
    result.data.target = TargetShape(
        mean=target.keys @ weight,
        median=float(ranking.weighted_median(target.keys, weight)),
        skew=float(ratio(scaled**3 @ weight, (scaled**2 @ weight) ** 1.5)),
        zeros=weight[target.keys == 0].sum(),
        tail_share=_top_share(weight[furthest], (weight * scaled**2)[furthest], 0.01),
        edges=edges.tolist(),
        shares=sum_by(bin_of(edges[1:-1], target.keys), (len(edges) - 1,), weight).tolist(),
    )
    if not result.model:
        return
    errors, trivial = model.tallies["score"], scored["trivial:the median"].tallies["score"]
    worst, sizes = errors.weight[::-1], errors.keys[::-1]
    result.errors = Errors(
        top_squared_share=_top_share(worst, worst * sizes**2, 0.01),
        top_absolute_share=_top_share(worst, worst * sizes, 0.01),
        small_target_share=_top_share(weight[smallest], target["relative"][smallest], 0.05),
        density=evidence.sums["matrix"].astype(int).tolist(),
    )

    def within(tally: Tally, tolerances: Array) -> list[float]:
        return list(np.r_[0, np.cumsum(tally.weight)][bin_of(tally.keys, tolerances)] / tally.weight.sum())

    def rounded(values: Array) -> Array:
        return np.unique([float(f"{value:.3g}") for value in values])

    tolerances = rounded(np.r_[0, errors.quantiles(shares_of(50)), trivial.quantiles(shares_of(20))])
    marks = rounded(errors.quantiles(np.array([0.5, 0.9, 0.99])))
    result.trade_off = TradeOff(
        x=tolerances.tolist(),
        model=list(within(errors, tolerances)),
        trivial=list(within(trivial, tolerances)),
        marks=list(zip(marks.tolist(), within(errors, marks), within(trivial, marks), strict=True)),
    )
    result.calibration = calibration.of_quantities(model, task.centre)


DESCRIBE: dict[str, Callable[[Result, Evidence, dict[str, Scored]], None]] = {
    "binary": _binary,
    "multiclass": _multiclass,
    "regression": _regression,
}
