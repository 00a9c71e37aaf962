"""Whether the scores can be taken at face value."""

from collections.abc import Iterator

from audit.checks.calibration.levels import is_within_factor, lean_is_intended
from audit.checks.calibration.result import Calibration, ClassWeighting
from audit.checks.metric.primary import aims_at_the_median
from audit.core.finding import Finding
from audit.core.metrics import METRICS, RATIO
from audit.core.rule import RuleContext, rule
from audit.core.status import CLASSIFICATION, REGRESSION, Status
from audit.result.record import Result
from audit.stats import ALPHA
from audit.utils.wording import exact, number, percent, sentences

_NEEDS_PROBABILITIES = (
    "Give scores that are probabilities, on rows with both outcomes. Other scores are audited as ranks."
)
_ENOUGH_CASES = 30


def _slope_fault(calibration: Calibration, max_slope: float, tests: int) -> str | None:
    """Word a slope that is off by more than a factor of `max_slope` and beyond chance, as one of so many tests."""
    slope = calibration.slope.value
    if slope is None or calibration.slope.p * tests >= ALPHA or is_within_factor(slope, max_slope):
        return None
    fault = "extreme" if slope < 1 else "timid"
    return f"The predictions are too {fault}: the slope is {number(slope)}, where 1 is right."


def _odds_are_off(calibration: Calibration, max_factor: float, tests: int) -> bool:
    """Tell whether the odds are off by more than `max_factor` and beyond chance, as one of so many tests."""
    if calibration.odds_factor is None or calibration.level.p * tests >= ALPHA:
        return False
    factor = calibration.odds_factor.value
    return factor is None or not is_within_factor(factor, max_factor)  # it is undefined where no finite factor fits


@rule(
    "calibration.reliability",
    "Probabilities mean what they say",
    why="Costs, thresholds and anyone who reads a score as a chance rely on 20% meaning one case in five.",
    remedy="Recalibrate on recent held-out rows, or use the scores only as a ranking.",
    tasks=CLASSIFICATION,
)
def reliability(
    context: RuleContext, *, max_odds_factor: float = 1.25, max_slope: float = 1.25, max_gap: float = 0.15
) -> Iterator[Finding]:
    """Warns, beyond chance, when the odds are off by more than `max_odds_factor`, the slope by more than a factor of
    `max_slope`, or the gaps along the curve add up to over `max_gap` of the rarer outcome. Past two classes it tests
    the confidence in the class chosen."""
    result, calibration = context.result, context.result.calibration
    if calibration is None:
        yield context.unchecked(_NEEDS_PROBABILITIES)
        return
    tests = 3
    level_is_off = _odds_are_off(calibration, max_odds_factor, tests)
    slope_fault = _slope_fault(calibration, max_slope, tests)
    shape_is_off = calibration.shape > max_gap and calibration.shape_p * tests < ALPHA
    cases = min(calibration.mean_observed, 1 - calibration.mean_observed) * result.cases

    status: Status
    remedy = None
    if level_is_off or slope_fault:
        status, conclusion = "warn", slope_fault
    elif shape_is_off:
        status, conclusion = "warn", "Along the range of scores they miss in both directions."
    elif cases < _ENOUGH_CASES and not context.spec.decision.prevalence:
        status, conclusion, remedy = "note", "There are too few cases to judge calibration.", "Evaluate on more cases."
    else:
        status, conclusion = "pass", "No material miscalibration is shown."
    event = f"are {context.positive}" if result.task_type.has_positive_class else "are classed correctly"
    level = (
        f"The scores expect that {percent(calibration.mean_predicted)} of the rows {event}, and "
        f"{percent(calibration.mean_observed)} are."
    )
    yield context.finding(
        status,
        sentences(level, conclusion),
        remedy=remedy,
        observed_over_expected=calibration.level.value,
        slope=calibration.slope.value,
        intercept=calibration.intercept.value if calibration.intercept else None,
        shape=calibration.shape,
    )


