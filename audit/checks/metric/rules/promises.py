"""Whether the owner's claims reproduce, and the requirements hold."""

from collections.abc import Iterator
from decimal import Decimal

from audit.core.estimate import Estimate
from audit.core.finding import Finding
from audit.core.metric import Metric
from audit.core.metrics import METRICS
from audit.core.phrases import with_interval
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.utils.wording import sentence


@rule(
    "metric.claim",
    "Claimed figures reproduce",
    why="A figure that does not reproduce on these rows came from other rows, another threshold or a mistake.",
    remedy="Correct the claim, or audit the rows and threshold that it was computed on.",
)
def claim(context: RuleContext) -> Iterator[Finding]:
    """Recomputes model.claims on the rows as sampled. A claim passes when it is right to its last digit. One that
    flatters the model warns inside the interval and fails outside it; one that understates it is a note."""
    result = context.result
    metrics = [result.sampled_metrics or result.metrics, *(rival.metrics for rival in result.challengers)]
    owners = ["", *(f"{rival.name}: " for rival in result.challengers)]
    if not any(model.claims for model in context.spec.models):
        yield context.unchecked("List the owner’s figures under model.claims to have them recomputed.")
    for model, estimates, owner in zip(context.spec.models, metrics, owners, strict=True):
        for name, claimed in model.claims.items():
            metric, found = METRICS[name], estimates[name]
            claim_text = f"{sentence(metric.label)} is claimed to be {metric.show(claimed)}"
            excused = bool(owner) or (result.threshold_is_assumed and metric.by_threshold)
            status = _claim_status(metric, claimed, found, excused)
            message = f"{owner}{claim_text}, and is {with_interval(name, found)}."
            yield context.finding(status, message, subject=owner + name, claimed=claimed, recomputed=found.value)


def _claim_status(metric: Metric, claimed: float, found: Estimate, excused: bool) -> Status:
    if found.value is None:
        return "warn"
    last_digit = 10.0 ** int(Decimal(f"{claimed:.12g}").as_tuple().exponent)
    # 2.00 reads as 2, so the last digit alone would allow too much.
    rounding = min(last_digit / 2, 0.005 if abs(claimed) <= 1 else 0.015 * abs(claimed))
    if abs(claimed - found.value) <= rounding * (1 + 1e-9):
        return "pass"
    flatters = (claimed - found.value) * metric.better > 0 if metric.better else abs(claimed) < abs(found.value)
    if not flatters:
        return "note"
    inside = (
        found.low is not None and found.high is not None and found.low - rounding <= claimed <= found.high + rounding
    )
    return "warn" if inside or excused else "fail"


@rule(
    "metric.requirement",
    "Requirements are met",
    why="The requirements are the owner's own terms for using the model.",
    remedy="Move the threshold or improve the model. Where only the interval falls short, evaluate on more cases.",
    needs_model=False,
)
def requirement(context: RuleContext) -> Iterator[Finding]:
    """Passes when the whole interval meets the requirement, fails when the estimate misses it or cannot be computed,
    and warns in between. It only warns on an assumed threshold, or a derived one where another would do."""
    if not context.spec.decision.requirements:
        yield context.unchecked("State what the model must reach under decision.requirements.")
    for name, required in context.spec.decision.requirements.items():
        metric, found = METRICS[name], context.result.metrics.get(name, Estimate(why="the spec has no model"))
        bounds = {"at least": required.min, "at most": required.max}
        wanted = " and ".join(f"{words} {metric.show(bound)}" for words, bound in bounds.items() if bound is not None)
        message = f"{sentence(metric.label)} must be {wanted}, and is {with_interval(name, found)}."
        status: Status = "pass"
        if not required.admits(found.value):
            status = "fail"
            if context.result.threshold_is_assumed and metric.by_threshold:
                status, message = "warn", f"{message} That is at the assumed threshold of 0.5."
            elif metric.by_threshold and context.result.operating.feasible and not context.owner_decided:
                status, message = "warn", f"{message} That is at a derived threshold, and another would meet it."
        elif not (required.admits(found.low) and required.admits(found.high) and found.reliable):
            status, message = "warn", f"{message} There are too few cases to be sure that it is met."
        yield context.finding(
            status,
            message,
            subject=name,
            min=required.min,
            max=required.max,
            value=found.value,
            low=found.low,
            high=found.high,
        )
