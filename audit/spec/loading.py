"""From a YAML file or a dict, with overrides, to a validated spec."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from audit import limits
from audit.core.registry import Plugin, Registry
from audit.errors import InputError
from audit.spec.locations import Place, named_paths
from audit.spec.models import Spec

SpecInput = str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class LoadedSpec:
    spec: Spec
    name: str
    path: Path | None
    sha256: str
    overrides: dict[str, Any]
    inputs: list[Path]  # the spec's own file, and all that it names
    registry: Registry

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()


def load_spec(
    given: SpecInput, overrides: Mapping[str, Any] | None = None, plugins: Plugin | Iterable[Plugin] = ()
) -> LoadedSpec:
    """Read and validate a spec. It may name the metrics of its `plugins`."""
    registry = Registry.of(plugins)
    path = None if isinstance(given, Mapping) else Path(given)
    lines: dict[Place, int] = {}
    content = _read(path) if path else b""
    keys = _parse(content, path.name, lines) if path else given
    if not isinstance(keys, Mapping):
        raise InputError("A spec is a mapping of keys, such as: dataset: {source: scored.csv, target: y}")
    keys = _copied(keys, [limits.SPEC_VALUES])
    for key, value in (overrides or {}).items():
        _override(keys, key, value)
    try:
        spec = Spec.model_validate(keys, context=registry)
    except ValidationError as error:
        raise InputError(_explain(error, path.name if path else "spec", lines, list(overrides or {}))) from None
    content = content or json.dumps(public_keys(spec), sort_keys=True).encode()
    name = spec.name or (path.stem if path else "audit")
    inputs = [path, *named_paths(keys, path.parent)] if path else named_paths(keys, Path())
    return LoadedSpec(spec, name, path, hashlib.sha256(content).hexdigest(), dict(overrides or {}), inputs, registry)


def public_keys(spec: Spec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_unset=True)


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError("--set takes key=value, as in --set dataset.source=march.parquet")
        # Other values stay as typed, since YAML would cut `Model #3` short. A key that wants a number reads it as one.
        is_yaml = re.match(r"\s*([{'\"]|(null|~|true|false)?\s*$)", value) or (
            value.startswith("[") and value.endswith("]")
        )
        overrides[key.strip()] = _parse(value.encode(), f"--set {key}", {}) if is_yaml else value
    return overrides


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the spec '{path}': {error.strerror}. 'audit init DATA' drafts one.") from None
    if len(content) > limits.SPEC_BYTES:
        raise InputError(f"{path.name} is over the limit of {limits.SPEC_BYTES:,} bytes for a spec. Is it a data file?")
    return content


def _parse(content: bytes, name: str, lines: dict[Place, int]) -> Any:
    yaml = YAML(typ="safe", pure=True)  # YAML 1.2, in which `yes` is a word
    yaml.composer.warn_double_anchors = False
    try:
        root = yaml.compose(content.decode("utf-8-sig"))
        _note_lines(root, (), lines, [limits.SPEC_VALUES])
        return root and yaml.constructor.construct_document(root)
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise _too_large() from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        # The parser's own message quotes the line, which may hold a password.
        mark, problem = getattr(error, "problem_mark", None), str(getattr(error, "problem", None) or error)
        problem = problem.split(" with value ")[0]
        place = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(
            f"{place}: not valid YAML ({problem}). Indent with spaces, not tabs, and put single quotes around "
            "values that hold *, %, : or \\."
        ) from None


def _too_large() -> InputError:
    return InputError(f"The spec is over the limit of {limits.SPEC_DEPTH} levels or {limits.SPEC_VALUES:,} values.")


def _spend(budget: list[int], depth: int) -> None:
    """Aliases can make a few lines stand for billions of values."""
    budget[0] -= 1
    if budget[0] < 0 or depth > limits.SPEC_DEPTH:
        raise _too_large()


def _note_lines(node: Any, place: Place, lines: dict[Place, int], budget: list[int]) -> None:
    _spend(budget, len(place))
    if isinstance(node, MappingNode):
        for key, value in node.value:
            name = str(key.value) if isinstance(key, ScalarNode) else "?"
            _note_lines(key, (*place, "?"), lines, budget)
            lines[*place, name] = key.start_mark.line + 1
            _note_lines(value, (*place, name), lines, budget)
    elif node and node.tag.endswith((":int", ":float")) and not re.fullmatch(r"0|-?[1-9]\d*", node.value):
        node.tag = "tag:yaml.org,2002:str"  # version 3.10 is not 3.1; a key that wants a number still reads it as one
    elif isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            lines[*place, str(index)] = item.start_mark.line + 1
            _note_lines(item, (*place, str(index)), lines, budget)


def _copied(value: Any, budget: list[int], depth: int = 0) -> Any:
    _spend(budget, depth)
    if isinstance(value, Mapping):
        return {key: _copied(each, budget, depth + 1) for key, each in value.items()}
    return [_copied(each, budget, depth + 1) for each in value] if isinstance(value, list | tuple) else value


def _override(keys: dict[str, Any], dotted: str, value: Any) -> None:
    steps = dotted.split(".")
    if steps[0] == "rules" and len(steps) > 2:  # a rule's id has a dot of its own
        steps[1:3] = [".".join(steps[1:3])]
    node: Any = keys
    for position, step in enumerate(steps):
        slot: str | int = step
        if isinstance(node, list) and step.isdigit() and int(step) < len(node):
            slot = int(step)
        elif not isinstance(node, dict):
            raise InputError(f"Cannot set {dotted}: {'.'.join(steps[:position])} has no part '{step}'.")
        if position == len(steps) - 1:
            node[slot] = value
        elif isinstance(node, dict) and node.get(slot) is None:
            node[slot] = {}
        node = node[slot]


def _explain(error: ValidationError, name: str, lines: dict[Place, int], overridden: list[str]) -> str:
    """Leaves out the values given: a source may hold a password."""
    messages = []
    for problem in error.errors()[:8]:
        place = tuple(str(step) for step in problem["loc"] if step != "[key]")
        if problem["type"] == "unknown_key":
            place += (problem["ctx"]["key"],)
        line = next((lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in lines), None)
        plain = {"missing": "this key is required", "model_type": "expected a mapping of keys"}
        message = plain.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        where = f"{name}, line {line}" if line else name
        if any(f"{'.'.join(place)}.".startswith(f"{key}.") for key in overridden):
            where = "--set"
        messages.append(": ".join(filter(None, [where, ".".join(place), message])))
    return "\n".join(messages)
