"""The model's metrics by segment, period and fold, and the gaps between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from audit.core.estimate import Difference, Estimate
from audit.core.metric import Metric
from audit.core.metrics import METRICS, RATIO
from audit.limits import NAMED_ROWS
from audit.result.slices import Slice, Slicing
from audit.scoring.evaluation import Evaluation
from audit.scoring.evaluator import Evaluator, SliceSums
from audit.scoring.levels import level_of, outcome_of_slice
from audit.scoring.outcomes import withheld
from audit.scoring.sampling import SamplingDesign
from audit.stats.intervals import Statistic, g_test, two_sided

_TESTABLE_CASES = 20  # below this, a bootstrap says little about its own tails


@dataclass(frozen=True, eq=False)
class _SliceStatistic:
    statistic: Statistic
    weight: float  # what the slice counts for among the others: its weight, or that of a proportion's denominator


@dataclass(frozen=True, eq=False)
class Slicer:
    evaluator: Evaluator
    design: SamplingDesign
    gain_metric: str | None = None  # on which a slice is set against its own baseline, where it can be
    dispersion: float = 0.0  # of a numeric target, over all rows

    def slicing(self, outcomes: Slicing, names: list[str], sums: SliceSums) -> Slicing:
        """Add the model's metrics, and the gaps between slices, to a slicing of the outcome."""
        outcome_of = {part.name: part.outcome for part in outcomes.slices}
        slices = self.performance(names, sums, compare=True)
        with_outcomes = [part.model_copy(update={"outcome": outcome_of.get(part.name, Estimate())}) for part in slices]
        return Slicing(name=outcomes.name, slices=with_outcomes, shift=outcomes.shift)

    def performance(self, names: list[str], sums: SliceSums, *, compare: bool = False) -> list[Slice]:
        """Estimate the model's metrics in each slice that has rows. With `compare`, also its gaps to the others."""
        slices, statistics = {}, {}
        for code, evaluation in self._evaluations(sums):
            slices[code] = self.describe(names[code], evaluation, compare=compare)
            if compare and slices[code].rows >= NAMED_ROWS:
                statistics[code] = _defined_statistics(evaluation)
        gaps = self._gaps(statistics)
        return [part.model_copy(update={"gaps": gaps.get(code, {})}) for code, part in slices.items()]

    def levels(self, names: list[str], sums: SliceSums) -> list[Slice]:
        """Compare only what was predicted with what was observed in each slice, as in a table of grades."""
        slices = []
        for code, evaluation in self._evaluations(sums):
            task, outputs, classes = evaluation.task, evaluation.tallies.output, evaluation.class_rows.astype(int)
            if classes.sum() < NAMED_ROWS or outputs is None:
                slices.append(withheld(names[code], int(classes.sum())))
                continue
            part = Slice(
                name=names[code],
                rows=int(classes.sum()),
                classes=classes.tolist() if task.has_classes else [],
                outcome=outcome_of_slice(evaluation, per="exposure"),
                level=level_of(evaluation, self.dispersion),
                mean_output=evaluation.predictor.sign * float(np.average(outputs.keys, weights=outputs.weight)),
            )
            slices.append(part)
        return slices

    def _evaluations(self, sums: SliceSums) -> Iterator[tuple[int, Evaluation]]:
        """Yield the slices that have rows one at a time, since their resamples are large."""
        task, model, baselines = self.evaluator.task, self.evaluator.model, self.evaluator.baselines
        shared_buckets = task.class_rows(sums.sums).sum((0, 2)) > 0
        for code, tallies in sorted(sums.tallies.items()):
            by_bucket = {name: by_slice[code] for name, by_slice in sums.sums.items()}
            yield code, Evaluation(task, model, by_bucket, tallies, self.design, baselines, shared_buckets)

    def describe(self, name: str, evaluation: Evaluation, *, compare: bool = False) -> Slice:
        """Estimate the model's metrics on some rows, unless there is only a handful.

        A slice that is to be compared with others gets its best threshold, and takes its outcome from the slicing.
        """
        task, classes = evaluation.task, evaluation.class_rows.astype(int).tolist()
        if sum(classes) < NAMED_ROWS:
            return withheld(name, sum(classes), [metric.name for metric in _slice_metrics(evaluation)])
        gain, gain_metric, trivial = self._gain(evaluation) or (None, None, None)
        has_threshold = compare and evaluation.class_rows.min() >= _TESTABLE_CASES
        level, outputs = level_of(evaluation, self.dispersion), evaluation.tallies.output
        metrics = {metric.name: evaluation.estimate(metric) for metric in _slice_metrics(evaluation)}
        return Slice(
            name=name,
            rows=sum(classes),
            classes=classes if task.has_classes else [],
            weights=evaluation.inputs.point["actual"].tolist() if task.has_positive_class else [],
            outcome=Estimate() if compare else outcome_of_slice(evaluation),
            metrics=metrics | {RATIO: level.ratio} if level else metrics,
            confusion=evaluation.confusion,
            gain=gain,
            gain_metric=gain_metric,
            trivial=trivial,
            best_threshold=task.best_threshold(evaluation.predictor, evaluation.tallies) if has_threshold else None,
            level=level,
            is_flat=outputs is not None and len(outputs.keys) == 1,
        )

    def _gain(self, evaluation: Evaluation) -> tuple[Difference, str, float] | None:
        """Estimate the model's lead over the slice's best trivial baseline. Also return the metric and that value."""
        preferred = [metric for metric in evaluation.task.metrics if metric.name == self.gain_metric]
        for metric in filter(None, [*preferred, evaluation.skill_metric]):
            if evaluation.has(metric) and (best := evaluation.best_trivial(metric)):
                own = evaluation.statistic(metric)
                gain = self.design.difference(own, best) if metric.better > 0 else self.design.difference(best - own)
                reliable = gain.reliable and evaluation.cases >= _TESTABLE_CASES
                return gain.model_copy(update={"reliable": reliable}), metric.name, best.value
        return None

    def _gaps(self, by_slice: dict[int, dict[str, _SliceStatistic]]) -> dict[int, dict[str, Difference]]:
        """Estimate each slice's difference from the others, in the metrics that slices are compared on."""
        task = self.evaluator.task
        gaps: dict[int, dict[str, Difference]] = {code: {} for code in by_slice}
        for name in dict.fromkeys(
            [*task.gap_metrics, *task.skill_metrics, *(extra.name for extra in task.named_metrics)]
        ):
            defined = {code: statistics[name] for code, statistics in by_slice.items() if name in statistics}
            for code, rest in _means_of_others(defined).items():
                own = defined[code].statistic
                gap = self.design.difference(own - rest)
                gaps[code][name] = gap.model_copy(update={"p": _gap_p_value(own, rest, gap)})
        return gaps


