"""Which columns are features, which of them each model uses, and what the spec says of their timing."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from typing import Any, Literal

import numpy as np

from audit.data.headers import is_saved_index
from audit.data.kinds import Kind, column_kind
from audit.data.numbers import parse_numbers
from audit.data.roles import dataset_columns, outcome_times
from audit.data.sources import SPLIT, Source
from audit.errors import InputError, nearest
from audit.spec.models import Model, Spec
from audit.stats.arrays import Array

Basis = Literal["timestamps", "history", "name", "glob", "unknown"]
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
    with_role = {name for _, name in [*dataset_columns(spec), *outcome_times(spec).values()]}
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


def _complement_test(spec: Spec, source: Source, decimal: str | None) -> Callable[[str], bool]:
    """The other class's probability is the score again, not a feature."""
    rows = source.head.slice(max(len(source.head) - _EXAMINED_ROWS, 0))

    def numbers(name: str) -> Array:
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
