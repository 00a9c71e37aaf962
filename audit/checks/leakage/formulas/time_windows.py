"""Windows of a length of time, and not of rows, over outcomes that come at irregular times.

The rows' own outcomes are searched as if they were events, each recorded when it became known.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from audit.checks.leakage.formulas.event_search import EventSearch
from audit.checks.leakage.formulas.event_windows import Measure, Timeline
from audit.checks.leakage.formulas.events import Claim, count_claims, explain, probe_rows
from audit.checks.leakage.formulas.rows import Explanation, FormulaRows, Outcome
from audit.dataset.data import Records, Timestamps
from audit.engine.local import Partitioned
from audit.stats.windows import Statistic


def explain_by_time_windows(
    sample: FormulaRows,
    features: list[str],
    whole_series: Callable[[Iterable[str]], Partitioned[FormulaRows]],
    outcomes: list[Outcome],
    zone: str | None,
) -> dict[str, Explanation]:
    """Search the sample for each feature's window, and confirm it on the rows that `whole_series` reads."""
    forms = [outcome for outcome in outcomes if outcome.function == "same"]
    some = Timeline(probe_rows(sample), _as_records(sample, forms), zone)
    statistics: list[Statistic] = ["mean", "sum", "max", "min", "std"] if len(forms) == 1 else ["mean", "sum"]
    measures = [Measure(statistic, form.words, is_worded=True) for form in forms for statistic in statistics]
    found = EventSearch(some, measures, None).best_formulas({name: some.rows.feature(name) for name in features})
    claims = {name: Claim(formula, line) for name, (formula, line) in found.items()}
    if not claims:
        return {}
    timelines = whole_series(claims).map(partial(_timeline, forms=forms, zone=zone))
    counted = timelines.sum(partial(count_claims, claims=claims))
    explained = {name: explain(claims[name], counts, "leakage.look-ahead") for name, counts in counted.items()}
    return {name: explanation for name, explanation in explained.items() if explanation}


def _as_records(rows: FormulaRows, forms: list[Outcome]) -> Records:
    assert rows.time is not None and rows.known is not None
    known = np.fmax(rows.known, rows.time.last + 1)  # no outcome is known at its own decision
    return Records(
        rows.row, rows.key, rows.time, Timestamps(known, known), {form.words: form.of(rows.y) for form in forms}
    )


def _timeline(rows: FormulaRows, forms: list[Outcome], zone: str | None) -> Timeline:
    return Timeline(rows, _as_records(rows, forms), zone)
