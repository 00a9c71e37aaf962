"""What the command prints. Results go to standard output, progress and errors to standard error."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from audit.utils.wording import printable

if TYPE_CHECKING:
    from audit.result.record import Result

_COLOURS = {"fail": "bold red", "warn": "bold yellow", "pass": "bold green", "error": "bold red"}
_SHOWN = 3  # findings of one rule


def say(text: str = "", status: str = "", *, to_stderr: bool = False) -> None:
    """Print a line, after its status if it has one.

    In a terminal, the status is coloured (unless NO_COLOR is set) and the text wraps beside it.
    """
    stream = sys.stderr if to_stderr else sys.stdout
    label = f"{status.upper():<7}" if status else ""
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


def print_result(result: "Result", files: Iterable[Path], quiet: bool = False) -> None:
    """Print the verdict and, unless `quiet`, the problems and the files that were written."""
    from audit.report.outline import Outline

    outline = Outline(result)
    say(f"{result.title}: {outline.summary}", result.verdict)
    if quiet:
        return
    for group in [*outline.problems, *outline.having("waived")]:
        say()
        for finding in group.distinct[:_SHOWN]:
            say(f"{group.rule.id}: {finding.message}", group.status)
        first = group.findings[0]
        advice = f"Waived by {first.waiver.by} until {first.waiver.until}." if first.waiver else f"Next: {first.remedy}"
        for line in filter(None, [group.others(_SHOWN), advice]):
            say(line, " ")
    say()
    for path in files:
        say(str(path))
