"""Whether performance holds over periods and folds, and from training to test."""

from collections.abc import Iterator

from audit.checks.segments.gaps import Gap, gap_of
from audit.core.finding import Finding
from audit.core.metric import Metric
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.history.changes import has_worsened, metric_change
from audit.result.record import Result
from audit.result.slices import Slicing
from audit.stats import ALPHA
from audit.utils.wording import listing, number, percent, quoted, sentence

SUMMARY_METRICS = ("roc_auc", "rmse", "balanced_accuracy", "accuracy")  # the first that a model has stands for it


def _compared_metric(result: Result, slicing: Slicing) -> Metric | None:
    """Find the first of the task's skill metrics on which the slices were compared."""
    metrics = map(result.metric, result.task_type.skill_metrics)
    return next((metric for metric in metrics if any(gap_of(part, metric) for part in slicing.slices)), None)


def _compare_slices(
    context: RuleContext, slicing: Slicing, noun: str, max_drop: float, max_relative_rise: float
) -> Finding:
    """Give the range of a metric over periods or folds, and name those that fall clearly short of the others."""
    metric = _compared_metric(context.result, slicing)
    if metric is None:
        return context.unchecked(f"Fewer than two {noun}s have enough rows to compare.")
    gaps = [gap for part in slicing.slices if (gap := gap_of(part, metric))]
    low, high = min(gap.own for gap in gaps), max(gap.own for gap in gaps)
    message = f"Over {len(gaps)} {noun}s, {metric.label} runs from {metric.show(low)} to {metric.show(high)}."

    def falls_short(gap: Gap) -> bool:
        shortfall = -metric.better * gap.difference
        is_large = metric.is_material(shortfall, gap.others, max_drop, max_relative_rise)
        return gap.p * len(gaps) < ALPHA and is_large and not gap.grows_with_level(slicing, max_relative_rise)

    if weak := [gap for gap in gaps if falls_short(gap)]:
        weakest = min(weak, key=lambda gap: metric.better * gap.own)
        names = listing(gap.part.name for gap in weak)
        message += f" It falls short in {names}; at worst, {weakest.describe()} in the others."
    else:
        message += f" No {noun} falls clearly short of the others."
    return context.finding("warn" if weak else "pass", message, metric=metric.name, low=low, high=high)


@rule(
    "stability.periods",
    "Performance holds over time",
    why="One figure for the whole period can hide a model that has stopped working.",
    remedy="Find out what changed in those periods. If the latest are the weak ones, retrain.",
)
def periods(context: RuleContext, *, max_drop: float = 0.05, max_relative_rise: float = 0.25) -> Iterator[Finding]:
    """Warns, beyond chance, when a period's ROC-AUC or accuracy is `max_drop` below the others', or its RMSE is
    `max_relative_rise` above and more than that period's larger values explain."""
    if context.result.periods:
        yield _compare_slices(context, context.result.periods, "period", max_drop, max_relative_rise)
    else:
        yield context.unchecked("Set dataset.time, on rows that span several days or more.")


@rule(
    "stability.folds",
    "Performance holds across folds",
    why="Pooled out-of-fold figures can hide a fold on which the model fails.",
    remedy="Find out what sets that fold apart.",
)
def folds(context: RuleContext, *, max_drop: float = 0.05, max_relative_rise: float = 0.25) -> Iterator[Finding]:
    """Gives the range over folds, and judges it as `stability.periods` does."""
    if context.result.folds:
        yield _compare_slices(context, context.result.folds, "fold", max_drop, max_relative_rise)
    else:
        yield context.not_applicable("Set dataset.fold if the predictions are out-of-fold.")


