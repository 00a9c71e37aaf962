"""The model beside trivial rules, simple models and challengers."""

import re
from collections.abc import Iterator, Sequence

from audit.checks.baseline.result import Comparison
from audit.core.chart import Bars, Chart, Series
from audit.core.estimate import Estimate
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.result.record import Result
from audit.utils.wording import sentence

_SCOREBOARD = {
    "binary": ("accuracy", "recall", "f1", "balanced_accuracy", "average_precision", "roc_auc"),
    "multiclass": ("accuracy", "f1_weighted", "f1_macro", "balanced_accuracy", "roc_auc_macro"),
    "regression": ("mae", "rmse", "median_absolute_error"),
}


def baseline(result: Result) -> Iterator[Chart]:
    if result.data.classes and (rival := result.best_trivial("accuracy")):
        yield _accuracy_trap(result, rival)
    name = result.yardstick or "rmse"
    if result.task in METRICS[name].tasks and (best := result.best_trivial(name)):
        yield _on_yardstick(result, name, best)


def _side(look: str, who: str, metrics: dict[str, Estimate], names: Sequence[str]) -> Series:
    texts = [f"{'undefined' if metrics[name].value is None else shown(name, metrics[name])} {who}" for name in names]
    return Series(who, [metrics[name].value for name in names], look=look, texts=texts)


def _accuracy_trap(result: Result, rival: Comparison) -> Chart:
    names = ["accuracy", "recall" if result.task == "binary" else "balanced_accuracy"]
    series = [_side("trivial", rival.name if len(rival.name) <= 22 else "the trivial rule", rival.metrics, names)]
    if result.metrics.get("accuracy", Estimate()).value is not None:
        series.insert(0, _side("model", "the model", result.metrics, names))
    title = f"{sentence(rival.name)} scores {shown('accuracy', rival.metrics['accuracy'])} accuracy with no model"
    return Bars(title, [METRICS[name].label for name in names], series)


def _on_yardstick(result: Result, name: str, best: Comparison) -> Chart:
    metric, own = METRICS[name], result.metrics.get(name, Estimate())
    bars = [("the model", "model", own)]
    for each in [*result.baselines, *result.challengers[:6]]:
        bars.append(
            (_label(each), "trivial" if each.kind == "trivial" else "second", each.metrics.get(name, Estimate()))
        )
    labels, looks, estimates = zip(*(bar for bar in bars if bar[2].value is not None), strict=True)
    title = f"The best trivial rule’s {metric.label} is {shown(name, best.metrics[name])}"
    if own.value is not None:
        title += f", and the model’s {shown(name, own)}"
    values = [each.value for each in estimates]
    series = [Series("", values, texts=[shown(name, each) for each in estimates])]
    direction = f"{metric.label}; {'higher' if metric.better > 0 else 'lower'} is better"
    return Bars(title, labels, series, direction, start=min(0, 1.1 * min(values)), looks=looks)


def _label(rival: Comparison) -> str:
    """The audit's own names, cut to what fits beside a bar."""
    if rival.kind == "challenger":
        return rival.name
    return re.sub(r"^(always the|the|a) | (on the|as|without) .*|, “.*|(?<=up to) the|entity’s ", "", rival.name)


def scoreboard(result: Result) -> Iterator[Chart]:
    best = {name: rival.metrics[name] for name in _SCOREBOARD[result.task] if (rival := result.best_trivial(name))}
    names = [name for name in best if not result.model or result.metrics[name].value is not None]
    if not names:
        return
    series = [_side("model", "model", result.metrics, names)] if result.model else []
    series.append(_side("trivial", "trivial", best, names))
    easiest = max(names, key=lambda name: best[name].value or 0)
    title = f"With no model, {METRICS[easiest].label} is the easiest to reach: {shown(easiest, best[easiest])}"
    if not result.data.classes:
        title = "The typical error depends on how large errors are counted"
    yield Bars(title, [METRICS[name].label for name in names], series, "each against its own best trivial rule")
