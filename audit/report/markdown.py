"""summary.md, which fits a pull-request comment."""

import re

from audit.core.metrics import METRICS
from audit.core.phrases import with_interval
from audit.report.outline import MAIN_CHECKS, Outline
from audit.result.record import Result
from audit.utils.wording import count, printable, shortened

_COMMENT_CHARACTERS = 60_000  # GitHub takes 65,536
_SHOWN = 5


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
    if len(text) > _COMMENT_CHARACTERS:
        return text[: text.rindex("\n", 0, _COMMENT_CHARACTERS)] + "\n\nThe report has the rest.\n"
    return text
