"""Whether the rows that were judged can stand for all of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, CLASSIFICATION, Status
from audit.result.rows import LEFT_OUT
from audit.stats import ALPHA
from audit.stats.intervals import g_test
from audit.utils.wording import count, listing, percent, quoted

_GAPS = ("missing_split", "missing_time", "missing_label", "missing_score", "infinite_score")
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
    and fails over `fail_above`. Labels that are absent by design warn at most."""
    rows = context.result.rows
    lost: dict[str, Any] = {
        reason: rows.left_out[reason] for reason in (*_GAPS, *_BY_DESIGN) if reason in rows.left_out
    }
    due = rows.evaluated + sum(lost.values())
    absent = context.result.data.absent_labels
    counted = f" {count(absent, 'row')} had no label record and count as negative." if absent else ""
    if not lost:
        yield context.finding(
            "note" if absent else "pass",
            f"No row was left out for a missing label or prediction.{counted}",
            remedy="",
            rows=0,
        )
        return
    gaps = sum(lost.get(reason, 0) for reason in _GAPS)
    doubtful = gaps + lost.get("label_absent", 0)
    status: Status = "fail" if gaps > fail_above * due else "warn" if doubtful > warn_above * due else "note"
    causes = listing(f"{count(number)} {LEFT_OUT[reason]}" for reason, number in lost.items())
    total, remedy, period = sum(lost.values()), None, context.result.data.period
    if "missing_score" in lost and not context.spec.dataset.is_split:
        split = f"{{test_from: {period[0]}}}" if period else "a column of train and test"
        remedy = f"Supply the predictions. If those are the training rows, set dataset.split to {split}."
    yield context.finding(
        status,
        f"{count(total)} of {count(due, 'row')} ({percent(total / due)}) were left out: {causes}.{counted}",
        remedy=remedy,
        rows=total,
        **lost,
    )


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
    copies = {(each.name, each.copy_of): each for each in context.result.provenance.inputs if each.copy_of}
    for copy in copies.values():
        message = f"{quoted(copy.name)} repeats {quoted(str(copy.copy_of))}, so its rows were counted once."
        yield context.finding("warn", message, subject=copy.name, rows=copy.skipped)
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
    records = sum(each.rows for each in context.result.provenance.inputs if each.role == "labels")
    if not labels or not unmatched:
        yield context.finding("pass", "Every label belongs to a row of the dataset.", rows=0)
        return
    message = f"{count(unmatched)} of {count(records, 'label record')} have an id that is not in the dataset."
    yield context.finding(
        "warn" if labels.absent == "negative" and unmatched > max_share * records else "note", message, rows=unmatched
    )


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
    sides = context.result.data.labelled_by_side
    if not sides:
        yield context.unchecked("Set model.threshold to see on which side of it labels are missing.")
        return
    table = np.array(list(sides.values()), float)
    if not table[:, 1].any() or not table.sum(1).all():
        yield context.finding("pass", "Labels are not missing on one side of the threshold more than on the other.")
        return
    missing, odds = table[:, 1] / table.sum(1), (table[:, 1] + 0.5) / (table[:, 0] + 0.5)
    labels = context.spec.dataset.labels
    lopsided = (
        missing.max() == 1
        if labels and labels.absent == "negative"
        else odds.max() > max_ratio * odds.min() and np.ptp(missing) > min_gap
    )
    message = (
        f"There is no label for {percent(missing[1])} of the flagged rows and {percent(missing[0])} of the others."
    )
    yield context.finding(
        "warn" if lopsided and g_test(table) < ALPHA else "pass",
        message,
        flagged=missing[1],
        not_flagged=missing[0],
    )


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
    rows = result.model.disagreements if result.model else None
    if rows is None:
        yield context.unchecked("Give both scores and model.predicted to check that they agree.")
    elif rows:
        undeclared = "any one threshold" if result.task == "binary" else "the highest score"
        rule_used = "the threshold" if result.threshold else undeclared
        message = (
            f"On {count(rows, 'row')} ({percent(rows / result.rows.evaluated)}) the decision is not what {rule_used} "
            "gives."
        )
        yield context.finding("warn" if rows > max_share * result.rows.evaluated else "note", message, rows=rows)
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
    features = context.result.features
    for each in features:
        if each.stray:
            yield context.finding(
                "note",
                f"{quoted(each.name)} is numeric, but holds text on {count(each.stray, 'row')}.",
                subject=each.name,
                rows=each.stray,
            )
    if not features:
        yield context.unchecked("The dataset has no feature columns.")
    elif not any(each.stray for each in features):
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
    empty = [each for each in context.result.features if each.empty and each.used]
    for each in empty:
        if each.empty == "evaluated":
            message = f"{quoted(each.name)} has values in the training rows, and none in the evaluated rows."
            yield context.finding("warn", message, subject=each.name)
        else:
            yield context.finding(
                "note", f"{quoted(each.name)} is empty on every row, so it was not screened.", subject=each.name
            )
    if not context.result.features:
        yield context.unchecked("The dataset has no feature columns.")
    elif not empty:
        yield context.finding("pass", "No feature in use is empty.")
