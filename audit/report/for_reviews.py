"""summary.md, junit.xml and rows.csv."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from audit.checks.rules import with_interval
from audit.report.outline import MAIN_CHECKS, Outline
from audit.result.base import SEVERITY, Finding
from audit.result.record import Result
from audit.stats.metrics import METRICS
from audit.wording import count, printable, shortened

_COMMENT_CHARACTERS = 60_000  # GitHub takes 65,536
_SHOWN = 5


def blocks(finding: Finding, fail_on: str) -> bool:
    return fail_on != "never" and finding.counts and SEVERITY[finding.status] >= SEVERITY[fail_on]


def _text(words: str) -> str:
    """Markdown, HTML, mentions and links stay plain text."""
    escaped = re.sub(r"[\\`*_\[\]|~#$!]", r"\\\g<0>", shortened(printable(" ".join(words.split())), 700))
    for mark, plain in (
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("@", "@&#8203;"),
        ("://", ":&#8203;//"),
        ("www.", "www&#8203;."),
    ):
        escaped = escaped.replace(mark, plain)
    return escaped


def summary_markdown(result: Result) -> str:
    outline = Outline(result)
    lines = [
        "<!-- prediction-audit -->",
        f"## {result.verdict.upper()}: {_text(result.title)}",
        "",
        outline.summary,
        "",
    ]
    if result.yardstick:
        judged = (
            f"{METRICS[result.yardstick].label} {with_interval(result.yardstick, result.metrics[result.yardstick])}"
        )
        lines += [f"{count(result.rows.evaluated, 'row')} evaluated; {judged}.", ""]
    lines += ["| Check | Status | |", "|---|---|---|"]
    for check in MAIN_CHECKS:
        status, words = outline.glance(check)
        lines.append(f"| {outline.titles[check]} | {status} | {_text(words)} |")
    lines.append("")
    for group in [*outline.problems, *outline.having("waived")]:
        for finding in group.findings[:_SHOWN]:
            waiver = finding.waiver
            advice = f"Waived by {waiver.by} until {waiver.until}: {waiver.reason}" if waiver else finding.remedy
            lines.append(f"- **{group.status}** `{group.rule.id}` {_text(finding.message)} {_text(advice)}")
        lines += [f"- **{group.status}** `{group.rule.id}` {_text(rest)}" for rest in [group.others(_SHOWN)] if rest]
    if change := result.change:
        counts = f"{len(change.new)} new, {len(change.resolved)} resolved, {len(change.persisting)} persisting"
        lines += ["", f"Since the audit of {change.since:%Y-%m-%d}: {counts}."]
    text = "\n".join(lines) + "\n"
    return (
        text
        if len(text) <= _COMMENT_CHARACTERS
        else text[: text.rindex("\n", 0, _COMMENT_CHARACTERS)] + "\n\nThe report has the rest.\n"
    )


def junit_xml(result: Result, fail_on: str) -> bytes:
    """One case for each rule. It fails where the gate would; under `never`, where the default gate would."""
    root = ElementTree.Element("testsuites", name="prediction-audit")
    suite = ElementTree.SubElement(
        root, "testsuite", name=printable(result.name), timestamp=f"{result.provenance.time:%Y-%m-%dT%H:%M:%S}"
    )
    for rule in result.rules:
        findings = [each for each in result.findings if each.rule == rule.id]
        case = ElementTree.SubElement(suite, "testcase", classname=printable(result.name), name=rule.id)
        told = printable(
            "\n".join(f"{each.status}{' (waived)' * bool(each.waiver)}: {each.message}" for each in findings)
        )
        if failed := [each for each in findings if blocks(each, "warn" if fail_on == "warn" else "fail")]:
            failure = ElementTree.SubElement(
                case, "failure", message=printable(failed[0].message), type=failed[0].status
            )
            failure.text = f"{told}\n{printable(failed[0].remedy)}"
        elif all(each.status == "unchecked" for each in findings):
            ElementTree.SubElement(case, "skipped", message=printable(findings[0].message))
        else:
            ElementTree.SubElement(case, "system-out").text = told
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{value}"
        if isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value) and not re.fullmatch(r"-\d+", value)
        else value
    )


def _offending(result: Result, listed: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    problems = {each.key for each in result.findings if each.is_problem}
    for flag, frames in listed.items():
        name, _, subject = flag.partition(":")
        subject = "" if flag == "overlap:copies" else subject
        if (f"leakage.{name}", subject or None) in problems:
            yield from ((f"leakage.{name}", subject, frame.sort_values("row")) for frame in frames)


def rows_csv(result: Result, listed: dict[str, Any]) -> bytes:
    text, ids = io.StringIO(), result.spec["dataset"].get("id", [])
    writer = csv.writer(text)
    writer.writerow(["rule", "subject", "row", *map(_cell, ids)])
    for rule, subject, frame in _offending(result, listed):
        rows = zip(*(frame[name].tolist() for name in ["row", *(f"id:{name}" for name in ids)]), strict=True)
        writer.writerows([rule, _cell(subject), *map(_cell, row)] for row in rows)
    return text.getvalue().encode()
