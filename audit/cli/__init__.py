"""Arguments in, exit status out."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import audit
from audit.cli import others
from audit.cli import run as running
from audit.cli.status import guarded
from audit.core.status import Gate
from audit.report.formats import parse_formats

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

Formats = Annotated[str, Option("--format", help="Any of html, pdf, json, md, junit and rows, with commas.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Overrides a key of the spec.")]
Cluster = Annotated[str | None, Option(metavar="local|ADDRESS", help="Runs on Dask, for data larger than memory.")]
Templates = Annotated[Path | None, Option(help="A folder of house templates.")]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="MODULE", help="Adds the rules and metrics of a module, or of a .py file."),
]
DEFAULT_FORMATS = "html,pdf,json"


def _finish(command: Callable[[], int]) -> None:
    raise typer.Exit(guarded(command))


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"prediction-audit {audit.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Shows the version.")] = False,
) -> None:
    """Audits a model's predictions.

    Exit status: 0 passed the gate, 1 findings, 2 bad input or usage, 3 anything else.
    """


@app.command()
def run(
    specs: Annotated[list[Path], Argument(metavar="SPEC...")],
    out: Annotated[Path | None, Option(help="Writes here, in place of a new folder in the history.")] = None,
    formats: Formats = DEFAULT_FORMATS,
    fail_on: Annotated[Gate, Option(help="The least finding that exits 1.")] = "fail",
    quiet: Annotated[bool, Option("--quiet", help="Prints only the verdict and errors.")] = False,
    settings: Settings = None,
    history: Annotated[Path | None, Option(help="Keeps and compares runs here. Without --out: reports.")] = None,
    cluster: Cluster = None,
    plugins: Plugins = None,
) -> None:
    """Audits each spec and writes its reports."""

    def command() -> int:
        options = running.RunOptions(out, parse_formats(formats), fail_on, quiet, history, cluster, plugins or [])
        return running.run(specs, settings or [], options)

    _finish(command)


@app.command()
def demo(
    out: Annotated[Path, Option(help="Writes here.")] = Path("reports/demo"), formats: Formats = DEFAULT_FORMATS
) -> None:
    """Audits a synthetic example, offline."""
    _finish(lambda: running.demo(out, formats))


@app.command()
def init(
    data: str,
    predictions: Annotated[str | None, Argument()] = None,
    out: Annotated[Path | None, Option(help="The spec to write. By default, the data's name with .yaml.")] = None,
    target: Annotated[str | None, Option(help="The outcome's column, in place of a guess.")] = None,
    read: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A key of dataset.read, as in encoding=cp1252.")
    ] = None,
) -> None:
    """Drafts a spec from the data."""
    _finish(lambda: others.init(data, predictions, out, target, dict(each.partition("=")[::2] for each in read or [])))


@app.command()
def render(
    result: Path,
    out: Annotated[Path | None, Option(help="Writes here. By default, beside the result.")] = None,
    formats: Formats = "html,pdf",
    templates: Templates = None,
) -> None:
    """Makes the reports again from a stored result."""
    _finish(lambda: others.render(result, out, formats, templates))


@app.command()
def verify(
    report: Path,
    spec: Annotated[Path, Option(help="The spec that was audited.")],
    settings: Settings = None,
    cluster: Cluster = None,
    templates: Templates = None,
    plugins: Plugins = None,
) -> None:
    """Checks a result or a PDF against its inputs."""
    _finish(lambda: others.verify(report, spec, settings or [], cluster, templates, plugins or []))


@app.command()
def compare(before: Path, after: Path) -> None:
    """Shows what changed between two results."""
    _finish(lambda: others.compare(before, after))


@app.command()
def rules(
    id: Annotated[str | None, Argument()] = None,
    markdown: Annotated[bool, Option("--markdown", help="The whole reference.")] = False,
    plugins: Plugins = None,
) -> None:
    """Says what each rule tests, and why."""
    _finish(lambda: others.rules(id, markdown, plugins or []))


@app.command()
def schema(of: Annotated[Literal["spec", "result"], Argument(metavar="spec|result")]) -> None:
    """Prints a JSON Schema."""
    _finish(lambda: others.schema(of))


def _ignore_working_folder() -> None:
    """Keep files in the working folder from standing in for libraries, here and in the processes that this starts."""
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    with suppress(OSError):  # the working folder may be gone
        here = Path.cwd()
        added_by_python = not sys.flags.safe_path and sys.path[0] == str(here)  # as `python -m audit` does
        if added_by_python and Path(audit.__file__).parents[1] != here:
            del sys.path[0]


def main() -> None:
    """Run the `audit` command."""
    _ignore_working_folder()
    # The matrices are small, and idle BLAS threads would take a core from the renderer.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] == ["run"]:
        gc.disable()  # until the imports are done, since they make no garbage
    try:
        app(prog_name="audit")
    finally:
        gc.freeze()  # so that leaving does not walk every object
