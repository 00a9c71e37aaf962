"""The model against trivial rules, simple models and challengers."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from audit.checks.baseline.result import Comparison
from audit.checks.metric.primary import aims_off_the_mean
from audit.core.estimate import Difference
from audit.core.finding import Finding
from audit.core.metric import Metric
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, Status
from audit.result.record import Result
from audit.stats import ALPHA, CRITICAL_Z
from audit.stats.intervals import Z
from audit.utils.wording import count, listing, quoted, sentence

_ROC_AUCS = ("roc_auc", "roc_auc_macro")
_CHANCE = 0.5  # the ROC-AUC, or the balanced accuracy on two classes, of a guess


@dataclass(frozen=True)
class _Lead:
    """How far the model is ahead of another predictor. More is better, whichever way the metric runs."""

    metric: Metric
    level: float  # the other's value
    difference: Difference  # the model's value less the other's
    value: float
    low: float
    high: float

    def is_clear_loss(self, tests: int, limit: float) -> bool:
        """Tell whether the model trails by `limit` and beyond chance, as one of so many tests."""
        significant = self.difference.p * tests < ALPHA
        return significant and self.value < 0 and self.metric.is_material(-self.value, self.level, limit)


def _lead_over(other: Comparison, metric: Metric, difference: Difference | None = None) -> _Lead | None:
    """Compute the model's lead, if both have a value and the metric has a better direction."""
    difference = difference or other.differences.get(metric.name)
    level = other.metrics[metric.name].value if metric.name in other.metrics else None
    if difference is None or difference.value is None or level is None or not metric.better:
        return None
    low, high = -inf, inf
    if difference.low is not None and difference.high is not None:
        low, high = sorted([metric.better * difference.low, metric.better * difference.high])
    return _Lead(metric, level, difference, metric.better * difference.value, low, high)


@rule(
    "baseline.trivial",
    "Better than no model",
    why="A model that does no better than a rule which ignores its inputs adds cost and risk, and nothing else.",
    remedy=(
        "Do not rely on this model. Check that the right score column is named, then its threshold, then its features."
    ),
)
def trivial(
    context: RuleContext, *, min_auc: float = 0.55, min_gain: float = 0.02, min_cases: float = 10
) -> Iterator[Finding]:
    """Compares the model with the best trivial rule on the yardstick. Fails when it is no better, or when the interval
    rules out a gain worth having: a ROC-AUC of `min_auc`, or else `min_gain` of the rule's value or of its distance
    from perfect, whichever is less. Warns when the interval holds zero or cannot be trusted, or under `min_cases`
    cases."""
    result = context.result
    metric = result.primary_metric
    assert metric
    own, best = result.metrics[metric.name], result.best_trivial(metric.name)
    # Its own cost flatters a threshold that was picked on these rows, so the cross-fitted cost stands for it.
    is_fitted = metric.name == "cost" and result.threshold is not None and result.threshold.fitted
    cross_fitted = result.operating.cheapest if is_fitted else None
    lead = _lead_over(best, metric, -cross_fitted.over_trivial if cross_fitted else None) if best else None
    cases = _count_cases(result)
    if own.value is None or best is None or lead is None or not cases:
        yield _not_judged(context, metric, cases)
        return
    if cross_fitted:
        own = cross_fitted.cost

    worthwhile = _worthwhile_lead(lead, min_auc, min_gain)
    status, reason, remedy = _judge_lead(result, lead, worthwhile, enough_cases=cases >= min_cases)
    if status == "fail" and not cross_fitted and (remedy := _better_decisions(context, metric, min_auc)):
        status = "fail" if context.owner_decided else "warn"
    elif status != "pass" and _is_joined_by_position(context):
        remedy = (
            "The predictions were joined by position. Check that they are in the dataset's order, or set dataset.id."
        )
    message = (
        f"On {metric.label} the model scores {metric.show_estimate(own)}, and the best trivial rule, {best.name}, "
        f"{metric.show(lead.level)}. {reason}"
    )
    yield context.finding(
        status,
        message,
        remedy=remedy,
        metric=metric.name,
        model=own.value,
        trivial=lead.level,
        rule=best.name,
        difference=lead.difference.model_dump(),
    )


def _count_cases(result: Result) -> int:
    """Count the rows outside the commonest class, or all rows of a quantity."""
    class_rows = result.data.class_rows
    return sum(class_rows) - max(class_rows) if class_rows else result.rows.evaluated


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


def _worthwhile_lead(lead: _Lead, min_auc: float, min_gain: float) -> float:
    """Compute the least lead over a trivial rule that is worth having."""
    if lead.metric.name in _ROC_AUCS:
        return min_auc - _CHANCE
    least, greatest = lead.metric.bounds
    perfect = greatest if lead.metric.better > 0 else least
    return min_gain * min(abs(perfect - lead.level), abs(lead.level))


