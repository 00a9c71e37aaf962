"""What the data's shapes suggest, where timing proves nothing."""

from collections.abc import Iterator
from functools import partial

from audit.checks.leakage.result import FeatureRecord
from audit.checks.leakage.rules.remarks import assumption, worth_of
from audit.core.estimate import Estimate
from audit.core.finding import Finding
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.core.rule import RuleContext, rule
from audit.spec.dataset import UNVOUCHED
from audit.utils.wording import count, listing, quoted


@rule(
    "leakage.suspect",
    "No feature looks like a leak",
    why="Leaks leave shapes in the data. A shape is a reason to ask, not proof: only timing proves.",
    remedy="Ask the owner when it is recorded, and whether the outcome can change it. Then declare its timing by name.",
    needs_model=False,
)
def suspect(context: RuleContext) -> Iterator[Finding]:
    """Screens every feature, out of sample, for the shapes of a leak. A suspect is only a note when the model does not
    use it, or when its timing is declared by name or proven and it does not all but decide the label."""
    features = context.result.features
    # What is declared or shown to be late has its own finding.
    suspects = [each for each in features if each.suspicion and not each.is_late]
    for each in sorted(suspects, key=lambda each: -(each.strength or 0)):
        yield _suspected(context, each)
    if not features:
        yield context.unchecked("Add the feature columns to the dataset to have them screened.")
    elif not suspects:
        none = "No other feature" if any(each.is_late for each in features) else "No feature"
        yield context.finding("pass", f"{none} has the shape of a leak. That does not clear them: only timing can.")


def _suspected(context: RuleContext, feature: FeatureRecord) -> Finding:
    assert feature.suspicion
    tell = partial(context.finding, subject=feature.name, shape=feature.suspicion.shape, strength=feature.strength)
    message = f"{quoted(feature.name)} may come from after the decision: {feature.suspicion.description}."
    declared = feature.basis not in UNVOUCHED
    if not feature.used:
        return tell("note", f"{message} The model does not use it.", remedy="Keep it out of the model.")
    if declared and not feature.suspicion.decisive:
        return tell("note", f"{message} Its timing is declared to be before.", remedy="Confirm that with the owner.")
    if feature.basis == "glob":
        message += " A pattern under timing.known_before does not clear it."
    doubt = "Its declared timing is hard to believe. Check how it is recorded; if it is sound, waive this."
    return tell("warn", message + worth_of(context, feature) + assumption(context), remedy=doubt if declared else None)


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
    name = next(
        (each for each in ("r2", "roc_auc", "accuracy") if result.metrics.get(each, Estimate()).value is not None), None
    )
    if name is None or 0 in result.data.class_rows[:2]:
        yield context.unchecked("Evaluate on rows whose outcomes differ.")
    elif (result.metrics[name].value or 0) < 1 - 1e-12:
        yield context.finding("pass", "The predictions are not a copy of the outcomes.")
    else:
        graded = result.model is not None and name != "r2" and len(set(result.model.score_quantiles)) > 2
        message = (
            f"The predictions are flawless on all {count(result.rows.evaluated, 'row')}: {METRICS[name].label} is "
            f"{shown(name, result.metrics[name])}."
        )
        yield context.finding("note" if graded or result.rows.evaluated < min_rows else "warn", message)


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
        yield context.finding("pass", "The rows are dated, so their order is judged by time.")
    elif strong:
        clues = listing(f"{name} ({leakage.strength_name} {value:.2f})" for name, value in strong.items())
        yield context.finding("note", f"The outcome can be told from {clues}.", strengths=strong)
    else:
        yield context.finding("pass", "Neither the order of the rows nor their id gives the outcome away.")
