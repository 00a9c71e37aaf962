"""`audit rules`: the rule reference, made from the declarations in the code."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from audit.cli.options import Plugins
from audit.cli.status import PASSED
from audit.cli.terminal import say
from audit.core.status import ALL_TASKS

if TYPE_CHECKING:
    from audit.core.rule import Rule


def rules(
    id: Annotated[str | None, Argument()] = None,
    markdown: Annotated[bool, Option("--markdown", help="The whole reference.")] = False,
    plugins: Plugins = None,
) -> int:
    """Says what each rule tests, and why."""
    from audit.checks.verdict import all_rules, find_rule
    from audit.cli.plugins import import_plugins
    from audit.core.registry import Registry

    registry = Registry.of(import_plugins(plugins or []))
    if markdown:
        say(rule_reference(all_rules(registry).values()))
    elif id:
        say(_explanation(find_rule(id, registry, "audit rules")))
    else:
        say(_listing(all_rules(registry).values()))
    return PASSED


def _facts(rule: "Rule") -> dict[str, str]:
    limits = ", ".join(f"`{name}: {value:g}`" for name, value in (rule.limits | rule.cutoffs).items())
    only = "" if rule.tasks == ALL_TASKS else " and ".join(rule.tasks)
    facts = {
        "How it is detected": rule.test,
        "Why it matters": rule.why,
        "What to do": rule.remedy,
        "Limits": limits,
        "Only for": only,
    }
    return {heading: text for heading, text in facts.items() if text}


def _listing(rules: Iterable["Rule"]) -> str:
    lines = [f"{rule.id:<27} {rule.title}" for rule in rules]
    return "\n".join([*lines, "", "'audit rules ID' says what one tests, and why."])


def _explanation(rule: "Rule") -> str:
    paragraphs = [textwrap.fill(f"{heading}: {text}", 100) for heading, text in _facts(rule).items()]
    return "\n\n".join([f"{rule.id}: {rule.title}", *paragraphs])


def rule_reference(rules: Iterable["Rule"]) -> str:
    """Explain the rules in Markdown, each under the heading of its check."""
    lines = [
        "# Rules",
        "",
        "Made by `audit rules --markdown`. A spec changes a limit under `rules`, and the report then says so.",
    ]
    for title, members in _by_check(rules).items():
        lines += ["", f"## {title}"]
        for rule in members:
            lines += ["", f"### `{rule.id}`: {rule.title}", ""]
            lines += [f"- **{heading}:** {text}" for heading, text in _facts(rule).items()]
    return "\n".join(lines)


def _by_check(rules: Iterable["Rule"]) -> dict[str, list["Rule"]]:
    from audit.checks.catalog import CHECKS

    titles = {check.name: check.title for check in CHECKS}
    sections: dict[str, list[Rule]] = {}
    for rule in rules:
        check, _, _ = rule.id.partition(".")
        sections.setdefault(titles.get(check, "Additional rules"), []).append(rule)
    return sections
