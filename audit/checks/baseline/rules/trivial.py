"""The model against rules that ignore its features."""

from collections.abc import Iterator

from audit.checks.baseline.leads import Lead, lead_over
from audit.checks.baseline.result import Comparison
from audit.core.estimate import Estimate
from audit.core.finding import Finding
from audit.core.metric import Metric
from audit.core.metrics import DEVIANCES
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, REGRESSION, SEVERITY, Status
from audit.result.record import Result
from audit.stats import CRITICAL_Z
from audit.stats.intervals import Z
from audit.utils.wording import count, listing, sentence, sentences

_ROC_AUCS = ("roc_auc", "roc_auc_macro")
_CHANCE = 0.5  # the ROC-AUC, or the balanced accuracy on two classes, of a guess
_SQUARED_ERRORS = ("rmse", "r2")
_IF_MADE_EARLIER = (
    "Use the naive rule until the model beats it. If the forecasts were made several steps ahead, set forecast.origin, "
    "so that the rule knows no more than the model did."
)


@rule(
    "baseline.trivial",
    "Better than no model",
    why="A model that does no better than a rule which ignores its inputs adds cost and risk, and nothing else.",
    remedy=(
        "Do not rely on this model. Check that the right score column is named, then its threshold, then its features."
    ),
)
def trivial(
    context: RuleContext,
    *,
    min_auc: float = 0.55,
    min_gini: float = 0.05,
    min_gain: float = 0.02,
    min_cases: float = 10,
) -> Iterator[Finding]:
    """Compares the model with the best trivial rule on the yardstick. Fails when it is no better, or when the interval
    rules out a gain worth having: a ROC-AUC of `min_auc`, a Lorenz Gini of `min_gini`, or else `min_gain` of the rule's
    value or of its distance from perfect, whichever is less. On a loss that rare outcomes keep from moving, any clear
    gain will do for a model that ranks that well. Warns when the interval holds zero or cannot be trusted, or under
    `min_cases` cases. A forecast also fails when it is a naive rule, or trails one by `min_gain` and beyond chance."""
    of_constants = _against_constants(context, min_auc, min_gini, min_gain, min_cases)
    of_naive = _against_naive_rules(context, min_gain)
    yield of_naive if of_naive and SEVERITY[of_naive.status] >= SEVERITY[of_constants.status] else of_constants


def _against_constants(
    context: RuleContext, min_auc: float, min_gini: float, min_gain: float, min_cases: float
) -> Finding:
    result = context.result
    metric = result.primary_metric
    assert metric
    own, best = result.metrics[metric.name], result.best_trivial(metric.name, result.constant_rules)
    # Its own cost flatters a threshold that was picked on these rows, so the cross-fitted cost stands for it.
    is_fitted = metric.name == "cost" and result.threshold is not None and result.threshold.fitted
    cross_fitted = result.operating.cheapest if is_fitted else None
    lead = lead_over(best, metric, -cross_fitted.over_trivial if cross_fitted else None) if best else None
    cases = _count_cases(result)
    if own.value is None or best is None or lead is None or not cases:
        return _not_judged(context, metric, cases)
    if cross_fitted:
        own = cross_fitted.cost

    worthwhile = _worthwhile_lead(result, lead, min_auc, min_gini, min_gain)
    status, reason, remedy = _judge_lead(result, lead, worthwhile, enough_cases=cases >= min_cases)
    if status != "pass" and (on_deviance := _lead_on_deviance(result, lead)):
        status, reason, remedy = "note", on_deviance, "Judge the model by that deviance."
    elif status == "fail" and not cross_fitted and (remedy := _better_decisions(context, metric, min_auc)):
        status = "fail" if context.owner_decided else "warn"
    elif status != "pass" and _is_joined_by_position(context):
        remedy = (
            "The predictions were joined by position. Check that they are in the dataset's order, or set dataset.id."
        )
    message = (
        f"On {metric.label} the model scores {metric.show_estimate(own)}, and the best trivial rule, {best.name}, "
        f"{metric.show(lead.level)}. {reason}"
    )
    return context.finding(status, message, subject=None, remedy=remedy, **_evidence(lead, own, best))


def _evidence(lead: Lead, own: Estimate, rule: Comparison) -> dict[str, object]:
    figures = {"metric": lead.metric.name, "model": own.value, "trivial": lead.level}
    return {**figures, "rule": rule.name, "difference": lead.difference.model_dump()}


def _lead_on_deviance(result: Result, lead: Lead) -> str | None:
    """Word a clear lead on the deviance that suits the target, where squared error is too noisy to show one."""
    target = result.data.target
    if not target or target.suited_metric == "rmse" or lead.metric.name not in _SQUARED_ERRORS or lead.high < 0:
        return None
    metric = result.metric(target.suited_metric)
    best = result.best_trivial(metric.name, result.constant_rules)
    other = lead_over(best, metric) if best else None
    if other is None or other.low <= 0 or not other.difference.reliable:
        return None
    by = metric.show_difference(other.difference, metric.better)
    return f"On such a target that says little. On {metric.label} the model leads by {by}."


