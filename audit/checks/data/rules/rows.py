"""Whether the rows that were judged can stand for all of them."""

from collections.abc import Iterator

import numpy as np

from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, CLASSIFICATION, Status
from audit.result.rows import LEFT_OUT
from audit.stats import ALPHA
from audit.stats.intervals import g_test
from audit.utils.labels import listed_labels
from audit.utils.wording import count, listing, percent, quoted, sentences

_GAPS = ("missing_split", "missing_time", "missing_label", "missing_score", "infinite_score", "no_exposure")
_BY_DESIGN = ("label_absent", "other_label")


@rule(
    "data.left-out",
    "Few rows are left out",
    why="Rows that lack a label or a prediction are seldom a random sample, so the rest may flatter the model.",
    remedy="Find out why those rows lack it, and supply it.",
    needs_model=False,
)
def left_out(context: RuleContext, *, warn_above: float = 0.01, fail_above: float = 0.2) -> Iterator[Finding]:
    """Of the rows that should have been judged, warns when over `warn_above` lack a label, prediction, split or time,
    and fails over `fail_above`. Labels that are absent by design warn at most. With forecast.origin, it notes the
    series that have no forecast, and warns when they are over `fail_above` of all."""
    rows, absent = context.result.rows, context.result.data.absent_labels
    lost = {reason: rows.left_out[reason] for reason in (*_GAPS, *_BY_DESIGN) if reason in rows.left_out}
    counted_negative = f"{count(absent, 'row')} had no label record and count as negative." if absent else None
    if unforecast := context.result.data.unforecast_series:
        series = unforecast + (context.result.data.entities or 0)
        yield context.finding(
            "warn" if unforecast > fail_above * series else "note",
            f"{count(unforecast)} of {count(series)} series have outcomes and no forecast, and were not judged.",
            subject="series",
            remedy="Supply their forecasts or, if they have ended, remove them from the table.",
            series=unforecast,
        )
    if not lost:
        message = sentences("No row was left out for a missing label or prediction.", counted_negative)
        yield context.finding("note" if absent else "pass", message, remedy="", rows=0)
        return
    total = sum(lost.values())
    due = rows.evaluated + total
    gaps = sum(lost.get(reason, 0) for reason in _GAPS)
    doubtful = gaps + lost.get("label_absent", 0)
    status: Status = "fail" if gaps > fail_above * due else "warn" if doubtful > warn_above * due else "note"
    causes = listing(f"{count(number)} {LEFT_OUT[reason]}" for reason, number in lost.items())
    message = sentences(
        f"{count(total)} of {count(due, 'row')} ({percent(total / due)}) were left out: {causes}.", counted_negative
    )
    may_be_training_rows = "missing_score" in lost and not context.spec.dataset.is_split
    remedy = _suggest_split(context) if may_be_training_rows else None
    yield context.finding(status, message, subject=None, remedy=remedy, rows=total, **lost)


def _suggest_split(context: RuleContext) -> str:
    split = "a column of train and test"
    if context.result.data.period:
        first_day, _ = context.result.data.period
        split = f"{{test_from: {first_day}}}"
    return f"Supply the predictions. If those are the training rows, set dataset.split to {split}."


@rule(
    "data.task",
    "The task is one that this audit fits",
    why="These metrics judge each row by itself, against one known outcome. On another kind of task they mislead.",
    remedy="Do not rely on these figures. Use a tool for that task or, if the rows really are independent, waive this.",
    needs_model=False,
)
def task(context: RuleContext) -> Iterator[Finding]:
    """Warns where the input is plainly a ranking task, with candidates for each query; a multilabel one, with classes
    that are lists of other classes; or a censored one, with a column that says whether each duration ended."""
    data = context.result.data
    if misfit := data.misfit or _multilabel(data.classes):
        yield context.finding("warn", f"This audit does not fit the input, which looks like {misfit}.")
    else:
        yield context.finding("pass", "Nothing marks the task as a ranking, a multilabel or a censored one.")


def _multilabel(classes: list[str]) -> str | None:
    example = listed_labels(classes)
    return example and f"a multilabel task: {quoted(example)} lists labels that are also classes by themselves"


@rule(
    "data.repeated-file",
    "No file is there twice",
    why="A file that was delivered twice may have been trained on twice, and may stand where another is missing.",
    remedy="Remove the copy, and check that no other file is missing.",
    needs_model=False,
)
def repeated_file(context: RuleContext) -> Iterator[Finding]:
    """Warns for each file of a folder or glob that holds the same rows as an earlier one, in the same order. The audit
    reads only the first."""
    # One file may be read in several roles, and is reported once.
    copies = {(file.name, file.copy_of): file for file in context.result.provenance.inputs if file.copy_of}
    for (name, original), copy in copies.items():
        message = f"{quoted(name)} repeats {quoted(original)}, so its rows were counted once."
        yield context.finding("warn", message, subject=name, rows=copy.skipped)
    if not copies:
        yield context.finding("pass", "No source holds a file twice.")


@rule(
    "data.unmatched-labels",
    "Label records find their rows",
    why="Under `absent: negative`, a positive whose id is spelled differently turns into a negative unseen.",
    remedy=(
        "Check that both tables spell ids alike. If the labels' table covers other rows too, filter it or waive this."
    ),
    needs_model=False,
)
def unmatched_labels(context: RuleContext, *, max_share: float = 0.01) -> Iterator[Finding]:
    """Counts the records of dataset.labels whose id is not in the dataset. Warns under `absent: negative` when they are
    over `max_share` of the records; otherwise notes them."""
    labels, unmatched = context.spec.dataset.labels, context.result.data.unmatched_labels
    if not labels:
        yield context.not_applicable("The labels have no table of their own.")
        return
    if not unmatched:
        yield context.finding("pass", "Every label belongs to a row of the dataset.", rows=0)
        return
    records = sum(file.rows for file in context.result.provenance.inputs if file.role == "labels")
    message = f"{count(unmatched)} of {count(records, 'label record')} have an id that is not in the dataset."
    hides_positives = labels.absent == "negative" and unmatched > max_share * records
    yield context.finding("warn" if hides_positives else "note", message, rows=unmatched)


