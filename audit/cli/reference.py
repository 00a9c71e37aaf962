"""The rule reference and the JSON Schemas, made from the declarations in the code."""

import json
import textwrap

from audit.checks.catalog import CHECKS
from audit.checks.verdict import all_rules, find_rule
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


def rule_list(registry: Registry) -> str:
    """List every rule's id and title."""
    lines = [f"{rule.id:<27} {rule.title}" for rule in all_rules(registry).values()]
    return "\n".join([*lines, "", "'audit rules ID' says what one tests, and why."])


def rule_text(id: str, registry: Registry) -> str:
    """Explain one rule."""
    rule = find_rule(id, registry, "audit rules")
    paragraphs = [textwrap.fill(f"{heading}: {text}", 100) for heading, text in _facts(rule).items()]
    return "\n\n".join([f"{rule.id}: {rule.title}", *paragraphs])


def rule_reference(registry: Registry) -> str:
    """Explain every rule in Markdown, under the heading of its check."""
    lines = [
        "# Rules",
        "",
        "Made by `audit rules --markdown`. A spec changes a limit under `rules`, and the report then says so.",
    ]
    for title, rules in _sections(registry).items():
        lines += ["", f"## {title}"]
        for rule in rules:
            lines += ["", f"### `{rule.id}`: {rule.title}", ""]
            lines += [f"- **{heading}:** {text}" for heading, text in _facts(rule).items()]
    return "\n".join(lines)


def _sections(registry: Registry) -> dict[str, list[Rule]]:
    titles = {check.name: check.title for check in CHECKS}
    sections: dict[str, list[Rule]] = {}
    for rule in all_rules(registry).values():
        check, _, _ = rule.id.partition(".")
        sections.setdefault(titles.get(check, "Additional rules"), []).append(rule)
    return sections


def json_schema(of: str) -> str:
    schema = Spec.model_json_schema() if of == "spec" else Result.model_json_schema(mode="serialization")
    if of == "spec":  # a key with nothing after it counts as left out
        for section in [schema, *schema["$defs"].values()]:
            for key in section["properties"].keys() - set(section.get("required", ())):
                if (shape := section["properties"][key]).get("default", ...) is not None or "anyOf" not in shape:
                    section["properties"][key] = {"anyOf": [shape, {"type": "null"}]}
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1)