def _against_naive_rules(context: RuleContext, min_gain: float) -> Finding | None:
    """Even the true mean may barely beat a series' own past, so only a loss counts against a forecast."""
    result, forecast = context.result, context.result.forecast
    best = next((rule for rule in result.naive_rules if forecast and rule.name == forecast.best_rule), None)
    if not forecast or not forecast.metric or not best:
        return None
    metric = result.metric(forecast.metric)
    lead, own = lead_over(best, metric), best.model_metrics[metric.name]
    assert lead
    reliable, remedy = lead.difference.reliable, None if context.spec.forecast.origin else _IF_MADE_EARLIER
    trails = f"The model trails by {metric.show_difference(lead.difference, -metric.better)}."
    status: Status
    if lead.value == 0 and lead.difference.error == 0:
        status, reason = "fail", "The model is that rule."
    elif lead.is_clear_loss(len(result.naive_rules), min_gain) and reliable:
        status, reason = "fail", trails
    elif (lead.high < 0 or not reliable) and lead.value < 0 and metric.is_material(-lead.value, lead.level, min_gain):
        status, reason = "warn", trails
    elif lead.low > 0 and reliable:
        status, reason = "pass", f"It leads by {metric.show_difference(lead.difference, metric.better)}."
    else:
        status, reason, remedy = "note", "The model is not clearly better.", "Consider using the naive rule instead."
    message = sentences(
        f"On {metric.label} the model scores {metric.show_estimate(own)}, and the best trivial rule, {best.name}, "
        f"{metric.show(lead.level)}.",
        reason,
        best.rows != result.cases and f"That is on the {count(best.rows or 0, 'row')} where the rule has a value.",
        forecast.series > 1 and f"The model wins in {count(forecast.series_won)} of {count(forecast.series)} series.",
    )
    return context.finding(status, message, subject=None, remedy=remedy, **_evidence(lead, own, best))


def _count_cases(result: Result) -> int:
    """Count the rows outside the commonest class, or all rows of a quantity."""
    class_rows = result.data.class_rows
    return sum(class_rows) - max(class_rows) if class_rows else result.cases


def _not_judged(context: RuleContext, metric: Metric, cases: int) -> Finding:
    own, remedy = context.result.metrics[metric.name], "Evaluate on rows whose outcomes differ."
    if not cases:
        why = "the evaluated rows hold only one class"
    elif own.value is None:
        why = f"its {metric.label} is {metric.show_estimate(own)}"
    else:
        why = f"{metric.label} is undefined for every trivial rule"
        remedy = "Set decision.metric to a metric on which a trivial rule has a value."
    return context.finding("warn", f"The model cannot be judged: {why}.", remedy=remedy, metric=metric.name)


def _worthwhile_lead(result: Result, lead: Lead, min_auc: float, min_gini: float, min_gain: float) -> float:
    """Compute the least lead over a trivial rule that is worth having."""
    if lead.metric.name in _ROC_AUCS:
        return min_auc - _CHANCE
    if lead.metric.name == "lorenz_gini":
        return min_gini
    if lead.metric.name in ("log_loss", "brier") or lead.metric.name.startswith(DEVIANCES):
        least_ranking = {**dict.fromkeys(_ROC_AUCS, min_auc), "lorenz_gini": min_gini}
        if any((result.metrics.get(name, Estimate()).high or 0) >= least for name, least in least_ranking.items()):
            return 0
    least, greatest = lead.metric.bounds
    perfect = greatest if lead.metric.better > 0 else least
    return min_gain * min(abs(perfect - lead.level), abs(lead.level))


def _judge_lead(result: Result, lead: Lead, worthwhile: float, *, enough_cases: bool) -> tuple[Status, str, str | None]:
    """Return the status, the sentence that gives its reason, and a remedy where the rule's own does not fit."""
    by = lead.metric.show_difference(lead.difference, lead.metric.better)
    reliable, entities = lead.difference.reliable, result.data.entities
    rounding_error = 1e-12 * max(abs(lead.level), 1e-300)
    if lead.value <= rounding_error:
        return "fail", "The model is no better.", None
    if lead.high < worthwhile and reliable:
        return "fail", f"Its lead of {by} is too small to be worth having.", None
    if lead.low > 0 and reliable and enough_cases:
        return "pass", f"It leads by {by}.", None
    if entities and not reliable and lead.difference.error:
        reason = f"It leads by {by}, but {count(entities, 'entity')} are too few to trust that interval."
        return "warn", reason, "Evaluate on more entities before relying on the model."
    reason = f"There are too few cases to tell whether its lead of {by} is real."
    return "warn", reason, "Evaluate on more cases before relying on the model."


