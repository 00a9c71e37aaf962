"""Reading a slice's observed over expected, as the rules on grades and on groups do."""

from math import inf

from audit.checks.metric.primary import aims_at_the_median, aims_off_the_mean
from audit.core.metrics import METRICS, RATIO
from audit.core.rule import RuleContext
from audit.result.slices import Level, Slice
from audit.stats import ALPHA
from audit.utils.wording import count, number, percent

_LEAST_EXCESS = 3  # cases. One default in a grade that expects none is a ratio without limit.


def is_within_factor(ratio: float, factor: float) -> bool:
    return 1 / factor <= ratio <= factor


def lean_is_intended(context: RuleContext) -> bool:
    """Tell whether a regression is meant to lean to one side, by its costs or by its primary metric."""
    costs = context.spec.decision.costs
    if context.result.task_type.has_classes:
        return False
    return (bool(costs) and costs["over"] != costs["under"]) or aims_off_the_mean(context.result)


def aims_at_the_mean(context: RuleContext) -> bool:
    """Tell whether predictions are meant to add up to what is observed."""
    return not lean_is_intended(context) and not aims_at_the_median(context.result)


def rarer_ratio(level: Level) -> float:
    """Compute observed over expected of the rarer outcome, since 99% for 98% doubles the exceptions."""
    observed, predicted = level.observed, level.predicted
    if level.is_probability and predicted > 0.5:
        observed, predicted = 1 - observed, 1 - predicted
    return observed / predicted if predicted > 0 else inf if observed else 1.0


def is_off(part: Slice, max_ratio: float, tests: int) -> bool:
    """Tell whether a slice is off by more than a factor and beyond chance, as one of so many tests."""
    level = part.level
    if level is None or level.p * tests >= ALPHA or is_within_factor(rarer_ratio(level), max_ratio):
        return False
    return not level.is_probability or abs(level.observed - level.predicted) * part.rows >= _LEAST_EXCESS


def describe_level(context: RuleContext, part: Slice) -> str:
    """Word what a slice has beside what was predicted, to follow its name."""
    level, result = part.level, context.result
    assert level
    ratio = f"observed over expected is {METRICS[RATIO].show_with_interval(level.ratio)}"
    if not level.is_probability:
        unit = "for each unit of exposure" if context.spec.dataset.exposure else "on average"
        return f"has {number(level.observed)} {unit}, where {number(level.predicted)} is predicted: {ratio}"
    if result.data.weighted or context.spec.decision.prevalence:
        return (
            f"is {percent(level.observed)} {context.positive}, where {percent(level.predicted)} is predicted: {ratio}"
        )
    expected = level.predicted * part.rows
    return (
        f"has {count(part.classes[1], 'case')} of {context.positive} in {count(part.rows, 'row')}, where "
        f"{count(round(expected, 0 if expected >= 10 else 1))} are predicted: {ratio}"
    )
