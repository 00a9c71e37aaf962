"""The searches for formulas, in order. A feature keeps the first formula that is confirmed for it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audit.checks.leakage.formulas.event_windows import Timeline
from audit.checks.leakage.formulas.events import explain_by_events
from audit.checks.leakage.formulas.group_statistics import GroupSearch
from audit.checks.leakage.formulas.groupings import Grouping, GroupingFinder
from audit.checks.leakage.formulas.hidden_categories import find_hidden_categories
from audit.checks.leakage.formulas.look_ahead import explain_by_series
from audit.checks.leakage.formulas.rows import Explanation, Outcome, RowReader, outcome_forms
from audit.dataset.data import EvaluationData, Records
from audit.engine.local import Partitioned
from audit.spec.dataset import Events


@dataclass(frozen=True)
class Formulas:
    by_feature: dict[str, Explanation]
    searched: list[str]  # the rules for which the table had something to search


@np.errstate(all="ignore")
def find_formulas(
    rows: Partitioned[EvaluationData], sample: EvaluationData, events: list[Partitioned[Records]], reader: RowReader
) -> Formulas:
    """Search for each numeric feature's formula. With an entity, the partitions must hold whole entities."""
    spec, numeric = reader.dataset.spec, reader.numeric_features(sample)
    outcomes = outcome_forms(reader.dataset, sample.y)
    declared = [name for table in spec.timing.events for name in table.features]
    found: dict[str, Explanation] = {}
    searched = ["leakage.target-encoding"] if numeric else []

    def unexplained() -> list[str]:
        return [name for name in numeric if name not in found and name not in declared]

    for table, records in zip(spec.timing.events, events, strict=True):
        if features := [*table.features, *unexplained()]:
            found |= _among_events(rows, sample, records, table, features, reader)
            searched.append("leakage.events")
    if spec.dataset.time and unexplained():
        by_series, has_series = explain_by_series(rows, sample, unexplained(), outcomes, reader)
        found |= by_series
        searched += ["leakage.look-ahead"] if has_series else []
    if unexplained():
        found |= _within_groups(rows, sample, unexplained(), numeric, outcomes, reader)
    return Formulas(found, list(dict.fromkeys(searched)))


def _among_events(
    rows: Partitioned[EvaluationData],
    sample: EvaluationData,
    records: Partitioned[Records],
    table: Events,
    features: list[str],
    reader: RowReader,
) -> dict[str, Explanation]:
    timelines = rows.join(records, "entity", partial(_timeline, features=features, reader=reader))
    some = replace(reader.read(sample, sample.entity, features), ids=None, time=sample.decided)
    return explain_by_events(timelines, some, table.features, reader.dataset)


def _timeline(data: EvaluationData, records: Records, features: Collection[str], reader: RowReader) -> Timeline:
    return Timeline(
        replace(reader.read(data, data.entity, features), time=data.decided), records, reader.dataset.timezone
    )


def _within_groups(
    rows: Partitioned[EvaluationData],
    sample: EvaluationData,
    features: list[str],
    numeric: list[str],
    outcomes: list[Outcome],
    reader: RowReader,
) -> dict[str, Explanation]:
    """Try each feature's groupings in its own order, with one pass for all the features that are to try the same."""
    finder = GroupingFinder(sample, reader, numeric, outcomes)
    found: dict[str, Explanation] = {}
    untried = {name: groupings for name, groupings in finder.candidates().items() if name in features}
    for name in finder.fractional:
        if name in features and (hidden := find_hidden_categories(rows, sample, reader, name)):
            untried[name].append(hidden)
    while untried := {name: left for name, left in untried.items() if left and name not in found}:
        by_grouping: dict[Grouping, list[str]] = {}
        for name, left in untried.items():
            by_grouping.setdefault(left.pop(0), []).append(name)
        for grouping, names in by_grouping.items():
            found |= GroupSearch(reader, grouping, outcomes).explain(rows, sample, names, numeric)
    return found
