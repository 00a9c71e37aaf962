"""summary.md, which fits a pull-request comment."""

import re

from audit.report.outline import ADDITIONAL, MAIN_CHECKS, Group, Outline
from audit.result.record import Result
from audit.utils.wording import count, printable, shortened

_COMMENT_CHARACTERS = 60_000  # GitHub takes 65,536
_SHOWN = 5


def _text(words: str) -> str:
    """Escape text, so that Markdown, HTML, mentions and links stay plain."""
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
    """Write the verdict, a line for each main check, and the findings that are problems or waived."""
    outline = Outline(result)
    lines = [
        "<!-- prediction-audit -->",
        f"## {result.verdict.upper()}: {_text(result.title)}",
        "",
        outline.summary,
        "",
    ]
    if metric := result.primary_metric:
        judged = _text(f"{metric.label} {metric.show_with_interval(result.metrics[metric.name])}")
        lines += [f"{count(result.rows.evaluated, 'row')} evaluated; {judged}.", ""]
    lines += ["| Check | Status | |", "|---|---|---|"]
    for check in [*MAIN_CHECKS, ADDITIONAL] if ADDITIONAL in outline.titles else MAIN_CHECKS:
        status, words = outline.glance(check)
        lines.append(f"| {outline.titles[check]} | {status} | {_text(words)} |")
    lines.append("")
    for group in [*outline.problems, *outline.having("waived")]:
        lines += _bullets(group)
    if change := result.change:
        counts = f"{len(change.new)} new, {len(change.resolved)} resolved, {len(change.persisting)} persisting"
        counts += f", {len(change.unchecked)} no longer checked" if change.unchecked else ""
        lines += ["", f"Since the audit of {change.since:%Y-%m-%d}: {counts}."]
    text = "\n".join(lines) + "\n"
    if len(text) > _COMMENT_CHARACTERS:
        return text[: text.rindex("\n", 0, _COMMENT_CHARACTERS)] + "\n\nThe report has the rest.\n"
    return text


def _bullets(group: Group) -> list[str]:
    texts = []
    for finding in group.distinct[:_SHOWN]:
        waiver = finding.waiver
        advice = f"Waived by {waiver.by} until {waiver.until}: {waiver.reason}" if waiver else finding.remedy
        texts.append(f"{_text(finding.message)} {_text(advice)}")
    if rest := group.others(_SHOWN):
        texts.append(_text(rest))
    return [f"- **{group.status}** `{group.rule.id}` {text}" for text in texts]
