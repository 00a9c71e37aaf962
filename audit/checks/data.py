"""Whether the rows that were judged can stand for all of them."""

from collections.abc import Iterator

import numpy as np

from audit.checks.rules import Case, Said, rule, say, unchecked
from audit.result.base import Status
from audit.result.rows import LEFT_OUT
from audit.stats import ALPHA
from audit.stats.intervals import homogeneity
from audit.stats.metrics import BINARY, CLASSIFICATION
from audit.wording import count, listing, percent, quoted

_GAPS = ("missing_split", "missing_time", "missing_label", "missing_score", "infinite_score")
_BY_DESIGN = ("label_absent", "other_label")


@rule(
    "data.left-out",
    "Few rows are left out",
    why="Rows that lack a label or a prediction are seldom a random sample, so the rest may flatter the model.",
    remedy="Find out why those rows lack it, and supply it.",
    needs_model=False,
)
def left_out(case: Case, *, warn_above: float = 0.01, fail_above: float = 0.2) -> Iterator[Said]:
    """Of the rows that should have been judged, warns when over `warn_above` lack a label, prediction, split or time,
    and fails over `fail_above`. Labels that are absent by design warn at most."""
    rows = case.result.rows
    lost = {reason: rows.left_out[reason] for reason in (*_GAPS, *_BY_DESIGN) if reason in rows.left_out}
    due = rows.evaluated + sum(lost.values())
    absent = case.result.data.absent_labels
    counted = f" {count(absent, 'row')} had no label record and count as negative." if absent else ""
    if not lost:
        yield say(
            "note" if absent else "pass",
            f"No row was left out for a missing label or prediction.{counted}",
            None,
            "",
            rows=0,
        )
        return
    gaps = sum(lost.get(reason, 0) for reason in _GAPS)
    status: Status = (
        "fail"
        if gaps > fail_above * due
        else "warn"
        if gaps + lost.get("label_absent", 0) > warn_above * due
        else "note"
    )
    causes = listing(f"{count(number)} {LEFT_OUT[reason]}" for reason, number in lost.items())
    total = sum(lost.values())
    yield say(
        status,
        f"{count(total)} of {count(due, 'row')} ({percent(total / due)}) were left out: {causes}.{counted}",
        rows=total,
        **lost,
    )


@rule(
    "data.unmatched-labels",
    "Label records find their rows",
    why="Under `absent: negative`, a positive whose id is spelled differently turns into a negative unseen.",
    remedy=(
        "Check that both tables spell ids alike. If the labels' table covers other rows too, filter it or waive this."
    ),
    needs_model=False,
)
def unmatched_labels(case: Case, *, max_share: float = 0.01) -> Iterator[Said]:
    """Counts the records of dataset.labels whose id is not in the dataset. Warns under `absent: negative` when they are
    over `max_share` of the records; otherwise notes them."""
    labels, unmatched = case.spec.dataset.labels, case.result.data.unmatched_labels
    records = sum(each.rows or 0 for each in case.result.provenance.inputs if each.role == "labels")
    if not labels or not unmatched:
        yield say("pass", "Every label belongs to a row of the dataset.", rows=0)
        return
    message = f"{count(unmatched)} of {count(records, 'label record')} have an id that is not in the dataset."
    yield say(
        "warn" if labels.absent == "negative" and unmatched > max_share * records else "note", message, rows=unmatched
    )


