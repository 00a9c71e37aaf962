"""The model against simple models and challengers."""

from collections.abc import Iterator

from audit.checks.baseline.leads import lead_over
from audit.checks.baseline.result import Comparison
from audit.checks.metric.primary import aims_off_the_mean
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.utils.wording import listing, quoted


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
        if baseline.kind == "simple" and (lead := lead_over(baseline, result.metric(name)))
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
        yield context.not_applicable("List other models under challengers to compare them on the same rows.")
    for other in challengers:
        yield _compare_with_challenger(context, other, min_lead)


def _compare_with_challenger(context: RuleContext, other: Comparison, min_lead: float) -> Finding:
    result = context.result
    leads = {name: lead for name in other.differences if (lead := lead_over(other, result.metric(name)))}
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
    status: Status = "warn" if beaten else "note" if losses else "unchecked" if assumed else "pass"
    return context.finding(
        status, message, subject=other.name, metric=metric.name, difference=deciding.difference.model_dump()
    )
