"""What the table itself proves about how its features and rows were made."""

from collections.abc import Iterator

from audit.checks.leakage.result import FeatureRecord, Formula, Step
from audit.checks.leakage.rules.remarks import assumed_use, performance_without, worth_of
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import Status
from audit.utils.wording import count, listing, quoted, sentences

_STEPS: dict[Step, tuple[str, str]] = {
    "components": ("computed as principal components", "they are exactly uncorrelated"),
    "standardised": ("standardised", "the mean is exactly 0 and the standard deviation exactly 1"),
    "centred": ("centred", "the mean is exactly 0"),
    "range": ("scaled by the minimum and maximum", "the range is exactly 0 to 1"),
    "quartiles": ("scaled by the quartiles", "the median is exactly 0 and the quartiles are exactly 1 apart"),
    "mean": ("filled in with the mean", "a spike of values lies exactly at the mean"),
    "median": ("filled in with the median", "a spike of values lies exactly at the median"),
    "counts": ("counted", "each value is exactly the count or share of its category"),
    "ranks": ("ranked", "each value is exactly its own rank"),
}


def _with_formula(context: RuleContext) -> list[tuple[FeatureRecord, Formula]]:
    """List the features that have a formula of this rule: those in use first, and then the strongest."""
    features = sorted(context.result.features, key=lambda each: (not each.used, -(each.strength or 0)))
    return [(each, each.formula) for each in features if each.formula and each.formula.rule == context.rule.id]


def _on_rows(context: RuleContext, rows: int) -> str:
    evaluated = context.result.cases
    return f"{'all' if rows == evaluated else f'{count(rows)} of'} {count(evaluated, 'evaluated row')}"


def _finding(
    context: RuleContext, feature: FeatureRecord, formula: Formula, status: Status, message: str, remedy: str | None
) -> Finding:
    if status in ("warn", "fail") and not feature.used:
        status, message, remedy = "note", f"{message} The model does not use it.", "Keep it out of the model."
    rows = 0 if formula.timing == "verified" else formula.rows
    return context.finding(status, message, subject=feature.name, remedy=remedy, rows=rows, formula=formula.words)


def _leak(context: RuleContext, feature: FeatureRecord, formula: Formula) -> Finding:
    name, rows = quoted(feature.name), _on_rows(context, formula.rows)
    rescaled = ", up to a scale and an offset" if formula.rescaled else ""
    message = f"{name} is {formula.words}{rescaled}, on {rows}."
    if formula.declared and formula.declared != formula.words:
        message = f"{name} is declared as {formula.declared}, but {rows} match {formula.words}."
    message = sentences(message, formula.remark)
    if feature.used:
        message += worth_of(context, feature) + assumed_use(context)
    return _finding(context, feature, formula, "fail", message, formula.remedy)


def _judge_found(context: RuleContext, none_found: str, needs: str) -> Iterator[Finding]:
    """Report each formula that leaks or, if there is none, what was sought and how many features it verified."""
    found = _with_formula(context)
    leaks = [(feature, formula) for feature, formula in found if formula.timing == "late"]
    yield from (_leak(context, feature, formula) for feature, formula in leaks)
    if leaks:
        return
    if verified := [quoted(feature.name) for feature, formula in found if formula.timing == "verified"]:
        yield context.finding("pass", f"{none_found} A formula of the past gives {listing(verified)}.", rows=0)
    elif context.rule.id in context.result.leakage.searched:
        yield context.finding("pass", none_found, rows=0)
    else:
        yield context.unchecked(needs)


@rule(
    "leakage.look-ahead",
    "No feature is computed from the future",
    why="The formula reads values that did not exist at the decision, so the model cannot have this feature in use.",
    remedy="End the window before each decision, leaving time for the outcomes to settle, and retrain.",
    needs_model=False,
)
def look_ahead(context: RuleContext) -> Iterator[Finding]:
    """Fails when a formula that needs the row's own outcome, a later one or one that had not settled reproduces a
    feature, and no honest formula does: a lead, window, difference, running or exponential mean, or an aggregate over
    an entity's whole life or the same period."""
    yield from _judge_found(
        context,
        "No feature was found to be a formula of outcomes that were not yet known.",
        "Set dataset.time, and dataset.entity for a panel, with numeric features and several rows in each series.",
    )


@rule(
    "leakage.target-encoding",
    "No feature encodes the evaluated outcomes",
    why="The feature was computed from the very outcomes that the model is judged on, which new rows will not supply.",
    remedy="Fit the encoder on the training rows only, or within each fold, and retrain.",
    needs_model=False,
)
def target_encoding(context: RuleContext) -> Iterator[Finding]:
    """Fails when a feature is a statistic of the outcomes in its category, the evaluated rows' included, and the
    training rows alone would not give it: a mean with any shrinkage, a weight of evidence, or a leave-one-out mean."""
    yield from _judge_found(
        context,
        "No feature was found to be a statistic of the evaluated rows’ outcomes.",
        "Add the feature columns to the dataset to have them searched.",
    )


