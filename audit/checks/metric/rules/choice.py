"""Whether the headline metric suits the decision, and which would."""

from collections.abc import Iterator

from audit.checks.metric.primary import has_free_class
from audit.checks.metric.rules import pitfalls
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.result.record import Result
from audit.spec.metric_keys import ANY_LOSS
from audit.spec.models import Spec

_JUDGED_BY, _TUNED_ON = "judged by", "tuned on"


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
    `max_cost_ratio`; when an average hides a failing class; or when a few rows hold over `max_share` of an error.
    It warns of MAPE above `max_share`, and of RMSE and MAE where most targets are zero. It also warns when the headline
    is a metric that is computed only on request, and is undefined."""
    result = context.result
    uses_by_metric = _uses_by_metric(context.spec)
    if has_free_class(result, context.spec.decision):
        uses_by_metric.pop("cost", None)
        message = "Cost misleads here: predicting one class for everyone costs nothing, since unlisted errors are free."
        yield context.finding(
            "warn", message, subject="cost", remedy="Give every kind of error a cost under decision.costs."
        )
    elif not uses_by_metric:
        yield _without_named_metric(context)
    for name, uses in uses_by_metric.items():
        metric = result.metric(name)
        # Tuning a classifier on its scores leaves the threshold free to serve any priority.
        tunes_scores = uses == [_TUNED_ON] and not metric.by_threshold and result.task_type.has_classes
        candidates = [
            pitfalls.trivially_reached(context, metric, max_trivial),
            None if tunes_scores else pitfalls.against_priority(context, metric),
            pitfalls.against_costs(context, metric, max_cost_ratio),
            pitfalls.hides_class(context, metric),
            pitfalls.distorted(context, metric, max_share),
        ]
        use = f"The model is {' and '.join(uses)} {metric.label}"
        if reasons := [reason for reason in candidates if reason]:
            message = f"{use}, which misleads here: {'; '.join(reasons)}."
            yield context.finding("warn", message, subject=name, remedy=_recommendation(result))
        elif pitfalls.is_extra(result, metric) and _JUDGED_BY in uses and (why := _why_undefined(result, name)):
            message = f"{use}, which is undefined here, because {why}. The audit judges it by another metric."
            yield context.finding("warn", message, subject=name, remedy="Mend that, or name another decision.metric.")
        elif pitfalls.is_extra(result, metric):  # its range may be open, and how it weighs errors unknown
            yield context.finding("pass", f"{use}, which is not shown to mislead here.", subject=name)
        else:
            message = f"{use}, which no trivial rule comes close to maxing out, and which fits what is declared."
            yield context.finding("pass", message, subject=name)


def _why_undefined(result: Result, name: str) -> str | None:
    estimate = result.metrics.get(name)
    return estimate.why if estimate and estimate.value is None else None


def _uses_by_metric(spec: Spec) -> dict[str, list[str]]:
    """Map the headline metric and the one that tuning monitored, which may be the same, to their uses."""
    named = {_JUDGED_BY: spec.decision.metric, _TUNED_ON: spec.model.tuned_on if spec.model else None}
    uses: dict[str, list[str]] = {}
    for use, name in named.items():
        if name is not None and name != ANY_LOSS:
            uses.setdefault(name, []).append(use)
    return uses


def _without_named_metric(context: RuleContext) -> Finding:
    """Judge accuracy, which is what a reader will look at if the spec names nothing."""
    if reason := pitfalls.hides_class(context, context.result.metric("accuracy")):
        return context.finding("warn", f"Accuracy would mislead here: {reason}.", subject="accuracy")
    return context.unchecked(
        "Set decision.metric to the headline metric, and model.tuned_on to the one that tuning monitored."
    )


def _recommendation(result: Result) -> str:
    advice = result.advice
    assert advice
    tune = f"Tune on {result.metric(advice.tune_on).label}"
    if advice.operate_by:
        return f"{tune}, and operate by {advice.operate_by}."
    return f"{tune}, and declare decision.costs to settle what to operate by."


@rule(
    "metric.choice",
    "A metric to tune on, and one to operate by",
    why="A metric is a value judgement about which error is worse. The data cannot make it.",
    remedy="Declare decision.costs, or failing that decision.priority.",
    needs_model=False,
)
def choice(context: RuleContext) -> Iterator[Finding]:
    """Recommends both from the costs, capacity or priority. Notes when none is declared."""
    result, advice = context.result, context.result.advice
    assert advice
    tune = f"Tune on {result.metric(advice.tune_on).label}"
    undecided = "Which metric to operate by is the owner’s choice, since the spec does not say which error is worse."
    if advice.operate_by:
        yield context.finding("pass", f"{tune} and operate by {advice.operate_by}. {advice.reason}.", **dict(advice))
    elif result.task_type.has_classes:
        yield context.finding("note", f"{undecided} {advice.reason}. {tune}.", **dict(advice))
    else:  # the reason already says what to tune on
        remedy = "Declare decision.costs, with the cost of one unit over and under."
        yield context.finding("note", f"{undecided} {advice.reason}.", remedy=remedy, **dict(advice))
