"""Keys that are set from outside the spec, by `--set` or `overrides=`."""

import re
from collections.abc import Iterable

from audit.errors import InputError
from audit.spec.yaml_parser import parse_yaml

_PARAMETERS = r"\(\s*\w+\s*=[^()]*\)"  # of a metric, as in fbeta(beta=0.5): its = and . belong to the key


def parse_overrides(assignments: Iterable[str]) -> dict[str, object]:
    """Parse the KEY=VALUE arguments of `--set`."""
    overrides: dict[str, object] = {}
    for assignment in assignments:
        parts = re.fullmatch(rf"((?:{_PARAMETERS}|[^=])*)=(.*)", assignment, re.DOTALL)
        if not parts:
            raise InputError("--set takes key=value, as in --set dataset.source=march.parquet")
        key, text = parts.groups()
        # Other values stay as typed, since YAML would cut `Model #3` short. A key that wants a number reads it as one.
        value, _ = parse_yaml(text.encode(), f"--set {key}") if _is_yaml(text) else (text, None)
        overrides[key.strip()] = value
    return overrides


def _is_yaml(text: str) -> bool:
    """Tell whether a value is a list, a mapping, in quotes, a boolean or null."""
    is_list = text.startswith("[") and text.endswith("]")
    return is_list or bool(re.match(r"\s*([{'\"]|(null|~|true|false)?\s*$)", text))


def set_key(keys: dict[str, object], dotted: str, value: object) -> None:
    """Set a dotted key in place, adding the mappings that lead to it."""
    steps = re.findall(rf"(?:^|\.)((?:{_PARAMETERS}|[^.])*)", dotted)
    if steps[0] == "rules" and len(steps) > 2:  # a rule's id has a dot of its own
        steps[1:3] = [".".join(steps[1:3])]
    node: object = keys
    for position, step in enumerate(steps):
        is_last = position == len(steps) - 1
        if isinstance(node, dict):
            if is_last:
                node[step] = value
            elif node.get(step) is None:
                node[step] = {}
            node = node[step]
        elif isinstance(node, list) and step.isdigit() and int(step) < len(node):
            if is_last:
                node[int(step)] = value
            node = node[int(step)]
        else:
            raise InputError(f"Cannot set {dotted}: {'.'.join(steps[:position])} has no part '{step}'.")
