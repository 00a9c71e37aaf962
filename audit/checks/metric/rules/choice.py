"""Whether the headline metric suits the decision, and which would."""

from collections.abc import Iterator

from audit.checks.metric.primary import has_free_class
from audit.core.estimate import Estimate
from audit.core.finding import Finding
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.core.rule import RuleContext, rule
from audit.tasks.policy import Policy
from audit.utils.wording import count, number, percent, quoted

_AGAINST_PRIORITY = {
    "recall": {"accuracy", "precision", "specificity", "false_positive_rate"},
    "precision": {"accuracy", "recall", "npv"},
    "balanced": {"precision", "recall", "specificity", "npv", "f1_weighted", "f1_micro"},
    "ranking": {name for name, metric in METRICS.items() if metric.by_threshold},
    "probability": set(METRICS) - {"log_loss", "brier", "net_benefit", "cost"},
}
_RESTRAINTS = {  # a requirement on one of these stops the trivial rule that maxes out the metric
    "recall": {"precision", "specificity", "false_positive_rate", "flagged", "f1"},
    "npv": {"precision", "specificity", "false_positive_rate", "flagged", "f1"},
}
_LOOKS_GOOD = 0.5  # an average below this hides nothing
_AVERAGES = (
    "accuracy",
    "balanced_accuracy",
    "mcc",
    *(name for name in METRICS if name.endswith(("_macro", "_weighted", "_micro"))),
)


def _trivially_reached(context: RuleContext, name: str, max_trivial: float) -> str | None:
    metric, decision = METRICS[name], context.spec.decision
    if metric.maxed_by:
        restrained = set(decision.requirements) & _RESTRAINTS.get(name, {"recall", "f1"})
        return None if restrained or decision.capacity else f"{metric.maxed_by} gets a perfect score"
    best, own = context.result.best_trivial(name), context.result.metrics.get(name, Estimate())
    if best is None or metric.bounds[1] != 1 or metric.better < 0:
        return None
    level = best.metrics[name].value or 0
    if level >= max_trivial or (level >= 0.6 and own.value is not None and own.value - level < 0.05):
        beside = "" if own.value is None else f", and the model {shown(name, own)}"
        return f"{best.name} scores {metric.show(level)}{beside}"
    return None


def _against_costs(context: RuleContext, name: str, max_cost_ratio: float) -> str | None:
    """Accuracy, balanced accuracy and F1 each fix how many false alarms one miss is worth."""
    costs, result = context.spec.decision.costs, context.result
    if not costs or not all(isinstance(cost, float) for cost in costs.values()):
        return "it ignores the declared costs" if costs and name == "accuracy" else None
    if result.task == "regression":
        uneven = max(costs.values()) / min(costs.values())
        if uneven > max_cost_ratio and name != "cost":
            return f"it treats both directions alike, where one costs {number(uneven)} times the other"
        return None
    odds = Policy(costs).cost_odds
    assert odds  # the spec makes each error dearer than its right call
    declared = 1 / odds
    share = context.spec.decision.prevalence or result.data.outcome.value or 0
    f1 = result.metrics.get("f1", Estimate()).value
    implied = {"accuracy": 1, "balanced_accuracy": share and (1 - share) / share, "f1": f1 and (2 - f1) / f1}.get(name)
    if implied and not 1 / max_cost_ratio <= implied / declared <= max_cost_ratio:
        return (
            f"it values a miss at {count(round(implied, 1), 'false alarm')}, where the declared costs say "
            f"{count(round(declared, 1))}"
        )
    return None


def _hides_class(context: RuleContext, name: str) -> str | None:
    own = context.result.metrics.get(name, Estimate())
    if name not in _AVERAGES or (own.value or 0) < _LOOKS_GOOD:
        return None
    failing = [
        each
        for each in context.result.class_details
        if (each.metrics["recall"].high or 1) < min(0.5, (own.value or 0) - 0.25)
    ]
    if not failing:
        return None
    worst = min(failing, key=lambda each: each.metrics["recall"].value or 0)
    found = f"{shown('recall', worst.metrics['recall'])} of {quoted(worst.name)}"
    return f"it stands at {shown(name, own)} while the model finds only {found}"


