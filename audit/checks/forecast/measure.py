"""The model beside the naive rules: overall, at each horizon and in each series."""

from collections.abc import Iterable

from audit.checks.baseline.result import Comparison
from audit.checks.forecast.aggregate import RuleSums, rule_predictor
from audit.checks.forecast.cadence import Cadence
from audit.checks.forecast.naive import HORIZON_STARTS, NAIVE, OWN_MEAN, SEASONAL
from audit.checks.forecast.plan import ForecastPlan
from audit.checks.forecast.result import Forecast, Horizon
from audit.core.metric import Metric
from audit.core.task import Tallies
from audit.limits import NAMED_ROWS
from audit.result.record import Result
from audit.scoring.evaluation import Evaluation

_BY_ABSOLUTE_ERROR = ("mae", "wape", "mase", "mape")


def compare_with_naive_rules(
    sums: dict[str, RuleSums], cadence: Cadence, model: Evaluation, horizons: slice = slice(None)
) -> dict[str, Comparison]:
    """Compare the model with each rule that has a value on enough rows, at some horizons or at all."""
    comparisons = {}
    for rule in filter(sums.__contains__, (NAIVE, SEASONAL, OWN_MEAN)):
        of_rule, of_model = (
            Evaluation(
                model.task,
                predictor,
                {key: by[horizons].sum(0) for key, by in own.items()},
                Tallies(),
                model.design,
                [],
            )
            for predictor, own in ((rule_predictor(rule), sums[rule].rule), (model.predictor, sums[rule].model))
        )
        if of_rule.class_rows.sum() >= NAMED_ROWS:
            comparisons[rule] = _compare(_name(rule, cadence), of_rule, of_model)
    return comparisons


def _name(rule: str, cadence: Cadence) -> str:
    if rule == SEASONAL and cadence.season:
        return f"seasonal naive (a season of {cadence.words(cadence.season)})"
    return "naive (the last known value)" if rule == NAIVE else "each series’ own mean so far"


def _compare(name: str, rule: Evaluation, model: Evaluation) -> Comparison:
    metrics = [metric for metric in rule.task.metrics if metric.listed and rule.has(metric)]
    shared = list(filter(model.has, metrics))
    return Comparison(
        name=name,
        kind="trivial",
        rows=int(rule.class_rows.sum()),
        metrics={metric.name: rule.estimate(metric) for metric in metrics},
        model_metrics={metric.name: model.estimate(metric) for metric in shared},
        differences={
            each.name: model.design.difference(model.statistic(each), rule.statistic(each)) for each in shared
        },
    )


def describe_forecast(result: Result, plan: ForecastPlan, sums: dict[str, RuleSums], model: Evaluation) -> Forecast:
    """Record the series' calendar, and how the model does against the best naive rule."""
    cadence = plan.cadence
    forecast = Forecast(
        step=cadence.words(1) if cadence.is_regular else None,
        season=cadence.season,
        scale_lag=plan.scale_lag,
        block=cadence.words(plan.block_steps) if plan.block_steps else None,
    )
    rules = result.naive_rules
    candidates = filter(None, [result.primary_metric, result.metric("rmse")])
    metric = next((metric for metric in candidates if _can_compare(rules, metric)), None)
    if metric is None:
        return forecast
    best = result.best_trivial(metric.name, rules)
    counted = next((sums[rule] for rule in sums if best and _name(rule, cadence) == best.name), None)
    update: dict[str, object] = {"metric": metric.name, "horizons": list(_horizons(sums, cadence, model, metric))}
    if best and counted:
        won = counted.won[0 if metric.name in _BY_ABSOLUTE_ERROR else 1]
        update |= {"best_rule": best.name, "series": counted.series, "series_won": int(won)}
    return forecast.model_copy(update=update)


def _can_compare(rules: list[Comparison], metric: Metric) -> bool:
    """A rule that predicts zero has no deviance, and would then escape the comparison."""
    gaps = [rule.differences.get(metric.name) for rule in rules]
    return bool(gaps) and all(gap and gap.value is not None for gap in gaps)


def _horizons(sums: dict[str, RuleSums], cadence: Cadence, model: Evaluation, metric: Metric) -> Iterable[Horizon]:
    by_horizon = sums[NAIVE].rule["rows"].sum((1, 2))
    for code in by_horizon.nonzero()[0] if len(by_horizon) > 1 else ():
        rules = compare_with_naive_rules(sums, cadence, model, slice(code, code + 1)).values()
        leads = {
            index: metric.better * gap.value
            for index, rule in enumerate(rules)
            if (gap := rule.differences[metric.name]).value is not None
        }
        if leads:
            best = list(rules)[min(leads, key=leads.__getitem__)]
            yield Horizon(name=_horizon_name(code, cadence), rows=best.rows or 0, rule=_only(best, metric))


def _only(comparison: Comparison, metric: Metric) -> Comparison:
    """Keep the figures of one metric."""
    fields = ("metrics", "model_metrics", "differences")
    return comparison.model_copy(update={key: {metric.name: getattr(comparison, key)[metric.name]} for key in fields})


def _horizon_name(code: int, cadence: Cadence) -> str:
    first = int(HORIZON_STARTS[code])
    if code + 1 == len(HORIZON_STARTS):
        return f"{cadence.words(first)} or more"
    last = int(HORIZON_STARTS[code + 1]) - 1
    return cadence.words(first) if last == first else f"{cadence.words(first)} to {cadence.words(last)}"
