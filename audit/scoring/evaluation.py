"""One predictor's metrics on some rows, computed from its sums, each with the interval that suits it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from audit.core.baseline import Baseline
from audit.core.estimate import Confusion, Estimate
from audit.core.metric import UNBOUNDED, Metric
from audit.core.metrics import MEASURED_APART, METRICS
from audit.core.predictor import Predictor, PredictorKey
from audit.core.task import Tallies, Task
from audit.scoring.sampling import SamplingDesign
from audit.stats import ranking
from audit.stats.arrays import Array, Sums
from audit.stats.confusion import at_prevalence
from audit.stats.intervals import Statistic, resample
from audit.stats.tally import Tally

DELONG_SCALES = {"roc_auc": 1, "gini": 2}  # the metrics that DeLong's variance serves, as multiples of ROC-AUC


@dataclass(frozen=True, eq=False)
class MetricInputs:
    """The sums that metrics read, on the rows themselves and on each resample."""

    point: Sums
    draws: Sums
    buckets: int
    repeats: list[Sums] = field(default_factory=list)  # of repeated cross-validation, each by itself

    def has(self, metric: Metric) -> bool:
        return metric.needs in self.point

    def statistic(self, metric: Metric) -> Statistic:
        """Compute a metric and its resamples. Under repeats it is their mean, and the resamples move with it."""
        value, draws = float(metric.compute(self.point)), metric.compute(self.draws)
        by_repeat = np.array([float(metric.compute(repeat)) for repeat in self.repeats])
        if math.isfinite(value) and np.isfinite(by_repeat).any():
            mean = float(by_repeat[np.isfinite(by_repeat)].mean())
            value, draws = mean, draws + (mean - value)
        return Statistic(value, draws, self.buckets, metric.bounds)

    def expected_of(self, baseline: Baseline) -> "MetricInputs | None":
        """Return a baseline's inputs on the same rows, if it has a closed form that applies."""
        if not baseline.expected or (point := baseline.expected(self.point)) is None:
            return None
        draws = baseline.expected(self.draws)
        repeats = [sums for sums in map(baseline.expected, self.repeats) if sums is not None]
        return None if draws is None else MetricInputs(point, draws, self.buckets, repeats)