def _driven_by_few(context: RuleContext, name: str, max_share: float) -> str | None:
    errors, target = context.result.errors, context.result.data.target
    if name == "mape" and target and target.zeros:
        return f"it is undefined, since {percent(target.zeros)} of the actual values are zero"
    if name == "mape" and errors and (errors.small_target_share or 0) > max_share:
        return f"the 5% of rows nearest zero make up {percent(errors.small_target_share or 0)} of it"
    if name == "bias":
        return "errors in the two directions cancel, so the mean gets a perfect score"
    if (
        errors
        and (errors.top_squared_share or 0) > max_share
        and name in ("rmse", "r2", "mae", "median_absolute_error")
    ):
        effect = "it reflects little else" if name in ("rmse", "r2") else "it hardly shows them"
        return f"the worst 1% of rows hold {percent(errors.top_squared_share or 0)} of the squared error, and {effect}"
    return None


@rule(
    "metric.misleading",
    "The headline metric suits the decision",
    why=(
        "A model gets good at what it is measured on. A metric that a trivial rule can score well on rewards the "
        "wrong thing."
    ),
    remedy="Tune on and report the metrics that the metric choice section recommends.",
    needs_model=False,
)
def misleading(
    context: RuleContext, *, max_trivial: float = 0.8, max_cost_ratio: float = 2, max_share: float = 0.5
) -> Iterator[Finding]:
    """For decision.metric and model.tuned_on, warns when a trivial rule maxes the metric out, reaches `max_trivial`, or
    comes within 5 points of the model; when it is at odds with the priority, or with the costs by over
    `max_cost_ratio`; when an average hides a failing class; or when a few rows hold over `max_share` of an error."""
    spec, decision = context.spec, context.spec.decision
    tuned_on = spec.model.tuned_on if spec.model else None
    advice = context.result.advice
    assert advice
    operate_by = (
        f"operate by {advice.operate_by}"
        if advice.operate_by
        else "declare decision.costs to settle what to operate by"
    )
    remedy = f"Tune on {METRICS[advice.tune_on].label}, and {operate_by}."
    roles: dict[str, list[str]] = {}
    for name, role in ((decision.metric, "judged by"), (tuned_on, "tuned on")):
        if name in METRICS:
            roles.setdefault(str(name), []).append(role)
    if has_free_class(context.result, decision):
        roles.pop("cost", None)
        message = "Cost misleads here: predicting one class for everyone costs nothing, since unlisted errors are free."
        yield context.finding(
            "warn", message, subject="cost", remedy="Give every kind of error a cost under decision.costs."
        )
    elif not roles and (hidden := _hides_class(context, "accuracy")):
        yield context.finding("warn", f"Accuracy would mislead here: {hidden}.", subject="accuracy")
    elif not roles:
        yield context.unchecked(
            "Set decision.metric to the headline metric, and model.tuned_on to the one that tuning monitored."
        )
    for name, uses in roles.items():
        smooth = uses == ["tuned on"] and not METRICS[name].by_threshold and bool(context.result.data.classes)
        against = decision.priority and name in _AGAINST_PRIORITY[decision.priority] and not smooth
        reasons = [
            _trivially_reached(context, name, max_trivial),
            f"the declared priority is {decision.priority}" if against else None,
            _against_costs(context, name, max_cost_ratio),
            _hides_class(context, name),
            _driven_by_few(context, name, max_share),
        ]
        use = f"The model is {' and '.join(uses)} {METRICS[name].label}"
        if found := [reason for reason in reasons if reason]:
            yield context.finding(
                "warn", f"{use}, which misleads here: {'; '.join(found)}.", subject=name, remedy=remedy
            )
        else:
            yield context.finding(
                "pass",
                f"{use}, which no trivial rule comes close to maxing out, and which fits what is declared.",
                subject=name,
            )


@rule(
    "metric.choice",
    "A metric to tune on, and one to operate by",
    why="A metric is a value judgement about which error is worse. The data cannot make it.",
    remedy="Declare decision.costs, or failing that decision.priority.",
    needs_model=False,
)
def choice(context: RuleContext) -> Iterator[Finding]:
    """Recommends both from the costs, capacity or priority. Notes when none is declared."""
    advice = context.result.advice
    assert advice
    tune = f"Tune on {METRICS[advice.tune_on].label}"
    if advice.operate_by:
        yield context.finding("pass", f"{tune} and operate by {advice.operate_by}. {advice.reason}.", **dict(advice))
    else:
        owner = "Which metric to operate by is the owner’s choice, since the spec does not say which error is worse."
        if context.result.data.classes:
            yield context.finding("note", f"{owner} {advice.reason}. {tune}.", **dict(advice))
        else:  # the reason already says what to tune on
            remedy = "Declare decision.costs, with the cost of one unit over and under."
            yield context.finding("note", f"{owner} {advice.reason}.", remedy=remedy, **dict(advice))