def _slice_metrics(evaluation: Evaluation) -> list[Metric]:
    """List the metrics of a slice that the model's kind of predictions can give."""
    task = evaluation.task
    return list(filter(evaluation.has, [*(METRICS[name] for name in task.slice_metrics), *task.named_metrics]))


def _defined_statistics(evaluation: Evaluation) -> dict[str, _SliceStatistic]:
    found, inputs = {}, evaluation.inputs.point
    for metric in _slice_metrics(evaluation):
        statistic = evaluation.statistic(metric)
        if math.isfinite(statistic.value):
            weight = metric.share(inputs)[1] if metric.share else inputs["total"]
            found[metric.name] = _SliceStatistic(statistic, float(weight))
    return found


def _means_of_others(slices: dict[int, _SliceStatistic]) -> dict[int, Statistic]:
    """Compute for each slice the weighted mean of the others. Pooling would credit a ranking with their differences."""
    if len(slices) < 2:
        return {}
    statistics = [part.statistic for part in slices.values()]
    weight = np.array([part.weight for part in slices.values()])
    values = np.array([own.value for own in statistics])
    draws = np.array([np.where(np.isfinite(own.draws), own.draws, own.value) for own in statistics])
    cases, pooled_draws = sum(own.cases for own in statistics), weight @ draws
    means = {}
    for index, (code, own) in enumerate(zip(slices, statistics, strict=True)):
        others = weight.sum() - weight[index]
        if others > 0 and cases > own.cases:
            value = float((weight @ values - weight[index] * own.value) / others)
            drawn = (pooled_draws - weight[index] * draws[index]) / others
            means[code] = replace(own, value=value, draws=drawn, cases=cases - own.cases, variance=None)
    return means


def _gap_p_value(own: Statistic, rest: Statistic, gap: Difference) -> float:
    if own.proportion:
        table = np.array([[side.value, 1 - side.value] for side in (own, rest)]) * [[own.cases], [rest.cases]]
        return g_test(table.clip(min=0))
    if min(own.cases, rest.cases) < _TESTABLE_CASES:
        return 1.0
    # A small slice that happens to do well or badly also happens to look steady, so the rest's spread is a floor.
    floor = rest.error * math.sqrt(rest.cases / own.cases)
    error = floor if gap.error is None else max(gap.error, floor)
    return two_sided(own.value - rest.value, error, min(own.cases, own.buckets) - 1)
