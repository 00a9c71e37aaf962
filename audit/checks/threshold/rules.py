"""The operating point: where it came from, how sensitive it is, and whether another would do better."""

from collections.abc import Iterator

from audit.checks.threshold.result import CapacityUse, Move
from audit.core.estimate import Estimate
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, MULTICLASS, REGRESSION, Status
from audit.stats import ALPHA
from audit.stats.intervals import two_sided
from audit.utils.wording import count, exact, listing, number, percent

_NEEDS_SCORES = "Add model.score: hard decisions alone have no threshold to move."
_SOURCES = {
    "default": "is merely the default: none is declared",
    "declared": "is the declared one",
    "capacity": "fills the capacity",
    "costs": "follows from the costs",
}
_QUOTED_COVERAGE = 0.8  # one of the coverages that a result marks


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
        flagged = result.metric("flagged").show_estimate(result.metrics["flagged"])
        recall = result.metrics["recall"].value
        finds = "" if recall is None else f" and finds {percent(recall)} of {context.positive}"
        message = (
            f"The threshold of {exact(threshold.value)} {_SOURCES[threshold.source]}. The model flags {flagged} of "
            f"the rows{finds}."
        )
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
        already_judged = result.primary_metric is not None and result.primary_metric.by_threshold
        proven = flagged in (0, 1) and context.owner_decided and min(result.data.class_rows) >= min_cases
        status: Status = "note" if already_judged else "fail" if proven else "warn"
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
        yield _not_movable(context)
        return
    lower, present, higher = result.operating.moves
    changes = []
    for name, label in (("recall", "recall"), ("precision", "precision"), ("flagged", "the share flagged")):
        at_lower, at_higher = lower.metrics[name], higher.metrics[name]
        if at_lower is not None and at_higher is not None:
            changes.append(f"{label} from {percent(at_lower)} to {percent(at_higher)}")
    message = (
        f"Moving the threshold from {exact(lower.threshold)} to {exact(higher.threshold)} takes {listing(changes)}."
    )
    status: Status = "unchecked" if result.threshold_is_assumed else "pass"
    if any(_changes_much(present, moved, max_change, min_rows) for moved in (lower, higher)):
        status = "note" if result.threshold_is_assumed else "warn"
    if status == "unchecked":
        message += " That is around an assumed threshold. Set model.threshold to have it judged."
    yield context.finding(status, message, lower=lower.metrics, higher=higher.metrics)


def _not_movable(context: RuleContext) -> Finding:
    threshold = context.result.threshold
    if threshold and threshold.tie_share < 1:
        message = (
            f"The capacity cuts through tied scores: only {percent(threshold.tie_share)} of the rows at the "
            "threshold fit."
        )
        return context.finding(
            "note", message, remedy="Break the ties with a finer score. The figures here take their expected share."
        )
    return context.unchecked(
        "Set model.threshold to see what a small move does." if context.result.curve else _NEEDS_SCORES
    )


def _changes_much(present: Move, moved: Move, max_change: float, min_rows: float) -> bool:
    """Tell whether a move changes recall or the share flagged by over `max_change`, on enough rows."""
    positives = abs(moved.confusion.tp - present.confusion.tp)
    negatives = abs(moved.confusion.fp - present.confusion.fp)
    for name, rows in (("recall", positives), ("flagged", positives + negatives)):
        before, after = present.metrics[name], moved.metrics[name]
        if before is not None and after is not None and rows >= min_rows and abs(after - before) > max_change:
            return True
    return False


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
    cheapest, present = result.operating.cheapest, result.metrics["cost"].value
    if cheapest is None or cheapest.saving is None or present is None:
        if context.spec.decision.costs:
            yield context.unchecked("Evaluate on more rows of both classes." if result.curve else _NEEDS_SCORES)
        else:
            yield context.not_applicable("Declare decision.costs to find the cheapest threshold.")
        return
    metric, saving, best = result.metric("cost"), cheapest.saving, exact(cheapest.threshold)
    clear_saving = saving.value if saving.value is not None and saving.value > 0 and saving.p < ALPHA else None
    status: Status
    if clear_saving is not None and clear_saving >= min_saving * abs(present):
        status, remedy = "warn", f"{context.how_to_run(cheapest.threshold)}, or record why not."
        message = (
            f"A threshold of {best} would save {metric.show_difference(saving)} of the present cost of "
            f"{metric.show(present)} a row."
        )
    else:
        status, remedy = "pass", None
        gain = "is not clearly cheaper on new rows" if clear_saving is None else "saves too little to matter"
        message = f"The model costs {metric.show(present)} a row, and the cheapest threshold, {best}, {gain}."
    chosen = "on the validation rows" if cheapest.chosen_on == "validation" else "by cross-fitting"
    low, high = cheapest.band
    message += f" It was chosen {chosen}; on these rows, those from {number(low)} to {number(high)} are nearly as good."
    yield context.finding(status, message, remedy=remedy, threshold=cheapest.threshold, saving=saving.model_dump())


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
        yield context.not_applicable("Declare decision.capacity if only so many cases can be handled.")
        return
    derived = result.threshold is not None and result.threshold.source == "capacity"
    over_in_all = flagged > use.share * (1 + 1e-9)
    over_on_many_days = use.days_over > max_days_over * use.days
    status: Status
    remedy = None
    if not derived and _clearly_overruns(result.metrics["flagged"], use.share, max_unhandled):
        status = "fail"
        if use.threshold:
            remedy = f"{context.how_to_run(use.threshold)}, which fills the capacity."
    elif over_in_all or (over_on_many_days and not derived) or use.unhandled > max_unhandled:
        status = "warn"
    else:
        status = "note" if use.days_over else "pass"
    message = _describe_capacity(context, use, flagged)
    yield context.finding(status, message, remedy=remedy, flagged=flagged, capacity=use.share, days_over=use.days_over)