@rule(
    "calibration.shift",
    "Class weights and resampling",
    why=(
        "Weighting or resampling a class multiplies its odds. That acts like a lower threshold, and the scores stop "
        "being probabilities."
    ),
    remedy="Train without weights and choose the threshold by cost, or divide the odds by the weight.",
    tasks=CLASSIFICATION,
)
def shift(context: RuleContext, *, min_odds_factor: float = 1.5) -> Iterator[Finding]:
    """With model.class_weight, gives the weighted log loss, the shift in the scores and the equivalent threshold.
    Without it, notes odds that are off throughout by `min_odds_factor`."""
    result, calibration = context.result, context.result.calibration
    if calibration is None:
        yield context.unchecked(_NEEDS_PROBABILITIES)
        return
    weighting = result.model.class_weighting if result.model else None
    has_odds = result.task_type.has_positive_class
    factor = calibration.odds_factor.value if has_odds and calibration.odds_factor else None
    if weighting:
        yield context.finding(
            "note", _describe_weighting(result, weighting, factor), odds_factor=factor, **dict(weighting)
        )
    elif not has_odds:
        yield context.unchecked("Set model.class_weight if the model was trained with class weights.")
    elif factor is not None and _odds_are_off(calibration, min_odds_factor, tests=1):
        message = (
            f"The scores’ odds are {number(factor)} times those observed. Class weights, resampling or a changed "
            "base rate would do that."
        )
        remedy = "If the model was weighted or resampled, declare model.class_weight."
        yield context.finding("note", message, remedy=remedy, odds_factor=factor)
    else:
        yield context.finding("pass", "The scores show no sign of class weights or resampling.", odds_factor=factor)


def _describe_weighting(result: Result, weighting: ClassWeighting, odds_factor: float | None) -> str:
    weighted = "undefined" if weighting.weighted_log_loss is None else number(weighting.weighted_log_loss)
    unweighted = result.metric("log_loss").show_estimate(result.metrics["log_loss"])
    message = f"With the class weights, log loss is {weighted}; without, {unweighted}."
    if odds_factor is not None:
        negative_weight, positive_weight = weighting.weights
        message += (
            f" A weight of {number(positive_weight / negative_weight)} should multiply the odds by as much, and they "
            f"are {number(odds_factor)} times those observed."
        )
    if weighting.equivalent_threshold and result.threshold:
        message += (
            f" The threshold of {exact(result.threshold.value)} equals {number(weighting.equivalent_threshold)} "
            "on unweighted scores."
        )
    return message


@rule(
    "calibration.bias",
    "Predictions are right on average",
    why="Errors that lean one way do not cancel, so totals and forecasts built on the predictions are off.",
    remedy="Correct the level or the slope on recent held-out rows.",
    tasks=REGRESSION,
)
def bias(
    context: RuleContext, *, max_bias: float = 0.1, max_ratio: float = 1.1, max_slope: float = 1.25
) -> Iterator[Finding]:
    """Warns, beyond chance, when a target that is never negative totals more or less than predicted by a factor of
    `max_ratio`; when the mean error is over `max_bias` standard deviations of the target; or when the slope of actual
    on predicted is off by more than a factor of `max_slope`. A lean is only a note under unequal costs, or under a
    yardstick that rewards one, such as the pinball loss of a high quantile."""
    calibration = context.result.calibration
    if calibration is None:
        yield context.unchecked("Every actual value is the same.")
        return
    tests, level, ratio = 2, calibration.level, calibration.ratio
    is_biased = level.value is not None and abs(level.value) > max_bias and level.p * tests < ALPHA
    misses_total = ratio is not None and (
        ratio.value is None or (not is_within_factor(ratio.value, max_ratio) and ratio.p * tests < ALPHA)
    )
    slope_fault = _slope_fault(calibration, max_slope, tests)
    status: Status = "pass"
    if is_biased or misses_total:
        is_low_by_design = (
            not is_biased
            and aims_at_the_median(context.result)
            and calibration.mean_predicted < calibration.mean_observed
        )
        status = "note" if lean_is_intended(context) or is_low_by_design else "warn"
    message = sentences(
        f"The predictions average {number(calibration.mean_predicted)} and the actual values "
        f"{number(calibration.mean_observed)}.",
        ratio is not None and f"Observed over expected is {METRICS[RATIO].show_with_interval(ratio)}.",
        slope_fault,
    )
    yield context.finding(
        "warn" if slope_fault else status,
        message,
        bias=level.value,
        slope=calibration.slope.value,
        observed_over_expected=ratio.value if ratio else None,
    )
