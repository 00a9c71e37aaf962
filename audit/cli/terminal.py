"""What the command prints. Results go to standard output, progress and errors to standard error."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from audit.utils.wording import count, printable

if TYPE_CHECKING:
    from audit.result.change import Change
    from audit.result.record import Result

_COLOURS = {"fail": "bold red", "warn": "bold yellow", "pass": "bold green", "error": "bold red"}
_SHOWN = 3


def say(text: str = "", status: str = "", *, to_stderr: bool = False) -> None:
    """Plain lines where there is no terminal. In one, the status is coloured (unless NO_COLOR) and text wraps beside
    it."""
    stream, label = sys.stderr if to_stderr else sys.stdout, f"{status.upper():<7}" if status else ""
    if not stream.isatty() or not status:
        _print(printable(label + text), stream)
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    row = Table.grid()
    row.add_column(no_wrap=True)
    row.add_column(overflow="fold")
    row.add_row(Text(label, _COLOURS.get(status, "")), Text(printable(text)))
    Console(file=stream, color_system=None if os.environ.get("NO_COLOR") else "auto").print(row)


def _print(line: str, stream: TextIO) -> None:
    try:
        print(line.encode(stream.encoding, "replace").decode(stream.encoding), file=stream, flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough; the run and its status still count
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell_result(result: "Result", files: Iterable[Path], quiet: bool = False) -> None:
    from audit.report.outline import Outline

    outline = Outline(result)
    say(f"{result.title}: {outline.summary}", result.verdict)
    if quiet:
        return
    for group in [*outline.problems, *outline.having("waived")]:
        say()
        for finding in group.findings[:_SHOWN]:
            say(f"{group.rule.id}: {finding.message}", group.status)
        first = group.findings[0]
        advice = f"Waived by {first.waiver.by} until {first.waiver.until}." if first.waiver else f"Next: {first.remedy}"
        for line in filter(None, [group.others(_SHOWN), advice]):
            say(line, " ")
    say()
    for path in files:
        say(str(path))


def tell_change(change: "Change", verdict: str) -> None:
    from audit.core.metrics import METRICS
    from audit.core.phrases import shown
    from audit.stats import ALPHA
    from audit.utils.wording import number

    same = ", on the same data" if change.same_data else ""
    say(f"Verdict: {change.verdict_before} on {change.since:%Y-%m-%d}, then {verdict}{same}")
    kinds = {
        "New": change.new,
        "Resolved": change.resolved,
        "No longer checked": change.unchecked,
        "Persisting": change.persisting,
    }
    for kind, findings in kinds.items():
        say(f"\n{kind}: {count(len(findings), 'finding')}")
        for found in findings:
            subject = f" ({found.subject})" if found.subject else ""
            say(f"{found.rule}{subject}, since {found.since:%Y-%m-%d}", found.status)
    say("\nMetrics")
    for name, each in change.metrics.items():
        beyond = "  beyond chance" if each.change.p < ALPHA else ""
        say(
            f"  {METRICS[name].label:<26}{shown(name, each.before):>9} -> {shown(name, each.after):<9}{beyond}".rstrip()
        )
    if change.score_drift is not None:
        say(f"\nDrift of the scores (PSI): {number(change.score_drift)}")
    say("\nChanges to the spec" if change.settings else "\nThe spec is unchanged.")
    for key, (before, after) in change.settings.items():
        say(f"  {key}: {'not set' if before is None else before} -> {'not set' if after is None else after}")
