"""Class imbalance, and its counterpart for a quantity."""

from collections.abc import Iterator

from audit.core.finding import Finding
from audit.core.phrases import shown
from audit.core.rule import RuleContext, rule
from audit.core.status import CLASSIFICATION, MULTICLASS, REGRESSION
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
    data, rows = context.result.data, context.result.rows.evaluated
    common = data.class_rows.index(max(data.class_rows))
    rare = 1 if len(data.classes) == 2 else data.class_rows.index(min(data.class_rows))
    message = f"{count(data.class_rows[rare])} of {count(rows, 'row')} are {quoted(data.classes[rare])}"
    message += f" ({percent(data.class_rows[rare] / rows)})."
    if data.weighted and data.outcome.value is not None:
        message += f" Under the weights, {context.positive} makes up {percent(data.outcome.value)}."
    if context.spec.decision.prevalence:
        message += f" The figures that follow are for its prevalence in deployment, {percent(context.spec.decision.prevalence)}."
    accuracy = max(each.metrics["accuracy"].value or 0 for each in context.result.baselines[:2])
    lopsided = min(data.class_rows) < min_ratio * max(data.class_rows) or accuracy > 1 / (1 + min_ratio)
    if lopsided:
        if len(data.classes) == 2:
            common = int(context.result.baselines[0].metrics["accuracy"].value != accuracy)
        message += f" Predicting {quoted(data.classes[common])} for everyone scores {percent(accuracy)} accuracy"
        message += f" and finds no {context.positive} at all." if len(data.classes) == 2 and not common else "."
    yield context.finding(
        "note" if lopsided else "pass", message, class_rows=data.class_rows, majority_accuracy=accuracy
    )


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
    """Warns below `min_events` rows of the rarer of two classes, or rows in all for a quantity; below `min_class_rows`
    in any of three classes or more; and below `min_entities` entities."""
    data = context.result.data
    many = len(data.classes) > 2
    least = min_class_rows if many else min_events
    sizes = dict(zip(data.classes, data.class_rows, strict=True)) or {"": context.result.rows.evaluated}
    rarest = min(sizes, key=lambda name: sizes[name])

    def rows_of(name: str) -> str:
        return count(sizes[name], "evaluated row") + (f" of {quoted(name)}" if name else "")

    few = [name for name in (sizes if many else [rarest]) if sizes[name] < least]
    for name in few:
        yield context.finding(
            "warn",
            f"Only {rows_of(name)}: too few to judge by, where {count(least)} are wanted.",
            subject=name if many else None,
            rows=sizes[name],
        )
    if data.entities is not None and data.entities < min_entities:
        message = f"The rows come from only {count(data.entities, 'entity')}, too few for the intervals to be trusted."
        yield context.finding(
            "warn", message, subject="entities", remedy="Evaluate on more entities.", entities=data.entities
        )
    elif not few:
        which = f"{rows_of(rarest)}, the rarest class," if rarest else rows_of(rarest)
        yield context.finding("pass", f"{which} are enough to judge by.", rows=sizes[rarest])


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
    and beyond chance."""
    shift = context.result.splits.shift if context.result.splits else None
    if shift is None:
        yield context.unchecked("Set dataset.split, with training rows, to compare the splits.")
        return
    message = (
        f"{sentence(context.outcome(shift.outcome))} makes up {percent(shift.share)} of the {shift.slice} rows and "
        f"{percent(shift.rest)} of the others"
    )
    if shift.p < ALPHA and shift.odds_ratio > max_odds_ratio:
        yield context.finding("note" if context.spec.decision.prevalence else "warn", f"{message}.", **dict(shift))
    else:
        ending = "too small a difference to matter" if shift.p < ALPHA else "no clear difference"
        yield context.finding("pass", f"{message}: {ending}.", **dict(shift))


@rule(
    "imbalance.never-predicted",
    "Every class is predicted",
    why="A class that the model never predicts is always missed, whatever the averages say.",
    remedy="Give the class more training rows, choose by cost in place of the highest score, or merge it with another.",
    tasks=MULTICLASS,
)
def never_predicted(context: RuleContext, *, min_recall: float = 0.1) -> Iterator[Finding]:
    """Warns for each class that occurs among the evaluated rows and is never predicted, or whose recall is below
    `min_recall` throughout its interval."""
    missed = [
        each
        for each in context.result.class_details
        if each.rows and (not each.predicted or (each.metrics["recall"].high or 1) < min_recall)
    ]
    for each in missed:
        name, rows = quoted(each.name), count(each.rows, "row")
        message = f"{name} is never predicted, though it has {rows}."
        if each.predicted:
            message = f"{name} is all but never found: {shown('recall', each.metrics['recall'])} of its {rows}."
        yield context.finding("warn", message, subject=each.name, rows=each.rows)
    if not missed:
        yield context.finding(
            "pass", "Every class that occurs is predicted, and none is shown to be all but always missed."
        )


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
    skewness, tail = target.skew or 0, target.tail_share or 0
    traits = sentences(
        abs(skewness) > max_skew and f"It is skewed ({number(skewness)}).",
        target.zeros > max_zeros and f"{percent(target.zeros)} of its values are zero.",
        tail > max_tail_share and f"1% of the rows hold {percent(tail)} of its variance.",
    )
    message = sentences(
        f"The target has a mean of {number(target.mean)} and a median of {number(target.median)}.", traits
    )
    yield context.finding(
        "note" if traits else "pass", message, skew=target.skew, zeros=target.zeros, tail_share=target.tail_share
    )