@rule(
    "data.one-sided-labels",
    "Labels do not depend on the decision",
    why="If outcomes are known mainly for flagged cases, or mainly for the others, one kind of error goes unseen.",
    remedy="Obtain labels for a random sample from the other side of the threshold, and weight it.",
    tasks=BINARY,
)
def one_sided_labels(case: Case, *, max_ratio: float = 3, min_gap: float = 0.05) -> Iterator[Said]:
    """Warns, beyond chance, when the odds of a missing label on one side of the threshold are `max_ratio` times those
    on the other, and the shares differ by `min_gap`. Under `absent: negative`, when one side has no label record at
    all."""
    sides = case.result.data.labelled_by_side
    if not sides:
        yield unchecked("Set model.threshold to see on which side of it labels are missing.")
        return
    table = np.array(list(sides.values()), float)
    if not table[:, 1].any() or not table.sum(1).all():
        yield say("pass", "Labels are not missing on one side of the threshold more than on the other.")
        return
    missing, odds = table[:, 1] / table.sum(1), (table[:, 1] + 0.5) / (table[:, 0] + 0.5)
    labels = case.spec.dataset.labels
    lopsided = (
        missing.max() == 1
        if labels and labels.absent == "negative"
        else odds.max() > max_ratio * odds.min() and np.ptp(missing) > min_gap
    )
    message = (
        f"There is no label for {percent(missing[1])} of the flagged rows and {percent(missing[0])} of the others."
    )
    yield say(
        "warn" if lopsided and homogeneity(table) < ALPHA else "pass",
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
def decisions(case: Case, *, max_share: float = 0.001) -> Iterator[Said]:
    """With both scores and hard decisions, warns when over `max_share` of the decisions are not what the declared
    threshold gives; with none declared, what any threshold or the highest score gives."""
    result = case.result
    rows = result.model.disagreements if result.model else None
    if rows is None:
        yield unchecked("Give both scores and model.predicted to check that they agree.")
    elif rows:
        rule_used = (
            "the threshold"
            if result.threshold
            else "any one threshold"
            if result.task == "binary"
            else "the highest score"
        )
        message = (
            f"On {count(rows, 'row')} ({percent(rows / result.rows.evaluated)}) the decision is not what {rule_used} "
            "gives."
        )
        yield say("warn" if rows > max_share * result.rows.evaluated else "note", message, rows=rows)
    else:
        yield say("pass", "Every decision follows from its score.", rows=0)


@rule(
    "data.stray-text",
    "Numeric features hold numbers",
    why="A word among numbers is often a broken export, and the model may have read it differently.",
    remedy="Correct or empty those cells. Here they form a group of their own, and the feature stays numeric.",
    needs_model=False,
)
def stray_text(case: Case) -> Iterator[Said]:
    """Notes each feature that is at least 90% numbers and holds other text too."""
    features = case.result.features
    for each in features:
        if each.stray:
            yield say(
                "note",
                f"{quoted(each.name)} is numeric, but holds text on {count(each.stray, 'row')}.",
                each.name,
                rows=each.stray,
            )
    if not any(each.stray for each in features):
        yield (
            say("pass", "No numeric feature holds stray text.")
            if features
            else unchecked("The dataset has no feature columns.")
        )


@rule(
    "data.stale",
    "The data is current",
    why="A feed that has stopped keeps passing on old rows, while the model in use goes unwatched.",
    remedy="Restore the feed, or correct dataset.window and timing.as_of.",
    needs_model=False,
)
def stale(
    case: Case, *, max_quiet_share: float = 0.2, max_quiet_days: float = 3, max_days_unchanged: float = 25
) -> Iterator[Said]:
    """Fails when dataset.window holds no row. Warns when its last `max_quiet_share`, and over `max_quiet_days`, hold
    none; or when the history shows the same rows audited for `max_days_unchanged` days."""
    result = case.result
    data, previous = result.data, result.past.previous if result.past else None
    unchanged = (
        previous
        and previous.fingerprint == result.provenance.fingerprint
        and result.provenance.time - previous.data_since
    )
    if data.window and not result.rows.evaluated:
        yield say(
            "fail",
            f"No row falls in the window from {data.window[0]} to {data.window[1]}. The latest is from {data.latest}.",
            rows=0,
        )
    elif (
        data.window
        and data.period
        and (data.quiet_share or 0) > max_quiet_share
        and _days(data.period[1], data.window[1]) > max_quiet_days
    ):
        yield say(
            "warn",
            f"The window runs to {data.window[1]}, but its rows stop on {data.period[1]}.",
            quiet_share=data.quiet_share,
        )
    elif unchanged and unchanged.days >= max_days_unchanged:
        remedy = "Check the feed. If the same rows are meant to be audited again, waive this."
        yield say(
            "warn",
            f"The evaluated rows and predictions have not changed in {count(unchanged.days, 'day')}.",
            None,
            remedy,
            days=unchanged.days,
        )
    elif data.window and data.period:
        yield say("pass", f"The window runs to {data.window[1]}, and its rows to {data.period[1]}.")
    elif previous and previous.fingerprint != result.provenance.fingerprint:
        yield say("pass", "The evaluated rows differ from those of the last audit.")
    else:
        yield unchecked("Set dataset.window, for a scheduled audit, to catch a feed that has stopped.")


def _days(start: str, end: str) -> int:
    return int((np.datetime64(end) - np.datetime64(start)).astype(int))


@rule(
    "data.history",
    "Earlier results are readable",
    why="A damaged result is skipped, so comparisons reach further back than they seem to.",
    remedy="Restore those runs from a backup, or remove their folders.",
    needs_model=False,
)
def history(case: Case) -> Iterator[Said]:
    """Notes the recent runs in the history whose result cannot be read."""
    past = case.result.past
    if past is None:
        yield unchecked("Run without --out, or with --history, to keep a history.")
    elif past.damaged:
        yield say("note", f"The result of {listing(past.damaged)} is damaged, and was skipped.", runs=past.damaged)
    else:
        yield say("pass", "No earlier result is damaged.")


@rule(
    "data.waivers",
    "Waivers are current",
    why="A waiver that has expired no longer applies. One that covers nothing could hide a later fault.",
    remedy="Remove the waiver, or have it renewed.",
    needs_model=False,
)
def waivers(case: Case) -> Iterator[Said]:
    """Notes each waiver that has expired, by the real clock, or that covers no finding."""
    idle = {(each.rule, each.subject): each for each in case.result.waivers if each.state != "used"}
    for each in idle.values():
        covers = each.rule + (f": {each.subject}" if each.subject else "")
        state = (
            f"expired on {each.until} and no longer applies"
            if each.state == "expired"
            else "is unused: it covers no finding"
        )
        yield say("note", f"The waiver of {covers} {state}.", covers, state=each.state)
    if not idle:
        yield say("pass", "Every waiver is current and in use." if case.result.waivers else "Nothing is waived.")
