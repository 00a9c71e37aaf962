"""The operating point: where it came from, how touchy it is, and whether another would do better."""

from collections.abc import Iterator
from typing import Any

from audit.core.finding import Finding
from audit.core.metrics import METRICS
from audit.core.phrases import gap, shown, with_interval
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, MULTICLASS, REGRESSION, Status
from audit.stats import ALPHA
from audit.stats.intervals import two_sided
from audit.utils.wording import count, exact, listing, number, percent

_NEEDS_SCORES = "Add model.score: hard decisions alone have no threshold to move."


@rule(
    "threshold.default",
    "The threshold was chosen",
    why="0.5 suits only errors that cost the same. Under imbalance it often finds few of the cases that matter.",
    remedy="Declare model.threshold, or give decision.costs or decision.capacity and let the audit derive one.",
    tasks=BINARY,
)
def default(context: RuleContext) -> Iterator[Finding]:
    """Notes when 0.5 is used only because no threshold is declared or implied. Nothing fails on such a threshold."""
    result = context.result
    threshold = result.threshold
    if not result.curve:
        yield context.unchecked(_NEEDS_SCORES)
    elif result.model and result.model.decided and not threshold:
        yield context.finding("pass", "The model’s own decisions are judged as they were made.")
    elif not threshold:
        yield context.unchecked(
            "The scores are not probabilities, so set model.threshold, decision.costs or decision.capacity."
        )
    else:
        source = {
            "default": "is merely the default: none is declared",
            "declared": "is the declared one",
            "capacity": "fills the capacity",
            "costs": "follows from the costs",
        }[threshold.source]
        flagged, recall = shown("flagged", result.metrics["flagged"]), result.metrics["recall"].value
        finds = "" if recall is None else f" and finds {percent(recall)} of {context.positive}"
        message = f"The threshold of {exact(threshold.value)} {source}. The model flags {flagged} of the rows{finds}."
        yield context.finding("note" if threshold.source == "default" else "pass", message, **dict(threshold))


@rule(
    "threshold.trivial",
    "The decisions tell rows apart",
    why="However well its scores rank, a model that flags nobody or everybody is the trivial rule.",
    remedy="Check that the threshold is on the scores' own scale, and choose one that the scores reach.",
    tasks=BINARY,
)
def trivial(context: RuleContext, *, min_cases: float = 10, min_specificity: float = 0.01) -> Iterator[Finding]:
    """Fails when the owner's own threshold or decisions flag no row or every row, with `min_cases` rows of each class.
    Warns when a derived threshold does, when no positive is found, or when specificity is under `min_specificity`. It
    is a note where `baseline.trivial` already judges the decisions."""
    result = context.result
    flagged, recall, specificity = (result.metrics[name].value for name in ("flagged", "recall", "specificity"))
    if flagged is None or result.threshold_is_assumed:
        yield context.unchecked(
            "Set model.threshold, decision.costs or decision.capacity to have the decisions judged."
        )
    elif recall is None or specificity is None:
        yield context.unchecked("Evaluate on rows whose outcomes differ.")
    elif recall > 0 and specificity >= min_specificity:
        yield context.finding("pass", "The decisions are neither “nobody” nor “everybody”.", flagged=flagged)
    else:
        shown_trivial = flagged in (0, 1) and context.owner_decided and min(result.data.class_rows) >= min_cases
        judged = METRICS[str(result.yardstick)].by_threshold
        status: Status = "note" if judged else "fail" if shown_trivial else "warn"
        effect = f"finds no {context.positive}" if recall == 0 else "clears next to nobody"
        yield context.finding(
            status, f"As it runs, the model flags {percent(flagged)} of the rows and {effect}.", flagged=flagged
        )


