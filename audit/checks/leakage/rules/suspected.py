"""What the data's shapes suggest, where timing proves nothing."""

from collections.abc import Iterator
from dataclasses import asdict

from audit.checks.leakage.cutoffs import ScreenCutoffs
from audit.checks.leakage.result import FeatureRecord, strongest_first
from audit.checks.leakage.rules.remarks import assumed_use, worth_of
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.spec.dataset import UNVOUCHED
from audit.utils.wording import count, listing, quoted

_ONE_WHEN_FLAWLESS = ("r2", "roc_auc", "accuracy")  # the first that a model has is the one judged


@rule(
    "leakage.suspect",
    "No feature looks like a leak",
    why="Leaks leave shapes in the data. A shape is a reason to ask, not proof: that takes timing or a formula.",
    remedy="Ask the owner when it is recorded, and whether the outcome can change it. Then declare its timing by name.",
    needs_model=False,
    cutoffs=asdict(ScreenCutoffs()),
)
def suspect(context: RuleContext) -> Iterator[Finding]:
    """Screens every feature, out of sample, for the shapes of a leak. A verified feature is no suspect. A suspect is
    only a note when the model does not use it, or when its timing is declared by name and it does not all but decide
    the label."""
    features = context.result.features
    # What is declared or shown to be late has its own finding.
    suspects = strongest_first(feature for feature in features if feature.suspicion and not feature.is_late)
    for feature in suspects:
        yield _judge_suspect(context, feature)
    if not features:
        yield context.unchecked("Add the feature columns to the dataset to have them screened.")
    elif not suspects:
        none = "No other feature" if any(feature.is_late for feature in features) else "No feature"
        yield context.finding("pass", f"{none} has the shape of a leak. That does not clear them: only timing can.")


def _judge_suspect(context: RuleContext, feature: FeatureRecord) -> Finding:
    suspicion, is_declared = feature.suspicion, feature.basis not in UNVOUCHED
    assert suspicion
    message = f"{quoted(feature.name)} may come from after the decision: {suspicion.description}."
    status: Status
    remedy = None
    if not feature.used:
        status, remedy = "note", "Keep it out of the model."
        message += " The model does not use it."
    elif is_declared and not suspicion.decisive:
        status, remedy = "note", "Confirm that with the owner."
        message += " Its timing is declared to be before."
    else:
        status = "warn"
        if is_declared:
            remedy = "Its declared timing is hard to believe. Check how it is recorded; if it is sound, waive this."
        if feature.basis == "glob":
            message += " A pattern under timing.known_before does not clear it."
        message += worth_of(context, feature) + assumed_use(context)
    return context.finding(
        status, message, subject=feature.name, remedy=remedy, shape=suspicion.shape, strength=feature.strength
    )


@rule(
    "leakage.perfect",
    "The predictions are not the labels",
    why="Real predictions make mistakes. Flawless ones are usually a copy of the outcome.",
    remedy="Check how the predictions' column was made. If the task really is this easy, waive this.",
)
def perfect(context: RuleContext, *, min_rows: float = 100) -> Iterator[Finding]:
    """Warns when, on `min_rows` rows or more, the predictions are the outcomes under another name: exact values, or
    flawless decisions with no graded score. Notes any other flawless result."""
    result = context.result
    values = {name: estimate.value for name, estimate in result.metrics.items() if estimate.value is not None}
    name = next((name for name in _ONE_WHEN_FLAWLESS if name in values), None)
    has_classes = result.task_type.has_classes
    classes_present = sum(rows > 0 for rows in result.data.class_rows)
    if name is None or (has_classes and classes_present < 2):
        yield context.unchecked("Evaluate on rows whose outcomes differ.")
    elif values[name] < 1 - 1e-12:
        yield context.finding("pass", "The predictions are not a copy of the outcomes.")
    else:
        metric = result.metric(name)
        is_graded = has_classes and result.model is not None and len(set(result.model.score_quantiles)) > 2
        message = (
            f"The predictions are flawless on all {count(result.cases, 'row')}: {metric.label} is "
            f"{metric.show(values[name])}."
        )
        yield context.finding("note" if is_graded or result.cases < min_rows else "warn", message)


@rule(
    "leakage.row-order",
    "Order and ids say nothing",
    why="If the order of the rows or their id predicts the outcome, so does any feature derived from them.",
    remedy="Check that no feature follows the order. If the rows are in time order, set dataset.time and split by it.",
    needs_model=False,
)
def row_order(context: RuleContext, *, max_strength: float = 0.75) -> Iterator[Finding]:
    """For undated rows, notes when the row's number or a numeric id predicts the outcome with an AUC over
    `max_strength`."""
    leakage = context.result.leakage
    strong = {name: value for name, value in leakage.row_order.items() if value > max_strength}
    if context.spec.dataset.time:
        yield context.not_applicable("The rows are dated, so their order is judged by time.")
    elif strong:
        clues = listing(f"{name} ({leakage.strength_name} {value:.2f})" for name, value in strong.items())
        yield context.finding("note", f"The outcome can be told from {clues}.", strengths=strong)
    else:
        yield context.finding("pass", "Neither the order of the rows nor their id gives the outcome away.")
