"""The columns that the spec names, each with the key that names it."""

from typing import Literal, NamedTuple

from audit.spec.models import Spec
from audit.spec.section import Column
from audit.tasks.catalog import has_numeric_target

OutcomeTime = Literal["outcome_at", "settles"]


class NamedColumn(NamedTuple):
    key: str  # of the spec
    column: str


def dataset_columns(spec: Spec) -> list[NamedColumn]:
    """List the columns with a role that the dataset must hold. They are not features."""
    dataset, timing = spec.dataset, spec.timing
    named = [
        ("dataset.target", None if dataset.labels else dataset.target),
        *(("dataset.id", name) for name in dataset.id),
        *(("dataset.entity", name) for name in dataset.entity),
        ("dataset.time", dataset.time),
        ("dataset.split", dataset.split_column),
        ("dataset.fold", dataset.fold),
        ("dataset.repeat", dataset.repeat),
        ("dataset.weight", dataset.weight),
        ("dataset.exposure", dataset.exposure),
        ("forecast.origin", spec.forecast.origin),
        *(("timing.known_at", name) for name in timing.known_at.values()),
        *(("model", name) for model in spec.models if model.source is None for name in model.own_columns),
    ]
    return [NamedColumn(key, name) for key, name in named if name]


def outcome_times(spec: Spec) -> dict[OutcomeTime, NamedColumn]:
    """Return the times that belong to the label, and so may sit in the labels' table."""
    times: dict[OutcomeTime, NamedColumn] = {}
    if spec.timing.outcome_at:
        times["outcome_at"] = NamedColumn("timing.outcome_at", spec.timing.outcome_at)
    if isinstance(spec.timing.horizon, Column) and spec.timing.horizon.column:
        times["settles"] = NamedColumn("timing.horizon", spec.timing.horizon.column)
    return times


def feature_columns(spec: Spec) -> list[NamedColumn]:
    """List the columns that the spec puts to a use and that stay features."""
    by_key = {
        "dataset.segments": spec.dataset.segments,
        "dataset.protected": list(spec.dataset.protected),
        "dataset.public": spec.dataset.public,
        "decision.costs": list(spec.decision.cost_columns.values()),
        "timing.known_at": list(spec.timing.known_at),
        "timing.history": [name for history in spec.timing.history for name in history.features],
        "timing.events": [name for events in spec.timing.events for name in events.features],
    }
    return [NamedColumn(key, name) for key, names in by_key.items() for name in names]


def number_columns(spec: Spec) -> list[str]:
    """List the columns that must hold numbers."""
    target = spec.dataset.target if has_numeric_target(spec) else None
    named = [target, spec.dataset.weight, spec.dataset.exposure, *spec.decision.cost_columns.values()]
    return [*filter(None, named), *(name for model in spec.models for name in model.outputs)]


def time_columns(spec: Spec) -> list[str]:
    """List the columns that must hold times."""
    named = [spec.dataset.time, spec.forecast.origin, *spec.timing.known_at.values()]
    named += [time.column for time in outcome_times(spec).values()]
    named += [name for table in spec.timing.tables for name in (table.time, table.recorded)]
    return list(filter(None, named))


def spellings(spec: Spec) -> list[str]:
    """List every column and pattern as the spec spells it."""
    with_use = [*dataset_columns(spec), *outcome_times(spec).values(), *feature_columns(spec)]
    names = [spec.dataset.target, *(named.column for named in with_use)]
    names += [*spec.timing.known_before, *spec.timing.known_after, *spec.dataset.ignore]
    for model in spec.models:
        names += [*model.own_columns, *(model.features or []), *(model.excludes or [])]
    return names
