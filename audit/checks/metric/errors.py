"""The parts of a result that only a quantity has."""

import numpy as np

from audit.checks.aggregation import Evidence
from audit.checks.calibration import measure as calibration
from audit.checks.imbalance.result import TargetShape
from audit.checks.metric.result import Errors
from audit.checks.threshold.result import TradeOff
from audit.core.task import MAIN, shares_of
from audit.result.record import Result
from audit.scoring.scores import Scored
from audit.stats import ranking
from audit.stats.arrays import Array, bin_of, ratio, sum_by
from audit.stats.tally import Tally
from audit.tasks.regression import Regression


def describe(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    model, task = scored[MAIN], evidence.task
    assert isinstance(task, Regression)
    result.data.target = _shape(model.tallies["target"], model.predictor.edges["target"])
    if result.model:
        result.errors = _errors(model.tallies["score"], model.tallies["target"], evidence.sums["tables"]["matrix"])
        result.trade_off = _tolerances(model.tallies["score"], scored["trivial:the median"].tallies["score"])
        result.calibration = calibration.of_quantities(model, task.centre)


def _shape(target: Tally, edges: Array) -> TargetShape:
    weight = target.weight / target.weight.sum()
    centred = target.keys - target.keys @ weight
    scaled, furthest = centred / (np.abs(centred).max() or 1), np.argsort(-np.abs(centred))
    return TargetShape(
        mean=target.keys @ weight,
        median=float(ranking.weighted_median(target.keys, weight)),
        skew=float(ratio(scaled**3 @ weight, (scaled**2 @ weight) ** 1.5)),
        zeros=weight[target.keys == 0].sum(),
        tail_share=_top_share(weight[furthest], (weight * scaled**2)[furthest], 0.01),
        edges=edges.tolist(),
        shares=sum_by(bin_of(edges[1:-1], target.keys), (len(edges) - 1,), weight).tolist(),
    )


def _errors(errors: Tally, target: Tally, density: Array) -> Errors:
    worst, sizes, smallest = errors.weight[::-1], errors.keys[::-1], np.argsort(np.abs(target.keys))
    return Errors(
        top_squared_share=_top_share(worst, worst * sizes**2, 0.01),
        top_absolute_share=_top_share(worst, worst * sizes, 0.01),
        small_target_share=_top_share(target.weight[smallest], target["relative"][smallest], 0.05),
        density=density.astype(int).tolist(),
    )


def _tolerances(errors: Tally, trivial: Tally) -> TradeOff:
    def within(tally: Tally, tolerances: Array) -> list[float]:
        return list(np.r_[0, np.cumsum(tally.weight)][bin_of(tally.keys, tolerances)] / tally.weight.sum())

    def rounded(values: Array) -> Array:
        return np.unique([float(f"{value:.3g}") for value in values])

    tolerances = rounded(np.r_[0, errors.quantiles(shares_of(50)), trivial.quantiles(shares_of(20))])
    marks = rounded(errors.quantiles(np.array([0.5, 0.9, 0.99])))
    return TradeOff(
        x=tolerances.tolist(),
        model=list(within(errors, tolerances)),
        trivial=list(within(trivial, tolerances)),
        marks=list(zip(marks.tolist(), within(errors, marks), within(trivial, marks), strict=True)),
    )


def _top_share(weight: Array, values: Array, share: float) -> float:
    """How much of the summed values the first rows hold, up to a share of the weight."""
    held = np.interp(share * weight.sum(), np.r_[0, np.cumsum(weight)], np.r_[0, np.cumsum(values)])
    return float(ratio(held, values.sum()))
