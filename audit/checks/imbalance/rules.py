"""Class imbalance, and its counterpart for a quantity."""

from collections.abc import Iterator

from audit.checks.metric.result import ClassDetail
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import CLASSIFICATION, MULTICLASS, REGRESSION, Status
from audit.limits import NAMED_ROWS
from audit.result.record import Result
from audit.stats import ALPHA
from audit.utils.wording import count, number, percent, quoted, sentence, sentences


@rule(
    "imbalance.prevalence",
    "Balance of the classes",
    why="Imbalance is no defect in itself, but it lets a model that finds nobody look accurate.",
    remedy="Judge the model against the trivial rules, and not by accuracy alone.",
    tasks=CLASSIFICATION,
    needs_model=False,
)
def prevalence(context: RuleContext, *, min_ratio: float = 0.33) -> Iterator[Finding]:
    """Notes when the rarest class has less than `min_ratio` of the rows of the commonest."""
    result = context.result
    data = result.data
    majority, accuracy = _majority_class(result)
    imbalanced = min(data.class_rows) < min_ratio * max(data.class_rows) or accuracy > 1 / (1 + min_ratio)
    message = _describe_balance(context)
    if imbalanced:
        finds_nobody = result.task_type.has_positive_class and majority != data.focus
        message += f" Predicting {quoted(majority)} for everyone scores {percent(accuracy)} accuracy"
        message += f" and finds no {context.positive} at all." if finds_nobody else "."
    yield context.finding(
        "note" if imbalanced else "pass", message, class_rows=data.class_rows, majority_accuracy=accuracy
    )


def _majority_class(result: Result) -> tuple[str, float]:
    """Find the class that is most accurate to predict for everyone, and that accuracy, under any weights."""
    accuracies = {
        baseline.constant_class: accuracy
        for baseline in result.baselines
        if baseline.constant_class is not None and (accuracy := baseline.metrics["accuracy"].value) is not None
    }
    if result.task_type.has_positive_class:
        # Under a capacity, no baseline flags everyone.
        negative, positive = result.data.classes
        accuracies.setdefault(positive, 1 - accuracies[negative])
    majority = max(accuracies, key=lambda name: accuracies[name])
    return majority, accuracies[majority]


def _describe_balance(context: RuleContext) -> str:
    """Word the share of the positive one of two classes, or of the rarest of more, and whatever reweights it."""
    result, deployed = context.result, context.spec.decision.prevalence
    data, evaluated = result.data, result.cases
    class_rows = dict(zip(data.classes, data.class_rows, strict=True))
    if len(data.classes) == 2:
        _negative, name = data.classes
    else:
        name = min(class_rows, key=lambda name: class_rows[name])
    rows = class_rows[name]
    all_rows = count(evaluated, "case" if data.repeats else "row")
    message = f"{count(rows)} of {all_rows} are {quoted(name)} ({percent(rows / evaluated)})."
    if data.weighted and data.outcome.value is not None:
        message += f" Under the weights, {context.positive} makes up {percent(data.outcome.value)}."
    if deployed:
        message += f" The figures that follow are for its prevalence in deployment, {percent(deployed)}."
    return message


@rule(
    "imbalance.few-events",
    "Enough cases to judge by",
    why="The cases of the rarer outcome, not the rows, decide how much can be known. With few, every figure is loose.",
    remedy="Evaluate on more rows or a longer period, or on out-of-fold predictions for all rows.",
    needs_model=False,
)
def few_events(
    context: RuleContext, *, min_events: float = 100, min_class_rows: float = 30, min_entities: float = 50
) -> Iterator[Finding]:
    """Warns below `min_events` rows of the rarer of two classes, or rows in all for a quantity, not counting zeros
    where most are; below `min_class_rows` in any of three classes or more; and below `min_entities` entities, unless
    they are series that are resampled in stretches of time."""
    data, evaluated = context.result.data, context.result.cases
    class_rows: dict[str | None, int] = dict(zip(data.classes, data.class_rows, strict=True))
    zeros = data.target.zeros if data.target and data.target.is_mostly_zero else 0  # and the other rows are the events
    if not class_rows:
        class_rows = {None: round(evaluated * (1 - zeros))}
    rarest = min(class_rows, key=lambda name: class_rows[name])
    by_class = len(class_rows) > 2
    judged, wanted = (list(class_rows), min_class_rows) if by_class else ([rarest], min_events)

    def rows_of(name: str | None) -> str:
        rows = count(class_rows[name], "evaluated case" if data.repeats else "evaluated row")
        if name:
            return f"{rows} of {quoted(name)}"
        return f"{rows} with a target other than zero" if zeros else rows

    too_small = [name for name in judged if class_rows[name] < wanted]
    for name in too_small:
        message = f"Only {rows_of(name)}: too few to judge by, where {count(wanted)} are wanted."
        yield context.finding("warn", message, subject=name if by_class else None, rows=class_rows[name])
    is_by_stretch = context.result.forecast is not None and context.result.forecast.block is not None
    if data.entities is not None and data.entities < min_entities and not is_by_stretch:
        message = f"The rows come from only {count(data.entities, 'entity')}, too few for the intervals to be trusted."
        yield context.finding(
            "warn", message, subject="entities", remedy="Evaluate on more entities.", entities=data.entities
        )
    elif not too_small:
        which = f"{rows_of(rarest)}, the rarest class," if rarest else rows_of(rarest)
        yield context.finding("pass", f"{which} are enough to judge by.", rows=class_rows[rarest])


