"""`audit init`, `render`, `verify`, `compare`, `rules` and `schema`."""

from pathlib import Path

from audit.cli.status import FINDINGS, PASSED
from audit.cli.terminal import say, tell_change
from audit.report.formats import parse_formats


def init(data: str, predictions: str | None, out: Path | None, target: str | None, read: dict[str, str]) -> int:
    from audit.cli.drafting.draft import draft
    from audit.utils.files import writing_to

    with writing_to(out or Path()):
        path, spec = draft(data, predictions, out, target, read)
    guesses = [
        f"{key} = {value}"
        for section in spec.values()
        for key, value in section.items()
        if key not in ("source", "read")
    ]
    say(f"Wrote {path}, guessing: {'; '.join(guesses)}.")
    say("If the target is wrong, delete the file and run init again with --target.")
    say(f"Check the guesses, sort the features by timing, then: audit run {path}")
    return PASSED


def render(stored: Path, out: Path | None, formats: str, templates: Path | None) -> int:
    from audit.api.rendering import render_again

    files, problem = render_again(stored, out, parse_formats(formats), templates)
    for path in files:
        say(str(path))
    if problem:
        raise problem
    return PASSED


def verify(
    report: Path, spec: Path, assignments: list[str], cluster: str | None, templates: Path | None, plugins: list[str]
) -> int:
    from audit.api.verification import differences
    from audit.cli.plugins import import_plugins
    from audit.result.record import Result
    from audit.spec.loading import parse_overrides

    if found := differences(report, spec, parse_overrides(assignments), cluster, templates, import_plugins(plugins)):
        say(f"{report.name} does not match its inputs.", "fail")
        for line in found:
            say(line, " ")
        return FINDINGS
    verdict = Result.read(report).verdict
    say(f"{report.name} matches its spec and inputs, and recomputes to the same verdict: {verdict}.", "pass")
    return PASSED


def compare(before: Path, after: Path) -> int:
    from audit.history import changes
    from audit.result.record import Result

    later = Result.read(after)
    tell_change(changes.compare(changes.snapshot(Result.read(before)), later), later.verdict)
    return PASSED


def rules(id: str | None, markdown: bool, plugins: list[str]) -> int:
    from audit.cli.plugins import import_plugins
    from audit.cli.reference import rule_list, rule_reference, rule_text
    from audit.core.registry import Registry

    registry = Registry.of(import_plugins(plugins))
    say(rule_reference(registry) if markdown else rule_text(id, registry) if id else rule_list(registry))
    return PASSED


def schema(of: str) -> int:
    from audit.cli.reference import json_schema

    say(json_schema(of))
    return PASSED
