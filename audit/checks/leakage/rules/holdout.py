"""Leakage through the split: whether the evaluated rows were really new to the model."""

from collections.abc import Iterator

from audit.checks.leakage.result import Overlap, SplitOrder
from audit.checks.leakage.rules.remarks import performance_on
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.stats import ALPHA
from audit.utils.wording import count, listing, percent, sentences

_SEARCHES = {"ids": "copies", "rows": "an excess of identical rows", "entities": "shared entities"}
_ROLLING = "The folds follow one another in time, after a first block that only trains"
_IF_ROLLING = (
    "Predict each fold only from earlier rows. If that was done, include the first block of rows with no predictions, "
    "or set model.trained_until to its last day."
)


@rule(
    "leakage.held-out",
    "The rows were held out",
    why="A model's performance on the rows that it learnt from says little about new ones.",
    remedy=(
        "Set dataset.split or dataset.fold; or, if the model never saw these rows, dataset.held_out or "
        "model.trained_until."
    ),
)
def held_out(context: RuleContext) -> Iterator[Finding]:
    """Warns when the spec has no split, fold or held_out, and no trained_until that precedes the evaluated rows."""
    if how := context.result.data.held_out:
        yield context.finding("pass", f"The evaluated rows were held out {how}.")
    else:
        yield context.finding(
            "warn", "Nothing shows that these rows were held out, so they may be the ones the model was trained on."
        )


@rule(
    "leakage.split-order",
    "Training precedes testing",
    why="In use, a model knows only the past. Trained on later rows, it has seen how the test period turned out.",
    remedy="Split by time, leaving a gap in which the training labels can settle, and retrain.",
    needs_model=False,
)
def split_order(context: RuleContext, *, max_odds_ratio: float = 1.5, max_undecided: float = 0.1) -> Iterator[Finding]:
    """Finds training rows later than evaluated rows, and training labels that settle after the test period starts.
    Folds train on later rows unless they follow a first block that has no predictions. Fails where the outcome's odds
    also shift over time by more than `max_odds_ratio` and beyond chance; otherwise warns. Also warns when the order of
    over `max_undecided` of the evaluated rows cannot be told."""
    order = context.result.leakage.order
    if order is None:
        yield context.unchecked("Set dataset.time, with training rows or model.trained_until, to check their order.")
    elif order.rows or order.unsettled:
        yield _out_of_order(context, order, max_odds_ratio)
    else:
        yield _in_order(context, order, max_undecided)


def _in_order(context: RuleContext, order: SplitOrder, max_undecided: float) -> Finding:
    if order.basis == "rolling":
        how = "Each forecast has an origin of its own" if context.spec.forecast.origin else _ROLLING
        return context.finding("pass", f"{how}, and testing starts on {order.tested_from}.", rows=0)
    message = f"Training ends on {order.trained_until} and testing starts on {order.tested_from}."
    if not order.undecided:
        return context.finding("pass", message, rows=0)
    message += (
        f" The order of {count(order.undecided, 'evaluated row')} cannot be told: they have no time, or only that date."
    )
    status: Status = "warn" if order.undecided > max_undecided * context.result.cases else "note"
    remedy = "Give every row a time, or split between two days."
    return context.finding(status, message, remedy=remedy, rows=0, undecided=order.undecided)


def _out_of_order(context: RuleContext, order: SplitOrder, max_odds_ratio: float) -> Finding:
    if order.basis == "folds":
        message = (
            f"Even the earliest rows, from {order.tested_from}, have out-of-fold predictions, so "
            f"{context.share(order.rows)} were predicted by a model that was trained on later rows."
        )
    elif order.rows:
        message = (
            f"The model was trained on rows later than {context.share(order.rows)}: training runs to "
            f"{order.trained_until}, and testing starts on {order.tested_from}."
        )
    else:
        message = f"Some training labels settled only after {context.share(order.unsettled)} had been predicted."
    shift = context.result.timeline.shift if context.result.timeline else None
    status: Status
    if shift and shift.p < ALPHA and shift.odds_ratio > max_odds_ratio:
        status = "fail"
        message += (
            f" The outcome shifts over time: {context.outcome(shift.outcome)} is {percent(shift.share)} in "
            f"{shift.slice} and {percent(shift.rest)} otherwise."
        )
    else:
        status = "warn"
        message += " The outcome is not shown to shift over time, so the harm may be small."
    remedy = _IF_ROLLING if order.basis == "folds" else None
    return context.finding(status, message, remedy=remedy, rows=order.rows + order.unsettled, unsettled=order.unsettled)