@rule(
    "leakage.events",
    "Aggregates end at the decision",
    why="An aggregate that takes in later records shows the model what happened after it had to decide.",
    remedy="Compute it from the records that were known at each decision, and retrain. --format rows lists the rows.",
    needs_model=False,
)
def events(context: RuleContext) -> Iterator[Finding]:
    """Recomputes the aggregates under timing.events as of each decision, and searches the records for undeclared ones.
    Fails when the values match a window that takes in records which were not yet known. Warns when a declared
    definition does not reproduce, or takes in the day of the decision where either side is only a date."""
    found = _with_formula(context)
    declared = [(feature, formula) for feature, formula in found if formula.declared and formula.timing != "late"]
    yield from (_judge_definition(context, feature, formula) for feature, formula in declared)
    if not declared or any(formula.timing == "late" for _, formula in found):
        yield from _judge_found(
            context,
            "No feature was found to be an aggregate of records that were not yet known.",
            "Give timing.events, the raw records from which numeric features were aggregated.",
        )


def _judge_definition(context: RuleContext, feature: FeatureRecord, formula: Formula) -> Finding:
    name, rows = quoted(feature.name), _on_rows(context, formula.rows)
    if formula.timing == "verified":
        return _finding(context, feature, formula, "pass", f"{name} is {formula.words}, on {rows}.", None)
    if formula.timing == "unmatched":
        message = sentences(f"{name} is declared as {formula.words}, but is not that on {rows}.", formula.remark)
        remedy = "Correct the definition or the feature, and check that the records are complete."
        return _finding(context, feature, formula, "warn", message, remedy)
    message = f"{name} is declared as {formula.words}, and is not verified: {formula.remark}."
    remedy = "Record times as well as dates, and leave the feature empty or 0 where its window is."
    return _finding(context, feature, formula, "warn", message, remedy)


@rule(
    "leakage.synthetic-rows",
    "The evaluated rows are real",
    why=(
        "Rows that were interpolated before the split are blends of training rows, and they change the classes' "
        "shares. The figures say little about real cases."
    ),
    remedy="Split first, oversample the training rows only if at all, and retrain. --format rows lists the rows.",
    needs_model=False,
)
def synthetic_rows(context: RuleContext) -> Iterator[Finding]:
    """Fails when evaluated rows lie exactly on the line between two other rows of their class, in four dimensions or
    more, as SMOTE and ADASYN place them."""
    leakage = context.result.leakage
    if found := leakage.synthetic:
        classes = f" of {listing(map(quoted, found.classes))}" if found.classes else ""
        message = sentences(
            f"At least {context.share(found.rows)} are synthetic: each lies exactly on the line between two other "
            f"rows{classes}, as SMOTE places them.",
            found.untested > 0 and f"Only {count(found.tested)} were tested, and {count(found.untested)} were not.",
            performance_without(context, found.slices),
        )
        yield context.finding("fail", message, rows=found.rows, tested=found.tested)
    elif context.rule.id in leakage.searched:
        yield context.finding("pass", "No evaluated row was found to be interpolated between two others.", rows=0)
    else:
        yield context.unchecked("It takes four numeric features with no gaps, three of them not whole numbers.")


@rule(
    "leakage.preprocessing",
    "Preprocessing is fitted on the training rows",
    why=(
        "A step that is fitted on all rows tells the model something of the evaluated ones. That is usually little, "
        "but under a split by time it is the future's level and spread."
    ),
    remedy="Fit the step on the training rows only, as a scikit-learn Pipeline does, and retrain.",
    needs_model=False,
)
def preprocessing(context: RuleContext) -> Iterator[Finding]:
    """Notes scaling, imputing, principal components, counts and ranks that are exact on all rows and not on the
    training rows. Warns where the split is by time."""
    result = context.result
    order, used = result.leakage.order, {feature.name for feature in result.features if feature.used}
    by_time = order is not None and order.is_by_time
    for found in result.leakage.preprocessing:
        done, sign = _STEPS[found.step]
        for is_used in (True, False):
            names = [name for name in found.features if (name in used) == is_used]
            # One message for all the features of a cause, which reports then print once.
            message = sentences(
                f"{listing(map(quoted, names))} {'was' if len(names) == 1 else 'were'} {done} on all rows, the "
                f"evaluated ones included: {sign} there, and not on the training rows.",
                not is_used and f"The model does not use {'it' if len(names) == 1 else 'them'}.",
            )
            status: Status = "warn" if by_time and is_used else "note"
            for name in names:
                yield context.finding(status, message, subject=name, rows=result.cases, step=found.step)
    if result.leakage.preprocessing:
        return
    if context.rule.id in result.leakage.searched:
        yield context.finding("pass", "No feature was found to be scaled, filled in or counted on all rows.", rows=0)
    else:
        yield context.unchecked("Give the training rows or folds, with numeric features.")
