"""Whether performance holds over periods and folds, and from training to test."""

from collections.abc import Iterator
from functools import partial

from audit.checks.segments.rules import against_rest
from audit.core.finding import Finding
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.history.changes import has_dropped, metric_change
from audit.result.slices import Slice, Slicing
from audit.stats import ALPHA
from audit.utils.wording import listing, number, percent, quoted, sentence

SKILLS = ("roc_auc", "rmse", "balanced_accuracy", "accuracy")  # the first that a model has stands for it


def _uneven(context: RuleContext, slicing: Slicing, noun: str, max_drop: float, max_relative: float) -> Finding:
    name = next((name for name in SKILLS if any(name in part.gaps for part in slicing.slices)), None)
    if name is None:
        return context.unchecked(f"Fewer than two {noun}s have enough rows to compare.")
    metric, parts = METRICS[name], [part for part in slicing.slices if name in part.gaps]

    def falls_short(part: Slice) -> bool:
        gap = part.gaps[name].value or 0
        others = (part.metrics[name].value or 0) - gap
        sure = part.gaps[name].p * len(parts) < ALPHA
        return sure and metric.is_material(-metric.better * gap, others, max_drop, max_relative)

    weak = list(filter(falls_short, parts))
    values = [part.metrics[name].value or 0 for part in parts]
    message = (
        f"Over {len(parts)} {noun}s, {metric.label} runs from {metric.show(min(values))} to {metric.show(max(values))}."
    )
    if weak:
        worst = min(weak, key=lambda part: metric.better * (part.metrics[name].value or 0))
        message += (
            f" It falls short in {listing(part.name for part in weak)}; at worst, {against_rest(name, worst)} in the "
            "others."
        )
    else:
        message += f" No {noun} falls clearly short of the others."
    return context.finding("warn" if weak else "pass", message, metric=name, low=min(values), high=max(values))


@rule(
    "stability.periods",
    "Performance holds over time",
    why="One figure for the whole period can hide a model that has stopped working.",
    remedy="Find out what changed in those periods. If the latest are the weak ones, retrain.",
)
def periods(context: RuleContext, *, max_drop: float = 0.05, max_relative_rise: float = 0.25) -> Iterator[Finding]:
    """Warns, beyond chance, when a period's ROC-AUC or accuracy is `max_drop` below the others', or its RMSE is
    `max_relative_rise` above."""
    if context.result.periods:
        yield _uneven(context, context.result.periods, "period", max_drop, max_relative_rise)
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
        yield _uneven(context, context.result.folds, "fold", max_drop, max_relative_rise)
    else:
        yield context.unchecked("Set dataset.fold if the predictions are out-of-fold.")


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
    training, metrics = context.result.training, context.result.metrics
    changes = {name: metric_change(training.metrics.get(name), metrics.get(name)) for name in SKILLS if training}
    name, found = next(((name, change) for name, change in changes.items() if change), ("", None))
    if found is None:
        yield context.unchecked(
            "Include the training rows, with their predictions, to compare them with the test rows."
        )
        return
    message = (
        f"{sentence(METRICS[name].label)} is {shown(name, found.before)} on the training rows and "
        f"{shown(name, found.after)} on the test rows."
    )
    tell = partial(context.finding, metric=name, training=found.before.value, test=found.after.value)
    # A close fit's error can double while the model loses next to nothing.
    explained = metric_change(training.metrics.get("r2"), metrics.get("r2")) if training else None
    if not has_dropped(name, found, max_drop, max_relative_rise) or (
        explained and not has_dropped("r2", explained, max_drop, 0)
    ):
        yield tell("pass", message)
    elif found.change.p < ALPHA:
        yield tell("warn", message)
    else:
        yield tell("note", f"{message} That gap could be chance.")


@rule(
    "stability.drift",
    "Test rows resemble training rows",
    why="A model is least reliable on rows unlike those that it learnt from.",
    remedy="Check the drifting features for a change of source or meaning, and retrain on recent rows.",
    needs_model=False,
)
def drift(context: RuleContext, *, max_psi: float = 0.25) -> Iterator[Finding]:
    """Compares training and evaluated rows by the population stability index. Beyond `max_psi` and beyond chance, drift
    of the scores warns, unless the features are steady; other drift is a note."""
    result = context.result
    measured = {each.name: each.drift for each in result.features if each.drift and each.used}
    scores = result.model.score_drift if result.model else None
    if not measured and not scores:
        yield context.unchecked("Include the training rows, with features or predictions, to measure drift.")
        return
    moved = {name: each.psi for name, each in measured.items() if each.psi > max_psi and each.p * len(measured) < ALPHA}
    shifted = scores is not None and scores.psi > max_psi and scores.p < ALPHA
    named = [f"{quoted(name)} ({number(value)})" for name, value in sorted(moved.items(), key=lambda item: -item[1])]
    if scores and shifted:
        named.insert(0, f"the scores ({number(scores.psi)})")
    message = (
        f"From training to test there is drift (PSI) in {listing(named)}."
        if named
        else "Nothing drifts materially from training to test."
    )
    # With the features steady, scores differ because the training rows' own are fitted, which the gap above tells.
    status: Status = "warn" if shifted and (moved or not measured) else "note" if named else "pass"
    yield context.finding(status, message, features=moved, scores=scores and scores.psi)