@rule(
    "threshold.sensitivity",
    "A small move changes little",
    why="Where many scores crowd the threshold, a slight drift in them changes many decisions at once.",
    remedy="Move the threshold away from the crowd of scores, or monitor the share flagged closely.",
    tasks=BINARY,
)
def sensitivity(context: RuleContext, *, max_change: float = 0.25, min_rows: float = 30) -> Iterator[Finding]:
    """Moves the threshold a tenth of the way to 0 or 1 (for other scores, a tenth of their standard deviation). Warns
    when recall or the share flagged changes by more than `max_change`, on `min_rows` rows or more."""
    result = context.result
    if not result.operating.moves:
        if result.threshold and result.threshold.tie_share < 1:
            message = (
                f"The capacity cuts through tied scores: only {percent(result.threshold.tie_share)} of the rows at "
                "the threshold fit."
            )
            yield context.finding(
                "note", message, remedy="Break the ties with a finer score. The figures here take their expected share."
            )
        else:
            yield context.unchecked(
                "Set model.threshold to see what a small move does." if result.curve else _NEEDS_SCORES
            )
        return
    lower, now, higher = result.operating.moves
    touchy = False
    for move in (lower, higher):
        found, alarms = abs(move.confusion.tp - now.confusion.tp), abs(move.confusion.fp - now.confusion.fp)
        for name, rows in (("recall", found), ("flagged", found + alarms)):
            touchy |= rows >= min_rows and abs((move.metrics[name] or 0) - (now.metrics[name] or 0)) > max_change
    changes = [
        f"{label} from {percent(first)} to {percent(last)}"
        for name, label in (("recall", "recall"), ("precision", "precision"), ("flagged", "the share flagged"))
        if (first := lower.metrics[name]) is not None and (last := higher.metrics[name]) is not None
    ]
    message = (
        f"Moving the threshold from {exact(lower.threshold)} to {exact(higher.threshold)} takes {listing(changes)}."
    )
    yield context.finding(
        "pass" if not touchy else "note" if context.result.threshold_is_assumed else "warn",
        message,
        lower=lower.metrics,
        higher=higher.metrics,
    )


@rule(
    "threshold.cost",
    "The threshold is near the cheapest",
    why="A threshold is a business decision. One that ignores the costs loses money on every batch.",
    remedy="Run the cheaper threshold, or record why not.",
    tasks=BINARY,
)
def cost(context: RuleContext, *, min_saving: float = 0.05) -> Iterator[Finding]:
    """Chooses the cheapest threshold on validation rows, or by cross-fitting, and judges it on others. Warns when it
    saves `min_saving` of the present cost, beyond chance."""
    result = context.result
    cheapest = result.operating.cheapest
    if cheapest is None or cheapest.saving is None:
        yield context.unchecked(
            "Declare decision.costs to find the cheapest threshold." if result.curve else _NEEDS_SCORES
        )
        return
    saving, present = cheapest.saving, result.metrics["cost"]
    chosen = "on the validation rows" if cheapest.chosen_on == "validation" else "by cross-fitting"
    best, now = exact(cheapest.threshold), shown("cost", present)
    evidence: dict[str, Any] = {"threshold": cheapest.threshold, "saving": saving.model_dump()}
    low, high = map(number, cheapest.band)
    band = f"It was chosen {chosen}; on these rows, those from {low} to {high} are nearly as good."
    saved = saving.value or 0
    if saved > 0 and saving.p < ALPHA and saved >= min_saving * abs(present.value or 0):
        message = f"A threshold of {best} would save {gap('cost', saving)} of the present cost of {now} a row. {band}"
        yield context.finding(
            "warn", message, remedy=f"{context.how_to_run(cheapest.threshold)}, or record why not.", **evidence
        )
    else:
        gain = "saves too little to matter" if saved > 0 and saving.p < ALPHA else "is not clearly cheaper on new rows"
        yield context.finding(
            "pass", f"The model costs {now} a row, and the cheapest threshold, {best}, {gain}. {band}", **evidence
        )


