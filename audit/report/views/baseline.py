"""The model beside trivial rules, simple models and challengers."""

from collections.abc import Iterator
from dataclasses import dataclass

from audit.checks.baseline.result import Comparison
from audit.core.estimate import Difference
from audit.core.metric import Metric
from audit.report.views.spec import Model, stored_spec
from audit.report.views.tables import DASH, Cell, Row, Table, metric_cell, value_text
from audit.result.record import Result
from audit.utils.wording import count, exact, sentence, shortened

# Built-in averages over classes that say little beyond accuracy and the macro averages.
_OTHER_AVERAGES = {f"{name}_{average}" for name in ("precision", "recall", "f1") for average in ("micro", "weighted")}
_FORECAST_METRICS = ("rmse", "mae", "wape", "mase")
_CHALLENGERS_PER_TABLE = 3
_TIE_LEVEL = 0.05  # to agree with the 95% interval beside it


@dataclass(frozen=True)
class BaselineView:
    trivial: Table
    has_precision: bool
    naive: Table | None
    horizons: Table | None
    simple: Table | None
    challengers: list[Table]
    challenger_facts: list[tuple[str, list[str]]]  # after each one's name


def baseline_view(result: Result) -> BaselineView:
    """Tabulate every comparison."""
    challengers, size = result.challengers, _CHALLENGERS_PER_TABLE
    declared = stored_spec(result).get("challengers", [])
    facts = [(other.name, list(_facts(other, keys))) for other, keys in zip(challengers, declared, strict=False)]
    return BaselineView(
        trivial=_trivial_rules(result),
        has_precision=result.task_type.has_positive_class,
        naive=_naive_rules(result),
        horizons=_horizons(result),
        simple=_simple_models(result),
        challengers=[_challengers(result, challengers[at : at + size]) for at in range(0, len(challengers), size)],
        challenger_facts=[(name, listed) for name, listed in facts if listed],
    )


def _compared_metrics(result: Result) -> list[Metric]:
    return [metric for metric in result.metric_definitions.values() if metric.name not in _OTHER_AVERAGES]


def _trivial_rules(result: Result) -> Table:
    rules = result.constant_rules
    rows = []
    for metric in _compared_metrics(result):
        name, own = metric.name, result.metrics.get(metric.name)
        if not metric.listed or not any(name in rule.metrics for rule in rules):
            continue
        # That a model has no precision is worth a row, since it means that it flags nobody.
        if result.model and (own is None or own.value is None) and name != "precision":
            continue
        cells = [Cell(value_text(metric, own))] if result.model else []
        for rule in rules:
            cells.append(Cell(value_text(metric, rule.metrics.get(name)), _delta(metric, rule.differences.get(name))))
        is_primary = name == result.yardstick
        rows.append(Row(sentence(metric.label) + (" (the yardstick)" if is_primary else ""), cells, is_primary))
    names = [shortened(rule.name, 40) for rule in rules]
    if not result.model:
        return Table("What the trivial rules score, with no model", ["metric", *names], rows)
    kind = "constant" if result.forecast else "trivial"
    caption = f"The model beside every {kind} rule; Δ is the 95% interval of the model less the rule"
    return Table(caption, ["metric", "the model", *names], rows)


def _naive_rules(result: Result) -> Table | None:
    rules = [baseline for baseline in result.baselines if baseline.is_naive]
    if not rules:
        return None
    chief = result.forecast.metric if result.forecast else None
    names = [name for name in dict.fromkeys([chief, *_FORECAST_METRICS]) if name in rules[0].metrics]
    metrics = [result.metric(name) for name in names if rules[0].metrics[name].value is not None]
    rows = []
    for rule in rules:
        cells = [Cell(value_text(metric, rule.metrics[metric.name]), _of_model(metric, rule)) for metric in metrics]
        rows.append(Row(sentence(rule.name), [Cell(count(rule.rows or 0)), *cells]))
    caption = "Naive forecasts, each on the rows where it has a value"
    return Table(caption, ["rule", "rows", *(metric.label for metric in metrics)], rows)


def _of_model(metric: Metric, rule: Comparison) -> str | None:
    own = rule.model_metrics.get(metric.name)
    return f"model: {value_text(metric, own)}" if own else None


def _horizons(result: Result) -> Table | None:
    forecast = result.forecast
    if not forecast or not forecast.metric or not forecast.horizons:
        return None
    metric, rows = result.metric(forecast.metric), []
    for horizon in forecast.horizons:
        rule = horizon.rule
        cells = [Cell(count(horizon.rows)), Cell(value_text(metric, rule.model_metrics[metric.name]))]
        cells.append(Cell(value_text(metric, rule.metrics[metric.name]), rule.name.partition(" (")[0], "inline"))
        rows.append(Row(horizon.name, [*cells, Cell(metric.show_difference(rule.differences[metric.name]))]))
    heads = ["horizon", "rows", "the model", "best naive rule", "difference (95% interval)"]
    return Table(f"{sentence(metric.label)} at each horizon, from what was known at the origin", heads, rows)


def _simple_models(result: Result) -> Table | None:
    models = [baseline for baseline in result.baselines if baseline.kind == "simple"]
    if not models:
        return None
    metric = result.metric(next(name for model in models for name in model.metrics))  # they share one
    rows = []
    for model in models:
        difference = model.differences[metric.name]
        lead = DASH if difference.value is None else metric.show_difference(difference)
        rows.append(Row(sentence(model.name), [metric_cell(metric, model.metrics[metric.name], "inline"), Cell(lead)]))
    heads = ["simple model", metric.label, "the model less it (95% interval)"]
    return Table("Simple models, judged out of sample", heads, rows)


def _challengers(result: Result, challengers: list[Comparison]) -> Table:
    rows = []
    for metric in _compared_metrics(result):
        if metric.better and not metric.rescaled and any(metric.name in other.differences for other in challengers):
            own = Cell(value_text(metric, result.metrics.get(metric.name)))
            cells = [own, *(_challenger_cell(metric, other) for other in challengers)]
            rows.append(Row(sentence(metric.label), cells, chief=metric.name == result.yardstick))
    heads = ["metric", "the model", *(shortened(other.name, 60) for other in challengers)]
    return Table("Which model wins under which metric; Δ is the 95% interval of the model less it", heads, rows)


def _challenger_cell(metric: Metric, challenger: Comparison) -> Cell:
    difference = challenger.differences.get(metric.name)
    delta, outcome = _delta(metric, difference), ""
    if delta and difference and difference.value is not None:
        model_leads = difference.value * metric.better > 0
        outcome = "ties" if difference.p >= _TIE_LEVEL else "loses" if model_leads else "wins"
    return Cell(value_text(metric, challenger.metrics.get(metric.name)), delta, "inline", outcome)


def _delta(metric: Metric, difference: Difference | None) -> str | None:
    """Format the interval of a difference, if it has one."""
    if difference is None or difference.low is None or difference.high is None:
        return None
    return "Δ " + " to ".join(metric.show_gaps(difference.low, difference.high))


def _facts(challenger: Comparison, declared: Model) -> Iterator[str]:
    if declared.get("version"):
        yield f"version {declared['version']}"
    if challenger.threshold:
        yield f"threshold {exact(challenger.threshold.value)} ({challenger.threshold.source})"
    if declared.get("tuned_on"):
        yield f"tuned on {declared['tuned_on']}"
    if declared.get("class_weight"):
        yield "trained with class weights"
    if declared.get("trained_until"):
        yield f"trained until {declared['trained_until']}"
