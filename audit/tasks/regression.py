"""A numeric target. The main tally is of the size of each error."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from audit.core.baseline import Baseline
from audit.core.metric import Metric
from audit.core.metric_function import MetricFunction
from audit.core.metrics import spread_of_target
from audit.core.predictor import MODEL, Predictor, PredictorKey, ScoredRows
from audit.core.task import Groups, Tallies, Task, TaskSetup, inner_quantiles
from audit.errors import InputError
from audit.spec.decision import Decision
from audit.spec.models import Model, Spec
from audit.stats import ranking
from audit.stats.arrays import Array, Sums, bin_of, ratio, sum_by
from audit.stats.tally import Tally
from audit.tasks import spec_keys

ALWAYS_THE_MEDIAN = PredictorKey("baseline", "always the median")
_ERROR_BINS = 400
_POOLED_TARGETS = 2_000  # on which the best constant for a loss is searched for


@dataclass(frozen=True)
class Regression(Task):
    centre: float = 0.0  # a typical target; sums of squares about it keep their precision

    name = "regression"
    has_classes = False
    check_titles: ClassVar = {"imbalance": "Shape of the target", "threshold": "Tolerance", "calibration": "Bias"}
    default_metrics = ("rmse", "rmse")
    worth_metric = "r2"
    slice_metrics = segment_columns = period_columns = ("mae", "rmse", "r2", "bias", "cost")
    gap_metrics = ("mae",)
    skill_metrics = ("rmse",)
    trend_metrics = ("mae", "rmse")
    headline_metrics = ("mae", "r2", "bias", "rmse")
    scoreboard_metrics = ("mae", "rmse", "median_absolute_error")

    @classmethod
    def build(cls, setup: TaskSetup) -> Self:
        return cls([], setup.decision, setup.extra_metrics, float(np.median(setup.sample_y)))

    @classmethod
    def unsupported_keys(cls, spec: Spec) -> list[str]:
        return [*spec_keys.binary_keys(spec), *spec_keys.classification_keys(spec)]

    @classmethod
    def check_costs(cls, decision: Decision) -> None:
        spec_keys.check_flat_costs(decision, cls.name, ("over", "under"))
        costs = [decision.costs.get(direction, 0.0) for direction in ("over", "under")]
        if any(isinstance(cost, float) and cost <= 0 for cost in costs):
            raise InputError("decision.costs needs 'over' and 'under': the positive cost of one unit of each error.")

    @classmethod
    def usual_outcome(cls, class_rows: Array, sample_y: Array) -> float:
        return float(sample_y.mean())

    def tallies(self, rows: ScoredRows, predictor: Predictor, *, coarse: bool = False) -> Tallies:
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        predicted = errors = None
        if predictor.scored and predictor.key == MODEL:
            predicted = Tally.of(rows.prediction.score, {"weight": weight}, predictor.grid)
        if coarse:
            return Tallies(predicted=predicted)
        by_target = {"weight": weight}
        if predictor.scored:
            size = np.abs(rows.prediction.score - rows.y)
            errors = Tally.of(size, {"weight": weight}, predictor.grid)
            by_target["relative"] = weight * _relative(size, rows.y)
        target = Tally.of(rows.y, by_target, predictor.grid) if predictor.key == MODEL else None
        return Tallies(score=errors, predicted=predicted, target=target)

    def settle(self, predictor: Predictor, model: Model | None, tallies: Tallies, validation: Tallies) -> Predictor:
        edges = {}
        if tallies.score:
            edges["score"] = np.unique(tallies.score.quantiles(inner_quantiles(_ERROR_BINS)))
        if tallies.predicted:
            edges["predicted"] = np.unique(tallies.predicted.quantiles(inner_quantiles(10)))
        if tallies.target:
            low, high = tallies.target.quantiles(np.array([0.005, 0.995]))
            edges["target"] = np.linspace(low, high if high > low else low + max(abs(low), 1), 25)
        return replace(predictor, edges=edges)

    def baselines(self, tallies: Tallies) -> list[Baseline]:
        target, costs = tallies.target, self.decision.fixed_costs
        assert target
        mean = _constant("always the mean", np.average(target.keys, weights=target.weight))
        baselines = [
            replace(mean, expected=_predicting_mean),
            _constant(str(ALWAYS_THE_MEDIAN.id), float(ranking.weighted_median(target.keys, target.weight))),
        ]
        if costs:
            cheapest = target.quantiles(np.array(costs["under"] / sum(costs.values())))
            baselines.append(_constant("always the cheapest constant", float(cheapest)))
        for metric in self.metrics:
            if metric.row_loss:
                best = _constant(
                    f"the best constant for {metric.label}", _best_constant(metric.row_loss, target), metric
                )
                baselines.append(best)
        return baselines

    def constant_tallies(self, constant: float, model_tallies: Tallies) -> Tallies:
        target = model_tallies.target
        assert target
        return Tallies(score=Tally.of(np.abs(target.keys - constant), {"weight": target.weight}))

    def sums(self, rows: ScoredRows, predictor: Predictor, groups: Groups) -> Sums:
        y, centred = rows.y, rows.y - self.centre
        weight = np.ones(len(y)) if rows.weight is None else rows.weight
        sums = {"rows": sum_by(groups.codes, (groups.count, 1))}
        per_row = {"total": np.ones(len(y)), "centred": centred, "centred_squares": centred**2}

        def by_bin(edges: Array, of: Array, values: Array) -> Array:
            bins = len(edges) + 1
            return sum_by(groups.codes * bins + bin_of(edges, of), (groups.count, bins), values)

        if predictor.scored:
            error = rows.prediction.score - y
            size = np.abs(error)
            per_row |= {"signed": error, "absolute": size, "squared": error**2}
            if self.decision.costs:
                per_row["cost"] = size * np.where(error > 0, self.row_cost(rows, "over"), self.row_cost(rows, "under"))
            if predictor.is_declared:
                per_row |= {name: loss(y, rows.prediction.score) for name, loss in self.row_losses.items()}
            elif predictor.constant is not None:  # the other baselines are compared on RMSE alone
                per_row |= {name: loss.of_baseline(y, rows.prediction.score) for name, loss in self.row_losses.items()}
            if not groups.coarse:
                per_row |= {"relative": _relative(size, y), "zeros": y == 0, "cross": error * centred}
                sums["error_weights"] = by_bin(predictor.edges["score"], size, weight)
            if not groups.coarse and "predicted" in predictor.edges:
                columns = (weight, weight * centred, weight * error)
                by_decile = [by_bin(predictor.edges["predicted"], y + error, column) for column in columns]
                sums["by_prediction"] = np.stack(by_decile, 1)
        return sums | {name: sum_by(groups.codes, (groups.count,), weight * values) for name, values in per_row.items()}

    def matrix(self, rows: ScoredRows, model: Predictor) -> Array | None:
        if not model.scored:
            return None
        inner = model.edges["target"][1:-1]
        bins = len(inner) + 1
        return sum_by(bin_of(inner, rows.y) * bins + bin_of(inner, rows.prediction.score), (bins, bins))

    def metric_inputs(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        if "error_weights" not in sums:
            return sums
        if tallies and tallies.score:
            return sums | {"error_sizes": tallies.score.keys, "error_weights": tallies.score.weight}
        return sums | {"error_sizes": np.r_[0, predictor.edges["score"]]}

    def class_rows(self, sums: Sums) -> Array:
        return sums["rows"]

    def why_undefined(self, predictor: Predictor, metric: Metric) -> str:
        return "no costs are declared"


def _relative(error_size: Array, y: Array) -> Array:
    """Rows whose target is zero add nothing here. They are counted apart, and make MAPE undefined."""
    return np.nan_to_num(ratio(error_size, np.abs(y)))


def _constant(name: str, value: float, best_for: Metric | None = None) -> Baseline:
    key = PredictorKey("baseline", best_for.name if best_for else name)  # two metrics may share a label
    return Baseline(name, "trivial", Predictor(key, name, scored=True, constant=float(value)))


def _predicting_mean(inputs: Sums) -> Sums:
    """Within a slice, this is the slice's own mean."""
    of_target = {name: inputs[name] for name in ("total", "centred", "centred_squares")}
    return of_target | {"squared": spread_of_target(inputs)}


def _best_constant(loss: MetricFunction, target: Tally) -> float:
    """Search for the constant with the least loss: among the target's quantiles, then ever more finely around it."""
    starts = np.arange(0, len(target.keys), len(target.keys) // _POOLED_TARGETS + 1)
    weights = np.add.reduceat(target.weight, starts)
    values = np.add.reduceat(target.keys * target.weight, starts) / weights
    values = values.clip(target.keys[starts], np.maximum.reduceat(target.keys, starts))  # against rounding
    mean = float(np.average(target.keys, weights=target.weight))

    def total_loss(constant: float) -> float:
        return float(loss.of_baseline(values, np.full(len(values), constant)) @ weights)

    best, candidates = mean, np.unique(np.r_[target.quantiles(np.linspace(0, 1, 51)), mean])
    for _ in range(5):
        totals = np.array(list(map(total_loss, candidates)))
        if np.isnan(totals).all():
            break
        position = int(np.nanargmin(totals))
        best, neighbours = float(candidates[position]), candidates[max(position - 1, 0) : position + 2]
        candidates = np.unique(np.r_[np.linspace(neighbours[0], neighbours[-1], 15), best])
    return mean if math.isclose(total_loss(best), total_loss(mean), rel_tol=1e-6) else best