def _judge_lead(
    result: Result, lead: _Lead, worthwhile: float, *, enough_cases: bool
) -> tuple[Status, str, str | None]:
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


@rule(
    "baseline.simple",
    "Better than a simple model",
    why=(
        "Where one feature, a plain scorecard or last time's outcome does better, the model is not earning its "
        "complexity."
    ),
    remedy="Find out what the simple model knows that this one does not, or use the simple one.",
)
def simple(context: RuleContext, *, min_lead: float = 0.03) -> Iterator[Finding]:
    """Warns when the best single feature, a scorecard on the legitimate features or the entity's last outcome beats the
    model by `min_lead` and beyond chance. For a quantity they are compared on RMSE, so it is only a note under a
    yardstick that rewards something other than the mean."""
    result = context.result
    leads = {
        baseline.name: lead
        for baseline in result.baselines
        for name in result.task_type.skill_metrics
        if baseline.kind == "simple" and (lead := _lead_over(baseline, result.metric(name)))
    }
    if not leads:
        yield context.unchecked(
            "Add feature columns, or dataset.entity and dataset.time, and enough rows to fit simple models on."
        )
        return
    best = max(leads, key=lambda name: leads[name].metric.better * leads[name].level)
    lead = leads[best]
    metric = lead.metric
    own = metric.show_estimate(result.metrics[metric.name])
    message = f"On {metric.label} the model scores {own}, and {best} {metric.show(lead.level)}."
    status: Status
    if lead.low <= 0 and aims_off_the_mean(result):
        status, message = "note", f"{message} That metric rewards predicting the mean, which the yardstick does not."
    elif lead.is_clear_loss(len(leads), min_lead):
        status = "warn"
    elif lead.low > 0:
        status = "pass"
    else:
        status, message = "note", f"{message} The model is not clearly better."
    yield context.finding(status, message, metric=metric.name, lead=lead.value)


@rule(
    "baseline.challenger",
    "At least as good as its challengers",
    why="Which model is best can depend on the scoreboard, and a gap can be chance.",
    remedy="Choose by the metric that reflects the decision, and record why.",
)
def challenger(context: RuleContext, *, min_lead: float = 0.01) -> Iterator[Finding]:
    """Warns when a challenger beats the model on the yardstick by `min_lead` and beyond chance. Notes when the winner
    changes with the metric."""
    challengers = context.result.challengers
    if not challengers:
        yield context.unchecked("List other models under challengers to compare them on the same rows.")
    for other in challengers:
        yield _compare_with_challenger(context, other, min_lead)


def _compare_with_challenger(context: RuleContext, other: Comparison, min_lead: float) -> Finding:
    result = context.result
    leads = {name: lead for name in other.differences if (lead := _lead_over(other, result.metric(name)))}
    if not leads:
        message = f"{quoted(other.name)} and the model share no metric. Give both a threshold."
        return context.finding("unchecked", message, subject=other.name)
    preferred = (result.yardstick, "roc_auc", "balanced_accuracy", *leads)
    deciding = next(leads[name] for name in preferred if name in leads)
    metric = deciding.metric

    verb, sign = ("leads", metric.better) if deciding.value >= 0 else ("trails", -metric.better)
    message = (
        f"On {metric.label} the model scores {metric.show_estimate(result.metrics[metric.name])} and "
        f"{quoted(other.name)} {metric.show(deciding.level)}: the model {verb} by "
        f"{metric.show_difference(deciding.difference, sign)}."
    )
    clear = [lead for lead in leads.values() if lead.difference.p < 0.05 and not lead.metric.rescaled]
    wins = [lead.metric.label for lead in clear if lead.value > 0]
    losses = [lead.metric.label for lead in clear if lead.value < 0]
    if wins and losses:
        split = f"the model wins on {listing(wins, 3)}, and loses on {listing(losses, 3)}"
        message += f" The winner changes with the metric: {split}."
    if other.unfair:
        message += f" The challenger may be flattered: {listing(other.unfair)}."
    other_is_assumed = other.threshold is not None and other.threshold.source == "default"
    assumed = metric.by_threshold and (result.threshold_is_assumed or other_is_assumed)
    if assumed:
        message += " That rests on an assumed threshold of 0.5."

    beaten = not other.unfair and not assumed and deciding.is_clear_loss(len(result.challengers), min_lead)
    status: Status = "warn" if beaten else "note" if losses else "pass"
    return context.finding(
        status, message, subject=other.name, metric=metric.name, difference=deciding.difference.model_dump()
    )
