"""The model beside trivial rules, simple models and challengers."""

from collections.abc import Iterator, Mapping, Sequence

from audit.checks.baseline.result import Comparison
from audit.core.chart import Bars, Chart, Lines, Look, Series
from audit.core.estimate import Estimate
from audit.core.metric import Metric
from audit.result.record import Result
from audit.utils.wording import sentence

_MOST_CHALLENGERS = 6
_LONGEST_NAME = 22  # that fits beside a bar, after its value


def model_against_baselines(result: Result) -> Iterator[Chart]:
    """Chart what a trivial rule scores on accuracy, then every baseline on the primary metric."""
    if result.task_type.has_classes and (trivial := result.best_trivial("accuracy")):
        yield _accuracy_without_a_model(result, trivial)
    metric = result.primary_metric or result.metric("rmse")
    if result.task in metric.tasks and (best := result.best_trivial(metric.name)):
        yield _baselines_on_one_metric(result, metric, best)


def error_by_horizon(result: Result) -> Iterator[Chart]:
    """Chart the model and the best naive rule at each horizon of a forecast."""
    forecast = result.forecast
    if not forecast or not forecast.metric or len(forecast.horizons) < 2:
        return
    metric, rules = result.metric(forecast.metric), [horizon.rule for horizon in forecast.horizons]
    positions = range(len(rules))
    series = [
        Series("the model", [rule.model_metrics[metric.name].value for rule in rules], positions),
        Series("best naive rule", [rule.metrics[metric.name].value for rule in rules], positions, "trivial"),
    ]
    ahead = sum((rule.differences[metric.name].value or 0) * metric.better > 0 for rule in rules)
    title = f"The model is ahead of the best naive rule at {ahead} of {len(rules)} horizons"
    names = [horizon.name for horizon in forecast.horizons]
    yield Lines(
        title, series, "", metric.label, y_range=(0 if metric.better < 0 else None, None), x_names=names, markers=True
    )


def bars_by_metric(look: Look, owner: str, estimates: Mapping[str, Estimate], metrics: Sequence[Metric]) -> Series:
    """Make one bar for each metric, labelled with its value and whose it is."""
    values = [estimates[metric.name].value for metric in metrics]
    texts = [
        f"{'undefined' if value is None else metric.show(value)} {owner}"
        for metric, value in zip(metrics, values, strict=True)
    ]
    return Series(owner, values, look=look, texts=texts)


def _accuracy_without_a_model(result: Result, trivial: Comparison) -> Chart:
    accuracy = result.metric("accuracy")
    metrics = [accuracy, result.metric("recall" if result.task_type.has_positive_class else "balanced_accuracy")]
    name = trivial.name if len(trivial.name) <= _LONGEST_NAME else "the trivial rule"
    series = [bars_by_metric("trivial", name, trivial.metrics, metrics)]
    if result.metrics.get("accuracy", Estimate()).value is not None:
        series.insert(0, bars_by_metric("model", "the model", result.metrics, metrics))
    score = accuracy.show_estimate(trivial.metrics["accuracy"])
    title = f"{sentence(trivial.name)} scores {score} accuracy with no model"
    return Bars(title, [metric.label for metric in metrics], series)


def _baselines_on_one_metric(result: Result, metric: Metric, best: Comparison) -> Chart:
    own = result.metrics.get(metric.name, Estimate()).value
    bars: list[tuple[str, Look, float]] = [] if own is None else [("the model", "model", own)]
    for other in [*result.baselines, *result.challengers[:_MOST_CHALLENGERS]]:
        if (value := other.metrics.get(metric.name, Estimate()).value) is not None:
            bars.append((other.name, "trivial" if other.kind == "trivial" else "second", value))
    labels, looks, values = zip(*bars, strict=True)
    title = f"The best trivial rule’s {metric.label} is {metric.show_estimate(best.metrics[metric.name])}"
    if own is not None:
        title += f", and the model’s {metric.show(own)}{', which a leak overstates' if result.is_overstated else ''}"
    series = [Series("", values, texts=[metric.show(value) for value in values])]
    direction = f"{metric.label}; {'higher' if metric.better > 0 else 'lower'} is better"
    return Bars(title, labels, series, direction, start=min(0, 1.1 * min(values)), looks=looks)
