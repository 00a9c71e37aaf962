"""The model's metrics by segment, period and fold, and the gaps between them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from audit.checks.aggregation import Evidence
from audit.core.estimate import Confusion, Difference, Estimate
from audit.core.metrics import METRICS
from audit.core.task import MAIN
from audit.limits import NAMED_ROWS
from audit.result.slices import Slice, Slicing
from audit.scoring.evaluator import Sliced
from audit.scoring.outcomes import OutcomeSlicer, withheld
from audit.scoring.scores import Design, Scored
from audit.stats.arrays import from_top, ratio
from audit.stats.confusion import cut_at
from audit.stats.intervals import Reading, g_test, two_sided
from audit.tasks.binary import Binary
from audit.tasks.policy import Policy

_TESTABLE_CASES = 20  # below this, a bootstrap says little about its own tails


def confusion_of(scored: Scored) -> Confusion | None:
    if "tp" not in scored.view.point:
        return None
    (tn, fp), (fn, tp) = scored.sums["rows"].tolist()
    return Confusion(tp=tp, fp=fp, fn=fn, tn=tn)


@dataclass(frozen=True)
class Slicer:
    evidence: Evidence
    design: Design
    yardstick: str | None = None

    def performance(self, names: list[str], sliced: Sliced, compare: bool = True) -> list[Slice]:
        task, model = self.evidence.task, self.evidence.predictors[MAIN]
        shared = task.class_rows(sliced["sums"]).sum((0, 2)) > 0
        scored = {
            at: Scored(
                task, model, {key: each[at] for key, each in sliced["sums"].items()}, tallies, self.design, shared
            )
            for at, tallies in sorted(sliced["tallies"].items())
        }
        readings: dict[str, dict[int, Reading]] = {}
        slices, weights = {}, {}
        for at in list(scored):
            each = scored.pop(at)  # its resamples are large, and needed only here
            if (rows := int(each.class_rows.sum())) < NAMED_ROWS:
                slices[at] = withheld(names[at], rows, _slice_metrics(each))
                continue
            slices[at], weights[at] = self._slice(names[at], each, readings, at), self._weights(each)
            slices[at].best_threshold = _best_threshold(each) if compare else None
        for name in dict.fromkeys([*task.gap_metrics, *task.skill_metrics]) if compare else ():
            counted = {at: each.get(name, each[""]) for at, each in weights.items()}
            for at, (own, rest) in _gaps(readings.get(name, {}), counted).items():
                slices[at].gaps[name] = self._tested(own, rest)
        return list(slices.values())

    def _weights(self, scored: Scored) -> dict[str, float]:
        """What each slice counts for among the others: its weight, or that of a proportion's denominator."""
        shares = [METRICS[name] for name in scored.task.gap_metrics if scored.view.has(METRICS[name])]
        wholes = {metric.name: float(metric.share(scored.view.point)[1]) for metric in shares if metric.share}
        return wholes | {"": float(scored.view.point["total"])}

    def _slice(self, name: str, scored: Scored, readings: dict[str, dict[int, Reading]], at: int) -> Slice:
        task, metrics = scored.task, {}
        for metric in (METRICS[key] for key in _slice_metrics(scored)):
            reading = scored.read(metric)
            metrics[metric.name] = self.design.estimate(reading, metric.undefined)
            if math.isfinite(reading.value):
                readings.setdefault(metric.name, {})[at] = reading
        classes = scored.class_rows.astype(int).tolist()
        found = Slice(
            name=name, rows=sum(classes), classes=classes if task.classes else [], outcome=Estimate(), metrics=metrics,
            weights=scored.view.point["actual"].tolist() if task.name == "binary" else [],
            confusion=confusion_of(scored),
        )  # fmt: skip
        for metric in filter(None, [METRICS.get(self.yardstick or ""), scored.skill_metric()]):
            if scored.view.has(metric) and (best := scored.best_trivial(metric)):
                own = scored.read(metric)
                gain = self.design.difference(own, best) if metric.better > 0 else self.design.difference(best - own)
                gain.reliable &= scored.cases >= _TESTABLE_CASES
                found.gain, found.gain_metric, found.trivial = gain, metric.name, best.value
                break
        return found

    def _tested(self, own: Reading, rest: Reading) -> Difference:
        gap = self.design.difference(own - rest)
        if own.proportion:
            cases = np.array([[each.value, 1 - each.value] for each in (own, rest)]) * [[own.cases], [rest.cases]]
            gap.p = g_test(cases.clip(min=0))
        elif min(own.cases, rest.cases) < _TESTABLE_CASES:
            gap.p = 1.0
        else:  # a small slice that happens to do well or badly also happens to look steady
            error = max(gap.error or 0, rest.error * math.sqrt(rest.cases / own.cases))
            gap.p = two_sided(own.value - rest.value, error, min(own.cases, own.buckets) - 1)
        return gap

    def slicing(self, title: str, names: list[str], key: str) -> Slicing:
        slicing = OutcomeSlicer(self.evidence, self.design).slicing(title, names, key)
        outcomes = {each.name: each.outcome for each in slicing.slices}
        slicing.slices = self.performance(names, self.evidence.sums["slices"][key])
        for each in slicing.slices:
            each.outcome = outcomes[each.name]
        return slicing


def _slice_metrics(scored: Scored) -> list[str]:
    """Those that the model's kind of predictions can give."""
    return [name for name in scored.task.slice_metrics if scored.view.has(METRICS[name])]


def _gaps(readings: dict[int, Reading], weights: dict[int, float]) -> dict[int, tuple[Reading, Reading]]:
    """Each slice beside the weighted mean of the others. Pooling them would credit a ranking with their differences."""
    if len(readings) < 2:
        return {}
    weight = np.array([weights[at] for at in readings])
    values = np.array([each.value for each in readings.values()])
    draws = np.array([np.where(np.isfinite(each.draws), each.draws, each.value) for each in readings.values()])
    cases, pooled = sum(each.cases for each in readings.values()), weight @ draws
    pairs = {}
    for index, (at, own) in enumerate(readings.items()):
        if (others := weight.sum() - weight[index]) > 0 and cases > own.cases:
            value = float((weight @ values - weight[index] * own.value) / others)
            drawn = (pooled - weight[index] * draws[index]) / others
            pairs[at] = own, replace(own, value=value, draws=drawn, cases=cases - own.cases, variance=None)
    return pairs


def _best_threshold(scored: Scored) -> float | None:
    """On the slice's own rows, by cost or else by balanced accuracy. It shows movement, and is not advice."""
    task, tally, sign = scored.task, scored.tallies.get("score"), scored.predictor.sign
    if not isinstance(task, Binary) or tally is None or scored.class_rows.min() < _TESTABLE_CASES:
        return None
    if task.decision.costs:
        return Policy(task.decision.costs).cheapest(tally, sign)
    false_positive_rate, recall = ratio(from_top(tally.ranks), tally.ranks.sum(1, keepdims=True))
    return cut_at(tally, int(np.argmax(recall - false_positive_rate)), sign)
