"""Whether the labels had settled, and mean what their horizon says."""

from collections.abc import Iterator

from audit.checks.leakage.result import LastRows
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, Status
from audit.stats import ALPHA
from audit.utils.wording import count, percent, sentences


@rule(
    "leakage.immature-labels",
    "Labels have settled",
    why="Positives tend to arrive first, so the labels that have come in so far give a biased picture.",
    remedy="Nothing to do: those rows will be judged once they have settled.",
    needs_model=False,
)
def immature_labels(context: RuleContext, *, min_ratio: float = 0.6) -> Iterator[Finding]:
    """Leaves out the rows whose timing.horizon has not passed by timing.as_of, whatever their label, and notes how
    many. Warns when the last rows have under `min_ratio` of the positives that the earlier rows and the model's
    probabilities lead one to expect, beyond chance; with neither a horizon nor probabilities, that is a note. It passes
    only where timing.as_of says when the labels were extracted."""
    result, timing = context.result, context.spec.timing
    rows, tails = result.rows.left_out.get("immature_label", 0), result.leakage.last_rows
    unsettled = rows > 0 and f"{count(rows, 'row')} had not settled, and were left out whatever their label."
    if thin := [tail for tail in tails if tail.ratio < min_ratio and tail.p * len(tails) < ALPHA]:
        yield _thinning(context, min(thin, key=lambda tail: tail.p), unsettled or "", rows)
    elif timing.horizon is None:
        yield context.unchecked("Set timing.horizon if labels take time to settle.")
    elif unsettled:
        yield context.finding("note", unsettled, rows=rows)
    elif timing.as_of is None:
        yield context.unchecked(
            "Set timing.as_of to when the labels were extracted. The audit assumed that it was now."
        )
    else:
        yield context.finding("pass", "Every evaluated label had settled.", rows=0)


def _thinning(context: RuleContext, tail: LastRows, unsettled: str, rows: int) -> Finding:
    model = context.result.model
    message = (
        f"The labels thin out at the end: {context.positive} is {percent(tail.share)} of the {count(tail.rows, 'row')} "
        f"from {tail.since} on, and {percent(tail.earlier_share)} of the earlier ones. They may not all have come in."
    )
    has_grounds = context.spec.timing.horizon is not None or (model is not None and model.probability)
    status: Status = "warn" if has_grounds else "note"
    remedy = "Set timing.as_of to when the labels were extracted, and timing.horizon to how long they take to come in."
    return context.finding(status, sentences(message, unsettled), remedy=remedy, rows=rows, ratio=tail.ratio)


@rule(
    "leakage.beyond-horizon",
    "Events fall within the horizon",
    why="If later events count too, older rows have had longer to turn positive, and the label is not as declared.",
    remedy="Count only the events within the horizon, or set timing.horizon to the one that the labels really have.",
    tasks=BINARY,
    needs_model=False,
)
def beyond_horizon(context: RuleContext, *, max_share: float = 0.02) -> Iterator[Finding]:
    """Counts the positives whose timing.outcome_at is later than their timing.horizon allows. Warns when they are over
    `max_share` of the dated positives, and otherwise notes them."""
    leakage, horizon = context.result.leakage, context.spec.timing.horizon
    dated, beyond = leakage.dated_events, leakage.beyond_horizon
    if horizon is None or not context.spec.timing.outcome_at:
        yield context.not_applicable("Give both timing.horizon and timing.outcome_at to compare them.")
    elif not dated:
        yield context.unchecked("No positive has a time under timing.outcome_at.")
    elif beyond:
        message = (
            f"{count(beyond)} of the {count(dated)} dated {context.positive} rows ({percent(beyond / dated)}) have "
            "their event after the horizon."
        )
        yield context.finding("warn" if beyond > max_share * dated else "note", message, rows=beyond)
    else:
        yield context.finding("pass", "Every dated event falls within its horizon.", rows=0)
