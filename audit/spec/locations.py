"""The keys that say where something is. What they hold may be a folder, a password, a signature or a query."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar, get_args, get_type_hints

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from audit.spec.dataset import Dataset, Events, FeatureHistory, Labels
from audit.spec.models import Model, Spec
from audit.spec.section import Section
from audit.spec.values import LOCATION, BySplit, public_name

Place = tuple[str, ...]  # the steps of a dotted key
HasSource = TypeVar("HasSource", Dataset, Labels, FeatureHistory, Events, Model)


@cache
def _location_keys() -> list[Place]:
    """List the keys that hold locations, without list indexes. Their types tell, so a new key needs no entry here."""
    return list(_keys_marked(Spec, ()))


def _keys_marked(annotation: object, place: Place) -> Iterator[Place]:
    if annotation is LOCATION:
        yield place
    elif inspect.isclass(annotation) and issubclass(annotation, Section):
        hints = get_type_hints(annotation, include_extras=True)
        for name in annotation.model_fields:
            yield from _keys_marked(hints[name], (*place, name))
    else:
        for part in get_args(annotation):
            yield from _keys_marked(part, place)


def _locations(value: object, place: Place) -> Iterator[tuple[Place, object]]:
    """Yield every value, at or below `place`, that is part of a location."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _locations(inner, (*place, str(key)))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _locations(inner, place)
    elif value is not None and any(place[: len(key)] == key for key in _location_keys()):
        yield place, value


def public_overrides(overrides: Mapping[str, object]) -> dict[str, JsonValue]:
    """Return the overrides that a result may record: all but those that locate something by more than a file name."""
    public = {}
    for key, value in overrides.items():
        place = tuple(step for step in key.split(".") if not step.isdigit())
        if all(_is_bare_name(*found) for found in _locations(value, place)):
            public[key] = to_jsonable_python(value, fallback=str)
    return public


def _is_bare_name(place: Place, value: object) -> bool:
    return place[-1] != "sql" and isinstance(value, str) and public_name(value) == value


def named_paths(keys: Mapping[str, object], folder: Path) -> list[Path]:
    """List the files, folders and globs that a spec's keys name, given the folder of the spec."""
    found = [value for place, value in _locations(keys, ()) if place[-1] not in ("sql", "url_env")]
    return [folder / value for value in found if isinstance(value, str | Path)]


def without_sources(spec: Spec) -> Spec:
    """Return a copy of the spec with each source's public name in its place, and so with no rows or passwords."""
    labels = _with_named_source(spec.dataset.labels) if spec.dataset.labels else None
    history = list(map(_with_named_source, spec.timing.history))
    events = list(map(_with_named_source, spec.timing.events))
    sections = {
        "dataset": _with_named_source(spec.dataset).model_copy(update={"labels": labels}),
        "timing": spec.timing.model_copy(update={"history": history, "events": events}),
        "model": _with_named_source(spec.model) if spec.model else None,
        "challengers": list(map(_with_named_source, spec.challengers)),
    }
    return spec.model_copy(update=sections)


def _with_named_source(section: HasSource) -> HasSource:
    source = section.source
    if isinstance(source, BySplit):
        source = replace(source, sources={split: public_name(member) for split, member in source.sources.items()})
    elif source is not None:
        source = public_name(source)
    return section.model_copy(update={"source": source})
