"""Which columns are features, which of them each model uses, and what the spec says of their timing."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from typing import Literal

import numpy as np

from audit.dataset.roles import dataset_columns, outcome_times
from audit.errors import InputError, nearest
from audit.io.headers import is_saved_index
from audit.io.schema import ColumnKind
from audit.io.sources import Source
from audit.spec.dataset import Basis
from audit.spec.models import Model, Spec
from audit.stats.arrays import Array

_STAR, _GLOB, _NAME = 1, 2, 3  # how specifically a pattern matches a column: `*`, another glob, or its name


@dataclass(frozen=True)
class Feature:
    name: str
    kind: ColumnKind
    users: frozenset[int]  # the models that use it, by their place in the spec
    known: Literal["before", "after"] | None  # the owner's statement
    basis: Basis

    @property
    def used(self) -> bool:
        return 0 in self.users


def _matches(patterns: Iterable[str], columns: Sequence[str], key: str) -> dict[str, int]:
    """Map each column that a pattern matches to its most specific match."""
    found: dict[str, int] = {}
    names = set(columns)
    for pattern in patterns:
        if pattern in names:
            found[pattern] = _NAME
            continue
        glob = re.compile(translate(pattern), re.IGNORECASE)
        matched = [name for name in columns if glob.match(name)]
        if not matched:
            raise InputError(f"{key}: no column matches '{pattern}'. {nearest(pattern, columns)}")
        found.update({name: max(found.get(name, 0), _STAR if pattern == "*" else _GLOB) for name in matched})
    return found


def _with_role(spec: Spec) -> set[str]:
    named = {name for _, name in [*dataset_columns(spec), *outcome_times(spec).values()]}
    return {*named, spec.dataset.target, *(name for model in spec.models for name in model.own_columns)}


def _used_by(model: Model, features: Sequence[str], columns: Sequence[str], aside: set[str]) -> set[str]:
    """Find the features that a model uses. One that is set `aside`, as ignored or with a role, needs more than `*`."""
    if model.features is None:
        return set(features) - aside - set(_matches(model.excludes or [], columns, "model.excludes"))
    listed = _matches(model.features, columns, "model.features")
    return {name for name in features if listed.get(name, 0) > (_STAR if name in aside else 0)}


def find_features(spec: Spec, source: Source) -> tuple[list[Feature], list[str]]:
    """List the features, and the columns that would be features if the spec did not ignore them."""
    columns = source.columns
    timing = spec.timing
    before = _matches(timing.known_before, columns, "timing.known_before")
    after = _matches(timing.known_after, columns, "timing.known_after")
    proven: dict[str, Basis] = {name: "history" for history in timing.history for name in history.features}
    proven |= {name: "events" for events in timing.events for name in events.features}
    proven |= dict.fromkeys(timing.known_at, "timestamps")
    ignored = _matches(spec.dataset.ignore, columns, "dataset.ignore")
    kinds, unscreened = _kinds(spec, source, columns, after, {*proven}, ignored)
    aside = {*ignored, *_with_role(spec)} - proven.keys()
    used = [_used_by(model, list(kinds), columns, aside) for model in spec.models]
    features = []
    for name, kind in kinds.items():
        early, late = before.get(name, 0), after.get(name, 0)
        if early and early == late:
            raise InputError(f"'{name}' is under both timing.known_before and timing.known_after. Name it in one.")
        basis: Basis = proven.get(name) or (
            "name" if _NAME in (early, late) else "glob" if early or late else "unknown"
        )
        known: Literal["before", "after"] | None = None
        if name not in proven and early != late:
            known = "before" if early > late else "after"
        users = frozenset(index for index, names in enumerate(used or [kinds]) if name in names)
        features.append(Feature(name, kind, users, known, basis))
    return features, unscreened


def _kinds(
    spec: Spec, source: Source, columns: list[str], after: dict[str, int], proven: set[str], ignored: dict[str, int]
) -> tuple[dict[str, ColumnKind], list[str]]:
    """Return each feature's kind, and the ignored columns.

    A column that a model is said to use, or whose timing is at issue, stays a feature though it is ignored.
    """
    listed = [_matches(model.features or [], columns, "model.features") for model in spec.models]
    named = proven | {name for matches in listed for name in matches if matches[name] == _NAME}
    if spec.dataset.target in named:
        raise InputError(f"The target '{spec.dataset.target}' is listed as a feature. No model may use its own label.")
    pointed_at = {name for matches in (after, *listed) for name in matches if matches[name] > _STAR}
    with_role = _with_role(spec)
    candidates = [name for name in columns if name in named or not (name in with_role or is_saved_index(name))]
    unscreened = {name for name in candidates if name in ignored} - named - pointed_at
    is_complement, kinds = _complement_test(spec, source), {}
    for name in (name for name in candidates if name not in unscreened):
        kind = source.schema.columns[name].kind
        if name in named or after.get(name) == _NAME or not (kind == "number" and is_complement(name)):
            kinds[name] = kind
    return kinds, [name for name in candidates if name in unscreened]


def _complement_test(spec: Spec, source: Source) -> Callable[[str], bool]:
    """Make a test for a column that is one minus a score: the other class's probability, which is no feature."""

    def numbers(name: str) -> Array:
        return source.schema.numbers(source.tail[name], name)[0]

    scores = [numbers(model.score) for model in spec.models if model.score and model.score in source.columns]

    def mirrors(values: Array, score: Array) -> bool:
        """Allow rounding only if it is slight beside the scores' spread: a flag that is always 1 is no mirror."""
        known = np.isfinite(values) & np.isfinite(score)
        gaps = np.abs(values[known].clip(-2, 2) + score[known].clip(-1, 1) - 1)
        return bool(known.any() and gaps.max() <= min(0.011, np.ptp(score[known].clip(0, 1)) / 4))

    def is_complement(name: str) -> bool:
        return any(mirrors(numbers(name), score) for score in scores)

    return is_complement