@rule(
    "imbalance.split-shift",
    "Same outcomes in every split",
    why=(
        "A model learns its base rate from the training rows. Where the test rows differ, its probabilities and "
        "threshold are off."
    ),
    remedy=(
        "Find out whether the rows were resampled or the world has changed. Recalibrate, or declare "
        "decision.prevalence."
    ),
    needs_model=False,
)
def split_shift(context: RuleContext, *, max_odds_ratio: float = 1.3) -> Iterator[Finding]:
    """Warns when the odds of a class, or of a decile of a quantity, differ between splits by more than `max_odds_ratio`
    and beyond chance. For a forecast that is split by time, or a target with an exposure, that is a note."""
    shift = context.result.splits.shift if context.result.splits else None
    if shift is None:
        yield context.unchecked("Set dataset.split, with training rows, to compare the splits.")
        return
    message = (
        f"{sentence(context.outcome(shift.outcome))} makes up {percent(shift.share)} of the {shift.slice} rows and "
        f"{percent(shift.rest)} of the others"
    )
    if shift.p < ALPHA and shift.odds_ratio > max_odds_ratio:
        why_expected = _why_shift_is_expected(context)
        status: Status = "note" if context.spec.decision.prevalence or why_expected else "warn"
        message = sentences(f"{message}.", why_expected)
        yield context.finding(status, message, **dict(shift))
    else:
        ending = "too small a difference to matter" if shift.p < ALPHA else "no clear difference"
        yield context.finding("pass", f"{message}: {ending}.", **dict(shift))


def _why_shift_is_expected(context: RuleContext) -> str | None:
    if context.result.is_forecast_in_time:
        return "A series moves over time, and the forecast is judged on that."
    if context.spec.dataset.exposure:
        return "Totals follow the exposure, so observed over expected is what shows whether the level is off."
    return None


@rule(
    "imbalance.never-predicted",
    "Every class is predicted",
    why="A class that the model never predicts is always missed, whatever the averages say.",
    remedy="Give the class more training rows, choose by cost in place of the highest score, or merge it with another.",
    tasks=MULTICLASS,
)
def never_predicted(context: RuleContext, *, min_recall: float = 0.1) -> Iterator[Finding]:
    """Warns for each class that has 10 evaluated rows or more and is never predicted, or whose recall is below
    `min_recall` throughout its interval."""
    missed = [detail for detail in context.result.class_details if _is_missed(detail, min_recall)]
    for detail in missed:
        name, rows = quoted(detail.name), count(detail.rows, "row")
        if detail.predicted:
            recall = context.result.metric("recall").show_estimate(detail.metrics["recall"])
            message = f"{name} is all but never found: {recall} of its {rows}."
        else:
            message = f"{name} is never predicted, though it has {rows}."
        yield context.finding("warn", message, subject=detail.name, rows=detail.rows)
    if not missed:
        yield context.finding(
            "pass", "Every class with enough rows is predicted, and none is shown to be all but always missed."
        )


def _is_missed(detail: ClassDetail, min_recall: float) -> bool:
    if detail.rows < NAMED_ROWS:  # which imbalance.few-events tells
        return False
    recall = detail.metrics["recall"]
    return not detail.predicted or (recall.high is not None and recall.high < min_recall)


@rule(
    "imbalance.skew",
    "Shape of the target",
    why="Where most values are zero, or a few are huge, an average error describes hardly any row.",
    remedy="Read MAE beside RMSE, and the share within a tolerance. Consider modelling the zeros or the logarithm.",
    tasks=REGRESSION,
    needs_model=False,
)
def skew(
    context: RuleContext, *, max_skew: float = 2, max_zeros: float = 0.3, max_tail_share: float = 0.4
) -> Iterator[Finding]:
    """Notes a skewness beyond `max_skew`, more than `max_zeros` zeros, or 1% of the rows holding more than
    `max_tail_share` of the target's variance."""
    target = context.result.data.target
    assert target
    traits = []
    if target.skew is not None and abs(target.skew) > max_skew:
        traits.append(f"It is skewed ({number(target.skew)}).")
    if target.zeros > max_zeros:
        traits.append(f"{percent(target.zeros)} of its values are zero.")
    if target.tail_share is not None and target.tail_share > max_tail_share:
        traits.append(f"1% of the rows hold {percent(target.tail_share)} of its variance.")
    message = sentences(
        f"The target has a mean of {number(target.mean)} and a median of {number(target.median)}.", *traits
    )
    yield context.finding(
        "note" if traits else "pass", message, skew=target.skew, zeros=target.zeros, tail_share=target.tail_share
    )
