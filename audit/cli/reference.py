"""The rule reference and the JSON Schemas, made from the declarations in the code."""

import json
import textwrap

from audit.checks.catalog import BUILT_IN_RULES, CHECKS
from audit.checks.verdict import find_rule
from audit.core.registry import Registry
from audit.core.rule import Rule
from audit.core.status import ALL_TASKS
from audit.result.record import Result
from audit.spec.models import Spec


def _facts(rule: Rule) -> dict[str, str]:
    limits = ", ".join(f"`{name}: {value:g}`" for name, value in rule.limits.items())
    only = "" if rule.tasks == ALL_TASKS else " and ".join(rule.tasks)
    facts = {
        "How it is detected": rule.test,
        "Why it matters": rule.why,
        "What to do": rule.remedy,
        "Limits": limits,
        "Only for": only,
    }
    return {heading: text for heading, text in facts.items() if text}


def rule_list() -> str:
    return "\n".join(
        [
            *(f"{rule.id:<28}{rule.title}" for rule in BUILT_IN_RULES),
            "",
            "'audit rules ID' says what one tests, and why.",
        ]
    )


def rule_text(id: str) -> str:
    rule = find_rule(id, Registry(), "audit rules")
    return "\n\n".join(
        [
            f"{rule.id}: {rule.title}",
            *(textwrap.fill(f"{heading}: {text}", 100) for heading, text in _facts(rule).items()),
        ]
    )


def rule_reference() -> str:
    lines = [
        "# Rules",
        "",
        "Made by `audit rules --markdown`. A spec changes a limit under `rules`, and the report then says so.",
    ]
    for check in CHECKS:
        lines += ["", f"## {check.title}"]
        for rule in check.rules:
            lines += [
                "",
                f"### `{rule.id}`: {rule.title}",
                "",
                *(f"- **{heading}:** {text}" for heading, text in _facts(rule).items()),
            ]
    return "\n".join(lines)


def json_schema(of: str) -> str:
    schema = Spec.model_json_schema() if of == "spec" else Result.model_json_schema(mode="serialization")
    if of == "spec":  # a key with nothing after it counts as left out
        for section in [schema, *schema["$defs"].values()]:
            for key in section["properties"].keys() - set(section.get("required", ())):
                if (shape := section["properties"][key]).get("default", ...) is not None or "anyOf" not in shape:
                    section["properties"][key] = {"anyOf": [shape, {"type": "null"}]}
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1)