@rule(
    "threshold.capacity",
    "Flags fit the capacity",
    why="Cases flagged beyond the capacity are never handled, so the recall on paper is not reached.",
    remedy="Raise the threshold to the one that fills the capacity, or take the top scores of each day.",
    tasks=BINARY,
)
def capacity(context: RuleContext, *, max_days_over: float = 0.1, max_unhandled: float = 0.15) -> Iterator[Finding]:
    """Warns when the model flags more than the capacity, overall or on more than `max_days_over` of the days. Fails
    when the owner's own threshold or decisions overrun it beyond chance, and over `max_unhandled` of the flags do not
    fit. A threshold derived from a daily capacity fills it on average, and warns when as many do not fit their day."""
    result = context.result
    use, flagged = result.operating.capacity, result.metrics["flagged"].value
    if use is None or flagged is None:
        yield context.unchecked("Declare decision.capacity if only so many cases can be handled.")
        return
    message = f"The model flags {percent(flagged)} of the rows, and there is room for {percent(use.share)}."
    if use.metrics and (lift := use.metrics["lift"].value) is not None:
        message += (
            f" A full list has a precision of {with_interval('precision', use.metrics['precision'])}, {number(lift)} "
            f"times that of a random one, and finds {shown('recall', use.metrics['recall'])} of {context.positive}."
        )
    if use.days_over:
        message += (
            f" On {count(use.days_over)} of {count(use.days, 'day')} it flags more than {count(use.per_day or 0)}, "
            f"and up to {count(use.busiest_day or 0)}, so {percent(use.unhandled)} of its flags would go unhandled."
        )
    uneven = use.days_over > max_days_over * use.days
    derived = result.threshold is not None and result.threshold.source == "capacity"
    too_many = flagged > use.share * (1 + 1e-9) or (uneven and not derived) or use.unhandled > max_unhandled
    own = result.metrics["flagged"]
    sure = own.reliable and two_sided(flagged - use.share, own.error or 0) < ALPHA
    overrun = not derived and use.share < flagged * (1 - max_unhandled) and (sure or flagged == 1)
    status: Status = "fail" if overrun else "warn" if too_many else "note" if use.days_over else "pass"
    remedy = f"{context.how_to_run(use.threshold)}, which fills the capacity." if overrun and use.threshold else None
    yield context.finding(status, message, remedy=remedy, flagged=flagged, capacity=use.share, days_over=use.days_over)


@rule(
    "threshold.feasible",
    "Some threshold meets the requirements",
    why="If no threshold meets them all, moving it only trades one failure for another.",
    remedy="Improve the model, or relax a requirement or the capacity.",
    tasks=BINARY,
)
def feasible(context: RuleContext) -> Iterator[Finding]:
    """Finds the thresholds whose estimates meet every requirement and the capacity. Warns when there is none."""
    ranges = context.result.operating.feasible
    if ranges is None:
        needs = "Declare decision.requirements, such as a least recall, to find the thresholds that meet them."
        yield context.unchecked(needs if context.result.curve else _NEEDS_SCORES)
    elif ranges:
        spans = [
            f"from {exact(low)} to {exact(high)}" if high > low else f"of {exact(low)}" for low, high in sorted(ranges)
        ]
        yield context.finding(
            "pass",
            f"On these rows, thresholds {listing(spans)} meet all the requirements.",
            ranges=[list(each) for each in ranges],
        )
    else:
        within = " within the capacity" if context.spec.decision.capacity else ""
        yield context.finding("warn", f"No threshold meets all the requirements{within}.")


@rule(
    "threshold.coverage",
    "Confidence picks out the errors",
    why="Passing doubtful cases to a person helps only if the model's doubts fall where its errors do.",
    remedy="Do not route cases by this model's confidence.",
    tasks=MULTICLASS,
)
def coverage(context: RuleContext) -> Iterator[Finding]:
    """Gives the accuracy as the least confident cases are passed to a person. Notes when the more confident half is no
    more accurate than the whole."""
    trade_off, accuracy = context.result.trade_off, context.result.metrics["accuracy"].value or 0
    if trade_off is None:
        yield context.unchecked("Add model.class_scores to see accuracy against coverage.")
        return
    (_, half, _), (share, kept, _) = trade_off.marks[:2]
    message = (
        f"Passing the least confident {1 - share:.0%} of cases to a person takes accuracy on the rest from "
        f"{percent(accuracy)} to {percent(kept)}."
    )
    yield context.finding(
        "note" if half <= accuracy + 1e-12 and accuracy < 1 else "pass",
        message,
        accuracy=accuracy,
        at_half_coverage=half,
    )


@rule(
    "threshold.tolerance",
    "Share within a tolerance",
    why="A mean error hides how often a prediction is close enough to use.",
    remedy="Read off the share at the tolerance that the decision can bear.",
    tasks=REGRESSION,
)
def tolerance(context: RuleContext) -> Iterator[Finding]:
    """Gives the share of predictions within each tolerance. Notes when, at the model's median error, always predicting
    the median is within it as often."""
    assert context.result.trade_off
    marks = context.result.trade_off.marks
    shares = listing(f"{percent(own)} within {number(size)}" for size, own, _ in marks)
    size, own, trivial = marks[0]
    message = (
        f"Of the predictions, {shares.replace(' within', ' are within', 1)}. Always predicting the median puts "
        f"{percent(trivial)} within {number(size)}."
    )
    yield context.finding("note" if trivial >= own else "pass", message, tolerance=size, model=own, trivial=trivial)
