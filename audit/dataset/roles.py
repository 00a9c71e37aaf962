"""The columns that the spec names, each with the key that names it."""

from audit.spec.models import Spec
from audit.spec.section import Column
from audit.spec.task_keys import declared_task


def dataset_columns(spec: Spec) -> list[tuple[str, str]]:
    """The columns with a role that the dataset must hold, each with its spec key. They are not features."""
    dataset, timing = spec.dataset, spec.timing
    named = [
        ("dataset.target", None if dataset.labels else dataset.target),
        *(("dataset.id", name) for name in dataset.id),
        *(("dataset.entity", name) for name in dataset.entity),
        ("dataset.time", dataset.time),
        ("dataset.split", dataset.split if isinstance(dataset.split, str) else None),
        ("dataset.fold", dataset.fold),
        ("dataset.weight", dataset.weight),
        *(("timing.known_at", name) for name in timing.known_at.values()),
        *(("model", name) for model in spec.models if model.source is None for name in model.columns),
    ]
    return [(key, name) for key, name in named if name]


def outcome_times(spec: Spec) -> dict[str, tuple[str, str]]:
    """Times that belong to the label, and so may sit in the labels' table: spec key and column, by role."""
    horizon = spec.timing.horizon
    named = {
        "outcome_at": ("timing.outcome_at", spec.timing.outcome_at),
        "settles": ("timing.horizon", horizon.column if isinstance(horizon, Column) else None),
    }
    return {role: (key, name) for role, (key, name) in named.items() if name}


def cost_columns(spec: Spec) -> dict[str, str]:
    return {key: cost.column for key, cost in spec.decision.costs.items() if isinstance(cost, Column)}


def number_columns(spec: Spec) -> list[str]:
    is_regression = declared_task(spec) == "regression"
    named = [spec.dataset.target if is_regression else None, spec.dataset.weight, *cost_columns(spec).values()]
    return [*filter(None, named), *(name for model in spec.models for name in model.outputs)]


def time_columns(spec: Spec) -> list[str]:
    named = [spec.dataset.time, *spec.timing.known_at.values(), *(name for _, name in outcome_times(spec).values())]
    named += [name for history in spec.timing.history for name in (history.time, history.recorded)]
    return list(filter(None, named))


def feature_columns(spec: Spec) -> list[tuple[str, str]]:
    """Columns that the spec puts to a use and that stay features."""
    return [
        *(("dataset.segments", name) for name in spec.dataset.segments),
        *(("dataset.public", name) for name in spec.dataset.public),
        *(("decision.costs", name) for name in cost_columns(spec).values()),
        *(("timing.known_at", name) for name in spec.timing.known_at),
        *(("timing.history", name) for history in spec.timing.history for name in history.features),
    ]


def spellings(spec: Spec) -> list[str]:
    named = [*dataset_columns(spec), *outcome_times(spec).values(), *feature_columns(spec)]
    lists = [spec.timing.known_before, spec.timing.known_after, spec.dataset.ignore]
    for model in spec.models:
        lists += [model.columns, model.features or [], model.excludes or []]
    return [spec.dataset.target, *(name for _, name in named), *(name for each in lists for name in each)]