@rule(
    "stability.outcome",
    "The outcome is steady over time",
    why="When the base rate moves, precision, calibration and the best threshold move with it.",
    remedy="Judge the model on the latest periods, and revisit its threshold as the base rate moves.",
    needs_model=False,
)
def outcome(context: RuleContext, *, max_odds_ratio: float = 1.5) -> Iterator[Finding]:
    """Notes when the odds of an outcome in one evaluated period differ from the others' by more than `max_odds_ratio`
    and beyond chance."""
    shift = context.result.periods.shift if context.result.periods else None
    if shift is None:
        yield context.unchecked("Set dataset.time, on rows that span several days or more.")
    elif shift.p < ALPHA and shift.odds_ratio > max_odds_ratio:
        message = (
            f"{sentence(context.outcome(shift.outcome))} makes up {percent(shift.share)} of the rows in "
            f"{shift.slice}, and {percent(shift.rest)} in the other periods."
        )
        yield context.finding("note", message, **dict(shift))
    else:
        yield context.finding(
            "pass", "The outcome does not shift materially between the evaluated periods.", **dict(shift)
        )


@rule(
    "stability.train-gap",
    "Test performance is near training's",
    why=(
        "A large fall from training to test means that the model has memorised its rows, or that the data has moved on."
    ),
    remedy="Rely only on the test figures. Simplify the model, or train it on more recent rows.",
)
def train_gap(context: RuleContext, *, max_drop: float = 0.1, max_relative_rise: float = 0.5) -> Iterator[Finding]:
    """Warns, beyond chance, when ROC-AUC or accuracy is `max_drop` lower on the evaluated rows than on the training
    rows, or RMSE is `max_relative_rise` higher and R² `max_drop` lower."""
    result = context.result
    on_training = result.training.metrics if result.training else {}
    changes = {
        name: change
        for name, estimate in on_training.items()
        if (change := metric_change(estimate, result.metrics.get(name)))
    }
    name = next((name for name in SUMMARY_METRICS if name in changes), None)
    if name is None:
        yield context.unchecked(
            "Include the training rows, with their predictions, to compare them with the test rows."
        )
        return
    metric, moved = result.metric(name), changes[name]
    message = (
        f"{sentence(metric.label)} is {metric.show_estimate(moved.before)} on the training rows and "
        f"{metric.show_estimate(moved.after)} on the test rows."
    )
    is_worse = has_worsened(metric, moved, max_drop, max_relative_rise)
    if is_worse and "r2" in changes:  # a close fit's error can double while the model loses next to nothing
        is_worse = has_worsened(result.metric("r2"), changes["r2"], max_drop, share=0)
    status: Status
    if not is_worse:
        status = "pass"
    elif moved.change.p < ALPHA:
        status = "warn"
    else:
        status, message = "note", f"{message} That gap could be chance."
    yield context.finding(status, message, metric=name, training=moved.before.value, test=moved.after.value)


@rule(
    "stability.drift",
    "Test rows resemble training rows",
    why="A model is least reliable on rows unlike those that it learnt from.",
    remedy="Check the drifting features for a change of source or meaning, and retrain on recent rows.",
    needs_model=False,
)
def drift(context: RuleContext, *, max_psi: float = 0.25) -> Iterator[Finding]:
    """Compares training and evaluated rows by the population stability index. Beyond `max_psi` and beyond chance, drift
    of the scores warns, unless the features are steady or it is a forecast; other drift is a note."""
    result = context.result
    features = {feature.name: feature.drift for feature in result.features if feature.drift and feature.used}
    scores = result.model.score_drift if result.model else None
    if not features and not scores:
        yield context.unchecked("Include the training rows, with features or predictions, to measure drift.")
        return
    drifting = {
        name: measured.psi
        for name, measured in features.items()
        if measured.psi > max_psi and measured.p * len(features) < ALPHA
    }
    largest_first = sorted(drifting, key=lambda name: -drifting[name])
    named = [f"{quoted(name)} ({number(drifting[name])})" for name in largest_first]
    status: Status = "note" if drifting else "pass"
    if scores and scores.psi > max_psi and scores.p < ALPHA:
        named.insert(0, f"the scores ({number(scores.psi)})")
        # With the features steady, scores differ because the training rows' own are fitted, which train-gap tells.
        status = "note" if (features and not drifting) or result.is_forecast_in_time else "warn"
    if named:
        message = f"From training to test there is drift (PSI) in {listing(named)}."
    else:
        message = "Nothing drifts materially from training to test."
    yield context.finding(status, message, features=drifting, scores=scores.psi if scores else None)
