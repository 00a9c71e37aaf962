"""`audit render`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from audit.cli.options import Formats, Templates
from audit.cli.status import PASSED
from audit.cli.terminal import say
from audit.report.formats import parse_formats


def render(
    result: Path,
    out: Annotated[Path | None, Option(help="Writes here. By default, beside the result.")] = None,
    formats: Formats = "html,pdf",
    templates: Templates = None,
) -> int:
    """Makes the reports again from a stored result."""
    from audit.api.rendering import render_again

    files, problem = render_again(result, out, parse_formats(formats), templates)
    for path in files:
        say(str(path))
    if problem:
        raise problem
    return PASSED
