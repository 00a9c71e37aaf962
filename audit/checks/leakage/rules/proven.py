"""What timestamps and histories prove, on every row."""

from collections.abc import Iterator

from audit.checks.leakage.result import FeatureRecord, Proof
from audit.checks.leakage.rules.remarks import assumed_use, performance_on, worth_of
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.utils.wording import count, duration, quoted, sentences

_CONFLICT = "the history has different values from one instant, and nothing says which was known at the decision"


def _judge_timing(context: RuleContext, feature: FeatureRecord, proof: Proof, *, late: str, unknown: str) -> Finding:
    """Judge one feature by a proof. `late` and `unknown` word a value that came too late, and one with no time."""
    name, remedy = quoted(feature.name), None
    status: Status
    if proof.rows:
        status, message = "fail", f"{name} {late} on {context.share(proof.rows)}{_delays(proof)}."
        if proof.backfilled:
            message += f" Of those, {count(proof.backfilled)} were backfilled."
        message += performance_on(context, proof.slices, others="the rest")
        message += worth_of(context, feature) + assumed_use(context)
    elif doubts := _doubts(context, proof, unknown):
        status, message = "warn", f"{name} is not shown to be in time. {doubts}"
        remedy = None if proof.training_rows else "Record times as well as dates, and one for every value."
        if proof.conflicting:
            remedy = "Give the time at which each value was recorded, under 'recorded' in timing.history."
    elif feature.empty:
        status, message = "unchecked", f"{name} has no value on any evaluated row, so there is nothing to date."
    else:
        status, message = "pass", f"{name} was known in time on every evaluated row."
    if not feature.used and status in ("warn", "fail"):
        status, message, remedy = "note", f"{message} The model does not use it.", "Keep it out of the model."
    return context.finding(status, message, subject=feature.name, remedy=remedy, **proof.model_dump(exclude={"slices"}))


def _delays(proof: Proof) -> str:
    if proof.typical_seconds is None or proof.longest_seconds is None:
        return ""
    return (
        f": typically {duration(proof.typical_seconds)} after the decision, and up to {duration(proof.longest_seconds)}"
    )


def _doubts(context: RuleContext, proof: Proof, unknown: str) -> str:
    """Word what keeps a feature from a pass, though no evaluated row is shown to be late."""
    same_day = "it became known on the day of the decision, and dates alone cannot tell which came first"
    return sentences(
        proof.undecided > 0 and f"On {context.share(proof.undecided)} {same_day}.",
        proof.unknown > 0 and f"On {context.share(proof.unknown)} {unknown}.",
        proof.conflicting > 0 and f"On {context.share(proof.conflicting)} {_CONFLICT}.",
        proof.training_rows > 0 and f"It is late on {count(proof.training_rows, 'training row')}.",
    )


@rule(
    "leakage.timestamp",
    "Timestamps precede the decision",
    why="A value stamped after the decision was not there to be used.",
    remedy="Rebuild the feature as of each decision, and retrain. --format rows lists the rows.",
    needs_model=False,
)
def timestamp(context: RuleContext) -> Iterator[Finding]:
    """Fails when a timing.known_at time is later than dataset.time on any evaluated row. Equal instants are in time.
    Warns on the same day where either is only a date, on a value with no timestamp, and on late training rows."""
    if not context.spec.timing.known_at:
        yield context.unchecked("Give timing.known_at, with the column that says when each feature became known.")
    for feature in context.result.features:
        if feature.timestamps:
            yield _judge_timing(
                context, feature, feature.timestamps, late="became known too late", unknown="it has a value and no time"
            )


@rule(
    "leakage.history",
    "Values are those of the time",
    why="A table that is joined today gives today's values, which the outcome may already have changed.",
    remedy="Join the feature as of each decision, using only what was recorded by then, and retrain.",
    needs_model=False,
)
def history(context: RuleContext) -> Iterator[Finding]:
    """Looks each row up in timing.history as of its decision. Fails when it holds a later value, or one recorded
    afterwards. Warns when the same day is undecidable, when the history has different values from one instant, or
    when it never holds the value."""
    if not context.spec.timing.history:
        yield context.unchecked("Give timing.history, a table of each feature’s values over time.")
    for feature in context.result.features:
        if feature.history:
            yield _judge_timing(
                context,
                feature,
                feature.history,
                late="holds a value from the future",
                unknown="its value is nowhere in the entity’s history",
            )


@rule(
    "leakage.outcome-first",
    "The outcome follows the prediction",
    why="A prediction made after the outcome is known predicts nothing, and the features may already show it.",
    remedy="Remove those rows, or date each prediction before its outcome, and retrain.",
    needs_model=False,
)
def outcome_first(context: RuleContext) -> Iterator[Finding]:
    """Fails when timing.outcome_at is earlier than dataset.time on any evaluated row. Warns on the same day where
    either is only a date."""
    proof = context.result.leakage.outcome_first
    if proof is None:
        yield context.unchecked("Give timing.outcome_at, the column that says when each outcome became known.")
        return
    status: Status
    remedy = None
    if proof.rows:
        delay = "" if proof.typical_seconds is None else f", typically by {duration(proof.typical_seconds)}"
        status = "fail"
        message = f"On {context.share(proof.rows)} the outcome was known before the prediction{delay}."
        message += performance_on(context, proof.slices, others="the rest")
    elif unclear := proof.undecided + proof.unknown:
        status, remedy = "warn", "Record times as well as dates."
        message = f"On {context.share(unclear)} the dates cannot tell whether the outcome or the prediction came first."
    elif proof.training_rows:
        status = "warn"
        message = f"On {count(proof.training_rows, 'training row')} the outcome was known before the prediction."
    elif context.result.leakage.dated_events == 0:
        status, message = "unchecked", "No positive has a time under timing.outcome_at."
    else:
        status, message = "pass", "No outcome was known before its prediction."
    yield context.finding(status, message, remedy=remedy, **proof.model_dump(exclude={"slices"}))
