"""Which column plays which role, which features the model uses, and what the spec says of their timing."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.data.headers import is_saved_index
from audit.data.numbers import parse_numbers
from audit.data.sources import SPLIT, Source
from audit.data.texts import as_text
from audit.data.times import parse_times
from audit.errors import InputError, nearest
from audit.spec.models import Column, Model, Read, Spec
from audit.stats.arrays import Array

Kind = Literal["number", "date", "category"]
Basis = Literal["timestamps", "history", "name", "glob", "unknown"]
_NUMERIC_SHARE = 0.9
_EXAMINED_ROWS = 2_000


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind
    users: frozenset[int]  # the models that use it
    known: Literal["before", "after"] | None  # the owner's statement
    basis: Basis

    @property
    def used(self) -> bool:
        return 0 in self.users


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


def outcome_columns(spec: Spec) -> dict[str, tuple[str, str]]:
    """Times that belong to the label, and so may sit in the labels' table: spec key and column, by role."""
    horizon = spec.timing.horizon
    named = {
        "outcome_at": ("timing.outcome_at", spec.timing.outcome_at),
        "settles": ("timing.horizon", horizon.column if isinstance(horizon, Column) else None),
    }
    return {role: (key, name) for role, (key, name) in named.items() if name}


def cost_columns(spec: Spec) -> dict[str, str]:
    return {key: cost.column for key, cost in spec.decision.costs.items() if isinstance(cost, Column)}


def feature_columns(spec: Spec) -> list[tuple[str, str]]:
    """Columns that the spec puts to a use and that stay features."""
    return [
        *(("dataset.segments", name) for name in spec.dataset.segments),
        *(("decision.costs", name) for name in cost_columns(spec).values()),
        *(("timing.known_at", name) for name in spec.timing.known_at),
        *(("timing.history", name) for history in spec.timing.history for name in history.features),
    ]


def spellings(spec: Spec) -> list[str]:
    named = [*dataset_columns(spec), *outcome_columns(spec).values(), *feature_columns(spec)]
    lists = [spec.timing.known_before, spec.timing.known_after, spec.dataset.ignore]
    for model in spec.models:
        lists += [model.columns, model.features or [], model.excludes or []]
    return [spec.dataset.target, *(name for _, name in named), *(name for each in lists for name in each)]


def _matches(patterns: Iterable[str], columns: Sequence[str], key: str) -> dict[str, int]:
    """Each matched column, with how pointedly: 3 by name, 2 by a glob, 1 by a bare star."""
    found: dict[str, int] = {}
    names = set(columns)
    for pattern in patterns:
        if pattern in names:
            found[pattern] = 3
            continue
        glob = re.compile(translate(pattern), re.IGNORECASE)
        matched = [name for name in columns if glob.match(name)]
        if not matched:
            raise InputError(f"{key}: no column matches '{pattern}'. {nearest(pattern, columns)}")
        found.update({name: max(found.get(name, 0), 1 if pattern == "*" else 2) for name in matched})
    return found


def used_by(model: Model, features: Sequence[str], columns: Sequence[str]) -> set[str]:
    if model.features is not None:
        return set(features) & set(_matches(model.features, columns, "model.features"))
    return set(features) - set(_matches(model.excludes or [], columns, "model.excludes"))


def find_features(spec: Spec, source: Source) -> list[Feature]:
    columns = [name for name in source.head.column_names if name != SPLIT]
    timing = spec.timing
    with_role = {name for _, name in [*dataset_columns(spec), *outcome_columns(spec).values()]}
    with_role |= {spec.dataset.target, *(name for model in spec.models for name in model.columns)}
    ignored = _matches(spec.dataset.ignore, columns, "dataset.ignore")
    before = _matches(timing.known_before, columns, "timing.known_before")
    after = _matches(timing.known_after, columns, "timing.known_after")
    proven: dict[str, Basis] = {name: "history" for history in timing.history for name in history.features}
    proven |= dict.fromkeys(timing.known_at, "timestamps")
    # A column that the model is said to use is a feature, whatever else it is.
    claimed = {*proven, *((spec.model and spec.model.features) or [])}
    if spec.dataset.target in claimed:
        raise InputError(f"The target '{spec.dataset.target}' is listed as a feature. No model may use its own label.")
    decimal = source.decimal
    is_complement = _complement_test(spec, source, decimal)
    kinds = {
        name: column_kind(source.head[name], spec.dataset.read, decimal)
        for name in columns
        if name in claimed or not (name in with_role or name in ignored or is_saved_index(name))
    }
    names = [
        name
        for name, kind in kinds.items()
        if name in claimed or after.get(name) == 3 or not (kind == "number" and is_complement(name))
    ]
    used = [used_by(model, names, columns) for model in spec.models] or [set(names)]
    features = []
    for name in names:
        early, late = before.get(name, 0), after.get(name, 0)
        if early and early == late:
            raise InputError(f"'{name}' is under both timing.known_before and timing.known_after. Name it in one.")
        basis: Basis = proven.get(name) or ("name" if 3 in (early, late) else "glob" if early or late else "unknown")
        known: Any = None if name in proven or early == late else "before" if early > late else "after"
        users = frozenset(index for index, each in enumerate(used) if name in each)
        features.append(Feature(name, kinds[name], users, known, basis))
    return features


def _complement_test(spec: Spec, source: Source, decimal: str | None) -> Any:
    """The other class's probability is the score again, not a feature."""
    rows = source.head.slice(max(len(source.head) - _EXAMINED_ROWS, 0))

    def numbers(name: str) -> Any:
        return parse_numbers(rows[name], name, spec.dataset.read.decimal, decimal or ".")[0]

    scores = [numbers(model.score) for model in spec.models if model.score and model.score in rows.column_names]

    def mirrors(values: Array, score: Array) -> bool:
        """Up to rounding, which must be slight beside the scores' own spread: a flag that is always 1 is no mirror."""
        known = np.isfinite(values) & np.isfinite(score)
        gaps = np.abs(values[known].clip(-2, 2) + score[known].clip(-1, 1) - 1)
        return bool(known.any() and gaps.max() <= min(0.011, np.ptp(score[known].clip(0, 1)) / 4))

    def is_complement(name: str) -> bool:
        return any(mirrors(numbers(name), score) for score in scores)

    return is_complement


def column_kind(column: Any, options: Read, decimal: str | None) -> Kind:
    """A few words among numbers leave a column numeric. They are counted, and `data.stray-text` reports them."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    for stride in (len(column) // _EXAMINED_ROWS + 1, 1):  # a sparse column takes the closer look
        text = as_text(column.take(np.arange(0, len(column), stride)))
        text = text.filter(pc.not_equal(pc.utf8_trim_whitespace(text), "")).slice(0, _EXAMINED_ROWS)
        if len(text) >= 100:
            break
    if not pc.any(pc.match_substring_regex(text, r"\d")).as_py():
        return "category"
    numbers, stray = parse_numbers(text, "", options.decimal, decimal or ".")
    readable, strays = np.count_nonzero(~np.isnan(numbers)), 0 if stray is None else stray.sum()
    if readable and readable >= _NUMERIC_SHARE * (readable + strays):
        return "number"
    try:
        parse_times(text, "", options)
    except InputError:
        return "category"
    return "date"
