"""Whether the scores can be taken at face value."""

from collections.abc import Iterator
from typing import Any

from audit.checks.calibration.result import Calibration
from audit.core.finding import Finding
from audit.core.phrases import shown
from audit.core.rule import RuleContext, rule
from audit.core.status import CLASSIFICATION, REGRESSION, Status
from audit.stats import ALPHA
from audit.utils.wording import exact, number, percent

_NEEDS_PROBABILITIES = (
    "Give scores that are probabilities, on rows with both outcomes. Other scores are audited as ranks."
)
_ENOUGH_CASES = 30


def _slope_fault(calibration: Calibration, most: float, tests: int) -> str | None:
    slope = calibration.slope.value
    if slope is None or calibration.slope.p * tests >= ALPHA or 1 / most <= slope <= most:
        return None
    return (
        f"The predictions are too {'extreme' if slope < 1 else 'timid'}: the slope is {number(slope)}, where 1 is "
        "right."
    )


def _odds_factor(calibration: Calibration, most: float, tests: int) -> float | None:
    """By how much the scores overstate the odds, where that is material and beyond chance."""
    factor = calibration.odds_factor.value if calibration.odds_factor else None
    return factor if factor and calibration.level.p * tests < ALPHA and not 1 / most <= factor <= most else None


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
    found = context.result.calibration
    if found is None:
        yield context.unchecked(_NEEDS_PROBABILITIES)
        return
    what = f"are {context.positive}" if context.result.task == "binary" else "are classed correctly"
    message = (
        f"The scores expect that {percent(found.mean_predicted)} of the rows {what}, and "
        f"{percent(found.mean_observed)} are."
    )
    tilted = _slope_fault(found, max_slope, 3)
    shifted = _odds_factor(found, max_odds_factor, 3) or (
        found.odds_factor and found.odds_factor.value is None and found.level.p * 3 < ALPHA
    )
    bent = found.shape > max_gap and found.shape_p * 3 < ALPHA
    evidence: dict[str, Any] = {
        "observed_over_expected": found.level.value,
        "slope": found.slope.value,
        "shape": found.shape,
    }
    if shifted or tilted or bent:
        detail = tilted or ("" if shifted else "Along the range of scores they miss in both directions.")
        yield context.finding("warn", f"{message} {detail}".strip(), **evidence)
    elif (
        min(found.mean_observed, 1 - found.mean_observed) * context.result.rows.evaluated < _ENOUGH_CASES
        and not context.spec.decision.prevalence
    ):
        yield context.finding(
            "note",
            f"{message} There are too few cases to judge calibration.",
            remedy="Evaluate on more cases.",
            **evidence,
        )
    else:
        yield context.finding("pass", f"{message} No material miscalibration is shown.", **evidence)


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
    result = context.result
    found, weighting = result.calibration, result.model.class_weighting if result.model else None
    if found is None:
        yield context.unchecked(_NEEDS_PROBABILITIES)
        return
    factor = found.odds_factor.value if found.odds_factor and result.task == "binary" else None
    if weighting:
        message = (
            f"With the class weights, log loss is {number(weighting.weighted_log_loss or 0)}; without, "
            f"{shown('log_loss', result.metrics['log_loss'])}."
        )
        if factor:
            message += (
                f" A weight of {number(weighting.weights[1] / weighting.weights[0])} should multiply the odds by as "
                f"much, and they are {number(factor)} times those observed."
            )
        if weighting.equivalent_threshold and result.threshold:
            message += (
                f" The threshold of {exact(result.threshold.value)} equals {number(weighting.equivalent_threshold)} "
                "on unweighted scores."
            )
        yield context.finding("note", message, odds_factor=factor, **dict(weighting))
    elif result.task != "binary":
        yield context.unchecked("Set model.class_weight if the model was trained with class weights.")
    elif factor and _odds_factor(found, min_odds_factor, 1):
        message = (
            f"The scores’ odds are {number(factor)} times those observed. Class weights, resampling or a changed "
            "base rate would do that."
        )
        yield context.finding(
            "note",
            message,
            remedy="If the model was weighted or resampled, declare model.class_weight.",
            odds_factor=factor,
        )
    else:
        yield context.finding("pass", "The scores show no sign of class weights or resampling.", odds_factor=factor)


@rule(
    "calibration.bias",
    "Predictions are right on average",
    why="Errors that lean one way do not cancel, so totals and forecasts built on the predictions are off.",
    remedy="Correct the level or the slope on recent held-out rows.",
    tasks=REGRESSION,
)
def bias(context: RuleContext, *, max_bias: float = 0.1, max_slope: float = 1.25) -> Iterator[Finding]:
    """Warns, beyond chance, when the mean error is over `max_bias` standard deviations of the target, or the slope of
    actual on predicted is off by more than a factor of `max_slope`. Under unequal costs a lean is only a note."""
    found = context.result.calibration
    if found is None:
        yield context.unchecked("Every actual value is the same.")
        return
    message = (
        f"The predictions average {number(found.mean_predicted)} and the actual values {number(found.mean_observed)}."
    )
    leans = abs(found.level.value or 0) > max_bias and found.level.p * 2 < ALPHA
    tilted = _slope_fault(found, max_slope, 2)
    costs = context.spec.decision.costs
    intended = bool(costs) and costs["over"] != costs["under"]
    status: Status = "warn" if tilted or (leans and not intended) else "note" if leans else "pass"
    yield context.finding(status, f"{message} {tilted or ''}".strip(), bias=found.level.value, slope=found.slope.value)
