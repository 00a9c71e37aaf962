"""Groups whose risk the model misjudges, and protected groups that its decisions disfavour."""

from collections.abc import Iterator

from audit.checks.calibration.levels import aims_at_the_mean, describe_level, is_off, is_within_factor
from audit.checks.segments.gaps import NEEDS_SEGMENTS, Totals, subject_of
from audit.core.estimate import Estimate
from audit.core.finding import Finding
from audit.core.metrics import METRICS, RATIO
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, REGRESSION, Status
from audit.result.slices import Slice, Slicing
from audit.stats import ALPHA
from audit.stats.intervals import Z, two_sided
from audit.utils.wording import count, listing, number, percent, quoted

_show_ratio = METRICS[RATIO].show_with_interval


@rule(
    "segments.calibration",
    "Each group has the predicted risk",
    why="A group whose risk is overstated is declined or overcharged at any threshold, and ROC-AUC does not show it.",
    remedy="Find out what the model misses in that group, and recalibrate or retrain.",
    tasks=BINARY + REGRESSION,
)
def calibration(context: RuleContext, *, max_ratio: float = 1.25) -> Iterator[Finding]:
    """Needs no threshold. Warns, beyond chance, where a group's observed over expected is off by more than a factor of
    `max_ratio`, both from 1 and from that of the other groups. It is a note for a model that is meant to lean to one
    side."""
    result, grade = context.result, context.spec.model.grade if context.spec.model else None
    segments = [slicing for slicing in result.segments if slicing.name != grade]
    tested = [(slicing, part, others) for slicing in segments for part, others in _with_ratio_of_others(slicing)]
    if not tested:
        if result.data.target and result.metrics[RATIO].value is None:
            yield context.not_applicable("Observed over expected is for a target that is never negative.")
        else:
            yield context.unchecked(
                "Give probabilities, and segments with two groups or more." if segments else NEEDS_SEGMENTS
            )
        return
    off = [
        (slicing, part, others)
        for slicing, part, others in tested
        if is_off(part, max_ratio, len(tested)) and _stands_apart(part, others, max_ratio)
    ]
    for slicing, part, others in off:
        message = (
            f"{slicing.name} {quoted(part.name)} {describe_level(context, part)}. In the other groups it is "
            f"{number(others)}."
        )
        status: Status = "warn" if aims_at_the_mean(context) else "note"
        yield context.finding(status, message, subject=subject_of(slicing, part), rows=part.rows, level=part.level)
    if not off:
        columns = listing(quoted(slicing.name) for slicing in segments)
        yield context.finding(
            "pass", f"In no group of {columns} is observed over expected clearly apart from the rest."
        )


def _with_ratio_of_others(slicing: Slicing) -> Iterator[tuple[Slice, float]]:
    """Yield each group that can be compared, with observed over expected in the segment's other groups together."""
    whole = Totals.of(slicing.slices)  # once, since a segment may have thousands of groups
    for part in slicing.slices:
        others = whole.without(part)
        if part.level and others.predicted > 0 and others.observed:
            yield part, others.observed / others.predicted


def _stands_apart(part: Slice, others: float, max_ratio: float) -> bool:
    """What is off in all groups alike has a finding of its own."""
    ratio = part.level.ratio if part.level else Estimate()
    if ratio.value is None or ratio.low is None or ratio.high is None:
        return True
    return not ratio.low <= others <= ratio.high and not is_within_factor(ratio.value / others, max_ratio)


@rule(
    "segments.adverse-impact",
    "No protected group is disfavoured",
    why="Getting the favourable decision under four fifths as often is the usual first sign of discrimination.",
    remedy="Record why the gap is justified, and look for a model that does as well with a smaller one.",
    tasks=BINARY,
)
def adverse_impact(context: RuleContext, *, min_ratio: float = 0.8) -> Iterator[Finding]:
    """For each group of dataset.protected, divides its share of favourable decisions by the reference group's. Warns
    when that is below `min_ratio`, and below 1 beyond chance. Notes a ratio whose interval reaches below `min_ratio`.
    Unless the spec says which decision is favourable, both are tested."""
    protected = context.spec.dataset.protected
    groups = [(slicing, part) for slicing in context.result.segments for part in slicing.slices if part.impact]
    if not protected:
        yield context.not_applicable("List under dataset.protected the columns that the law or a policy protects.")
    elif not groups or context.result.threshold_is_assumed:
        yield context.unchecked("Set model.threshold, and give protected columns with two groups or more.")
    elif findings := [found for group in groups if (found := _judge_impact(context, *group, min_ratio, len(groups)))]:
        yield from findings
    else:
        columns = listing(dict.fromkeys(quoted(slicing.name) for slicing, _ in groups))
        message = f"Each group of {columns} is favoured at least {min_ratio:g} times as often as the reference."
        yield context.finding("pass", message)


def _judge_impact(context: RuleContext, slicing: Slicing, part: Slice, min_ratio: float, tests: int) -> Finding | None:
    impact, favourable = part.impact, context.spec.dataset.protected[slicing.name].favourable
    assert impact and slicing.reference
    ratios = {"negative": impact.negative_ratio, "positive": impact.selection_ratio}
    doubtful = {
        side: ratio
        for side, ratio in ratios.items()
        if favourable in (side, None) and ratio.low is not None and (ratio.low < min_ratio or not ratio.reliable)
    }
    if not doubtful:
        return None
    side = min(doubtful, key=lambda side: doubtful[side].value or 0)
    ratio, is_positive = doubtful[side], side == "positive"
    own, reference = (_share(slicing, name, is_positive) for name in (part.name, slicing.reference))
    message = (
        f"{slicing.name} {quoted(part.name)} ({count(part.rows, 'row')}) is predicted "
        f"{quoted(context.result.data.classes[is_positive])} in {percent(own)} of cases, and "
        f"{quoted(slicing.reference)} in {percent(reference)}: a ratio of {_show_ratio(ratio)}."
    )
    status: Status = "warn" if _is_clearly_below(ratio, min_ratio, tests) else "note"
    remedy = None if status == "warn" else "Evaluate on more cases from that group."
    if favourable is None and is_positive:
        message += " That is adverse only if this is the decision that a person would want."
        remedy = f"Say which that is: set dataset.protected.{slicing.name}.favourable to positive or negative."
    return context.finding(status, message, subject=subject_of(slicing, part), remedy=remedy, ratio=ratio)


def _share(slicing: Slicing, name: str, is_positive: bool) -> float:
    flagged = next(part.metrics["flagged"].value or 0.0 for part in slicing.slices if part.name == name)
    return flagged if is_positive else 1 - flagged


def _is_clearly_below(ratio: Estimate, min_ratio: float, tests: int) -> bool:
    if ratio.value is None or ratio.high is None or ratio.value >= min_ratio:
        return False
    return two_sided(1 - ratio.value, (ratio.high - ratio.value) / Z) * tests < ALPHA
