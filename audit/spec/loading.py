"""From a YAML file or a dict, with overrides, to a validated spec."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from pydantic import JsonValue, ValidationError

from audit import limits
from audit.core.registry import Plugin, Registry
from audit.errors import InputError
from audit.spec.locations import Place, named_paths
from audit.spec.models import Spec
from audit.spec.overrides import set_key
from audit.spec.size import ValueCounter
from audit.spec.yaml_parser import parse_yaml

SpecInput = str | PathLike[str] | Mapping[str, object]
_SHOWN = 8  # of a spec's mistakes
_PLAIN_MESSAGES = {"missing": "this key is required", "model_type": "expected a mapping of keys"}


@dataclass(frozen=True)
class LoadedSpec:
    """A valid spec, with where it came from and the plugins that it may name."""

    spec: Spec
    name: str
    path: Path | None
    sha256: str
    overrides: dict[str, object]
    inputs: list[Path]  # the spec's own file, and all that it names
    registry: Registry

    @property
    def folder(self) -> Path:
        """The folder that the spec's paths are relative to."""
        return self.path.parent if self.path else Path()


def load_spec(
    given: SpecInput, overrides: Mapping[str, object] | None = None, plugins: Plugin | Iterable[Plugin] = ()
) -> LoadedSpec:
    """Read and validate a spec. It may name the metrics of its `plugins`."""
    registry, overrides = Registry.of(plugins), dict(overrides or {})
    path = None if isinstance(given, Mapping) else Path(given)
    content = _read(path) if path else b""
    document, lines = parse_yaml(content, path.name) if path else (given, {})
    keys = _copied(document, ValueCounter())
    if not isinstance(keys, dict):
        raise InputError("A spec is a mapping of keys, such as: dataset: {source: scored.csv, target: y}")
    for key, value in overrides.items():
        set_key(keys, key, value)
    model = keys.get("model")
    if isinstance(model, dict) and model.get("value"):
        registry = replace(registry, of_quantities=True)
    try:
        spec = Spec.model_validate(keys, context=registry)
    except ValidationError as error:
        raise InputError(_explain(error, path.name if path else "spec", lines, list(overrides))) from None
    content = content or json.dumps(public_keys(spec), sort_keys=True).encode()
    name = spec.name or (path.stem if path else "audit")
    inputs = [path, *named_paths(keys, path.parent)] if path else named_paths(keys, Path())
    return LoadedSpec(spec, name, path, hashlib.sha256(content).hexdigest(), overrides, inputs, registry)


def public_keys(spec: Spec) -> dict[str, JsonValue]:
    """Return the keys that the spec sets, as a result records them: with sources by their public names."""
    return spec.model_dump(mode="json", exclude_unset=True)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the spec '{path}': {error.strerror}. 'audit init DATA' drafts one.") from None
    if len(content) > limits.SPEC_BYTES:
        raise InputError(f"{path.name} is over the limit of {limits.SPEC_BYTES:,} bytes for a spec. Is it a data file?")
    return content


def _copied(value: object, counter: ValueCounter, depth: int = 0) -> object:
    """Copy the mappings and lists, so that an override changes neither the caller's dict nor another alias."""
    counter.count(depth)
    if isinstance(value, Mapping):
        return {key: _copied(inner, counter, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_copied(inner, counter, depth + 1) for inner in value]
    return value


def _explain(error: ValidationError, name: str, lines: dict[Place, int], overridden: list[str]) -> str:
    """Word each mistake with its key and line. The values are left out, since a source may hold a password."""
    messages = []
    for problem in error.errors()[:_SHOWN]:
        place = tuple(str(step) for step in problem["loc"] if step != "[key]")
        if problem["type"] == "unknown_key":
            place += (problem["ctx"]["key"],)
        dotted = ".".join(place)
        if any(f"{dotted}.".startswith(f"{key}.") for key in overridden):
            where = "--set"
        elif line := _nearest_line(place, lines):
            where = f"{name}, line {line}"
        else:
            where = name
        message = _PLAIN_MESSAGES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        messages.append(": ".join(filter(None, [where, dotted, message])))
    return "\n".join(messages)


def _nearest_line(place: Place, lines: dict[Place, int]) -> int | None:
    """Find the line of a key or, if the file lacks it, of the section that should hold it."""
    while place and place not in lines:
        place = place[:-1]
    return lines.get(place)
