"""A numeric target. The main tally is of the size of each error."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from audit.core.baseline import Baseline
from audit.core.metric import Metric
from audit.core.metric_function import MetricFunction
from audit.core.metrics import NEGATIVE_VALUES, RATIO, spread_of_target
from audit.core.predictor import MODEL, Predictor, PredictorKey, ScoredRows
from audit.core.task import Groups, Tallies, Task, TaskSetup, decile_edges, inner_quantiles
from audit.errors import InputError
from audit.spec.decision import Decision
from audit.spec.models import Model, Spec
from audit.stats import ranking
from audit.stats.arrays import Array, Sums, bin_of, ratio, sum_by, weigh
from audit.stats.tally import Tally
from audit.tasks import spec_keys

ALWAYS_THE_MEDIAN = PredictorKey("baseline", "always the median")
FLAT_RATE = PredictorKey("baseline", "a flat rate times exposure")
_ERROR_BINS = 400
_LORENZ_BINS = 50
_POOLED_TARGETS = 2_000  # on which the best constant for a loss is searched for


@dataclass(frozen=True)
class Regression(Task):
    centre: float = 0.0  # a typical target; sums of squares about it keep their precision
    is_amount: bool = False  # whether no actual value is negative
    flat_rate: float | None = None
    rows: int = 0

    name = "regression"
    has_classes = False
    check_titles: ClassVar = {"imbalance": "Shape of the target", "threshold": "Tolerance", "calibration": "Bias"}
    default_metrics = ("rmse", "rmse")
    worth_metric = "r2"
    slice_metrics = ("mae", "rmse", "r2", "bias", "cost")
    segment_columns = period_columns = ("mae", "rmse", "r2", "bias", RATIO, "cost")
    gap_metrics = ("mae",)
    skill_metrics = ("rmse",)
    trend_metrics = ("mae", "rmse")
    headline_metrics = ("mae", "r2", "bias", "rmse")
    scoreboard_metrics = ("mae", "rmse", "median_absolute_error")

    @classmethod
    def build(cls, setup: TaskSetup) -> Self:
        centre, is_amount = float(np.median(setup.sample_y)), setup.lowest_target >= 0
        return cls([], setup.decision, setup.extra_metrics, centre, is_amount, setup.flat_rate, setup.evaluated_rows)

    @classmethod
    def suited_metrics(cls, spec: Spec, lowest_target: float) -> list[str]:
        suited = ["wape", "mase"] if spec.dataset.time else []
        if lowest_target >= 0:
            suited += ["poisson_deviance", "tweedie_deviance", "lorenz_gini", "lift"]
        return [*suited, "gamma_deviance"] if lowest_target > 0 else suited

    @classmethod
    def unsupported_keys(cls, spec: Spec) -> list[str]:
        return [*spec_keys.binary_keys(spec), *spec_keys.classification_keys(spec)]

    @classmethod
    def check_costs(cls, decision: Decision) -> None:
        spec_keys.check_flat_costs(decision, cls.name, ("over", "under"))
        costs = [decision.costs.get(direction, 0.0) for direction in ("over", "under")]
        if any(isinstance(cost, float) and cost <= 0 for cost in costs):
            raise InputError("decision.costs needs 'over' and 'under': the positive cost of one unit of each error.")

    def tallies(self, rows: ScoredRows, predictor: Predictor, *, coarse: bool = False) -> Tallies:
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        predicted = errors = None
        if predictor.scored and predictor.is_declared:
            columns = {"weight": weight}
            if self.is_amount and not coarse:
                columns |= {"exposure": weigh(weight, rows.exposure), "actual": weight * rows.y}
            predicted = Tally.of(rows.level, columns, predictor.grid)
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
            edges["predicted"] = decile_edges(tallies.predicted, self.rows)
            edges["lorenz"] = np.unique(tallies.predicted.quantiles(inner_quantiles(_LORENZ_BINS)))
        if tallies.target:
            low, high = tallies.target.quantiles(np.array([0.005, 0.995]))
            edges["target"] = np.linspace(low, high if high > low else low + max(abs(low), 1), 25)
        return replace(predictor, edges=edges)

    def row_baselines(self) -> list[Baseline]:
        if self.flat_rate is None:
            return []
        name = str(FLAT_RATE.id)
        flat = Predictor(FLAT_RATE, name, scored=True, constant=self.flat_rate, per_exposure=True, trivial=True)
        return [Baseline(name, "trivial", flat)]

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
            if metric.row_loss and not metric.per_exposure:  # for a deviance, the best constant is the mean
                best = _constant(
                    f"the best constant for {metric.label}", _best_constant(metric.row_loss, target), metric
                )
                baselines.append(best)
        return baselines

    def constant_tallies(self, baseline: Predictor, model_tallies: Tallies) -> Tallies:
        target = model_tallies.target
        assert target and baseline.constant is not None
        return Tallies(score=Tally.of(np.abs(target.keys - baseline.constant), {"weight": target.weight}))

    def sums(self, rows: ScoredRows, predictor: Predictor, groups: Groups) -> Sums:
        y, centred = rows.y, rows.y - self.centre
        per_row = {"centred": centred, "centred_squares": centred**2, "magnitude": np.abs(y)}
        if predictor.scored:
            per_row |= self._errors(rows, predictor, groups.coarse) | self._losses(rows, predictor, groups.coarse)
        sums = {name: sum_by(groups.codes, (groups.count,), weigh(each, rows.weight)) for name, each in per_row.items()}
        sums["rows"] = sum_by(groups.codes, (groups.count, 1))
        sums["total"] = sums["exposure"] = sum_by(groups.codes, (groups.count,), rows.weight)
        if rows.exposure is not None:
            sums["exposure"] = sum_by(groups.codes, (groups.count,), weigh(rows.exposure, rows.weight))
        return sums | self._binned(rows, predictor, groups) if predictor.scored and not groups.coarse else sums

    def _errors(self, rows: ScoredRows, predictor: Predictor, coarse: bool) -> Sums:
        """Compute each row's part in the built-in sums."""
        error = rows.prediction.score - rows.y
        size = np.abs(error)
        per_row = {"signed": error, "absolute": size, "squared": error**2}
        if self.decision.costs:
            per_row["cost"] = size * np.where(error > 0, self.row_cost(rows, "over"), self.row_cost(rows, "under"))
        if self.is_amount and predictor.is_declared:
            per_row["predicted"] = rows.prediction.score
        if rows.series is not None:
            per_row |= {"scaled": size * rows.series.per_error, "series": rows.series.share}
        if not coarse or self.decision.metric == "mape":
            per_row |= {"relative": _relative(size, rows.y), "zeros": rows.y == 0}
        if not coarse and predictor.is_declared:
            per_row["cross"] = error * (rows.y - self.centre)
        return per_row

    def _losses(self, rows: ScoredRows, predictor: Predictor, coarse: bool) -> Sums:
        """Compute each row's losses. Simple baselines have none, since they are compared on RMSE alone."""
        per_row = {}
        for metric in self.named_metrics if coarse else self.extra_metrics:
            if metric.row_loss and (predictor.is_declared or predictor.trivial):
                loss = metric.row_loss if predictor.is_declared else metric.row_loss.of_baseline
                if metric.per_exposure and rows.exposure is not None:
                    per_row[metric.needs] = rows.exposure * loss(rows.y / rows.exposure, rows.level)
                else:
                    per_row[metric.needs] = loss(rows.y, rows.prediction.score)
        return per_row

    def _binned(self, rows: ScoredRows, predictor: Predictor, groups: Groups) -> Sums:
        """Sum by bin of the error's size and, for a model, by bin of the prediction."""

        def by_bin(edges: Array, of: Array, *columns: Array) -> Array:
            shape = (groups.count, len(edges) + 1)
            codes = groups.codes * shape[1] + bin_of(edges, of)
            return np.stack([sum_by(codes, shape, weigh(column, rows.weight)) for column in columns], 1)

        error, ones = rows.prediction.score - rows.y, np.ones(len(rows))
        sums = {"error_weights": by_bin(predictor.edges["score"], np.abs(error), ones)[:, 0]}
        if predictor.is_declared:
            sums["by_prediction"] = by_bin(predictor.edges["predicted"], rows.level, ones, rows.y - self.centre, error)
        if predictor.is_declared and self.is_amount:
            sums["lorenz"] = by_bin(predictor.edges["lorenz"], rows.level, weigh(ones, rows.exposure), rows.y)
        return sums

    def matrix(self, rows: ScoredRows, model: Predictor) -> Array | None:
        if not model.scored:
            return None
        inner = model.edges["target"][1:-1]
        bins = len(inner) + 1
        return sum_by(bin_of(inner, rows.y) * bins + bin_of(inner, rows.prediction.score), (bins, bins))

    def metric_inputs(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        observed = sums["magnitude"] if self.is_amount else sums["centred"] + self.centre * sums["total"]
        inputs = sums | {"observed": observed}
        if "error_weights" in sums:
            inputs["error_sizes"] = np.r_[0, predictor.edges["score"]]
        if "error_weights" in sums and tallies and tallies.score:
            inputs |= {"error_sizes": tallies.score.keys, "error_weights": tallies.score.weight}
        if "lorenz" in sums and tallies and tallies.predicted:
            inputs["lorenz"] = np.stack([tallies.predicted["exposure"], tallies.predicted["actual"]])
        has_one_rate = predictor.constant is not None and predictor.per_exposure == (self.flat_rate is not None)
        if self.is_amount and has_one_rate:
            inputs["lorenz"] = np.stack([sums["exposure"], sums["magnitude"]], -1)[..., None]
        return inputs

    def class_rows(self, sums: Sums) -> Array:
        return sums["rows"]

    def why_undefined(self, predictor: Predictor, metric: Metric) -> str:
        if metric.needs == "scaled":
            return "the rows do not form series in time"
        return "no costs are declared" if metric.needs == "cost" else NEGATIVE_VALUES


def _relative(error_size: Array, y: Array) -> Array:
    """Rows whose target is zero add nothing here. They are counted apart, and make MAPE undefined."""
    return np.nan_to_num(ratio(error_size, np.abs(y)))


def _constant(name: str, value: float, best_for: Metric | None = None) -> Baseline:
    key = PredictorKey("baseline", best_for.name if best_for else name)  # two metrics may share a label
    return Baseline(name, "trivial", Predictor(key, name, scored=True, constant=float(value), trivial=True))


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