def _clearly_overruns(flagged: Estimate, room: float, max_unhandled: float) -> bool:
    """Tell whether over `max_unhandled` of the flags do not fit, and the excess is beyond chance."""
    if flagged.value is None or room >= flagged.value * (1 - max_unhandled):
        return False
    if flagged.value == 1:  # which has no standard error to test by
        return True
    return flagged.reliable and flagged.error is not None and two_sided(flagged.value - room, flagged.error) < ALPHA


def _describe_capacity(context: RuleContext, use: CapacityUse, flagged: float) -> str:
    message = f"The model flags {percent(flagged)} of the rows, and there is room for {percent(use.share)}."
    if use.metrics and (lift := use.metrics["lift"].value) is not None:
        precision = context.result.metric("precision").show_with_interval(use.metrics["precision"])
        recall = context.result.metric("recall").show_estimate(use.metrics["recall"])
        message += (
            f" A full list has a precision of {precision}, {number(lift)} times that of a random one, and finds "
            f"{recall} of {context.positive}."
        )
    if use.days_over and use.per_day is not None and use.busiest_day is not None:
        message += (
            f" On {count(use.days_over)} of {count(use.days, 'day')} it flags more than {count(use.per_day)}, "
            f"and up to {count(use.busiest_day)}, so {percent(use.unhandled)} of its flags would go unhandled."
        )
    return message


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
        yield context.not_applicable(needs if context.result.curve else _NEEDS_SCORES)
    elif ranges:
        spans = [
            f"from {exact(low)} to {exact(high)}" if high > low else f"of {exact(low)}" for low, high in sorted(ranges)
        ]
        message = f"On these rows, thresholds {listing(spans)} meet all the requirements."
        yield context.finding("pass", message, ranges=ranges)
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
    trade_off, accuracy = context.result.trade_off, context.result.metrics["accuracy"].value
    if trade_off is None or accuracy is None:
        yield context.unchecked("Add model.class_scores to see accuracy against coverage.")
        return
    accuracy_at = {covered: accuracy_there for covered, accuracy_there, _confidence in trade_off.marks}
    message = (
        f"Passing the least confident {1 - _QUOTED_COVERAGE:.0%} of cases to a person takes accuracy on the rest from "
        f"{percent(accuracy)} to {percent(accuracy_at[_QUOTED_COVERAGE])}."
    )
    no_gain = accuracy_at[0.5] <= accuracy + 1e-12 and accuracy < 1
    yield context.finding("note" if no_gain else "pass", message, accuracy=accuracy, at_half_coverage=accuracy_at[0.5])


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
    # The tolerances are the model's median error and higher quantiles of it.
    (median_error, own_share, trivial_share), *wider = sorted(context.result.trade_off.marks)
    shares = [f"{percent(own_share)} are within {number(median_error)}"]
    shares += [f"{percent(share)} within {number(size)}" for size, share, _trivial in wider]
    message = (
        f"Of the predictions, {listing(shares)}. Always predicting the median puts {percent(trivial_share)} within "
        f"{number(median_error)}."
    )
    status: Status = "note" if trivial_share >= own_share else "pass"
    yield context.finding(status, message, tolerance=median_error, model=own_share, trivial=trivial_share)