@rule(
    "data.one-sided-labels",
    "Labels do not depend on the decision",
    why="If outcomes are known mainly for flagged cases, or mainly for the others, one kind of error goes unseen.",
    remedy="Obtain labels for a random sample from the other side of the threshold, and weight it.",
    tasks=BINARY,
)
def one_sided_labels(context: RuleContext, *, max_ratio: float = 3, min_gap: float = 0.05) -> Iterator[Finding]:
    """Warns, beyond chance, when the odds of a missing label on one side of the threshold are `max_ratio` times those
    on the other, and the shares differ by `min_gap`. Under `absent: negative`, when one side has no label record at
    all."""
    sides, labels = context.result.data.labelled_by_side, context.spec.dataset.labels
    if not sides:
        yield context.unchecked("Set model.threshold to see on which side of it labels are missing.")
        return
    table = np.array([sides["not flagged"], sides["flagged"]], float)
    labelled, unlabelled = table.T
    if not unlabelled.any() or not (labelled + unlabelled).all():
        yield context.finding("pass", "Labels are not missing on one side of the threshold more than on the other.")
        return
    missing = unlabelled / (labelled + unlabelled)
    if labels and labels.absent == "negative":
        is_one_sided = missing.max() == 1
    else:
        odds = (unlabelled + 0.5) / (labelled + 0.5)  # half a row keeps them finite
        is_one_sided = odds.max() > max_ratio * odds.min() and np.ptp(missing) > min_gap
    of_others, of_flagged = missing
    message = f"There is no label for {percent(of_flagged)} of the flagged rows and {percent(of_others)} of the others."
    status: Status = "warn" if is_one_sided and g_test(table) < ALPHA else "pass"
    if status == "pass" and context.result.threshold_is_assumed:
        status, message = "unchecked", f"{message} That is at an assumed threshold. Set model.threshold."
    yield context.finding(status, message, flagged=of_flagged, not_flagged=of_others)


@rule(
    "data.decisions",
    "Decisions follow the scores",
    why=(
        "Where they disagree, something other than the model and its threshold is deciding, or a column is the "
        "wrong one."
    ),
    remedy="Check model.threshold and both columns. The confusion matrix here counts the decisions, not the scores.",
    tasks=CLASSIFICATION,
)
def decisions(context: RuleContext, *, max_share: float = 0.001) -> Iterator[Finding]:
    """With both scores and hard decisions, warns when over `max_share` of the decisions are not what the declared
    threshold gives; with none declared, what any threshold or the highest score gives."""
    result = context.result
    rows, evaluated = result.model.disagreements if result.model else None, result.cases
    if rows is None:
        yield context.not_applicable("Give both scores and model.predicted to check that they agree.")
    elif rows:
        if result.threshold:
            standard = "the threshold"
        else:
            standard = "any one threshold" if result.task_type.has_positive_class else "the highest score"
        message = f"On {count(rows, 'row')} ({percent(rows / evaluated)}) the decision is not what {standard} gives."
        yield context.finding("warn" if rows > max_share * evaluated else "note", message, rows=rows)
    else:
        yield context.finding("pass", "Every decision follows from its score.", rows=0)


@rule(
    "data.stray-text",
    "Numeric features hold numbers",
    why="A word among numbers is often a broken export, and the model may have read it differently.",
    remedy="Correct or empty those cells. Here they form a group of their own, and the feature stays numeric.",
    needs_model=False,
)
def stray_text(context: RuleContext) -> Iterator[Finding]:
    """Notes each feature that is at least 90% numbers and holds other text too."""
    mixed = [feature for feature in context.result.features if feature.stray]
    for feature in mixed:
        message = f"{quoted(feature.name)} is numeric, but holds text on {count(feature.stray, 'row')}."
        yield context.finding("note", message, subject=feature.name, rows=feature.stray)
    if not context.result.features:
        yield context.not_applicable("The dataset has no feature columns.")
    elif not mixed:
        yield context.finding("pass", "No numeric feature holds stray text.")


@rule(
    "data.empty-feature",
    "Features have values",
    why="A feature that the evaluated rows lack was either lost in the export, or is not there when the model is used.",
    remedy="Export its values, not only formulas. If it is not there when the model is used, retrain without it.",
    needs_model=False,
)
def empty_feature(context: RuleContext) -> Iterator[Finding]:
    """Warns for each used feature that has values in the training rows and none in the evaluated rows. Notes one that
    has none at all, and so cannot be screened."""
    empty = [feature for feature in context.result.features if feature.empty and feature.used]
    for feature in empty:
        if feature.empty == "evaluated":
            message = f"{quoted(feature.name)} has values in the training rows, and none in the evaluated rows."
            yield context.finding("warn", message, subject=feature.name)
        else:
            message = f"{quoted(feature.name)} is empty on every row, so it was not screened."
            yield context.finding("note", message, subject=feature.name)
    if not context.result.features:
        yield context.not_applicable("The dataset has no feature columns.")
    elif not empty:
        yield context.finding("pass", "No feature in use is empty.")
