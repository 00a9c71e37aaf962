"""`audit demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from audit.cli.options import DEFAULT_FORMATS, Formats
from audit.cli.run import RunOptions, run_specs
from audit.report.formats import parse_formats


def demo(
    out: Annotated[Path, Option(help="Writes here.")] = Path("reports/demo"), formats: Formats = DEFAULT_FORMATS
) -> int:
    """Audits a synthetic example, offline."""
    return run_specs([_make_spec], RunOptions(out, parse_formats(formats), fail_on="never"))


def _make_spec() -> dict[str, object]:
    from audit.cli.demo_data import demo_spec

    return demo_spec()
