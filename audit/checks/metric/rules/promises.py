"""Whether the owner's claims reproduce, and the requirements hold."""

from collections.abc import Iterator
from decimal import Decimal

from audit.core.estimate import Estimate
from audit.core.finding import Finding
from audit.core.metric import Metric
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.spec.decision import Requirement
from audit.spec.models import Claim, Model
from audit.utils.wording import exact, number, percent, sentence, sentences


@rule(
    "metric.claim",
    "Claimed figures reproduce",
    why="A figure that does not reproduce on these rows came from other rows, another threshold or a mistake.",
    remedy="Correct the claim, or audit the rows and threshold that it was computed on.",
)
def claim(context: RuleContext) -> Iterator[Finding]:
    """Recomputes model.claims on the rows as sampled. A claim passes when it is right to its last digit. One that
    flatters the model warns inside the interval and fails outside it; one that understates it is a note."""
    result, spec = context.result, context.spec
    assert spec.model
    if not any(model.claims for model in spec.models):
        yield context.not_applicable("List the owner’s figures under model.claims to have them recomputed.")
    yield from _check_claims(context, spec.model, result.sampled_metrics or result.metrics)
    for model, measured in zip(spec.challengers, result.challengers, strict=True):
        yield from _check_claims(context, model, measured.metrics, challenger=measured.name)


def _check_claims(
    context: RuleContext, model: Model, estimates: dict[str, Estimate], challenger: str | None = None
) -> Iterator[Finding]:
    prefix = "" if challenger is None else f"{challenger}: "
    for name, claimed in model.claims.items():
        metric, estimate = context.result.metric(name), estimates[name]
        on_assumed_threshold = context.result.threshold_is_assumed and metric.by_threshold
        status = _claim_status(metric, claimed, estimate, can_fail=challenger is None and not on_assumed_threshold)
        written = _as_written(claimed)
        message = (
            f"{prefix}{sentence(metric.label)} is claimed to be {written}, and is "
            f"{_as_precisely(metric, estimate, written)}."
        )
        yield context.finding(status, message, subject=prefix + name, claimed=claimed, recomputed=estimate.value)


def _as_written(claimed: float) -> str:
    return claimed.written if isinstance(claimed, Claim) else exact(claimed)


def _as_precisely(metric: Metric, estimate: Estimate, written: str) -> str:
    """Format an estimate in the claim's own form, with at least its decimals, so that a difference shows."""
    if estimate.value is None or "e" in written.lower():
        return metric.show_with_interval(estimate)
    is_percent = written.endswith("%")
    usual = percent(estimate.value) if is_percent else number(estimate.value)
    decimals = max(len(text.rstrip("% ").partition(".")[2]) for text in (written, usual))
    value, *ends = (
        f"{each:,.{decimals}{'%' if is_percent else 'f'}}"
        for each in (estimate.value, estimate.low, estimate.high)
        if each is not None
    )
    return f"{value} ({' to '.join(ends)})" if len(ends) == 2 else value


def _claim_status(metric: Metric, claimed: float, estimate: Estimate, *, can_fail: bool) -> Status:
    if estimate.value is None:
        return "warn"
    rounding = _rounding_allowance(claimed)
    if abs(claimed - estimate.value) <= rounding * (1 + 1e-9):
        return "pass"
    # A metric with no better direction, such as bias, is flattered by a claim nearer to zero.
    flatters = (claimed - estimate.value) * metric.better > 0 if metric.better else abs(claimed) < abs(estimate.value)
    if not flatters:
        return "note"
    low, high = estimate.low, estimate.high
    in_interval = low is not None and high is not None and low - rounding <= claimed <= high + rounding
    return "fail" if can_fail and not in_interval else "warn"


def _rounding_allowance(claimed: float) -> float:
    """Compute how far a value may lie from a claim that is right to its last digit."""
    last_digit = 10.0 ** int(Decimal(f"{claimed:.12g}").as_tuple().exponent)
    # 2.00 reads as 2, so the last digit alone would allow too much.
    most = 0.005 if abs(claimed) <= 1 else 0.015 * abs(claimed)
    return min(last_digit / 2, most)


@rule(
    "metric.requirement",
    "Requirements are met",
    why="The requirements are the owner's own terms for using the model.",
    remedy="Move the threshold or improve the model. Where only the interval falls short, evaluate on more cases.",
    needs_model=False,
)
def requirement(context: RuleContext) -> Iterator[Finding]:
    """Passes when the whole interval meets the requirement, fails when the estimate misses it or cannot be computed,
    and warns in between. On an assumed threshold it neither passes nor fails. On a derived one, it only warns where
    another would do."""
    if not context.spec.decision.requirements:
        yield context.not_applicable("State what the model must reach under decision.requirements.")
    for name, required in context.spec.decision.requirements.items():
        metric = context.result.metric(name)
        estimate = context.result.metrics.get(name, Estimate(why="the spec has no model"))
        bounds = {"at least": required.min, "at most": required.max}
        wanted = " and ".join(f"{words} {metric.show(bound)}" for words, bound in bounds.items() if bound is not None)
        message = f"{sentence(metric.label)} must be {wanted}, and is {metric.show_with_interval(estimate)}."
        status, caveat = _requirement_status(context, metric, required, estimate)
        yield context.finding(
            status,
            sentences(message, caveat),
            subject=name,
            min=required.min,
            max=required.max,
            value=estimate.value,
            low=estimate.low,
            high=estimate.high,
        )


def _requirement_status(
    context: RuleContext, metric: Metric, required: Requirement, estimate: Estimate
) -> tuple[Status, str | None]:
    """Return the status, and the sentence that says why it is neither a pass nor a failure."""
    if required.admits(estimate.value):
        if required.admits(estimate.low) and required.admits(estimate.high) and estimate.reliable:
            if metric.by_threshold and context.result.threshold_is_assumed:
                return "unchecked", "That is at the assumed threshold of 0.5. Set model.threshold."
            return "pass", None
        return "warn", "There are too few cases to be sure that it is met."
    if metric.by_threshold and context.result.threshold_is_assumed:
        return "warn", "That is at the assumed threshold of 0.5."
    if metric.by_threshold and context.result.operating.feasible and not context.owner_decided:
        return "warn", "That is at a derived threshold, and another would meet it."
    return "fail", None
