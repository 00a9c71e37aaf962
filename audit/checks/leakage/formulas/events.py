"""Features that are aggregates of records in time: recomputed as of each decision, on every row."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.event_search import EventSearch, precision_of, usual_measures
from audit.checks.leakage.formulas.event_windows import DECISION, Edge, EventFormula, Known, Measure, Timeline
from audit.checks.leakage.formulas.reproduction import Agreement, Line, LineFitter
from audit.checks.leakage.formulas.rows import Explanation, FormulaRows
from audit.checks.leakage.result import Formula, FormulaRule, TimeWindow
from audit.core.columns import RowIds
from audit.dataset.categories import count_values
from audit.dataset.classes import TRUTH
from audit.dataset.data import Records
from audit.dataset.loading import DatasetInfo
from audit.engine.local import Partitioned, concatenate
from audit.errors import InputError
from audit.io.text import label_key
from audit.limits import NAMED_ROWS
from audit.spec.dataset import EventAggregate
from audit.stats.arrays import Array, splitmix64
from audit.stats.tally import Span

_PROBE_ROWS = 1_000
_PROBE_RECORDS = 200_000
_LEAST_ENTITIES = 12
_SHARE = 0.9


@dataclass(frozen=True)
class Claim:
    """What a feature is said or found to be."""

    formula: EventFormula
    line: Line
    is_declared: bool = False
    other: EventFormula | None = None  # that the rows which do not match `formula` may match instead


@dataclass(frozen=True, eq=False)
class Counts:
    """How a claim does."""

    as_found: Agreement  # of its formula with every record in the window, which tells where some were not yet known
    of_other: Agreement  # on the rows that do not match the claim's formula
    unmatched_rows: list[FormulaRows]  # some of them, with training rows
    # The rest are of evaluated rows.
    in_time: int
    undecided: int
    late: int
    late_by_other: int  # and the other formula takes in a record that was not yet known
    wrong_by_other: int  # those, and the rest that hold its value in place of the declared one
    unmatched: int
    fillings: Span  # the feature's values where its window is empty
    offending: list[RowIds]
    offending_by_other: list[RowIds]


@np.errstate(all="ignore")
def count_claims(timeline: Timeline, claims: dict[str, Claim]) -> dict[str, Counts]:
    """Compare one partition's rows with each claim."""
    return {name: _count(timeline, name, claim) for name, claim in claims.items()}


def _count(timeline: Timeline, name: str, claim: Claim) -> Counts:
    rows, line = timeline.rows, claim.line
    feature, evaluated = rows.feature(name), rows.evaluated
    filled = np.isfinite(feature)

    def matching(known: Known, settled: Array) -> Array:
        """Mark the unsettled rows that hold the formula's value under any convention for the window's ends."""
        left = filled & ~settled
        for formula in claim.formula.conventions():
            for measure in _roundings(formula.measure) if claim.is_declared else [formula.measure]:
                if left.any():
                    left &= ~line.reproduces(timeline.values(replace(formula, measure=measure), known), feature)
        return filled & ~settled & ~left

    as_known, with_all = timeline.values(claim.formula, "perhaps"), timeline.values(claim.formula)
    in_time = matching("surely", np.zeros(len(rows), bool))
    undecided = matching("perhaps", in_time)
    late = matching("any", in_time | undecided | line.reproduces(as_known, feature))
    is_empty = filled & np.isnan(timeline.values(claim.formula, "surely")) & ~(in_time | undecided | late)
    unmatched = filled & ~(in_time | undecided | late | is_empty)
    by_other = late_by_other = np.zeros(len(rows), bool)
    if claim.other:
        by_other = (unmatched | is_empty) & line.reproduces(timeline.values(claim.other), feature)
        late_by_other = by_other & ~line.reproduces(timeline.values(claim.other, "perhaps"), feature)
    wrong_by_other = late_by_other | (by_other & unmatched & claim.is_declared)
    return Counts(
        as_found=Agreement.of(
            filled & np.isfinite(with_all), line.reproduces(with_all, feature), line.tells_apart(with_all, as_known)
        ),
        of_other=Agreement.of(unmatched, by_other, unmatched),
        unmatched_rows=[probe_rows(replace(rows, features={name: feature}, ids=None).take(unmatched))],
        in_time=int((evaluated & in_time).sum()),
        undecided=int((evaluated & undecided).sum()),
        late=int((evaluated & late).sum()),
        late_by_other=int((evaluated & late_by_other).sum()),
        wrong_by_other=int((evaluated & wrong_by_other).sum()),
        unmatched=int((evaluated & unmatched).sum()),
        fillings=Span.of(feature[evaluated & is_empty]),
        offending=rows.listed(evaluated & late),
        offending_by_other=rows.listed(evaluated & (late | wrong_by_other)),
    )