def _better_decisions(context: RuleContext, metric: Metric, min_auc: float) -> str | None:
    """Say what to do where the scores are sound, and only the decisions made from them fall short."""
    result, cheapest = context.result, context.result.operating.cheapest
    if metric.name == "cost" and cheapest:
        pays = cheapest.over_trivial.low is not None and cheapest.over_trivial.low > 0
        return f"{context.how_to_run(cheapest.threshold)}, where the model does pay." if pays else None
    aucs = [result.metrics[name] for name in _ROC_AUCS if name in result.metrics]
    ranks_well = any(auc.low is not None and auc.low >= min_auc for auc in aucs)
    if not metric.by_threshold or not ranks_well:
        return None
    if result.task_type.has_positive_class:
        return "The scores rank well, so choose a threshold for this metric, or judge the model by another."
    if metric.name == "cost":
        return "Choose the class of least expected cost, and give that as model.predicted."
    return None


def _is_joined_by_position(context: RuleContext) -> bool:
    model = context.spec.model
    return model is not None and model.source is not None and not context.spec.dataset.id


@rule(
    "baseline.horizons",
    "Better than a naive forecast at every horizon",
    why="A forecast can win on average, and still be worse than the last known value at the horizon that matters.",
    remedy="Use the naive rule at those horizons, or give the model the latest outcomes.",
    tasks=REGRESSION,
)
def horizons(context: RuleContext, *, min_loss: float = 0.05) -> Iterator[Finding]:
    """At each horizon, compares the model with the best naive rule that knows only what was known at forecast.origin.
    Warns where the model trails by `min_loss` and beyond chance."""
    result, forecast = context.result, context.result.forecast
    if not context.spec.forecast.origin:
        yield context.not_applicable("Set forecast.origin where forecasts are made several steps ahead.")
        return
    if not forecast or not forecast.metric or not forecast.horizons:
        yield context.unchecked(
            "Each horizon needs 10 forecasts or more, and the outcomes from before their origins, as rows with no "
            "prediction."
        )
        return
    metric, tests = result.metric(forecast.metric), 3 * len(forecast.horizons)  # of up to three rules each
    leads = [(horizon, lead) for horizon in forecast.horizons if (lead := lead_over(horizon.rule, metric))]
    if behind := [(horizon, lead) for horizon, lead in leads if lead.is_clear_loss(tests, min_loss)]:
        worst, lead = min(behind, key=lambda pair: pair[1].value)
        message = (
            f"The model is worse than a naive rule at {listing(horizon.name for horizon, _ in behind)} ahead. At "
            f"{worst.name} its {metric.label} is {metric.show_estimate(worst.rule.model_metrics[metric.name])}, and "
            f"that of {worst.rule.name} is {metric.show(lead.level)}."
        )
        yield context.finding("warn", message, horizons=[horizon.name for horizon, _ in behind])
    else:
        ahead = sum(lead.value > 0 for _, lead in leads)
        message = (
            f"The model is ahead of the best naive rule at {ahead} of {count(len(leads), 'horizon')}, and clearly "
            "behind at none."
        )
        yield context.finding("pass" if ahead == len(leads) else "note", message, horizons=[])


@rule(
    "baseline.reversed",
    "Scores rank the right way",
    why="Scores that rank backwards are usually the other class's probability. The audit never flips them for you.",
    remedy=(
        "Check that model.score is the positive class's column. If a low score means positive, set model.direction: "
        "lower."
    ),
    tasks=BINARY,
)
def reversed_scores(context: RuleContext, *, max_auc: float = 0.45) -> Iterator[Finding]:
    """Warns when ROC-AUC, or balanced accuracy for hard decisions, is below `max_auc` and below 0.5 beyond chance."""
    result = context.result
    metric = result.metric("roc_auc" if result.model and result.model.scored else "balanced_accuracy")
    own = result.metrics[metric.name]
    if own.value is None:
        yield context.unchecked(f"{sentence(metric.label)} is {metric.show_estimate(own)}.")
        return
    # The 95% interval, widened to the level at which rules test.
    below_chance = own.high is not None and own.value + (own.high - own.value) * CRITICAL_Z / Z < _CHANCE
    status: Status
    if own.value < max_auc and below_chance:
        status = "warn"
        message = (
            f"The predictions run backwards: {metric.label} is {metric.show_with_interval(own)}, where chance gives "
            f"{metric.show(_CHANCE)}."
        )
    else:
        status, message = "pass", f"The predictions do not run backwards ({metric.label} {metric.show(own.value)})."
    yield context.finding(status, message, subject=None, remedy=None, **{metric.name: own.value})