@rule(
    "leakage.overlap",
    "No row is on both sides",
    why="A model can remember a row or an entity. That flatters it, unless it will meet the same ones again in use.",
    remedy="Remove the copies, or split by entity, and retrain.",
    needs_model=False,
)
def overlap(context: RuleContext, *, min_share: float = 0.01, min_times_chance: float = 3) -> Iterator[Finding]:
    """Fails when evaluated rows have the id and contents of a training row. Warns when `min_share` of them are
    identical to one, and `min_times_chance` times as many as chance gives; and when entities are shared between splits
    or folds that are not by time. Equal rows with different times are not identical."""
    overlaps = context.result.leakage.overlap
    if not overlaps:
        yield context.unchecked("Give the training rows or folds, with features, dataset.id or dataset.entity.")
        return
    elsewhere = "another fold" if context.result.folds else "the training or validation rows"
    findings = list(_overlap_findings(context, elsewhere, min_share, min_times_chance))
    yield from findings
    if not findings:
        recur = "entities" in overlaps and overlaps["entities"].rows > 0 and _is_by_time(context)
        sought = listing(
            what for kind, what in _SEARCHES.items() if kind in overlaps and not (recur and kind == "entities")
        )
        message = sentences(
            sought and f"A search of {elsewhere} for {sought} found none.",
            recur and "Entities recur, as is normal under a split by time.",
            "entities" not in overlaps and "No dataset.entity is declared.",
        )
        yield context.finding("pass", message, rows=0)


def _is_by_time(context: RuleContext) -> bool:
    order = context.result.leakage.order
    return order is not None and order.is_by_time and order.undecided < context.result.cases / 2


def _overlap_findings(
    context: RuleContext, elsewhere: str, min_share: float, min_times_chance: float
) -> Iterator[Finding]:
    """Report copies, and then the identical rows and shared entities that those copies do not account for."""
    result = context.result
    copies, identical, entities = (result.leakage.overlap.get(kind) for kind in ("copies", "rows", "entities"))
    copied_rows = copies.rows if copies and copies.p < ALPHA else 0
    if copies and copied_rows:
        # With neither features nor times, one id and label on both sides is weak evidence of one row.
        is_proven = result.features or context.spec.dataset.time or copies.p < 1e-6
        what = f"stand in {elsewhere} too, with the same id and contents"
        yield _overlap_finding(context, "fail" if is_proven else "warn", copies, what)
    if identical and identical.p < ALPHA:
        excess = identical.rows - copied_rows
        if excess >= min_share * result.cases and excess >= min_times_chance * identical.by_chance:
            what = f"are identical to a row in {elsewhere}, where chance gives about {count(identical.by_chance)}"
            yield _overlap_finding(context, "warn", identical, what, subject="rows")
    if entities and entities.rows > copied_rows and not _is_by_time(context):
        what = f"belong to an entity that is also in {elsewhere}"
        remedy = "If the model is meant for new entities, split by entity. If it will meet these again, waive this."
        yield _overlap_finding(context, "warn", entities, what, subject="entities", remedy=remedy)


def _overlap_finding(
    context: RuleContext,
    status: Status,
    shared: Overlap,
    what: str,
    *,
    subject: str | None = None,
    remedy: str | None = None,
) -> Finding:
    message = f"{context.share(shared.rows)} {what}." + performance_on(context, shared.slices, others="the unseen ones")
    return context.finding(
        status, message, subject=subject, remedy=remedy, rows=shared.rows, by_chance=shared.by_chance
    )