def _roundings(measure: Measure) -> list[Measure]:
    if not measure.days_since:
        return [measure]
    return [replace(measure, days_since=counted) for counted in ("whole", "dates", "exact")]


def probe_rows(rows: FormulaRows) -> FormulaRows:
    """Draw rows by a hash of their number, so that drawing again from several draws gives the draw of the whole."""
    return rows.take(np.argsort(splitmix64(rows.row))[:_PROBE_ROWS])


def explain_by_events(
    timelines: Partitioned[Timeline], sample: FormulaRows, declared: dict[str, EventAggregate], dataset: DatasetInfo
) -> dict[str, Explanation]:
    """Recompute the `declared` aggregates, and search for the formulas of the sample's other features."""
    size = timelines.sum(_size)
    if not size.rows_with_records:
        raise InputError(
            "timing.events: no dated record belongs to an entity of the dataset. Check that the columns of "
            "dataset.entity are written the same way in both tables, and that the records have times."
        )
    most_entities = max(_PROBE_RECORDS * size.entities // max(size.records, 1), _LEAST_ENTITIES)

    def probe(rows: FormulaRows) -> Timeline:
        keys = np.unique(rows.key)[:most_entities]
        rows = probe_rows(rows.take(np.isin(rows.key, keys)))
        return Timeline(rows, concatenate(timelines.sum(partial(_records_of, entities=rows.key))), dataset.timezone)

    some, last_record = probe(sample), size.times.high if size.times else None
    claims = {name: _declared_claim(definition, some, name) for name, definition in declared.items()}
    if undeclared := {name: some.rows.feature(name) for name in some.rows.features if name not in declared}:
        found = EventSearch(some, usual_measures(some, dataset.spec.dataset), last_record).best_formulas(undeclared)
        claims |= {name: Claim(formula, line) for name, (formula, line) in found.items()}
    counted = timelines.sum(partial(count_claims, claims=claims)) if claims else {}

    second_tries = {}
    for name, counts in counted.items():
        if counts.of_other.rows >= NAMED_ROWS and not counts.as_found.holds(_SHARE):
            unmatched = probe(probe_rows(concatenate(counts.unmatched_rows)))
            if other := _other_window(unmatched, name, claims[name], last_record):
                second_tries[name] = replace(claims[name], other=other)
    if second_tries:
        claims, counted = claims | second_tries, counted | timelines.sum(partial(count_claims, claims=second_tries))
    found_by_name = {name: explain(claims[name], counts, "leakage.events") for name, counts in counted.items()}
    return {name: explanation for name, explanation in found_by_name.items() if explanation}


@dataclass(frozen=True)
class _Size:
    records: int
    entities: int
    times: Span
    rows_with_records: int


def _size(timeline: Timeline) -> _Size:
    records = timeline.records
    return _Size(
        len(records), len(pd.unique(records.entity)), Span.of(records.valid.first), int(timeline.has_records.sum())
    )


def _records_of(timeline: Timeline, entities: Array) -> list[Records]:
    return [timeline.records.take(pd.Index(timeline.records.entity).isin(entities))]


def _declared_claim(definition: EventAggregate, some: Timeline, name: str) -> Claim:
    if definition.days_since:
        measure = Measure(definition.days_since, days_since="whole")
    else:
        measure = Measure(definition.statistic, definition.column)
    _refuse_text(measure, some.records)
    window = definition.window
    formula = EventFormula(measure, Edge(replace(window, amount=-window.amount)) if window else None, DECISION)
    feature = some.rows.feature(name)
    fitter, is_whole = LineFitter(feature), measure.statistic == "count"
    exact, *rounded = fitter.lines(precision_of(measure, some)) or [Line(fitter.precision.exact)]
    values = some.values(formula, "perhaps")
    is_whole |= bool((np.nan_to_num(values) % 1 == 0).all())
    return Claim(formula, exact if is_whole or not rounded else rounded[-1], is_declared=True)


def _refuse_text(measure: Measure, records: Records) -> None:
    """Any column can be counted, and words for yes and no stand for 1 and 0."""
    column = records.features.get(measure.column or "")
    if isinstance(column, pd.Categorical) and measure.statistic != "count":
        words = sorted(count_values(column))
        if words and not any(label_key(word) in TRUTH for word in words):
            raise InputError(
                f"timing.events: '{measure.column}' holds text, such as '{words[0]}', and {measure.statistic} needs "
                "numbers. Name a numeric column, or remove the definition."
            )


def _other_window(unmatched: Timeline, name: str, claim: Claim, last_record: float | None) -> EventFormula | None:
    """Search the rows that do not match a claim for another window of the same measure."""
    search = EventSearch(unmatched, [claim.formula.measure], last_record)
    return search.best_window(unmatched.rows.feature(name), claim.formula.measure, claim.line)


def explain(claim: Claim, counts: Counts, rule: FormulaRule) -> Explanation | None:
    """Conclude from the counts. Of a formula that was only found, no more is said than is shown."""
    other = claim.other if counts.of_other.holds(_SHARE) else None
    found = partial(
        Formula,
        rule=rule,
        words=claim.formula.words(),
        rescaled=not claim.line.is_identity,
        declared=claim.formula.words() if claim.is_declared else None,
    )
    if other and counts.late_by_other:
        rows = counts.late + counts.wrong_by_other
        leak = found(timing="late", words=other.words(), rows=rows, window=_window(other), remark=_lateness(other))
        return Explanation(leak, counts.offending_by_other)
    if counts.late and (claim.is_declared or counts.as_found.holds(_SHARE)):
        leak = found(timing="late", rows=counts.late, window=_window(claim.formula), remark=_lateness(claim.formula))
        return Explanation(leak, counts.offending)
    has_one_filling = not counts.fillings or counts.fillings.low == counts.fillings.high
    if counts.in_time and has_one_filling and not (counts.late or counts.unmatched or counts.undecided):
        return Explanation(found(timing="verified", rows=counts.in_time))
    if not claim.is_declared:
        return None
    if counts.unmatched:
        remark = f"They match {other.words()}." if other else ""
        return Explanation(found(timing="unmatched", rows=counts.unmatched, remark=remark))
    if counts.undecided:
        remark = "it takes in records from the day of the decision, and dates alone cannot tell which came first"
    else:
        remark = (
            "it is empty, or the records give it no value"
            if has_one_filling
            else "it has values where no record gives one"
        )
    return Explanation(found(timing="undecided", rows=counts.undecided, remark=remark))


def _ends_late(formula: EventFormula) -> bool:
    return formula.end is None or formula.end.days > 0


def _lateness(formula: EventFormula) -> str:
    if not _ends_late(formula):
        return "Not all of that was known at the decision."
    return f"That window ends {formula.end.size} late." if formula.end else "That window does not end at the decision."


def _window(formula: EventFormula) -> TimeWindow | None:
    start, end = formula.start, formula.end
    if not _ends_late(formula) or (start and start.anchor is not None):
        return None
    return TimeWindow(
        start=start.days if start else None,
        end=end.days if end else None,
        start_words=start.words().removesuffix(" the decision") if start else "the first record",
        end_words=end.words().removesuffix(" the decision") if end else "the last record",
    )
