"""Whether each grade, or each decile, has the risk that was predicted for it."""

from collections.abc import Iterator
from math import log

from audit.checks.calibration.levels import aims_at_the_mean, describe_level, is_off, is_within_factor, rarer_ratio
from audit.core.finding import Finding
from audit.core.metrics import RATIO
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, REGRESSION, Status
from audit.result.slices import Slice
from audit.stats import ALPHA
from audit.utils.wording import count, listing, number, percent, quoted, sentence, sentences

_GRADED = BINARY + REGRESSION
_NEEDS_GRADE = "Set model.grade if the model sorts its cases into grades."
_FEW_EVENTS = 30
_FEW_GRADES = 4


@rule(
    "calibration.grades",
    "Each grade has the predicted risk",
    why="Calibration can be right on average, and several times off where the risk is low and most cases are accepted.",
    remedy="Recalibrate those grades on recent held-out rows. Until then, do not price or decide by their predictions.",
    tasks=_GRADED,
)
def grades(context: RuleContext, *, max_ratio: float = 1.5) -> Iterator[Finding]:
    """Tests each model.grade, or else each decile of the predictions, by the Jeffreys test for probabilities and by the
    bootstrap for amounts. Warns, beyond chance, where observed over expected is off by more than a factor of
    `max_ratio`. It is a note for a model that is meant to lean to one side."""
    table = context.result.grades
    tested = [part for part in table.slices if part.level] if table else []
    if context.result.data.target and context.result.metrics[RATIO].value is None:
        yield context.not_applicable("Observed over expected is for a target that is never negative.")
        return
    if not table or len(tested) < 2:
        yield context.unchecked("Give scores that are probabilities and that differ, on more rows.")
        return
    status: Status = "warn" if aims_at_the_mean(context) else "note"
    off = sorted((part for part in tested if is_off(part, max_ratio, len(tested))), key=_distance, reverse=True)
    if off and table.column:
        for part in off:
            message = f"{sentence(table.called(part))} {describe_level(context, part)}."
            yield context.finding(status, message, subject=part.name, rows=part.rows, level=part.level)
    elif off:
        worst, *others = off
        message = sentences(
            f"By rising prediction, {worst.name} of {len(table.slices)} {describe_level(context, worst)}.",
            bool(others) and f"Likewise: {listing((part.name for part in tested if part in others), 9)}.",
        )
        yield context.finding(status, message, rows=sum(part.rows for part in off), off=[part.name for part in off])
    elif context.result.data.class_rows and min(context.result.data.class_rows) < _FEW_EVENTS:
        yield context.unchecked("Evaluate on more cases. There are too few to judge each grade by.")
    else:
        kind = "grade" if table.column else "decile of the predictions"
        yield context.finding("pass", f"No {kind} is off by more than a factor of {max_ratio:g} and beyond chance.")


def _distance(part: Slice) -> float:
    assert part.level
    return abs(log(max(rarer_ratio(part.level), 1e-9)))


@rule(
    "calibration.grade-order",
    "Riskier grades have more events",
    why="Limits and prices follow the order of the grades. Where it is reversed, the worse cases get the better terms.",
    remedy="Merge those grades, or find out what the model misses in them.",
    tasks=_GRADED,
)
def grade_order(context: RuleContext, *, max_ratio: float = 1.2) -> Iterator[Finding]:
    """Sorts the grades by their mean prediction, and compares each with the next five. Warns, beyond chance, where the
    one that is predicted lower is observed higher by more than a factor of `max_ratio`."""
    table = context.result.grades
    if not table or not table.column:
        yield context.not_applicable(_NEEDS_GRADE)
        return
    if sum(part.outcome.value is not None and not part.is_pool for part in table.slices) < 2:
        yield context.unchecked("Fewer than two grades have enough rows to compare.")
        return
    clear = [
        pair
        for pair in table.reversals
        if pair.p < ALPHA
        and not (pair.safer_observed and is_within_factor(pair.riskier_observed / pair.safer_observed, max_ratio))
    ]
    if clear:
        pair, show = clear[0], percent if context.result.task_type.has_classes else number
        message = (
            f"Grade {quoted(pair.safer)} is predicted below grade {quoted(pair.riskier)}, but is observed at "
            f"{show(pair.safer_observed)} against {show(pair.riskier_observed)}."
        )
        more = len(clear) > 1 and f"In all, {len(clear)} pairs of grades are reversed."
        yield context.finding("warn", sentences(message, more), reversals=clear)
    else:
        yield context.finding("pass", "No two grades are clearly in the wrong order.")


@rule(
    "calibration.concentration",
    "No grade holds most cases",
    why="The model tells nothing apart within a grade, so a scale with one crowded grade says little of most cases.",
    remedy="Split that grade, or record why its cases are alike.",
    tasks=_GRADED,
)
def concentration(context: RuleContext, *, note_above: float = 0.3, warn_above: float = 0.6) -> Iterator[Finding]:
    """Gives the Herfindahl index of the grades. On a scale of four grades or more, notes one that holds over
    `note_above` of the rows, and warns of one that holds over `warn_above`."""
    table = context.result.grades
    if not table or not table.column:
        yield context.not_applicable(_NEEDS_GRADE)
        return
    largest = max(table.slices, key=lambda part: part.rows)
    share, size = largest.rows / context.result.cases, len(table.slices)
    message = (
        f"The largest of {count(size, 'grade')}, {quoted(largest.name)}, holds {percent(share)} of the rows. The "
        f"Herfindahl index is {number(table.herfindahl)}, where equal grades give {number(1 / size)}."
    )
    is_crowded = share > warn_above and (size >= _FEW_GRADES or size == 1)
    status: Status = "warn" if is_crowded else "note" if share > max(note_above, 2 / (size + 1)) else "pass"
    yield context.finding(status, message, share=share, herfindahl=table.herfindahl)