@dataclass(frozen=True, eq=False)
class Evaluation:
    task: Task
    predictor: Predictor
    by_bucket: Sums
    tallies: Tallies
    design: SamplingDesign
    baselines: list[Baseline]
    drawn_from: Array | None = None  # the buckets to resample, where slices must share them
    prevalence: float | None = None  # holds the classes at this balance in every resample
    repeats: list[tuple[Sums, Tallies]] = field(default_factory=list)
    _statistics: dict[str, Statistic] = field(default_factory=dict, init=False)  # a cache

    @cached_property
    def occupied(self) -> Array:
        """Which buckets hold rows."""
        return np.asarray(self.task.class_rows(self.by_bucket).sum(-1) > 0)

    @cached_property
    def sums(self) -> Sums:
        """The sums over all buckets."""
        return self._at_prevalence({name: values.sum(0) for name, values in self.by_bucket.items()})

    @cached_property
    def draws(self) -> Sums:
        """The sums in each resample."""
        return self._at_prevalence({name: self.resample(values) for name, values in self.by_bucket.items()})

    @cached_property
    def inputs(self) -> MetricInputs:
        draws = self.task.metric_inputs(self.draws, self.predictor)
        repeats = [self._exact_inputs(self._at_prevalence(sums), tallies) for sums, tallies in self.repeats]
        return MetricInputs(self._exact_inputs(self.sums, self.tallies), draws, int(self.occupied.sum()), repeats)

    @cached_property
    def class_rows(self) -> Array:
        return np.round(self.task.class_rows(self.sums))

    @cached_property
    def cases(self) -> float:
        """The rows outside the commonest class: these, not the row count, limit what can be known."""
        by_bucket = self.task.class_rows(self.by_bucket)
        rarer = by_bucket.sum(-1) - by_bucket[:, self.class_rows.argmax()] * (len(self.class_rows) > 1)
        cases = round(float(rarer.sum()))
        if cases and math.isfinite(self.design.entities):
            # Cases that crowd into a few entities are worth fewer (Kish's effective number).
            return min(float(cases**2 / (rarer @ rarer)), self.design.entities)
        return cases or float(self.class_rows.sum())

    @property
    def score_tally(self) -> Tally:
        """The main tally of a predictor that gives scores or values."""
        assert self.tallies.score
        return self.tallies.score

    @property
    def confusion(self) -> Confusion | None:
        """The four counts of rows, for a binary predictor that makes decisions."""
        if "tp" not in self.inputs.point:
            return None
        (tn, fp), (fn, tp) = self.sums["rows"].tolist()
        return Confusion(tp=tp, fp=fp, fn=fn, tn=tn)

    @property
    def skill_metric(self) -> Metric | None:
        """The first of the task's skill metrics that this predictor has."""
        return next(filter(self.has, (METRICS[name] for name in self.task.skill_metrics)), None)

    def has(self, metric: Metric) -> bool:
        """Tell whether this kind of prediction can give a metric."""
        return self.inputs.has(metric)

    def resample(self, by_bucket: Array) -> Array:
        """Sum the buckets in each of the resamples that all of this evaluation's statistics share."""
        return resample(by_bucket[self.occupied if self.drawn_from is None else self.drawn_from])

    def statistic_from(self, value: float | Array, draws: Array, bounds: tuple[float, float] = UNBOUNDED) -> Statistic:
        """Wrap a figure that was computed elsewhere from `sums` and `draws`."""
        return Statistic(float(value), draws, self.inputs.buckets, bounds, self.cases)

    def statistic(self, metric: Metric) -> Statistic:
        """Compute a metric, with Wilson's interval for a proportion, DeLong's for ROC-AUC, and else the bootstrap's."""
        if metric.name not in self._statistics:
            self._statistics[metric.name] = self._compute(metric)
        return self._statistics[metric.name]

    def estimate(self, metric: Metric) -> Estimate:
        """Estimate a metric with its interval, or say why it is undefined."""
        if metric.needs == MEASURED_APART:
            return Estimate(why="it is measured for the model alone")
        if not self.has(metric):
            return Estimate(why=self.task.why_undefined(self.predictor, metric))
        return self.design.estimate(self.statistic(metric), metric.undefined)

    def estimates(self) -> dict[str, Estimate]:
        return {metric.name: self.estimate(metric) for metric in self.task.metrics}

    def best_trivial(self, metric: Metric) -> Statistic | None:
        """Compute the best value that any baseline with a closed form gets on these rows."""
        best, best_score = None, -math.inf
        for baseline in self.baselines:
            point = baseline.expected(self.inputs.point) if baseline.expected else None
            if point and metric.needs in point and (score := metric.better * float(metric.compute(point))) > best_score:
                best, best_score = baseline, score
        inputs = self.inputs.expected_of(best) if best else None  # only the best is resampled
        return inputs.statistic(metric) if inputs else None

    def _exact_inputs(self, sums: Sums, tallies: Tallies) -> Sums:
        inputs = self.task.metric_inputs(sums, self.predictor, tallies)
        if self.prevalence is not None and "ranks" in inputs:
            inputs |= at_prevalence({"ranks": inputs["ranks"]}, self.prevalence, inputs["ranks"].sum(-1))
        return inputs

    def _at_prevalence(self, sums: Sums) -> Sums:
        return sums if self.prevalence is None else at_prevalence(sums, self.prevalence, sums["confusion"].sum(-1))

    def _compute(self, metric: Metric) -> Statistic:
        statistic = replace(self.inputs.statistic(metric), cases=self.cases)
        if not math.isfinite(statistic.value):
            return statistic
        if metric.share:
            unweighted = self.task.metric_inputs(self.sums | {"confusion": self.sums["rows"]}, self.predictor)
            _, rows = metric.share(unweighted)
            denominators = None
            if not self.design.independent:
                _, denominators = metric.share(self.task.metric_inputs(self.by_bucket, self.predictor))
            return self.design.as_proportion(statistic, float(rows), denominators)
        if metric.name == "rmse":
            squared, weight = self.by_bucket["squared"], self.by_bucket["total"]
            return replace(statistic, residuals=squared - weight * (squared.sum() / weight.sum()))
        if metric.name in DELONG_SCALES and self.design.independent and self.class_rows.min() > 1:
            variance = ranking.delong_variance(self.inputs.point["ranks"])
            return replace(statistic, variance=variance * DELONG_SCALES[metric.name] ** 2)
        return statistic


Evaluations = dict[PredictorKey, Evaluation]
