"""Reading metrics off a predictor's sums, each with the interval that suits it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.core.estimate import Difference, Estimate
from audit.core.metric import Metric
from audit.core.metrics import METRICS
from audit.core.task import Predictor, Tallies, Task
from audit.stats import ranking
from audit.stats.arrays import Array, Sums
from audit.stats.confusion import at_prevalence
from audit.stats.intervals import Reading, Z, resample, student

ENOUGH_UNITS = 50
_FEW_CASES = 5


@dataclass(frozen=True)
class Design:
    """How the rows were sampled."""

    independent: bool  # no weights and no entities, so that the textbook formulas hold
    entities: float = math.inf

    def estimate(self, reading: Reading, why: str = "there are no rows") -> Estimate:
        if not math.isfinite(reading.value):
            return Estimate(why=why)
        low, high = reading.interval()
        resampled = reading.buckets >= ENOUGH_UNITS or ENOUGH_UNITS <= self.entities < math.inf
        reliable = self.entities >= ENOUGH_UNITS and (reading.by_formula or (resampled and reading.error > 0))
        return Estimate(value=reading.value, low=low, high=high, error=reading.error, reliable=reliable)

    def difference(self, reading: Reading, other: Reading | None = None, null: float = 0.0) -> Difference:
        """Against a fixed figure, such as a ROC-AUC of 0.5, the reading keeps its own interval."""
        if other is not None and other.is_fixed and math.isfinite(reading.value):
            own = self.estimate(reading)
            moved = {
                name: end - other.value for name in ("value", "low", "high") if (end := getattr(own, name)) is not None
            }
            return Difference(**dict(own) | moved, p=reading.p_value(other.value))
        gap = reading if other is None else reading - other
        return Difference(**dict(self.estimate(gap, "one of the two is undefined")), p=gap.p_value(null))


@dataclass(frozen=True)
class View:
    """What the metrics read, on the rows themselves and on each resample."""

    point: Sums
    draws: Sums
    buckets: int

    def has(self, metric: Metric) -> bool:
        return metric.needs in self.point

    def read(self, metric: Metric) -> Reading:
        return Reading(float(metric.compute(self.point)), metric.compute(self.draws), self.buckets, metric.bounds)


@dataclass(frozen=True)
class Scored:
    task: Task
    predictor: Predictor
    by_bucket: Sums
    tallies: Tallies
    design: Design
    drawn_from: Array | None = None  # the buckets to resample, where slices must share them
    prevalence: float | None = None  # holds the classes at this balance in every resample

    @cached_property
    def occupied(self) -> Array:
        return np.asarray(self.task.class_rows(self.by_bucket).sum(-1) > 0)

    @cached_property
    def sums(self) -> Sums:
        return self._held({name: values.sum(0) for name, values in self.by_bucket.items()})

    @cached_property
    def draws(self) -> Sums:
        return self._held({name: self.resample(values) for name, values in self.by_bucket.items()})

    def resample(self, by_bucket: Array) -> Array:
        return resample(by_bucket[self.occupied if self.drawn_from is None else self.drawn_from])

    def _held(self, sums: Sums) -> Sums:
        return sums if self.prevalence is None else at_prevalence(sums, self.prevalence, sums["confusion"].sum(-1))

    @cached_property
    def view(self) -> View:
        point = self.task.view(self.sums, self.predictor, self.tallies)
        if self.prevalence is not None and "ranks" in point:
            point |= at_prevalence({"ranks": point["ranks"]}, self.prevalence, point["ranks"].sum(-1))
        return View(point, self.task.view(self.draws, self.predictor), int(self.occupied.sum()))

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

    @cached_property
    def trivial(self) -> dict[str, View]:
        draws = self.task.trivial(self.view.draws)
        return {
            name: View(point, draws[name], self.view.buckets)
            for name, point in self.task.trivial(self.view.point).items()
        }

    def reading(
        self, value: float, draws: Array, bounds: tuple[float, float] = (-math.inf, math.inf), cases: float = 0
    ) -> Reading:
        return Reading(float(value), draws, self.view.buckets, bounds, cases or self.cases)

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        return {}

    def read(self, metric: Metric) -> Reading:
        if metric.name not in self._readings:
            self._readings[metric.name] = self._read(metric)
        return self._readings[metric.name]

    def _read(self, metric: Metric) -> Reading:
        reading = replace(self.view.read(metric), cases=self.cases)
        if not math.isfinite(reading.value):
            return reading
        if metric.share:
            rows = metric.share(self.task.view(self.sums | {"confusion": self.sums["rows"]}, self.predictor))[1]
            wholes = (
                None if self.design.independent else metric.share(self.task.view(self.by_bucket, self.predictor))[1]
            )
            return self.proportion(reading, float(rows), wholes)
        if metric.name in ("roc_auc", "gini") and self.design.independent and self.class_rows.min() > 1:
            variance = ranking.delong_variance(self.view.point["ranks"])
            return replace(reading, variance=variance * (4 if metric.name == "gini" else 1))
        return reading

    def proportion(self, reading: Reading, rows: float, wholes: Array | None) -> Reading:
        return as_proportion(reading, rows, None if self.design.independent else wholes, self.design)

    def estimate(self, metric: Metric) -> Estimate:
        if not self.view.has(metric):
            return Estimate(why=self.task.lacks(self.predictor, metric.needs))
        return self.design.estimate(self.read(metric), metric.undefined)

    def estimates(self) -> dict[str, Estimate]:
        return {metric.name: self.estimate(metric) for metric in self.task.metrics}

    def skill_metric(self) -> Metric | None:
        return next((METRICS[name] for name in self.task.skill_metrics if self.view.has(METRICS[name])), None)

    def best_trivial(self, metric: Metric) -> Reading | None:
        readings = [view.read(metric) for view in self.trivial.values() if view.has(metric)]
        defined = [each for each in readings if math.isfinite(each.value)]
        return max(defined, key=lambda each: each.value * metric.better, default=None)


def as_proportion(reading: Reading, rows: float, wholes: Array | None, design: Design) -> Reading:
    """Wilson's interval on the rows or, given each bucket's denominator, on the effective sample size."""
    cases, share = rows, reading.value
    if wholes is not None:
        if reading.error > 0:
            cases = min(cases, share * (1 - share) / reading.error**2 * (Z / student(reading.buckets - 1)) ** 2)
        if not reading.error > 0 or min(share, 1 - share) * rows < _FEW_CASES:
            # Too few exceptions to show the variance, so take the worst case: each entity is one case.
            spread = float(((wholes - wholes.mean()) ** 2).sum())
            cases = min(cases, design.entities, float(wholes.sum()) ** 2 / spread if spread else cases)
    return replace(reading, cases=max(cases, 1e-9), proportion=True)
